"""The layers of docs/architecture.md."""

import re

from support import ROOT

LAYERS = [
    "support",
    "format",
    "kernels",
    "algebra",
    "data",
    "transform",
    "neighbors",
    "learners",
    "ensemble",
    "stack",
    "inference",
    "models",
]


def includes(path):
    return re.findall(r'^#include (["<])([^">]+)', path.read_text(), re.MULTILINE)


def test_a_folder_includes_only_itself_and_earlier_ones():
    source = ROOT / "cpp" / "src"
    assert sorted(LAYERS) == sorted(folder.name for folder in source.iterdir())
    for path in source.rglob("*.?pp"):
        allowed = ["rpensemble", *LAYERS[: LAYERS.index(path.relative_to(source).parts[0]) + 1]]
        assert all(
            name.split("/")[0] in allowed for quote, name in includes(path) if quote == '"'
        ), path


def test_public_headers_need_only_the_standard_library():
    for path in (ROOT / "cpp" / "include").rglob("*.hpp"):
        assert all(
            re.fullmatch(r"[a-z_]+|rpensemble/\w+\.hpp", name) for _, name in includes(path)
        ), path


def test_lanes_stay_in_the_ensemble_and_the_kernels():
    source = ROOT / "cpp" / "src"
    users = [path for path in source.rglob("*.?pp") if "lanes()" in path.read_text()]
    assert {path.relative_to(source).parts[0] for path in users} <= {"ensemble", "kernels"}
