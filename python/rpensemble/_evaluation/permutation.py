from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class PermutationTest:
    """A statistic under the true labels and under permuted ones. Larger means a stronger signal."""

    statistic: str
    observed: float
    permuted: NDArray[np.float64]
    p_value: float
