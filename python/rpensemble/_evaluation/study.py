"""The rows of a study, and the splits and permutations that respect its design."""

from __future__ import annotations

import warnings
from dataclasses import dataclass, replace
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.special import gammaln
from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold
from sklearn.utils import check_consistent_length

from .. import _core
from .._tables import as_frame, take_rows, to_matrix
from .._training import Training, encode_groups, encode_labels

Rows = NDArray[np.intp]
Numbers = NDArray[np.int32]


def _numeric_part(X: Any) -> Any:
    """The columns that are numbers, or None: a pipeline may well take text."""
    frame = as_frame(X)
    for table in [X] if frame is None else [X, frame.select(nw.selectors.numeric()).to_native()]:
        try:
            return to_matrix(table)
        except (TypeError, ValueError):
            continue
    return None


def _renumbered(values: NDArray[Any]) -> Rows:
    return np.unique(values, return_inverse=True)[1]


@dataclass(frozen=True)
class Study:
    X: Any
    matrix: Any
    classes: NDArray[Any]
    y: Numbers
    # Numbered from 0. Without groups each row is its own, and copies share their original's.
    groups: Rows
    originals: Rows

    @classmethod
    def check(cls, X: Any, y: ArrayLike, groups: ArrayLike | None) -> Study:
        classes, codes = encode_labels(y)
        check_consistent_length(X, codes)
        if len(classes) < 2:
            raise ValueError("y holds only one class. Pass rows of at least two classes.")
        n, matrix = len(codes), _numeric_part(X)
        given, originals = encode_groups(groups, n), np.arange(n)
        if matrix is not None:
            data = Training(matrix, classes, codes, None, [], False).to_core()
            originals = _core.find_originals(data, _core.Execution(0)).astype(np.intp)
        own = np.arange(n) if given is None else given
        links = sparse.coo_array((np.ones(n), (own, own[originals])), shape=(n, n))
        joined = _renumbered(connected_components(links, directed=False)[1][own])
        return cls(X, matrix, classes, codes, joined, originals)

    @property
    def n_groups(self) -> int:
        return int(self.groups.max()) + 1

    @property
    def has_groups(self) -> bool:
        return self.n_groups < len(self.y)

    def counts(self) -> NDArray[np.intp]:
        """The rows of each group (first axis) and class."""
        width = len(self.classes)
        return np.bincount(self.groups * width + self.y, minlength=self.n_groups * width).reshape(
            -1, width
        )

    def take(self, rows: Rows) -> Any:
        return take_rows(self.X, rows)

    def without_copies(self) -> Study:
        """How often a row is repeated may depend on its label, so copies cannot be permuted."""
        rows = np.unique(self.originals * len(self.classes) + self.y, return_index=True)[1]
        if len(rows) == len(self.y):
            return self
        return Study(
            self.take(rows),
            self.matrix[rows],
            self.classes,
            self.y[rows],
            _renumbered(self.groups[rows]),
            np.arange(len(rows)),
        )

    def folds(self, n_folds: int, seed: int) -> list[tuple[Rows, Rows]]:
        """Stratified, and with whole groups."""
        counts = self.counts()
        present = counts > 0
        n_folds = min(n_folds, int(present.sum(axis=0).max()))
        # A class with fewer groups than folds is simply not in all of them.
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            if present.sum() == self.n_groups:
                splits = StratifiedKFold(n_folds, shuffle=True, random_state=seed).split(
                    counts, counts.argmax(axis=1)
                )
                tests = [np.isin(self.groups, groups) for _, groups in splits]
                return [(np.flatnonzero(~test), np.flatnonzero(test)) for test in tests]
            # The splitter's own shuffle loses the stratification before scikit-learn 1.8.
            shuffled = np.random.default_rng(seed).permutation(self.n_groups)[self.groups]
            found = StratifiedGroupKFold(n_folds).split(self.y, self.y, shuffled)
            return [(train, test) for train, test in found if len(test)]

    def permuted(self, rng: np.random.Generator) -> Study:
        """Groups with one label swap their labels. In any other group, its rows do."""
        counts = self.counts()
        whole, labels = (counts > 0).sum(axis=1) == 1, counts.argmax(axis=1)
        labels[whole] = rng.permutation(labels[whole])
        y = np.empty_like(self.y)
        y[np.argsort(self.groups, kind="stable")] = self.y[
            np.lexsort([rng.random(len(y)), self.groups])
        ]
        return replace(
            self, y=np.where(whole[self.groups], labels[self.groups], y).astype(np.int32)
        )

    def n_labelings(self) -> float:
        """How many results ``permuted`` has, or infinity if that is beyond counting."""
        counts = self.counts()
        whole = (counts > 0).sum(axis=1) == 1
        strata = np.vstack([(counts[whole] > 0).sum(axis=0), counts[~whole]])
        logarithm = gammaln(strata.sum(axis=1) + 1).sum() - gammaln(strata + 1).sum()
        return float(np.round(np.exp(logarithm))) if logarithm < 30 else np.inf
