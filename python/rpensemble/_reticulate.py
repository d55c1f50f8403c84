"""What becomes of R's missing values on their way through reticulate."""

import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray

INTEGER_NA = -(2**31)


def is_called_from_r() -> bool:
    return "rpycall" in sys.modules


def with_gaps(X: NDArray[Any]) -> NDArray[Any]:
    """An integer NA arrives as the least 32-bit number, which R itself cannot hold."""
    return np.where(X == INTEGER_NA, np.nan, X)


def may_be_missing(column: NDArray[Any]) -> NDArray[np.bool_]:
    """A character NA arrives as the text "NA"."""
    return np.isin(column.astype(str), ["NA", str(INTEGER_NA)])
