"""SignatureSelector's false discoveries and its power, against t-tests with Benjamini-Hochberg.

usage: python bench/false_discoveries.py [DATA_FOLDER ...] [--runs 200]

In each real set the labels are shuffled, and a shift is planted in 20 features, or in none.
"""

import argparse
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from joblib import Parallel, delayed
from scipy import stats

from rpensemble import SignatureSelector

FDR = 0.1
# Rows, labels, groups, and how many of the first columns carry a signal.
Study = tuple[Any, Any, Any, int]


def shifted(
    rng: np.random.Generator,
    n: int = 60,
    n_true: int = 40,
    shift: float = 0.9,
    every: int = 2,
    module: float = 0,
    n_classes: int = 2,
    change: Callable[[Any], Any] = np.positive,
) -> Study:
    y = np.arange(n) % n_classes if n_classes > 2 else (np.arange(n) % every == 0).astype(int)
    X = np.sqrt(1 - module) * rng.normal(size=(n, 1000)) + np.sqrt(module) * np.repeat(
        rng.normal(size=(n, 25)), 40, axis=1
    )
    X[:, :n_true] += shift * (y == 1)[:, None]
    return change(X), y, None, n_true


def spread(rng: np.random.Generator) -> Study:
    X, y, _, n_true = shifted(rng, 100, shift=0, module=0.3)
    X[:, :n_true] *= 1 + y[:, None]
    return X, y, None, n_true


def pair(rng: np.random.Generator, correlation: float | None = None) -> Study:
    X = rng.normal(size=(160, 300))
    if correlation is None:
        return X, (X[:, 0] * X[:, 1] > 0) ^ (rng.random(160) < 0.1), None, 2
    y = np.arange(160) % 2
    X[:, 1] = correlation * (2 * y - 1) * X[:, 0] + np.sqrt(1 - correlation**2) * X[:, 1]
    return X, y, None, 2


def subjects(rng: np.random.Generator, paired: bool, n_true: int) -> Study:
    groups = np.arange(80) // (2 if paired else 4)
    y = (np.arange(80) if paired else groups) % 2
    X = rng.normal(size=(80, 1000)) + 2 * rng.normal(size=(40, 1000))[groups]
    X[:, :n_true] += (1 if paired else 4) * y[:, None]
    return X, y, groups, n_true


def planted(rng: np.random.Generator, path: Path, n_true: int) -> Study:
    with np.load(path) as data:
        X, y = data["X"].astype(float), data["y"]
    rows = rng.permutation(len(y))[:120]
    X, y = X[rows], rng.permutation(y[rows])
    with warnings.catch_warnings(action="ignore"):
        X = X[:, rng.permutation(np.flatnonzero(np.nanstd(X, axis=0) > 0))]
    X = X[:, np.sort(np.unique(X, axis=1, return_index=True)[1])]
    n_true = min(n_true, X.shape[1] // 4)
    X[:, :n_true] += np.nanstd(X[:, :n_true], axis=0) * (y == np.bincount(y).argmax())[:, None]
    return X, np.unique(y, return_inverse=True)[1], None, n_true


SIMULATIONS: dict[str, Callable[[np.random.Generator], Study]] = {
    "no signal": partial(shifted, n_true=0),
    "no signal, modules": partial(shifted, n_true=0, module=0.6),
    "no signal, 1 in 10, sparse counts": partial(
        shifted, n=100, n_true=0, every=10, change=lambda X: np.floor(np.exp(2 * X - 3))
    ),
    "no signal, subjects": partial(subjects, paired=False, n_true=0),
    "no signal, pairs of rows": partial(subjects, paired=True, n_true=0),
    "shifts": shifted,
    "weak shifts": partial(shifted, n=100, shift=0.55),
    "shifts, 10 against 10": partial(shifted, n=20, shift=2),
    "shifts, 5 against 5": partial(shifted, n=10, shift=3.5),
    "shifts, 1 in 10": partial(shifted, n=100, every=10, shift=1.3),
    "shifts, four classes": partial(shifted, n=80, n_classes=4, shift=1.1),
    "a shifted module": partial(shifted, module=0.6),
    "log-normal shifts": partial(shifted, change=np.exp),
    "shifts, subjects": partial(subjects, paired=False, n_true=40),
    "shifts, pairs of rows": partial(subjects, paired=True, n_true=40),
    "twice the spread": spread,
    "a pair, by the sign of its product": pair,
    "a pair, correlated by +0.6 or -0.6": partial(pair, correlation=0.6),
}


def run(draw: Callable[[np.random.Generator], Study], seed: int) -> list[float]:
    """The share of false discoveries and of true features found: ours, and then the t-test's."""
    X, y, groups, n_true = draw(np.random.default_rng(seed))
    with warnings.catch_warnings(action="ignore"):
        ours = SignatureSelector(FDR, n_jobs=1, random_state=seed).fit(X, y, groups).get_support()
        filled = np.where(np.isnan(X), np.nanmean(X, axis=0), X)
        p_values = stats.f_oneway(*(filled[y == k] for k in np.unique(y))).pvalue
    theirs = stats.false_discovery_control(np.nan_to_num(p_values, nan=1)) <= FDR
    return [
        share
        for kept in (ours, theirs)
        for share in (
            kept[n_true:].sum() / max(kept.sum(), 1),
            kept[:n_true].sum() / max(n_true, 1),
        )
    ]


def report(name: str, draws: list[Any], runs: int) -> None:
    tasks = (
        delayed(run)(draw, seed * len(draws) + number)
        for number, draw in enumerate(draws)
        for seed in range(runs)
    )
    results = 100 * np.array(Parallel(-1)(tasks))
    false, found, their_false, their_found = results.mean(axis=0)
    print(
        f"{name:42} {false:6.1f} {stats.sem(results[:, 0]):4.1f} {found:6.1f} | "
        f"{their_false:6.1f} {their_found:6.1f}",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, nargs="*", help="folders of .npz files with X and y")
    parser.add_argument("--runs", type=int, default=200, help="a real set gets a tenth as many")
    arguments = parser.parse_args()
    print(f"{'percent; the t-test ignores groups':42}  false   se  found | t-test's")
    for name, draw in SIMULATIONS.items():
        report(name, [draw], arguments.runs)
    for folder in arguments.data:
        for n_true in (0, 20):
            draws = [
                partial(planted, path=path, n_true=n_true) for path in sorted(folder.glob("*.npz"))
            ]
            report(f"{len(draws)} real sets, {n_true} planted", draws, arguments.runs // 10)


if __name__ == "__main__":
    main()
