"""The cases of sweep.py, and the peer that each is compared with."""

from dataclasses import dataclass, fields, replace
from functools import partial
from itertools import product
from typing import Any

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.neighbors import KNeighborsClassifier

import rpensemble

BASES = ("lda", "qda", "knn")
NEIGHBOURS = ("weighted", "local")


@dataclass(frozen=True)
class Case:
    model: str
    n: int = 200
    p: int = 100
    d: int = 5
    n_classes: int = 2
    projection: str = "haar"
    error: str = "auto"
    threshold: str = "cross_fit"
    n_blocks: int = 500
    dtype: str = "float64"
    batch: int = 1000
    # The method that is timed on the batch. A selector has none.
    method: str = "predict"

    def __str__(self) -> str:
        changed = [f for f in fields(self)[1:] if getattr(self, f.name) != f.default]
        return " ".join([self.model, *(f"{f.name}={getattr(self, f.name)}" for f in changed)])

    def estimator(self, threads: int) -> Any:
        shared: dict[str, Any] = {"n_jobs": threads, "random_state": 0}
        if self.model in BASES:
            threshold = [1] * self.n_classes if self.threshold == "fixed" else self.threshold
            return rpensemble.RandomProjectionClassifier(
                self.model,
                self.d,
                n_blocks=self.n_blocks,
                projection=self.projection,
                error=self.error,
                threshold=threshold,
                **shared,
            )
        kinds: dict[str, Any] = {
            "auto": rpensemble.AutoProjectionClassifier,
            "panel": partial(rpensemble.AutoProjectionClassifier, max_features=10),
            "signature": rpensemble.SignatureSelector,
            "weighted": rpensemble.WeightedNeighborsClassifier,
            "local": rpensemble.LocalNeighborsClassifier,
        }
        return kinds[self.model](**shared)

    def peer(self, threads: int, k: int) -> Any:
        """A forest with a tree for each block, or scikit-learn's kNN with k voters."""
        if self.model in NEIGHBOURS:
            return KNeighborsClassifier(k, n_jobs=threads)
        return RandomForestClassifier(self.n_blocks, n_jobs=threads)


def standard_cases() -> list[Case]:
    """Each option and size varied alone, from n = 200 and p = 100."""
    cases = []
    for model in (*BASES, "auto", *NEIGHBOURS):
        usual = Case(model, p=5) if model in NEIGHBOURS else Case(model)
        # Fewer blocks keep the largest cases, and their forests, to seconds.
        few = {"n_blocks": 10} if model in BASES else {}
        changes: list[dict[str, Any]] = [
            {},
            {"n": 30},
            {"n": 2000},
            {"p": 2, "d": 1},
            {"n": 100, "p": 5000},
            {"n": 60, "p": 100_000, "batch": 100},
            {"n_classes": 5},
            {"n_classes": 30, "n": 600},
            {"dtype": "float32"},
            {"batch": 1},
            {"batch": 10_000},
        ]
        if model == "knn":
            changes += [{"n": 20_000, "p": 20, "n_blocks": 5}, {"batch": 1_000_000, "p": 10, **few}]
        elif model == "auto":
            changes += [{"n": 500}, {"n": 500, "p": 20_000}]
        else:
            changes += [
                {"n": 100_000, "p": min(usual.p, 20), **few},
                {"batch": 1_000_000, "p": min(usual.p, 10), **few},
            ]
        cases += [replace(usual, **change) for change in changes]
    options: list[dict[str, Any]] = [
        *({"d": d} for d in (1, 2, 7, 12, 50)),
        *({"projection": name} for name in ("gaussian", "axis", "sparse")),
        {"projection": "exhaustive", "d": 2},
        *({"error": name} for name in ("resubstitution", "loo", "split")),
        *({"threshold": name} for name in ("empirical", "fixed")),
    ]
    for n, p in [(30, 100), (200, 100), (100, 5000), (60, 100_000), (2000, 100)]:
        cases += [Case(model, n, p, batch=100) for model in ("panel", "signature")]
        for model, method in product(("qda", "auto"), ("explain", "typicality")):
            cases.append(Case(model, n, p, batch=100, method=method))
    return cases + [Case(base, **option) for base, option in product(BASES, options)]


def fresh_cases(seed: int, count: int) -> list[Case]:
    rng = np.random.default_rng(seed)

    def between(low: int, high: int) -> int:
        return int(np.exp(rng.uniform(np.log(low), np.log(high + 1))))

    def among(*names: str) -> str:
        return str(rng.choice(names))

    cases = []
    for _ in range(count):
        model, n = among(*BASES, "auto", *NEIGHBOURS), between(30, 2000)
        p = between(2, 2_000_000 // n)
        case = Case(
            model,
            n,
            p,
            n_classes=between(2, min(30, n // 5)),
            dtype=among("float32", "float64"),
            batch=between(1, 5_000_000 // max(p, 100)),
        )
        if model in BASES:
            case = replace(
                case,
                d=between(1, min(50, p)),
                projection=among("haar", "gaussian", "axis", "sparse"),
                error=among("resubstitution", "loo", "split"),
                threshold=among("cross_fit", "empirical", "fixed"),
            )
        cases.append(case)
    return cases
