"""Outer cross-validation of any classifier, with intervals and a permutation test."""

from .evaluate import evaluate
from .result import Evaluation, Interval

__all__ = ["Evaluation", "Interval", "evaluate"]
