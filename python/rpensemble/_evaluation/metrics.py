"""Metrics of held-out predictions, with intervals for the model that is fitted to all the rows."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import stats

Values = NDArray[np.float64]
Numbers = NDArray[np.integer[Any]]
# Held-out rows train for each other, and each fit lacks some rows, so the plain variance is too
# small. bench/evidence.py checks the coverage that these give.
VARIANCE_INFLATION = 2.0
AUC_VARIANCE_INFLATION = 3.0


class Interval(NamedTuple):
    """An estimate and its 95% interval."""

    estimate: float
    lower: float
    upper: float


def wilson(
    share: ArrayLike, n: float, z: float = 1.96, inflation: float = 1.0
) -> tuple[Values, Values]:
    """Wilson's interval, with the sampling variance of the share multiplied by ``inflation``."""
    share, weight = np.asarray(share), z * z / n
    half = np.sqrt(inflation * weight * share * (1 - share) + weight**2 / 4)
    lower, upper = ((share + weight / 2 + side * half) / (1 + weight) for side in (-1, 1))
    return np.clip(lower, 0, share), np.clip(upper, share, 1)


def effective_groups(groups: Numbers) -> float:
    """Kish's count: what the rows are worth if those of a group are wholly alike."""
    return len(groups) ** 2 / float(np.sum(np.bincount(groups) ** 2))


def _effective_rows(values: Values, groups: Numbers) -> float:
    """The same for values from 0 to 1, by how alike they are. Where few groups show that, two more
    are imagined wholly alike."""
    least, gaps = effective_groups(groups), values - values.mean()
    n_seen = max(least * min(values.mean(), 1 - values.mean()) - 1, 0)
    seen = np.sum(np.bincount(groups, gaps) ** 2) / max(np.sum(gaps**2), 1e-12)
    design_effect = (n_seen * seen + 2 * len(values) / least) / (n_seen + 2)
    return float(np.clip(len(values) / design_effect, least, len(values)))


def class_aucs(y: Numbers, proba: Values) -> Values:
    """Of each class against the rest."""
    is_own = y[:, None] == np.arange(proba.shape[1])
    sizes = is_own.sum(axis=0)
    ranks = (stats.rankdata(proba, axis=0) * is_own).sum(axis=0)
    return (ranks - sizes * (sizes + 1) / 2) / (sizes * (len(y) - sizes))


def _rows_behind_auc(auc: float, m: float, n: float) -> float:
    """The size of a sample whose share would vary as this AUC does (Newcombe, 2006)."""
    return m * n / (1 + ((m + n) / 2 - 1) * ((1 - auc) / (2 - auc) + auc / (1 + auc)))


def measure(
    classes: NDArray[Any], y: Numbers, groups: Numbers, proba: Values, predicted: Numbers
) -> dict[str, Interval]:
    """``proba`` and ``predicted`` have a first axis for the repeats."""
    n_groups, width = effective_groups(groups), len(classes)
    z = float(stats.t.ppf(0.975, max(n_groups - 1, 1)))

    def share(value: float, n: float, inflation: float = VARIANCE_INFLATION) -> Interval:
        lower, upper = wilson(value, n, z, inflation)
        return Interval(float(value), float(lower), float(upper))

    wrong = np.mean(predicted != y, axis=0)
    own = [y == k for k in range(width)]
    errors = np.array([wrong[rows].mean() for rows in own])
    sizes = np.array([_effective_rows(wrong[rows], groups[rows]) for rows in own])
    aucs = np.mean([class_aucs(y, repeat) for repeat in proba], axis=0)
    behind = [
        _rows_behind_auc(auc, effective_groups(groups[rows]), effective_groups(groups[~rows]))
        for auc, rows in zip(aucs, own, strict=True)
    ]
    losses = -np.log(proba[:, np.arange(len(y)), y].clip(np.finfo(float).eps)).mean(axis=0)
    loss = float(losses.mean())
    # On the log scale, and allowing for one more bad mistake than was seen.
    variance = VARIANCE_INFLATION * np.sum(np.bincount(groups, losses - loss) ** 2) / len(y) ** 2
    factor = float(np.exp(min(z * np.sqrt(variance) / max(loss, 1e-12), 5)))
    metrics = {
        "error": share(wrong.mean(), _effective_rows(wrong, groups)),
        "balanced_error": share(errors.mean(), width**2 / np.sum(1 / sizes)),
        # Each pair of rows counts towards two classes.
        "auc": share(
            aucs.mean(), width**2 / 2 / np.sum(np.reciprocal(behind)), AUC_VARIANCE_INFLATION
        ),
        "log_loss": Interval(loss, loss / factor, loss * factor + z / n_groups),
    }
    recalls = [share(1 - error, size) for error, size in zip(errors, sizes, strict=True)]
    if width == 2:
        return metrics | {"sensitivity": recalls[1], "specificity": recalls[0]}
    return metrics | {f"recall_{label}": own for label, own in zip(classes, recalls, strict=True)}


def measure_chance(classes: NDArray[Any], y: Numbers) -> dict[str, float]:
    """The metrics of always giving the class frequencies."""
    proba = np.tile(np.bincount(y) / len(y), (1, len(y), 1))
    metrics = measure(classes, y, np.arange(len(y)), proba, proba.argmax(axis=2))
    return {name: own.estimate for name, own in metrics.items()}
