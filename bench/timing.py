"""Timing helpers of the speed benchmarks."""

import math
import time
from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray


def best_seconds(call: Callable[[], object], budget: float = 0.5, at_least: int = 3) -> float:
    """The quickest of as many runs as fit the budget. A run over ten budgets is not repeated."""
    times: list[float] = []
    while not times or (sum(times) < budget or (len(times) < at_least and times[0] < 10 * budget)):
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return min(times)


def geometric_mean(values: Sequence[float]) -> float:
    return math.exp(sum(map(math.log, values)) / len(values))


def shifted_normals(
    n: int, p: int, n_classes: int = 2, seed: int = 0
) -> tuple[NDArray[np.float64], NDArray[np.int64]]:
    """The data of thesis_method.R: noise, plus 0.1 times the class number."""
    y = np.arange(n) % n_classes
    X = np.random.default_rng(seed).standard_normal((n, p))
    X += 0.1 * y[:, None]
    return X, y
