"""Random-projection ensembles and weighted nearest neighbours for few rows and many features."""

from importlib import import_module
from types import ModuleType

from . import _threads, datasets
from ._audit import StudyWarning
from ._auto_projection import AutoProjectionClassifier
from ._core import ModelFileError
from ._evaluation import Evaluation, Interval, evaluate
from ._explanation import Explanation
from ._load import load
from ._local_neighbors import LocalNeighborsClassifier
from ._package import build_info, cmake_prefix
from ._random_projection import RandomProjectionClassifier
from ._score_projections import score_projections
from ._signature import SignatureSelector
from ._weighted_neighbors import WeightedNeighborsClassifier

__version__: str = build_info()["version"]
_threads.register()

__all__ = [
    "AutoProjectionClassifier",
    "Evaluation",
    "Explanation",
    "Interval",
    "LocalNeighborsClassifier",
    "ModelFileError",
    "RandomProjectionClassifier",
    "SignatureSelector",
    "StudyWarning",
    "WeightedNeighborsClassifier",
    "build_info",
    "cmake_prefix",
    "datasets",
    "evaluate",
    "load",
    "score_projections",
]


def __getattr__(name: str) -> ModuleType:
    """``plot`` and ``distributed`` need extras, so they load on first use."""
    if name in ("plot", "distributed"):
        return import_module(f"{__name__}.{name}")
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
