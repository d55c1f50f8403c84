"""Writes expected.txt: the calibration of docs/methods.md, fitted by SciPy to made-up scores.

Each case is its numbers of families, rows and classes; the labels; each family's scores, by row;
and then the weights and the offsets.
"""

from pathlib import Path

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax


def evidence(scores):
    """The link for margins: a median margin of 1, and damping beyond 1.5."""
    ordered = np.sort(scores, axis=1)
    margins = np.sort(ordered[:, -1] - ordered[:, -2])
    behind = (ordered[:, -1:] - scores) / margins[len(margins) // 2]
    return -1.5 * np.log1p(np.minimum(behind / 1.5, 20))


def regress(families, y, mean_weights, precision, floor):
    log_counts = np.log(np.bincount(y))

    def loss(x):
        weights, offsets = np.split(x, [len(families)])
        log_proba = log_softmax(np.tensordot(weights, families, 1) + log_counts + offsets, axis=1)
        penalty = precision * np.sum((weights - mean_weights) ** 2) + np.sum(offsets**2)
        return penalty / 2 - log_proba[np.arange(len(y)), y].sum()

    bounds = [(floor, None)] * len(families) + [(None, None)] * len(log_counts)
    start = np.r_[mean_weights, 0 * log_counts]
    fit = minimize(loss, start, jac="3-point", bounds=bounds, tol=1e-14)
    return *np.split(fit.x, [len(families)]), fit.fun


def calibrate(scores, y):
    families = np.array([evidence(own) for own in scores])
    weights, offsets, losses = zip(
        *(regress([own], y, [1], 0.25, 0.01) for own in families), strict=True
    )
    weights, offsets = np.ravel(weights), offsets[0]
    if len(families) > 1:
        weights, offsets, _ = regress(
            families, y, weights * softmax(-0.35 * np.array(losses)), 16, 0
        )
    counts = np.bincount(y)
    chi_squared = np.sum((counts - counts.mean()) ** 2 / counts.mean())
    kept = max(1 - len(counts) / chi_squared, 0)
    return weights, offsets + kept * np.log(counts / counts.mean())


rng = np.random.default_rng(0)
lines = []
for strengths, counts in [
    ([1.5], [25, 15]),
    ([-1], [21, 20]),
    ([1, 1.2, 0, -1], [50, 10]),
    ([2, 1.8, 0.5], [30, 12, 8, 4]),
]:
    y = rng.permutation(np.repeat(np.arange(len(counts)), counts))
    scores = np.multiply.outer(strengths, np.eye(len(counts))[y])
    scores = np.round(scores + rng.normal(size=scores.shape), 2)
    for values in (scores.shape, y, *scores, *calibrate(scores, y)):
        lines.append(" ".join(f"{value:.7g}" for value in np.ravel(values)))
Path(__file__).with_name("expected.txt").write_text("\n".join(lines) + "\n")
