"""Facts about this installation."""

from pathlib import Path
from typing import Any

from . import _core


def build_info() -> dict[str, Any]:
    """The version, the compiler, the instruction set in use (``"simd"``) and the threads."""
    return _core.build_info()


def cmake_prefix() -> str:
    """The folder to put in ``CMAKE_PREFIX_PATH`` for ``find_package(rpensemble)``."""
    folder = Path(_core.__file__).parent
    if not (folder / "lib").exists():
        raise RuntimeError(
            "This wheel has no C++ library, since it would not link with this system's compilers. "
            "Build the library from the source, as the manual's page on C++ shows."
        )
    return str(folder)


def missing_extra(extra: str, error: ImportError) -> ImportError:
    return ImportError(
        f"rpensemble's {extra} support needs {error.name}, which is not installed. Run "
        f'pip install "rpensemble[{extra}]", or in a checkout pip install ".[{extra}]".'
    )
