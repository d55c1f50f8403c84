"""Prediction, files and memory on wide data, on one thread.

usage: python bench/wide.py [neighbours] [ensembles] [large] [--fresh SEED] [--baseline PYTHON]

"The product" is one single-precision matrix product of the new rows by the training rows, plus one
pass over the input. Skewed data are the exponential of the normal data, and get more transforms.
"""

import argparse
import tempfile
from functools import partial
from pathlib import Path
from typing import Any

import baseline
import numpy as np
from memory import peak_megabytes
from sklearn.ensemble import RandomForestClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits
from timing import best_seconds, geometric_mean, shifted_normals

import rpensemble

ENSEMBLES = {
    "single": rpensemble.RandomProjectionClassifier,
    "auto": rpensemble.AutoProjectionClassifier,
}


def study(n: int, p: int) -> tuple[Any, Any, Any]:
    """Classes that differ weakly in a hundredth of the features, and up to 1,000 new rows."""
    X = np.random.default_rng(0).standard_normal((n + min(1000, 50_000_000 // p), p))
    X[1::2, : p // 100] += 3 / np.sqrt(p // 100) * (p / n / 10) ** 0.25
    return X[:n], np.arange(n) % 2, X[n:]


def shapes(fixed: list[tuple[int, int]], seed: int | None) -> list[tuple[int, int]]:
    if seed is None:
        return fixed
    low, high = np.log([np.min(fixed, axis=0), np.max(fixed, axis=0)])
    drawn = np.exp(np.random.default_rng(seed).uniform(low, high, (20, 2))).astype(int).tolist()
    return [(n, p) for n, p in drawn if n * p <= 50_000_000][:6]


def neighbours(arguments: argparse.Namespace) -> None:
    print("    n      p  voters  times scikit-learn  local / weighted")
    ratios = []
    fixed = [
        (50, 1000),
        (1000, 1000),
        (100, 5000),
        (200, 20_000),
        (1000, 20_000),
        (100, 100_000),
        (1000, 100_000),
        (300, 200_000),
    ]
    for n, p in shapes(fixed, arguments.fresh):
        X, y, rows = study(n, p)
        model = rpensemble.WeightedNeighborsClassifier(random_state=0).fit(X, y)
        k, ours = len(model.weights_), best_seconds(partial(model.predict, rows))
        del model
        theirs = best_seconds(
            partial(
                make_pipeline(StandardScaler(), KNeighborsClassifier(k)).fit(X, y).predict, rows
            )
        )
        local = best_seconds(
            partial(rpensemble.LocalNeighborsClassifier(random_state=0).fit(X, y).predict, rows)
        )
        ratios.append(theirs / ours)
        print(f"{n:5} {p:6} {k:7} {theirs / ours:19.2f} {local / ours:17.2f}", flush=True)
    print(f"geometric mean {geometric_mean(ratios):.2f}")


def ensembles(arguments: argparse.Namespace) -> None:
    print(
        "    n      p  model        batch / product  forest / one row  file / float32 data  load "
        "/ fit"
    )
    fixed = [(40, 50_000), (200, 20_000), (1000, 20_000), (100, 100_000)]
    for n, p in shapes(fixed, arguments.fresh):
        X, y, rows = study(n, p)
        single = rows.astype(np.float32), X.T.astype(np.float32)
        product = best_seconds(partial(np.matmul, *single)) + best_seconds(rows.sum)
        forest = best_seconds(partial(RandomForestClassifier(500).fit(X, y).predict, rows[:1]))
        for name in ("single", "auto", "auto, skewed"):
            if "skewed" in name:
                X, rows = np.exp(X), np.exp(rows)
            model = ENSEMBLES[name.split(",")[0]](random_state=0)
            fit = best_seconds(partial(model.fit, X, y), at_least=1)
            batch, one = (best_seconds(partial(model.predict, own)) for own in (rows, rows[:1]))
            with tempfile.TemporaryDirectory() as folder:
                model.save(path := Path(folder, "model"))
                size, load = path.stat().st_size, best_seconds(partial(rpensemble.load, path))
            print(
                f"{n:5} {p:6}  {name:12} {batch / product:15.1f} {forest / one:17.1f} "
                f"{size / X.size / 4:20.2f} {load / fit:11.2f}",
                flush=True,
            )


def fit_seconds(name: str, n: int, p: int) -> float:
    X, y = shifted_normals(n, p)
    return best_seconds(partial(ENSEMBLES[name](n_jobs=2).fit, X, y), at_least=1)


def large(arguments: argparse.Namespace) -> None:
    for name in ENSEMBLES:
        ours = fit_seconds(name, 5000, 20_000)
        line = f"{name} fits 5,000 x 20,000 on two threads in {ours:.1f} s"
        if arguments.baseline:
            theirs = baseline.call(arguments.baseline, fit_seconds, name, 5000, 20_000)
            line += f", {theirs / ours:.1f} times as fast as the baseline"
        print(line, flush=True)
    X, y, _ = study(100, 500_000)
    for rows in (X, np.exp(X), X.astype(np.float32)):
        growth = peak_megabytes(partial(ENSEMBLES["auto"](n_jobs=2).fit, rows, y)) * 2**20
        print(
            f"auto at 100 x 500,000, {rows.dtype}, least value {rows.min():.1f}: grows by "
            f"{growth / rows.nbytes:.2f} times its input"
        )


def main() -> None:
    sections = {section.__name__: section for section in (neighbours, ensembles, large)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", help=", ".join(sections))
    parser.add_argument("--fresh", type=int, metavar="SEED", help="draw the shapes at random")
    baseline.add_option(parser)
    arguments = parser.parse_args()
    with threadpool_limits(1):
        for name in arguments.sections or sections:
            sections[name](arguments)


if __name__ == "__main__":
    main()
