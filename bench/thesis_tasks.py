"""The 42 columns of the thesis's Tables 2.1 to 2.7, and their seeded samples."""

import csv
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from real_tasks import MAX_TEST_ROWS, Split

from rpensemble import datasets


@cache
def _real_data(path: Path) -> tuple[NDArray[np.float64], NDArray[np.int64]]:
    """As the thesis had them: without a first row, or for ionosphere two first columns."""
    with np.load(path) as data:
        X, y = data["X"].astype(np.float64), data["y"].astype(np.int64)
    return (X[:, 2:], y) if path.stem == "ionosphere" else (X[1:], y[1:])


@dataclass(frozen=True)
class Column:
    data: str
    prior: float
    p: int
    n: int

    @property
    def name(self) -> str:
        return f"{self.data} prior={self.prior} p={self.p} n={self.n}"

    def split(self, seed: int, folder: Path) -> Split:
        if self.data.startswith("model"):
            X, y = datasets.make_model(
                int(self.data[-1]),
                self.n + MAX_TEST_ROWS,
                prior=self.prior,
                n_features=self.p,
                random_state=seed,
            )
        else:
            X, y = _real_data(folder / f"{self.data}.npz")
            rows = np.random.default_rng(seed).permutation(len(y))[: self.n + MAX_TEST_ROWS]
            X, y = X[rows], y[rows]
        return Split(X[: self.n], y[: self.n], None, X[self.n :], y[self.n :])


def read_columns(table: Path) -> dict[Column, dict[str, float]]:
    """The printed error of each method. Columns without a stated prior count as equal."""
    columns: dict[Column, dict[str, float]] = {}
    with table.open(newline="") as file:
        for row in csv.DictReader(file):
            column = Column(row["data"], float(row["prior_1"] or 0.5), int(row["p"]), int(row["n"]))
            columns.setdefault(column, {})[row["method"]] = float(row["error_percent"])
    return columns
