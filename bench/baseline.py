"""Runs part of a benchmark on another release of rpensemble, for a comparison side by side."""

import argparse
import inspect
import os
import pickle
import subprocess
from collections.abc import Callable
from pathlib import Path
from typing import Any

CALLER = """
import importlib, pickle, sys
module, name, arguments = pickle.load(sys.stdin.buffer)
pickle.dump(getattr(importlib.import_module(module), name)(*arguments), sys.stdout.buffer)
"""


def add_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--baseline", help="a Python that has another release installed")


def call[T](python: str, function: Callable[..., T], *arguments: Any) -> T:
    """``function(*arguments)`` in that interpreter. The function has to be of this folder."""
    path = Path(inspect.getfile(function))
    answer = subprocess.check_output(
        [python, "-c", CALLER],
        input=pickle.dumps((path.stem, function.__name__, arguments)),
        env=os.environ | {"PYTHONPATH": str(path.parent)},
    )
    return pickle.loads(answer)
