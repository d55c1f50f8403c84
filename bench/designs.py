"""Study designs drawn at random, and studies with a known truth drawn from them.

A row starts as latent normal values: its class's effects, its subject's or batch's own, and noise.
Each column then measures one of them, in the way that the design's field does.
"""

from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.random import Generator

# Each of a design's traits is drawn from one of these, independently. Repeats raise the odds.
TRAITS: dict[str, list[Any]] = {
    "size": [12, 24, 40, 60, 100],
    "n_classes": [2, 2, 2, 3, 5],
    "shares": ["equal", "equal", "one rare"],
    "layout": [
        "independent",
        "independent",
        "subjects",
        "unequal subjects",
        "paired",
        "paired replicates",
        "mixed",
        "batches",
    ],
    "values": ["normal", "skewed", "counts", "shares", "discrete", "spectra"],
    "n_columns": [60, 200, 500],
    "depth": ["even", "varying", "varying", "confounded"],
    "correlation": ["none", "modules", "common"],
    "gaps": ["none", "none", "random", "limit"],
    "wild": ["none", "none", "cells", "rows"],
    "repeats": ["none", "none", "none", "natural", "pasted", "oversampled"],
    "response": ["proportional", "distorted"],
}
WITH_DEPTH = ("skewed", "counts", "shares", "spectra")
BAND = 10


class Study(NamedTuple):
    X: Any
    y: Any
    groups: Any
    # The class that the best rule would choose from the latent values.
    oracle: Any


@dataclass(frozen=True)
class Design:
    """``size`` counts subjects. ``strength`` is about the z-score of a true feature."""

    size: int = 40
    n_classes: int = 2
    shares: str = "equal"
    layout: str = "independent"
    values: str = "normal"
    n_columns: int = 200
    depth: str = "even"
    correlation: str = "none"
    gaps: str = "none"
    wild: str = "none"
    repeats: str = "none"
    response: str = "proportional"
    strength: float = 4
    seed: int = 0

    @classmethod
    def number(cls, seed: int) -> Self:
        rng = np.random.default_rng([1, seed])
        traits = {name: choices[rng.integers(len(choices))] for name, choices in TRAITS.items()}
        traits["size"] = max(traits["size"], 5 * traits["n_classes"])
        if traits["values"] not in WITH_DEPTH:
            traits["depth"] = "even"
        if traits["values"] not in ("skewed", "shares"):
            traits["response"] = "proportional"
        if traits["repeats"] == "natural" and traits["values"] != "discrete":
            traits["repeats"] = "none"
        return cls(**traits, seed=seed)

    def kinds(self) -> list[str]:
        return [f"{name}: {getattr(self, name)}" for name in TRAITS if name != "size"] + [
            f"size: {'under 30' if self.size < 30 else '30 or more'}"
        ]

    def __str__(self) -> str:
        own = [(field.name, getattr(self, field.name), field.default) for field in fields(self)]
        return ", ".join(f"{name}={value}" for name, value, usual in own if value != usual)

    @cached_property
    def sources(self) -> Any:
        """The latent value of each column. A few haplotypes make natural repeats."""
        columns = np.arange(self.n_columns)
        if self.repeats == "natural":
            return columns % 4
        return columns // BAND if self.values == "spectra" else columns

    @cached_property
    def effects(self) -> Any:
        """classes x latent values. A tenth of them differ, and more rise than fall."""
        rng, count = np.random.default_rng([2, self.seed]), self.sources.max() + 1
        effects = np.zeros((self.n_classes, count))
        for j in rng.permutation(count)[: -(-count // 10)]:
            effects[rng.integers(1, self.n_classes), j] = rng.choice([-1, 1, 1])
        return effects * self.strength * self.n_classes / np.sqrt((self.n_classes - 1) * self.size)

    @property
    def truth(self) -> Any:
        """Whether each column differs between the classes."""
        return self.effects.any(axis=0)[self.sources]

    @property
    def priors(self) -> Any:
        weights = np.ones(self.n_classes)
        weights[-1] = 0.2 if self.shares == "one rare" else 1
        return weights / weights.sum()

    def draw(self, seed: int) -> Study:
        rng = np.random.default_rng([3, self.seed, seed])
        study = self._measured(rng, *self._rows(rng, self.size))
        n, sizes = len(study.y), np.bincount(study.y)
        again = np.arange(0)
        if self.repeats == "pasted":
            again = rng.choice(n, n // 8)
        elif self.repeats == "oversampled":
            again = rng.choice(np.flatnonzero(study.y == sizes.argmin()), n // 3)
        rows = np.r_[np.arange(n), again]
        return Study(*(None if part is None else part[rows] for part in study))

    def draw_new(self, seed: int, n_rows: int = 1000) -> Study:
        """New subjects and batches of the same population, without made repeats."""
        rng, parts, count = np.random.default_rng([4, self.seed, seed]), [], 0
        while count < n_rows:
            y, groups = self._rows(rng, self.size)
            parts.append(self._measured(rng, y, groups))
            count += len(y)
        X, y, _, oracle = zip(*parts, strict=True)
        return Study(np.vstack(X), np.hstack(y), None, np.hstack(oracle))

    def _labels(self, rng: Generator, n: int) -> Any:
        """In the classes' shares, with at least three of each."""
        counts = np.maximum(np.round(self.priors * n), 3).astype(int)
        return rng.permutation(np.repeat(np.arange(self.n_classes), counts))

    def _rows(self, rng: Generator, size: int) -> tuple[Any, Any]:
        classes, labels = np.arange(self.n_classes), self._labels(rng, size)
        if self.layout == "independent":
            return labels, None
        if self.layout == "batches":
            mixes = rng.dirichlet(2 * self.n_classes * self.priors, 3 + self.seed % 5)
            n = max(2 * size // len(mixes), 8)
            by_group = [rng.choice(classes, n, p=mix) for mix in mixes]
            for own in by_group[:3]:
                own[: self.n_classes] = classes
        elif self.layout == "subjects":
            by_group = [np.full(3, label) for label in labels]
        elif self.layout == "unequal subjects":
            by_group = [np.full(rng.integers(1, 3 if label else 7), label) for label in labels]
        elif self.layout == "mixed":
            # Controls come once. Patients come twice, in two classes if there are more.
            pairs = [classes[1:] if self.n_classes > 2 else classes] * (size // 2)
            by_group = [np.array([0])] * (size // 2) + pairs
        else:
            times = 2 if self.layout == "paired replicates" else 1
            by_group = [np.repeat(classes, times)] * max(size // self.n_classes, 5)
        groups = np.repeat(np.arange(len(by_group)), list(map(len, by_group)))
        return np.concatenate(by_group), groups

    def _noise(self, rng: Generator, n: int) -> Any:
        count = self.effects.shape[1]
        noise = rng.normal(size=(n, count))
        if self.correlation == "none":
            return noise
        modules = np.arange(count) // (10 if self.correlation == "modules" else count)
        signs = np.where(np.arange(count) % 3 == 0, -1, 1)
        return 0.8 * noise + 0.6 * signs * rng.normal(size=(n, count))[:, modules]

    def _measured(self, rng: Generator, y: Any, groups: Any) -> Study:
        population, n = np.random.default_rng([5, self.seed]), len(y)
        latent = self._noise(rng, n)
        if groups is not None:
            # How much a group's rows share differs between the features.
            shared = population.uniform(0.05, 0.8, latent.shape[1])
            if self.layout == "paired replicates":
                cells = np.unique(groups * self.n_classes + y, return_inverse=True)[1]
                latent = 0.5 * latent + 0.87 * self._noise(rng, n)[cells]
            latent = np.sqrt(1 - shared) * latent + np.sqrt(shared) * self._noise(rng, n)[groups]
        latent += self.effects[y]
        sizes = np.bincount(y, minlength=self.n_classes)
        oracle = latent @ self.effects.T - (self.effects**2).sum(axis=1) / 2 + np.log(sizes)
        if self.wild == "rows":
            latent[rng.random(n) < 0.03] *= 5
        X = self._values(rng, population, latent[:, self.sources], y)
        if self.wild == "cells":
            X[rng.random(X.shape) < 0.002] = 9999 if self.values != "shares" else 1
        if self.gaps == "random":
            X[rng.random(X.shape) < 0.08] = np.nan
        return Study(X, y, groups, oracle.argmax(axis=1))

    def _values(self, rng: Generator, population: Generator, latent: Any, y: Any) -> Any:
        p, has_limit = self.n_columns, self.gaps == "limit"
        levels, spreads = population.normal(size=p), np.exp(0.3 * population.normal(size=p))
        depths = np.exp(rng.normal(0, 0.02 if self.depth == "even" else 0.4, len(y)))[:, None]
        if self.depth == "confounded":
            depths *= np.where(y == 1, 2.5, 1)[:, None]
        if self.values == "normal":
            return np.where(has_limit & (latent < -1), np.nan, 3 * levels + spreads * latent)
        if self.values == "discrete":
            edges = levels[self.sources] / 2
            return (latent > edges - 0.6) * 1.0 + (latent > edges + 0.6)
        if self.values == "spectra":
            bands = np.sin(np.pi * (np.arange(p) % BAND + 0.5) / BAND)
            return depths * (1 + bands * np.exp(0.2 * latent) + rng.normal(0, 0.01, latent.shape))
        amounts = np.exp(0.5 * spreads * latent)
        if self.values == "skewed":
            amounts *= depths
            values = amounts * np.exp(5 + levels)
            if self.response == "distorted":
                # Each feature has a background of its own.
                values += population.lognormal(3, 0.5, p) * rng.normal(1, 0.1, latent.shape)
            return np.where(has_limit & (amounts < 0.6), np.nan, values)
        amounts *= np.exp(1.8 * levels)
        reads = population.choice([3, 30, 300]) * p * depths
        counts = rng.poisson(reads * amounts / amounts.sum(axis=1, keepdims=True)).astype(float)
        if self.response == "distorted":
            # Reads for each unit of a gene's length, as in TPM.
            counts /= population.uniform(0.5, 5, p)
        return counts if self.values == "counts" else counts / counts.sum(axis=1, keepdims=True)
