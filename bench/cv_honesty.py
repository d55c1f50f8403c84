"""The bias of ``cv_error_``, and how often two standard errors around it cover the true error.

usage: python bench/cv_honesty.py [--runs 200] [--only auto|single]
"""

import argparse
from dataclasses import dataclass
from typing import Any

import numpy as np
from joblib import Parallel, delayed
from numpy.typing import NDArray

from rpensemble import AutoProjectionClassifier, RandomProjectionClassifier

MODELS = {"auto": AutoProjectionClassifier, "single": RandomProjectionClassifier}
N_TEST_ROWS = 2000
# The distance between two classes' means, in standard deviations.
SIGNALS = {"none": 0.0, "weak": 2.0, "strong": 5.0}


@dataclass(frozen=True)
class Setting:
    n: int
    n_classes: int = 2
    p: int = 100
    rare: bool = False
    rows_per_subject: int = 1
    copies: bool = False

    def __str__(self) -> str:
        notes = [f"n={self.n} p={self.p} classes={self.n_classes}"]
        notes += ["1 in 10"] * self.rare + ["subjects"] * (self.rows_per_subject > 1)
        return " ".join(notes + ["copies"] * self.copies)

    def draw(
        self, n: int, means: NDArray[np.float64], rng: np.random.Generator
    ) -> tuple[NDArray[np.float64], NDArray[np.int64], NDArray[np.int64]]:
        """Rows, labels and subjects. Three shared factors make the features correlate."""
        subject = np.arange(n) // self.rows_per_subject
        y = (subject % 10 == 0).astype(int) if self.rare else subject % self.n_classes
        loadings = np.random.default_rng(0).normal(size=(3, self.p)) / 3
        X, of_subject = (
            rng.normal(size=(n, self.p)) + rng.normal(size=(n, 3)) @ loadings for _ in range(2)
        )
        noise = X if self.rows_per_subject == 1 else 0.6 * X + 0.8 * of_subject[subject]
        return means[y] + noise, y, subject

    def means(self, signal: float, rng: np.random.Generator) -> NDArray[np.float64]:
        means = np.zeros((self.n_classes, self.p))
        means[:, :20] = rng.normal(size=(self.n_classes, 20))
        return means * signal / np.linalg.norm(means[0] - means[1:], axis=1).mean()

    def study(self, means: NDArray[np.float64], rng: np.random.Generator) -> tuple[Any, Any, Any]:
        """Training rows, labels and groups."""
        X, y, subject = self.draw(self.n, means, rng)
        rows = np.repeat(np.arange(self.n), rng.integers(1, 4, self.n) if self.copies else 1)
        return X[rows], y[rows], subject[rows] if self.rows_per_subject > 1 else None


SETTINGS = [
    Setting(20),
    Setting(40, p=500),
    Setting(100, p=20),
    Setting(200, p=1000),
    Setting(500),
    Setting(40, rare=True),
    Setting(200, rare=True),
    Setting(30, n_classes=3),
    Setting(100, n_classes=5),
    Setting(80, n_classes=20),
    Setting(500, n_classes=20),
    Setting(48, rows_per_subject=4),
    Setting(300, n_classes=3, rows_per_subject=5),
    Setting(60, copies=True),
    Setting(200, rare=True, copies=True),
]


def run(kind: str, setting: Setting, signal: float, seed: int) -> tuple[float, float, float]:
    """The estimate, its standard error and the true error."""
    rng = np.random.default_rng([seed, setting.n, setting.p])
    means = setting.means(signal, rng)
    X, y, groups = setting.study(means, rng)
    model: Any = MODELS[kind](n_jobs=1, random_state=seed).fit(X, y, groups)
    X_new, y_new, _ = setting.draw(N_TEST_ROWS, means, rng)
    return model.cv_error_, model.cv_error_se_, 1 - model.score(X_new, y_new)


def report(kind: str, runs: int) -> None:
    print(f"\n{kind:50} true   bias     se  covered  below chance")
    rows = []
    for setting in SETTINGS:
        for name, signal in SIGNALS.items():
            tasks = (delayed(run)(kind, setting, signal, seed) for seed in range(runs))
            estimate, se, truth = 100 * np.transpose(Parallel(-1)(tasks))
            chance = 10 if setting.rare else 100 - 100 / setting.n_classes
            covered = 100 * np.mean(np.abs(estimate - truth) <= 2 * se)
            below = 100 * np.mean(estimate + 2 * se < chance) if signal == 0 else np.nan
            from_chance = estimate.mean() - chance if signal == 0 else np.nan
            rows.append((np.mean(estimate - truth), covered, below, abs(from_chance)))
            print(
                f"{setting!s:41} {name:6} {truth.mean():6.1f} {rows[-1][0]:+6.1f} {se.mean():6.1f}"
                f" {covered:8.1f}" + (f" {below:13.1f}" if signal == 0 else ""),
                flush=True,
            )
    bias, coverage, false_alarms, off_chance = np.transpose(rows)
    print(
        f"bias {bias.mean():+.1f}; covered {coverage.mean():.1f}% on average and "
        f"{coverage.min():.1f}% at least; on noise at most {np.nanmax(off_chance):.1f} points from "
        f"chance, and wholly below it in at most {np.nanmax(false_alarms):.1f}% of runs"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=200)
    parser.add_argument("--only", choices=MODELS)
    arguments = parser.parse_args()
    for kind in [arguments.only] if arguments.only else MODELS:
        report(kind, arguments.runs)


if __name__ == "__main__":
    main()
