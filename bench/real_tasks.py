"""The real-data tasks of the accuracy benchmarks, and their seeded splits."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from sklearn.model_selection import StratifiedGroupKFold, train_test_split

MAX_TEST_ROWS = 1000
# Labels and probabilities.
Prediction = tuple[NDArray[np.int64], NDArray[np.float64]]


@dataclass(frozen=True)
class Split:
    X: NDArray[np.float64]
    y: NDArray[np.int64]
    groups: NDArray[np.int64] | None
    X_test: NDArray[np.float64]
    y_test: NDArray[np.int64]


@dataclass(frozen=True)
class Task:
    path: Path
    n_train: int
    kind: str

    @property
    def name(self) -> str:
        return f"{self.path.stem}-{self.n_train}"

    def split(self, seed: int) -> Split:
        """A stratified split, or whole groups drawn at random where the set has groups."""
        with np.load(self.path) as data:
            X, y = data["X"].astype(np.float64), data["y"].astype(np.int64)
            groups = data.get("groups")
        if groups is None:
            train, test = train_test_split(
                np.arange(len(y)), train_size=self.n_train, stratify=y, random_state=seed
            )
        else:
            train, test = _split_groups(groups, y, self.n_train, seed)
        test = test[:MAX_TEST_ROWS]
        return Split(
            X[train], y[train], None if groups is None else groups[train], X[test], y[test]
        )


def _split_groups(
    groups: NDArray[np.int64], y: NDArray[np.int64], n_train: int, seed: int
) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    rng = np.random.default_rng(seed)
    names = np.unique(groups)
    n_groups = round(len(names) * n_train / len(y))
    while True:
        chosen = np.isin(groups, rng.choice(names, n_groups, replace=False))
        # A class needs two groups to appear on both sides of an inner fold.
        if all(len(np.unique(groups[chosen & (y == label)])) >= 2 for label in np.unique(y)):
            return np.flatnonzero(chosen), rng.permutation(np.flatnonzero(~chosen))


def find_tasks(folder: Path) -> Iterator[Task]:
    """Each set at n = min(100, two thirds of its rows), and at n = 500 where it has enough."""
    for path in sorted(folder.glob("*.npz")):
        with np.load(path) as data:
            y, has_gaps = data["y"], bool(np.isnan(data["X"]).any())
        kind = "missing values" if has_gaps else "two classes" if y.max() == 1 else "many classes"
        available = 2 * len(y) // 3
        yield Task(path, min(100, available), kind)
        if available >= 500:
            yield Task(path, 500, kind)


def small_study_splits(path: Path, count: int) -> Iterator[Split]:
    """About 100 training rows, or two thirds of a small set or of its groups."""
    with np.load(path) as data:
        X, y, groups = data["X"].astype(np.float64), data["y"], data.get("groups")
    n = min(max(100, 4 * len(np.unique(y))), 2 * len(y) // 3)
    for seed in range(count):
        if groups is None:
            a, b = train_test_split(
                np.arange(len(y)),
                train_size=n,
                test_size=min(500, len(y) - n),
                stratify=y,
                random_state=seed,
            )
        else:
            a, b = next(
                StratifiedGroupKFold(3, shuffle=True, random_state=seed).split(X, y, groups)
            )
        yield Split(X[a], y[a], None if groups is None else groups[a], X[b], y[b])


def error_and_log_loss(prediction: Prediction, y: NDArray[np.int64]) -> tuple[float, float]:
    labels, proba = prediction
    # The floor spares the forest an infinite loss where no tree voted for the true class.
    likelihood = np.maximum(proba[np.arange(len(y)), y], 1e-4)
    return 100 * float(np.mean(labels != y)), -float(np.log(likelihood).mean())
