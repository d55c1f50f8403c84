"""The layers of docs/architecture.md."""

import ast
import graphlib
import re

from support import ROOT

LAYERS = [
    "support",
    "format",
    "kernels",
    "algebra",
    "data",
    "study",
    "transform",
    "neighbors",
    "learners",
    "ensemble",
    "stack",
    "inference",
    "evidence",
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
    users = [
        path
        for path in source.rglob("*.?pp")
        if re.search(r"kMaxLanes|lanes\(\)", path.read_text())
    ]
    assert {path.relative_to(source).parts[0] for path in users} <= {"ensemble", "kernels"}


def test_only_the_study_knows_how_an_outcome_is_implemented():
    """The neighbours are for classes, and a public call has to say which outcome it was given."""
    source = ROOT / "cpp" / "src"
    users = [path for path in source.rglob("*.?pp") if "outcomes/" in str(includes(path))]
    assert {path.relative_to(source).parts[0] for path in users} <= {"study", "neighbors", "models"}


def test_the_python_package_has_no_import_circle():
    package = ROOT / "python" / "rpensemble"
    uses = {}
    for path in package.rglob("*.py"):
        parts = path.relative_to(package).with_suffix("").parts
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.ImportFrom) and node.level == len(parts):
                names = [node.module] if node.module else [alias.name for alias in node.names]
                uses.setdefault(parts[0], set()).update(name.split(".")[0] for name in names)
    assert "plot" in uses["_evaluation"]
    graphlib.TopologicalSorter(uses).prepare()
