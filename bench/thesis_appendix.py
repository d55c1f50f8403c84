"""Our winners, voting as the code in the thesis's appendix has them vote, to explain printed cells.

That code departs from the text twice. Its threshold comes from a smooth-function optimiser, which
on the step function (2.13) often stops short of the minimiser. And its kNN winners vote with the
position of the best k in (3, 5, 9, 15, 25), from 1 to 5, in place of that k.
"""

import numpy as np
from numpy.typing import NDArray
from real_tasks import Split
from scipy.optimize import minimize_scalar

from rpensemble import RandomProjectionClassifier, WeightedNeighborsClassifier

KS = np.array([3, 5, 9, 15, 25])

Array = NDArray[np.float64]


def _qda_leave_one_out(Z: Array, y: NDArray[np.int64]) -> NDArray[np.bool_]:
    scores = []
    for label in (0, 1):
        own, d = y == label, Z.shape[1]
        n, gaps = int(own.sum()), Z - Z[own].mean(axis=0)
        scatter = gaps[own].T @ gaps[own]
        h = np.sum(gaps @ np.linalg.pinv(scatter) * gaps, axis=1)
        c = np.where(own, n / max(n - 1, 1), 1)
        left, degrees = np.maximum(1 - c * h * own, 1e-12), np.maximum(n - 1 - own, 1)
        log_determinant = np.linalg.slogdet(scatter)[1] + np.log(left) - d * np.log(degrees)
        scores.append(degrees * c * c * h / left + log_determinant - 2 * np.log(n))
    return scores[1] < scores[0]


def _knn_votes(Z: Array, Z_test: Array, y: NDArray[np.int64], rng: np.random.Generator) -> Array:
    """For the training rows, each left out, and then the test rows. R breaks ties at random."""
    search = WeightedNeighborsClassifier(n_neighbors=1, scaling=None, n_jobs=1).fit(Z, y)
    own = y[search.kneighbors(n_neighbors=int(KS[-1]), return_distance=False)]
    k = 1 + np.sum((2 * own.cumsum(axis=1)[:, KS - 1] > KS) != y[:, None], axis=0).argmin()
    new = y[search.kneighbors(Z_test, int(k), return_distance=False)]
    counts = np.r_[own[:, :k].sum(axis=1), new.sum(axis=1)]
    return 2 * counts + rng.uniform(-1, 1, len(counts)) > k


def _threshold(shares: Array, y: NDArray[np.int64]) -> float:
    def search(sign: int) -> float:
        """Brent's method, as in R's optimise, from either end."""
        bounds = sorted([sign, 2 * sign])
        result = minimize_scalar(
            lambda x: np.mean((1 + shares > sign * x) != y),
            bounds=bounds,
            method="bounded",
            options={"xatol": 1.2e-4},
        )
        return sign * result.x - 1

    return (search(1) + search(-1)) / 2


def appendix_error(model: RandomProjectionClassifier, split: Split) -> float:
    """The test error of a model that is fitted to the split, with no scaling."""
    y, n = split.y, len(split.y)
    shares = model.vote_fractions(np.vstack([split.X, split.X_test]))[:, 1]
    if model.base_ == "qda":
        shares[:n] = np.mean(
            [_qda_leave_one_out(split.X @ A.T, y) for A in model.projections_], axis=0
        )
    elif model.base_ == "knn":
        rng = np.random.default_rng(0)
        shares = np.mean(
            [_knn_votes(split.X @ A.T, split.X_test @ A.T, y, rng) for A in model.projections_],
            axis=0,
        )
    return float(np.mean((shares[n:] > _threshold(shares[:n], y)) != split.y_test))
