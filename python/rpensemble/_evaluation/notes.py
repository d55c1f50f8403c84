"""What a reader of the metrics should be told."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from .._weighted_neighbors import WeightedNeighborsClassifier
from .study import Study

# Groups of so many rows look like batches or sites.
_ROWS_OF_A_BATCH = 8
_MOST_REPLICATES = 15
_NEIGHBOURS = 25


def require_testable(study: Study) -> None:
    counts = study.counts()
    for label, own in zip(study.classes.tolist(), counts.T, strict=True):
        if own.sum() == 1:
            raise ValueError(
                f"Class {label!r} is too small to test: it has one row, which cannot be both "
                "trained on and held out. Add rows, or drop the class."
            )
        if np.count_nonzero(own) == 1:
            raise ValueError(
                f"Class {label!r} cannot be tested: all its rows are in one group, or are copies "
                "of one row. That subject or batch "
                "coincides with the class, so nothing can tell the two apart. Add a second group "
                "of this class, or drop the class."
            )


def _batch_note(study: Study) -> str | None:
    counts = study.counts()
    is_pure_batch = counts.max(axis=1) >= 0.9 * counts.sum(axis=1)
    # A class that is nine tenths of the rows fills its batches by chance.
    confined = (counts[is_pure_batch].sum(axis=0) >= 0.9 * counts.sum(axis=0)) & (
        counts.sum(axis=0) < 0.8 * counts.sum()
    )
    if len(study.y) < _ROWS_OF_A_BATCH * study.n_groups or not confined.any():
        return None
    names = ", ".join(map(repr, study.classes[confined].tolist()))
    return (
        f"The groups coincide with the classes: the rows of {names} lie in groups that hold "
        "almost no other class. If the groups are batches or sites, a difference between batches "
        "cannot be told from one between classes. "
        f"The evidence rests on {study.n_groups} groups, not on {len(study.y)} rows."
    )


def _share_of_replicates(study: Study) -> float:
    """Of rows whose distances to their nearest neighbours, all of their own class, end in a gap
    that is too wide for the dimension of the data."""
    n, X = len(study.y), study.matrix
    if X is None or n < 12:
        return 0
    X = X[:, :: 1 + X.shape[1] * n // 5_000_000]
    X = X.toarray() if sparse.issparse(X) else X
    X = np.where(np.isnan(X), np.ma.median(np.ma.masked_invalid(X), axis=0).filled(0), X)
    if not np.ptp(X, axis=0).any():
        return 0
    k, rows = min(_NEIGHBOURS, n - 1), np.arange(0, n, 1 + n // 1000)
    found = WeightedNeighborsClassifier(n_neighbors=1).fit(X, study.y).kneighbors(X[rows], k + 1)
    distances, neighbours = (table[:, 1:] for table in found)
    logs, ranks = np.log(distances + 1e-300), np.arange(1, k)
    gaps = np.diff(logs)
    # Among independent rows, rank x gap x dimension is exponential with mean 1.
    dimension = np.log(2) / max(np.median((ranks * gaps)[:, k // 2 :]), 1e-9)
    is_wide = (ranks * gaps * dimension > 12) & (gaps > np.log(1.2)) & (ranks < _MOST_REPLICATES)
    is_wide &= (distances[:, :1] > 0) & (ranks < np.bincount(study.y)[study.y[rows], None] / 2)
    is_wide &= np.cumprod(study.y[neighbours[:, :-1]] == study.y[rows, None], axis=1) > 0
    is_wide &= np.cumsum(study.groups[neighbours[:, :-1]] != study.groups[rows, None], axis=1) > 0
    return float(is_wide.any(axis=1).mean())


def notes_on(study: Study, distinct: Study, predicted: NDArray[np.intp]) -> Iterator[str]:
    for k in np.setdiff1d(np.arange(len(study.classes)), predicted):
        yield (
            f"Class {study.classes.tolist()[k]!r} is never predicted, so the error hides that all "
            "its rows are missed. Read the balanced error and the AUC, and consider "
            "class_weight='balanced'."
        )
    if note := _batch_note(distinct):
        yield note
    if n_copies := len(study.y) - len(distinct.y):
        yield f"{n_copies} rows are exact copies of others. Each was held out with its original."
    if (share := _share_of_replicates(distinct)) > 0.4:
        yield (
            f"The rows look like replicates: {share:.0%} of them have a few others of their class "
            "that are far nearer than the rest. If they share a sample or a subject, these "
            "results are too good. Pass groups."
        )
