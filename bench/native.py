"""Builds and runs the C++ benchmark programs. Needs CMake, Eigen and cereal."""

import subprocess
from functools import cache
from pathlib import Path

ROOT = Path(__file__).parents[1]
BUILD = ROOT / "build" / "bench"


@cache
def build() -> Path:
    for arguments in (
        ["-S", ROOT, "-B", BUILD, "-DRPENSEMBLE_BUILD_BENCH=ON"],
        ["--build", BUILD, "-j2"],
    ):
        subprocess.run(["cmake", *map(str, arguments)], check=True, stdout=subprocess.DEVNULL)
    return BUILD / "bench" / "cpp"


def run(program: str, *arguments: object) -> list[float]:
    output = subprocess.check_output([build() / program, *map(str, arguments)])
    return [float(word) for word in output.split()]
