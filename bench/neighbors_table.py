"""The 81 risks of the thesis's Table 3.1.

usage: python bench/neighbors_table.py TABLE_CSV [--repetitions 1000]

The table appears to break tied votes at random, and we give them to the first class. So a risk may
differ by 0.35 (0.6 in Setting 3 or at n = 50), plus twice the standard error of the difference.
"""

import argparse
import csv
from collections.abc import Callable
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
from joblib import Parallel, delayed
from numpy.typing import NDArray
from scipy.optimize import minimize

from rpensemble import LocalNeighborsClassifier, WeightedNeighborsClassifier, datasets

METHODS = ("knn", "oracle", "semi_supervised")
N_TEST = N_UNLABELED = 1000
# Its regret ratio of 0.82 shows that the printed 35.05 is a misprint.
CORRECTIONS = {(3, 5, 1000, "oracle"): 36.05}

Array = NDArray[np.float64]


def laplace(x: Array) -> Array:
    return np.exp(-np.abs(x)) / 2


def shifted_normal(x: Array) -> Array:
    return np.exp(-((x - 1) ** 2) / 2) / np.sqrt(2 * np.pi)


def t5(x: Array) -> Array:
    return 8 / (3 * np.pi * np.sqrt(5)) / (1 + x**2 / 5) ** 3


def cauchy(x: Array) -> Array:
    return 1 / (np.pi * (1 + x**2))


def density(setting: int, X: Array) -> Array:
    parts: dict[int, tuple[Callable[[Array], Array], ...]] = {
        1: (laplace, shifted_normal),
        2: (t5, shifted_normal),
        3: (cauchy, laplace),
    }
    common, other = parts[setting]
    shared = 0 if setting == 1 else X.shape[1] // 2
    second = common(X[:, :shared]).prod(axis=1) * other(X[:, shared:]).prod(axis=1)
    return (common(X).prod(axis=1) + second) / 2


def supremum(setting: int, d: int) -> float:
    searches = (
        minimize(
            lambda x: -np.log(density(setting, x[None])[0]), np.full(d, start), method="Powell"
        )
        for start in (0.0, 1.0)
    )
    return float(np.exp(-min(search.fun for search in searches)))


def risks(setting: int, d: int, n: int, repetitions: int) -> Array:
    """In percent, (repetition, method)."""
    shared: dict[str, Any] = {"scaling": None, "n_jobs": 1}
    oracle = partial(
        LocalNeighborsClassifier, partial(density, setting), density_max=supremum(setting, d)
    )
    result = np.empty((repetitions, len(METHODS)))
    for seed in range(repetitions):
        X, y = datasets.make_setting(
            setting, n + N_UNLABELED + N_TEST, n_features=d, random_state=seed
        )
        models = (
            WeightedNeighborsClassifier("uniform", random_state=seed, **shared).fit(X[:n], y[:n]),
            oracle(random_state=seed, **shared).fit(X[:n], y[:n]),
            LocalNeighborsClassifier(random_state=seed, **shared).fit(X[:n], y[:n], X[n:-N_TEST]),
        )
        result[seed] = [
            100 * np.mean(model.predict(X[-N_TEST:]) != y[-N_TEST:]) for model in models
        ]
    return result


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", type=Path, help="the printed risks, as CSV")
    parser.add_argument("--repetitions", type=int, default=1000)
    arguments = parser.parse_args()
    with arguments.table.open(newline="") as file:
        rows = [row for row in csv.DictReader(file) if row["method"] in METHODS]
    printed = {
        (int(row["setting"]), int(row["d"]), int(row["n"]), row["method"]): row for row in rows
    }
    cases = list(product((1, 2, 3), (1, 2, 5), (50, 200, 1000)))
    runs = Parallel(-1)(delayed(risks)(*case, arguments.repetitions) for case in cases)

    print("setting d    n method          printed   ours (se)  allowed")
    gaps, n_outside = [], 0
    for (setting, d, n), run in zip(cases, runs, strict=True):
        for method, own in zip(METHODS, run.T, strict=True):
            key = (setting, d, n, method)
            expected = CORRECTIONS.get(key, float(printed[key]["printed_risk"]))
            se = own.std(ddof=1) / np.sqrt(len(own))
            allowed = (0.6 if setting == 3 or n == 50 else 0.35) + 2 * np.hypot(
                se, float(printed[key]["printed_se"])
            )
            gaps.append(abs(own.mean() - expected))
            n_outside += gaps[-1] > allowed
            flag = "  <- outside" if gaps[-1] > allowed else ""
            print(
                f"{setting:7} {d} {n:4} {method:15} {expected:7.2f} "
                f"{own.mean():6.2f} ({se:4.2f}) {allowed:6.2f}{flag}"
            )
    print(
        f"{len(gaps) - n_outside} of {len(gaps)} within tolerance; "
        f"mean |gap| {np.mean(gaps):.2f}, largest {max(gaps):.2f}"
    )


if __name__ == "__main__":
    main()
