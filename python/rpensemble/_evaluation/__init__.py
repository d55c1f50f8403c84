"""Outer cross-validation of any classifier, with intervals and a permutation test."""

from .evaluate import evaluate
from .metrics import Interval
from .result import Evaluation

__all__ = ["Evaluation", "Interval", "evaluate"]
