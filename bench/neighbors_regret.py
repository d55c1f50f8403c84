"""The regret of weighted rules over that of unweighted kNN, beside the asymptotic theory.

usage: python bench/neighbors_regret.py [--rows 2000] [--repetitions 200]

The classes are N(0, I) and N((1, 0, ..., 0), 4 I). Each rule gets its best size in hindsight, as
in the theory. Regret is the mean of |2 eta - 1| where a rule disagrees with the Bayes rule.
"""

import argparse
from math import gamma

import numpy as np
from joblib import Parallel, delayed
from numpy.typing import NDArray

from rpensemble import WeightedNeighborsClassifier

SCHEMES = ("uniform", "optimal", "geometric")
N_TEST = 2000


def draw(n: int, d: int, rng: np.random.Generator) -> tuple[NDArray[np.float64], NDArray[np.int64]]:
    y = rng.integers(2, size=n)
    return rng.normal(size=(n, d)) * (1 + y[:, None]) + y[:, None] * np.eye(d)[0], y


def regrets(n: int, d: int, seed: int) -> NDArray[np.float64]:
    """(scheme, size)."""
    rng = np.random.default_rng(seed)
    (X, y), (X_test, _) = draw(n, d, rng), draw(N_TEST, d, rng)
    log_odds = (
        np.square(X_test).sum(axis=1) / 2
        - np.square(X_test - np.eye(d)[0]).sum(axis=1) / 8
        - d * np.log(2)
    )
    stakes = np.abs(np.tanh(log_odds / 2))
    # Odd sizes spare the unweighted vote its ties.
    sizes = np.unique(np.geomspace(1, n ** (4 / (d + 4)), 14).astype(int) | 1)
    models = [
        [WeightedNeighborsClassifier(scheme, k, scaling=None, n_jobs=1) for k in sizes]
        for scheme in SCHEMES
    ]
    wrong = [[model.fit(X, y).predict(X_test) != (log_odds > 0) for model in row] for row in models]
    return np.mean(np.array(wrong) * stakes, axis=2)


def theory(d: int) -> tuple[float, float]:
    p = 4 / (d + 4)
    return 2**p * ((d + 2) / (d + 4)) ** ((2 * d + 4) / (d + 4)), gamma(2 + 2 / d) ** (
        2 * d / (d + 4)
    ) / 2**p


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=2000)
    parser.add_argument("--repetitions", type=int, default=200)
    arguments = parser.parse_args()
    print(" d  kNN regret %   optimal (se)  theory    bagged (se)  theory")
    for d in (1, 2, 3, 4, 5):
        runs = np.array(
            Parallel(-1)(
                delayed(regrets)(arguments.rows, d, seed) for seed in range(arguments.repetitions)
            )
        )
        plain, *weighted = (
            runs[:, i, runs[:, i].mean(axis=0).argmin()] for i in range(len(SCHEMES))
        )
        line = f"{d:2} {100 * plain.mean():13.2f}"
        for own, expected in zip(weighted, theory(d), strict=True):
            ratio = own.mean() / plain.mean()
            se = np.std(own - ratio * plain, ddof=1) / np.sqrt(len(own)) / plain.mean()
            line += f"  {ratio:6.3f} ({se:5.3f}) {expected:6.3f}"
        print(line, flush=True)


if __name__ == "__main__":
    main()
