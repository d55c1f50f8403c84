"""Facts about this installation."""

from pathlib import Path
from typing import Any

from . import _core


def build_info() -> dict[str, Any]:
    """The version, the compiler, the instruction set in use (``"simd"``) and the thread count."""
    return _core.build_info()


def cmake_prefix() -> str:
    """The folder to put in ``CMAKE_PREFIX_PATH`` for ``find_package(rpensemble)``."""
    return str(Path(_core.__file__).parent)


def missing_extra(extra: str, error: ImportError) -> ImportError:
    return ImportError(
        f"rpensemble's {extra} support needs {error.name}, which is not installed. Run "
        f'pip install "rpensemble[{extra}]", or in a checkout pip install ".[{extra}]".'
    )
