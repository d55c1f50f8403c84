"""Peak memory of a call, on Linux."""

import ctypes
import re
from collections.abc import Callable
from pathlib import Path


def resident_megabytes(field: str = "VmRSS") -> float:
    status = Path("/proc/self/status").read_text()
    return int(re.findall(rf"{field}:\s*(\d+)", status)[0]) / 1024


def peak_megabytes(call: Callable[[], object]) -> float:
    """The most that the process grows during the call."""
    ctypes.CDLL(None).malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")  # resets the high-water mark
    before = resident_megabytes()
    call()
    return resident_megabytes("VmHWM") - before
