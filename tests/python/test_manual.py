"""Every example, and every code block of the manual and of each released manual, runs.

A page's Python blocks run in order, as one program. Its C++ blocks are the body of one main
function, unless they have their own, and are built by its CMake block or else a plain one.
"""

import doctest
import importlib.util
import os
import pkgutil
import re
import shutil
import subprocess
import sys

import pytest
from support import DATA, ROOT

import rpensemble

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
RELEASED_PAGES = sorted(DATA.glob("manual_*/*.md"))
# Beyond the test extra. .ci/run installs them.
NEEDS = {
    "biomarker-study.md": ["ISLP"],
    "spectra-study.md": ["chemotools"],
    "other-tools.md": ["anndata", "shap"],
}
PLAIN_PROJECT = """
cmake_minimum_required(VERSION 3.20)
project(service LANGUAGES CXX)
find_package(rpensemble REQUIRED)
add_executable(service main.cpp)
target_link_libraries(service PRIVATE rpensemble::rpensemble)
"""


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


def run(folder, *command):
    environment = os.environ | {"MPLBACKEND": "agg"}
    result = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr


@pytest.mark.manual
@pytest.mark.parametrize(
    "script", sorted((ROOT / "examples").glob("*.py")), ids=lambda path: path.name
)
def test_example(script, tmp_path):
    run(tmp_path, sys.executable, script)


def distinct_programs(pages, languages):
    """A released page whose code today's manual still has need not run twice."""
    by_code = {"".join(blocks(page, languages)): page for page in pages}
    return [page for code, page in by_code.items() if code]


@pytest.mark.manual
@pytest.mark.parametrize(
    "page",
    distinct_programs(RELEASED_PAGES + PAGES, "(?:python|cpp|cmake)"),
    ids=lambda path: f"{path.parent.name}/{path.name}",
)
def test_code_blocks(page, tmp_path):
    if missing := [name for name in NEEDS.get(page.name, []) if not importlib.util.find_spec(name)]:
        pytest.skip(f"needs {missing}")
    (tmp_path / "page.py").write_text("\n".join(blocks(page, "python")))
    run(tmp_path, sys.executable, "page.py")
    if not (code := "\n".join(blocks(page, "cpp"))):
        return
    if "int main" not in code:
        includes = "".join(re.findall(r"^#include.*\n", code, re.MULTILINE))
        code = f"{includes}int main() {{\n{re.sub(r'(?m)^#include.*', '', code)}}}\n"
    (tmp_path / "main.cpp").write_text(code)
    (tmp_path / "CMakeLists.txt").write_text("".join(blocks(page, "cmake")) or PLAIN_PROJECT)
    run(tmp_path, "cmake", "-B", "build", f"-DCMAKE_PREFIX_PATH={rpensemble.cmake_prefix()}")
    run(tmp_path, "cmake", "--build", "build")
    run(tmp_path, "build/service")


def run_r(code, tmp_path, monkeypatch):
    monkeypatch.setenv("RETICULATE_PYTHON", sys.executable)
    probe = ["Rscript", "-e", "stopifnot(reticulate::py_numpy_available(TRUE))"]
    if not shutil.which("Rscript") or subprocess.run(probe, capture_output=True).returncode != 0:
        pytest.skip("needs R with a reticulate that supports this NumPy")
    (tmp_path / "page.R").write_text(code)
    run(tmp_path, "Rscript", "page.R")


@pytest.mark.manual
@pytest.mark.parametrize("page", distinct_programs(RELEASED_PAGES + PAGES, "r"), ids=str)
def test_r_code(page, tmp_path, monkeypatch):
    run_r("".join(blocks(page, "r")), tmp_path, monkeypatch)


@pytest.mark.parametrize("page", PAGES, ids=lambda path: path.name)
def test_links_lead_somewhere(page):
    for target in re.findall(r"[^[]\]\((?!http)([^)#]+)", page.read_text()):
        assert (page.parent / target).exists(), target


def test_docstring_examples():
    names = [module.name for module in pkgutil.walk_packages(rpensemble.__path__, "rpensemble.")]
    results = [doctest.testmod(importlib.import_module(name)) for name in names]
    assert sum(result.attempted for result in results) > 10
    assert sum(result.failed for result in results) == 0


@pytest.mark.manual
@pytest.mark.parametrize("which", ["X", "y", "groups"])
def test_r_code_keeps_its_missing_values(which, tmp_path, monkeypatch):
    check = {
        "X": "X[1, 1] <- NA; stopifnot(identical(fit(X, y), fit(X + 0, y)))",
        "y": "y[3] <- NA; stopifnot(grepl('y is NA in row 3', try(fit(X, y))))",
        "groups": "stopifnot(grepl('groups is NA in row 60', try(fit(X, y, c(1:59, NA)))))",
    }[which]
    code = """
        auto <- reticulate::import("rpensemble")$AutoProjectionClassifier
        fit <- function(X, ...) auto(random_state = 0L)$fit(X, ...)$predict_proba(X)
        y <- rep(c("a", "b"), 30)
        X <- matrix(rpois(300, 5), 60) + 3L * (y == "a")
    """
    run_r(code + check, tmp_path, monkeypatch)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux's wheels have the C++ library")
def test_a_model_saved_in_cpp_opens_in_python(tmp_path):
    run(
        tmp_path,
        "cmake",
        "-S",
        ROOT / "examples" / "cpp",
        "-B",
        ".",
        f"-DCMAKE_PREFIX_PATH={rpensemble.cmake_prefix()}",
    )
    run(tmp_path, "cmake", "--build", ".", "--target", "train")
    run(tmp_path, "./train")
    model = rpensemble.load(tmp_path / "ring.rpe")
    assert model.predict([[0] * 30, [3] * 30]).tolist() == ["inside", "outside"]
