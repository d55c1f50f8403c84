"""Slow, obvious NumPy versions of the methods, as oracles. Leave-one-out really refits."""

import numpy as np
from scipy.special import logsumexp, softmax


def _scatter(Z):
    centred = Z - Z.mean(axis=0)
    return centred.T @ centred


def _shrunk(covariance, shrinkage):
    d = len(covariance)
    return (1 - shrinkage) * covariance + shrinkage * np.trace(covariance) / d * np.eye(d)


def gaussian_posteriors(base, Z, y, Z_new, priors=None, shrinkage=0.0):
    classes = np.unique(y)
    priors = np.bincount(y) / len(y) if priors is None else priors
    pooled = sum(_scatter(Z[y == k]) for k in classes) / (len(y) - len(classes))
    scores = []
    for k in classes:
        own = Z[y == k]
        covariance = pooled if base == "lda" else _scatter(own) / (len(own) - 1)
        covariance = _shrunk(covariance, shrinkage)
        gaps = Z_new - own.mean(axis=0)
        distances = np.sum(gaps * np.linalg.solve(covariance, gaps.T).T, axis=1)
        scores.append(np.log(priors[k]) - (distances + np.linalg.slogdet(covariance)[1]) / 2)
    return softmax(np.transpose(scores), axis=1)


def rank_votes(distances, y, weights, n_classes, tolerance=1e-11):
    """Each row gets the mean weight of the ranks that its distance fills."""
    order = np.argsort(distances)
    by_rank = np.zeros(len(y))
    by_rank[: len(weights)] = weights[: len(y)]
    ordered = distances[order]
    tie = np.r_[0, np.cumsum(ordered[1:] > ordered[:-1] * (1 + tolerance))]
    shared = (np.bincount(tie, by_rank) / np.bincount(tie))[tie]
    return np.bincount(y[order], shared, minlength=n_classes)


def squared_distances(A, B):
    return np.square(A[:, None, :] - B[None, :, :]).sum(axis=2)


def neighbour_votes(Z, y, Z_new, weights):
    return np.array(
        [rank_votes(row, y, weights, y.max() + 1) for row in squared_distances(Z_new, Z)]
    )


def first_largest(votes):
    return np.argmax(votes >= votes.max(axis=-1, keepdims=True) - 1e-9, axis=-1)


def tie_broken(votes, distances, y, k):
    """The leading class. Rows beyond the k nearest settle a tie, a distance at a time."""
    leading = np.flatnonzero(votes >= votes.max() - 1e-9)
    start = np.sort(distances)[k] * (1 - 1e-11) if k < len(y) else 0
    for reach in np.unique(distances[distances >= start]):
        further = y[(start <= distances) & (distances <= reach * (1 + 1e-11))]
        counts = np.bincount(further, minlength=len(votes))[leading]
        if np.sum(counts == counts.max()) == 1:
            return leading[counts.argmax()]
    return leading[0]


def neighbour_classes(Z, y, Z_new, weights, costs=1):
    return np.array(
        [
            tie_broken(rank_votes(row, y, weights, y.max() + 1) * costs, row, y, len(weights))
            for row in squared_distances(Z_new, Z)
        ]
    )


def decisions(base, error, Z, y, k=None, costs=None, groups=None):
    """The class that the base gives to each training row."""
    n_classes = y.max() + 1
    costs = np.ones(n_classes) if costs is None else np.asarray(costs)
    groups = np.arange(len(y)) if groups is None else groups
    priors = np.bincount(y) * costs
    if base != "knn" and error == "resubstitution":
        return gaussian_posteriors(base, Z, y, Z, priors).argmax(axis=1)
    result = []
    for i in range(len(y)):
        kept = groups != groups[i] if error == "loo" else np.ones(len(y), bool)
        if base == "knn":
            distances = np.square(Z[kept] - Z[i]).sum(axis=1)
            result.append(
                first_largest(rank_votes(distances, y[kept], np.ones(k), n_classes) * costs)
            )
        else:
            result.append(
                gaussian_posteriors(base, Z[kept], y[kept], Z[i : i + 1], priors).argmax()
            )
    return np.array(result)


def error_rate(base, error, Z, y, ks=(3, 5, 9, 15, 25), costs=None, groups=None):
    weights = None if costs is None else np.asarray(costs)[y]
    return min(
        np.average(decisions(base, error, Z, y, k, costs, groups) != y, weights=weights)
        for k in (ks if base == "knn" else [None])
    )


def predictions(base, Z, y, Z_new, ks=(3, 5, 9, 15, 25), shrinkage=0.0):
    if base != "knn":
        return gaussian_posteriors(base, Z, y, Z_new, shrinkage=shrinkage).argmax(axis=1)
    k = min(ks, key=lambda k: error_rate("knn", "loo", Z, y, [k]))
    return first_largest(neighbour_votes(Z, y, Z_new, np.ones(k)))


def empirical_threshold(shares, y, costs=(1, 1)):
    """Rule (2.13) by trying a fine grid, for `shares` of class 1."""
    grid = np.linspace(0, 1, 20001)
    risks = ((shares > grid[:, None] + 1e-12) != y) @ np.asarray(costs, float)[y]
    best = grid[risks <= risks.min() + 1e-9]
    return (best.min() + best.max()) / 2


def relative_density(points, queries, own_kernel=True):
    """The log of the kernel estimate over its largest value on its own points."""
    m, d = points.shape
    quartile_range = np.subtract(*np.percentile(points, [75, 25], axis=0))
    spread = np.minimum(points.std(axis=0, ddof=1), quartile_range / 1.349)
    h = spread * (4 / ((d + 2) * m)) ** (1 / (d + 4))

    def log_sum(x, with_own):
        kept = points if with_own else points[np.any(points != x, axis=1)]
        return logsumexp(-np.square((kept - x) / h).sum(axis=1) / 2)

    return np.array([log_sum(x, own_kernel) for x in queries]) - max(
        log_sum(x, True) for x in points
    )
