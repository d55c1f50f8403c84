"""What ``evaluate`` found, as data that the figures can draw."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray


class Interval(NamedTuple):
    """An estimate and its 95% interval."""

    estimate: float
    lower: float
    upper: float


@dataclass(frozen=True)
class PermutationTest:
    """A statistic under the true labels and under permuted ones. Larger means a stronger signal."""

    statistic: str
    observed: float
    permuted: NDArray[np.float64]
    p_value: float


@dataclass(frozen=True, repr=False, eq=False)
class Evidence:
    """An ``Evaluation``, less its ways of showing itself."""

    metrics: dict[str, Interval]
    chance: dict[str, float]
    proba: NDArray[np.float64]
    confusion: NDArray[np.intp]
    classes: NDArray[Any]
    y: NDArray[np.int32]
    groups: NDArray[np.intp]
    permutations: PermutationTest | None
    method: str
    notes: list[str]

    @property
    def p_value(self) -> float | None:
        """Of "the features say nothing about the labels"; None if the test was skipped."""
        return None if self.permutations is None else self.permutations.p_value

    @property
    def n_permutations(self) -> int:
        """How many permutations the p-value rests on."""
        return 0 if self.permutations is None else len(self.permutations.permuted)
