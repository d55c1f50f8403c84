"""Checks the speed and memory targets that no other benchmark covers, on Linux with two cores.

usage: python bench/targets.py [SECTION ...]
"""

import argparse
import os
import pickle
import signal
import threading
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import native
import numpy as np
from memory import peak_megabytes, resident_megabytes
from numpy.typing import NDArray
from scipy import sparse
from sklearn.ensemble import RandomForestClassifier
from threadpoolctl import threadpool_limits
from timing import best_seconds, shifted_normals

from rpensemble import (
    AutoProjectionClassifier,
    LocalNeighborsClassifier,
    RandomProjectionClassifier,
    SignatureSelector,
    WeightedNeighborsClassifier,
    evaluate,
)

BASES = ("lda", "qda", "knn")


def report(name: str, value: float, at_least: float = -np.inf, at_most: float = np.inf) -> None:
    target = (
        f">= {at_least:g}" if at_least > -np.inf else f"<= {at_most:g}" if at_most < np.inf else ""
    )
    verdict = "" if at_least <= value <= at_most else "  MISSED"
    print(f"  {name:66} {value:9.2f}  {target}{verdict}", flush=True)


def classifiers(**options: Any) -> dict[str, Any]:
    others = {
        "auto": AutoProjectionClassifier,
        "weighted": WeightedNeighborsClassifier,
        "local": LocalNeighborsClassifier,
    }
    return {base: RandomProjectionClassifier(base, **options) for base in BASES} | {
        name: kind(**options) for name, kind in others.items()
    }


def fit_seconds(model: Any, n: int, p: int, n_classes: int = 2) -> float:
    return best_seconds(partial(model.fit, *shifted_normals(n, p, n_classes)), 0.3)


def thesis_fit(base: str, d: int = 5, **options: Any) -> RandomProjectionClassifier:
    settings: dict[str, Any] = {
        "n_blocks": 100,
        "block_size": 100,
        "threshold": "empirical",
        "n_jobs": 1,
    }
    return RandomProjectionClassifier(base, d, **settings | options)


def kernel() -> None:
    """The projection kernel, and whole fits, as shares of OpenBLAS's single-precision rate."""
    square = np.ones((1500, 1500), np.float32)
    with threadpool_limits(1):
        limit = 2e-9 * 1500**3 / best_seconds(lambda: square @ square)
    report("OpenBLAS GFLOP/s at its best size", limit)
    for n, p, d in [(200, 50, 5), (1000, 100, 5), (1000, 1000, 5), (1000, 100, 2), (1000, 100, 12)]:
        report(
            f"kernel's share at n={n} p={p} d={d}",
            native.run("projection_rate", n, p, d)[0] / limit,
            0.8,
        )
    for base in BASES:
        for n, p in [(200, 50), (1000, 100)]:
            rate = 2e-9 * n * p * 5 * 10_000 / fit_seconds(thesis_fit(base), n, p)
            report(
                f"{base} n={n} p={p}: 2 n p d flops a candidate over the whole fit", rate / limit
            )


def cliffs() -> None:
    """Cost against the benchmarked case. Work is proportional to d."""
    for base in BASES:
        usual = fit_seconds(thesis_fit(base), 200, 50)
        report(
            f"{base}: default threshold",
            fit_seconds(thesis_fit(base, threshold="cross_fit"), 200, 50) / usual,
            at_most=2,
        )
        report(
            f"{base}: five classes", fit_seconds(thesis_fit(base), 200, 50, 5) / usual, at_most=2
        )
        for d in (7, 11, 16):
            report(
                f"{base}: d={d}, per dimension",
                fit_seconds(thesis_fit(base, d), 200, 50) / usual * 5 / d,
                at_most=2,
            )


def growth() -> None:
    """Cost of ten times the rows or features."""
    for base in ("lda", "qda"):
        model = RandomProjectionClassifier(base, n_jobs=1)
        for n in (1000, 10_000):
            report(
                f"{base}: from n={n} at p=50",
                fit_seconds(model, 10 * n, 50) / fit_seconds(model, n, 50),
                at_most=12,
            )
    model = thesis_fit("knn", n_blocks=2, block_size=8)
    report(
        "knn: from n=20000 at p=20",
        fit_seconds(model, 200_000, 20) / fit_seconds(model, 20_000, 20),
        at_most=20,
    )
    for p in (20, 200, 2000):
        model = RandomProjectionClassifier(n_jobs=1)
        report(
            f"qda: from p={p} at n=200",
            fit_seconds(model, 200, 10 * p) / fit_seconds(model, 200, p),
            at_most=12,
        )


def threads() -> None:
    """Speed on two threads over that on one."""
    for n, p, batch, least in [(1000, 100, 20_000, 1.8), (30, 5, 1, 0.9)]:
        for name, model in classifiers().items():
            shape = (20 * n, 5) if name in ("weighted", "local") and n > 30 else (n, p)
            X, y = shifted_normals(*shape)
            rows = shifted_normals(
                batch // (10 if name in ("knn", "auto") else 1) or 1, shape[1], seed=1
            )[0]
            for step, call in (
                ("fit", partial(model.fit, X, y)),
                ("predict", partial(model.predict, rows)),
            ):
                seconds = []
                for count in (1, 2):
                    model.set_params(n_jobs=count, random_state=0)
                    seconds.append(best_seconds(call, 0.3))
                report(f"{name} {step}, n={shape[0]} p={shape[1]}", seconds[0] / seconds[1], least)


def forest() -> None:
    """Speed over that of a 500-tree forest, on the threads that suit the forest best."""

    def forest_seconds(
        call: Callable[[Any], object], trees: RandomForestClassifier
    ) -> dict[int, float]:
        return {
            count: best_seconds(partial(call, trees.set_params(n_jobs=count)), 0.3, 1)
            for count in (1, 2)
        }

    X, y = shifted_normals(10_200, 100)
    trees = RandomForestClassifier(500).fit(X[:200], y[:200])
    for rows, names, least in [(X[200:], BASES[:2], 2), (X[-1:], tuple(classifiers()), 20)]:
        theirs = forest_seconds(partial(RandomForestClassifier.predict, X=rows), trees)
        count = min(theirs, key=theirs.__getitem__)
        for name in names:
            model = classifiers(n_jobs=count)[name].fit(X[:200], y[:200])
            report(
                f"{name} predicts {len(rows)} rows",
                theirs[count] / best_seconds(partial(model.predict, rows), 0.3),
                least,
            )
    for n, p, n_classes in [
        (50, 10, 2),
        (100, 5000, 2),
        (100, 20_000, 2),
        (300, 100, 2),
        (500, 20, 2),
        (500, 600, 26),
        (500, 1000, 2),
        (500, 20_000, 2),
    ]:
        X, y = shifted_normals(n, p, n_classes)
        for count, seconds in forest_seconds(
            partial(RandomForestClassifier.fit, X=X, y=y), trees
        ).items():
            ours = best_seconds(partial(AutoProjectionClassifier(n_jobs=count).fit, X, y), 0.3, 1)
            report(
                f"auto fits n={n} p={p} classes={n_classes} on {count} thread(s)", seconds / ours, 2
            )


def scale() -> None:
    """Seconds and megabytes, beyond the input, of large default fits."""

    def large(name: str, model: Any, X: Any, megabytes: float, seconds: float = np.inf) -> None:
        start = time.perf_counter()
        report(
            f"{name}: MB",
            peak_megabytes(partial(model.fit, X, np.arange(X.shape[0]) % 2)),
            at_most=megabytes,
        )
        report(f"{name}: seconds", time.perf_counter() - start, at_most=seconds)

    wide, tall = shifted_normals(200, 50_000)[0], shifted_normals(100_000, 200)[0]
    thin = sparse.random_array((2000, 200_000), density=0.001, rng=0, format="csr")
    for name in ("qda", "auto"):
        large(f"{name} 200 x 50000", classifiers()[name], wide, 1500)
        large(f"{name} 100000 x 200", classifiers()[name], tall, 3 * tall.nbytes / 2**20 + 200)
    large("auto 20000 x 200", AutoProjectionClassifier(), tall[:20_000], np.inf, 60)
    large("auto sparse 2000 x 200000", AutoProjectionClassifier(), thin, 2000)
    large("axis sparse 2000 x 200000", RandomProjectionClassifier(projection="axis"), thin, 2000)
    many = shifted_normals(1_000_000, 3)[0]
    for name in ("weighted", "local"):
        large(f"{name} 1000000 x 3", classifiers()[name], many, 2000, 60)
    model = RandomProjectionClassifier().fit(*shifted_normals(200, 20))
    for batch in (100_000, 1_000_000):
        rows = shifted_normals(batch, 20)[0]
        report(
            f"qda predict_proba of {batch} rows: MB beyond the output",
            peak_megabytes(partial(model.predict_proba, rows)) - 16 * batch / 2**20,
            at_most=100,
        )


def leaks() -> None:
    """Growth in megabytes over 10,000 small fits and predictions."""
    X, y = shifted_normals(20, 4)
    models = classifiers()
    models["auto"].set_params(effort=0.01)
    for name, model in models.items():
        if name in BASES:
            model.set_params(n_blocks=10, block_size=5)
        sizes = []
        for count in (500, 10_000):
            for _ in range(count):
                model.fit(X, y).predict(X)
            sizes.append(resident_megabytes())
        report(name, sizes[1] - sizes[0], at_most=2)


def longest_wait(call: Callable[[], object]) -> float:
    waits = [0.0]
    for delay in (0.1, 0.4, 0.9, 1.5):
        timer = threading.Timer(delay, os.kill, (os.getpid(), signal.SIGINT))
        start = time.perf_counter()
        try:
            timer.start()
            call()
            timer.cancel()
        except KeyboardInterrupt:
            waits.append(time.perf_counter() - start - delay)
    return max(waits)


def interrupts() -> None:
    """The longest wait, in seconds, for Ctrl-C to stop a large job."""
    shapes = {
        "qda": [(100_000, 200), (2500, 20_000)],
        "knn": [(4000, 50), (200_000, 20)],
        "auto": [(50_000, 200), (500, 50_000), (100, 500_000)],
        "weighted": [(1_000_000, 3), (1000, 100_000)],
        "local": [(1_000_000, 3), (1000, 100_000)],
    }
    for name, sizes in shapes.items():
        for n, p in sizes:
            fit = partial(classifiers()[name].fit, *shifted_normals(n, p))
            report(f"{name} n={n} p={p}", longest_wait(fit), at_most=0.5)
    X, y = shifted_normals(2000, 20_000)
    auto = AutoProjectionClassifier().fit(X[:300], y[:300])
    calls: dict[str, Callable[[], object]] = {
        "signature": partial(SignatureSelector().fit, X, y),
        "panel": partial(AutoProjectionClassifier(max_features=10).fit, X, y),
        "evaluate": partial(evaluate, auto, X, y),
        "explain": partial(auto.explain, X),
        "typicality": partial(auto.typicality, X),
    }
    for name, call in calls.items():
        report(f"{name} n=2000 p=20000", longest_wait(call), at_most=0.5)


def racing() -> None:
    """The kNN base's time to fit 20,000 x 50, over a 500-tree forest's."""
    X, y = shifted_normals(20_000, 50)
    ours, theirs = (
        best_seconds(partial(model.fit, X, y), at_least=1)
        for model in (RandomProjectionClassifier("knn"), RandomForestClassifier(500, n_jobs=-1))
    )
    report(f"{ours:.0f} s against {theirs:.0f} s", ours / theirs, at_most=2)


def thresholds() -> None:
    """The jump in time and file size across each size at which a fit changes its plan."""
    # Which families are kept varies from fit to fit, so each side averages many.
    steps = {
        "qda": [((199, 200), (201, 200)), ((100, 99), (100, 102)), ((100, 1020), (100, 1030))],
        "auto": [
            ((100, 19), (100, 20)),
            ((100, 400), (100, 401)),
            ((199, 200), (201, 200)),
            ((300, 200), (301, 200)),
            ((599, 200), (600, 200)),
            ((200, 2620), (200, 2625)),
            ((200, 41_900), (200, 42_000)),
        ],
        "knn": [((2490, 20), (2510, 20))],
        "weighted": [((100, 511), (100, 512)), ((2000, 5), (2001, 5))],
    }

    def cost(name: str, n: int, p: int) -> NDArray[np.float64]:
        costs = []
        for seed in range(1 if name == "knn" else 40 if p < 10_000 else 8):
            model = classifiers(random_state=seed)[name]
            seconds = best_seconds(partial(model.fit, *shifted_normals(n, p, seed=seed)), 0, 1)
            costs.append((seconds, len(pickle.dumps(model))))
        return np.mean(costs, axis=0)

    for name, pairs in steps.items():
        for before, after in pairs:
            ratios = cost(name, *after) / cost(name, *before)
            for what, ratio in zip(("time", "size"), ratios, strict=True):
                report(f"{name}: {what} from {before} to {after}", ratio, 1 / 1.3, 1.3)


SECTIONS = {
    section.__name__: section
    for section in (
        kernel,
        cliffs,
        growth,
        threads,
        forest,
        scale,
        leaks,
        interrupts,
        racing,
        thresholds,
    )
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", help=", ".join(SECTIONS))
    for name in parser.parse_args().sections or SECTIONS:
        print(f"{name}: {SECTIONS[name].__doc__}")
        SECTIONS[name]()


if __name__ == "__main__":
    main()
