"""Whether AutoProjectionClassifier is honest on noise, and finds the features that matter.

usage: python bench/auto_simulations.py [--runs 100]
"""

import argparse
from collections.abc import Callable
from functools import partial

import numpy as np
from joblib import Parallel, delayed
from numpy.typing import NDArray
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.preprocessing import scale

from rpensemble import AutoProjectionClassifier, datasets

Data = tuple[NDArray[np.float64], NDArray[np.int64]]


def fit(X: NDArray[np.float64], y: NDArray[np.int64], seed: int) -> AutoProjectionClassifier:
    return AutoProjectionClassifier(n_jobs=1, random_state=seed).fit(X, y)


def rank_first(importances: NDArray[np.float64], count: int = 3) -> float:
    return float(importances[:count].min() > importances[count:].max())


def noise_error(seed: int) -> float:
    return fit(
        np.random.default_rng(seed).normal(size=(100, 5000)), np.arange(100) % 2, seed
    ).cv_error_


def model_5(p: int, seed: int) -> float:
    X, y = datasets.make_model(5, 200, n_features=p, random_state=seed)
    return rank_first(fit(X, y, seed).feature_importances_)


def sparse_linear(with_lasso: bool, seed: int) -> float:
    """n = 100, p = 1000, and class means 0.9 apart in three features."""
    y = np.arange(100) % 2
    X = np.random.default_rng(seed).normal(size=(100, 1000))
    X[:, :3] += 0.9 * y[:, None]
    if not with_lasso:
        return rank_first(fit(X, y, seed).feature_importances_)
    lasso = LogisticRegression(l1_ratio=1, solver="liblinear", random_state=seed)
    search = GridSearchCV(lasso, {"C": np.logspace(-1.5, 2, 8)}, scoring="neg_log_loss")
    return rank_first(np.abs(search.fit(scale(X), y).best_estimator_.coef_[0]))


def marker(rng: np.random.Generator, y: NDArray[np.int64]) -> Data:
    X = rng.normal(size=(len(y), 50))
    X[:, 0] = y * rng.lognormal(0, 2, len(y))
    return X, y


def bands(rng: np.random.Generator, y: NDArray[np.int64]) -> Data:
    X = rng.uniform(size=(len(y), 10))
    return X, (6 * X[:, 0]).astype(np.int64) % 2


def spread(rng: np.random.Generator, y: NDArray[np.int64]) -> Data:
    return rng.normal(size=(len(y), 5000)) * (1 + 0.05 * y[:, None]), y


def error_rate(draw: Callable[..., Data], n: int, with_forest: bool, seed: int) -> float:
    X, y = draw(np.random.default_rng(seed), np.arange(n + 1000) % 2)
    forest = RandomForestClassifier(500, random_state=seed)
    model = forest.fit(X[:n], y[:n]) if with_forest else fit(X[:n], y[:n], seed)
    return 1 - model.score(X[n:], y[n:])


MEASURES: dict[str, Callable[[int], float]] = {
    "cv_error_ on noise, n = 100, p = 5000": noise_error,
    "true features first: Model 5, n = 200, p = 50": partial(model_5, 50),
    "true features first: Model 5, n = 200, p = 1000": partial(model_5, 1000),
    "true features first: sparse linear": partial(sparse_linear, False),
    "true features first: sparse linear, by the lasso": partial(sparse_linear, True),
    "error: a marker that is 0 in controls, n = 200": partial(error_rate, marker, 200, False),
    "error: the marker, by a forest": partial(error_rate, marker, 200, True),
    "error: six bands in one of ten features, n = 200": partial(error_rate, bands, 200, False),
    "error: the bands, by a forest": partial(error_rate, bands, 200, True),
    "error: spreads 5% apart, n = 100, p = 5000": partial(error_rate, spread, 100, False),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=100)
    runs = parser.parse_args().runs
    for name, measure in MEASURES.items():
        values = 100 * np.array(Parallel(-1)(delayed(measure)(seed) for seed in range(runs)))
        print(
            f"{name:50} {values.mean():5.1f}% (se {values.std(ddof=1) / np.sqrt(runs):.1f})",
            flush=True,
        )


if __name__ == "__main__":
    main()
