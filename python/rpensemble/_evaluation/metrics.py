from typing import NamedTuple


class Interval(NamedTuple):
    """An estimate and its 95% interval."""

    estimate: float
    lower: float
    upper: float
