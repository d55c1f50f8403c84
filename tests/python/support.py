"""Data and helpers that several test modules use."""

import json
import os
import subprocess
import sys
import textwrap
from pathlib import Path

import numpy as np
import pytest

from rpensemble import (
    AutoProjectionClassifier,
    LocalNeighborsClassifier,
    RandomProjectionClassifier,
    WeightedNeighborsClassifier,
)

ROOT = Path(__file__).parents[2]
DATA = ROOT / "tests" / "data"

posix_only = pytest.mark.skipif(os.name != "posix", reason="uses fork, links or file modes")

# Quick, seeded versions of every classifier.
CLASSIFIERS = {
    "qda": lambda **kw: small_ensemble(**kw),
    "lda_axis": lambda **kw: small_ensemble(base="lda", projection="axis", **kw),
    "knn": lambda **kw: small_ensemble(base="knn", **kw),
    "auto": lambda **kw: AutoProjectionClassifier(effort=0.25, random_state=0, **kw),
    "weighted": lambda **kw: WeightedNeighborsClassifier(random_state=0, **kw),
    "local": lambda **kw: LocalNeighborsClassifier(random_state=0, **kw),
}


def small_ensemble(**options):
    return RandomProjectionClassifier(
        **{"n_blocks": 40, "block_size": 7, "random_state": 0} | options
    )


def blobs(n=90, p=8, n_classes=2, shift=1.5, seed=0):
    """Normal classes that differ in mean and spread. Seeds share the classes."""
    rng = np.random.default_rng(seed)
    y = rng.permutation(np.arange(n) % n_classes)
    centres = np.random.default_rng(n_classes).normal(size=(n_classes, p))
    centres *= shift / np.linalg.norm(centres - centres.mean(axis=0), axis=1).mean()
    return rng.normal(size=(n, p)) * (1 + 0.3 * y[:, None] / n_classes) + centres[y], y


def golden(kind):
    return {
        path.stem: json.loads(path.read_text())
        for path in sorted((DATA / "golden" / kind).glob("*.json"))
    }


def run_python(code, timeout=120, **environment):
    """Runs code in a new interpreter that can import these helpers, and returns what it prints."""
    paths = [str(Path(__file__).parent), os.environ.get("PYTHONPATH", "")]
    result = subprocess.run(
        [sys.executable, "-c", textwrap.dedent(code)],
        env=os.environ | {"PYTHONPATH": os.pathsep.join(paths)} | environment,
        capture_output=True,
        text=True,
        timeout=timeout,
    )
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout.strip()
