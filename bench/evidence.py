"""The level of evaluate's p-value, the coverage of its intervals, and its speed.

usage: python bench/evidence.py [level] [coverage] [speed] [--runs 400]
"""

import argparse
import time
from functools import partial
from typing import Any

import numpy as np
from cv_honesty import Setting
from joblib import Parallel, delayed
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import permutation_test_score
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from threadpoolctl import threadpool_limits
from timing import best_seconds, shifted_normals

from rpensemble import (
    AutoProjectionClassifier,
    RandomProjectionClassifier,
    SignatureSelector,
    evaluate,
)

MODELS: dict[str, Any] = {
    "auto": AutoProjectionClassifier(n_jobs=1),
    "single": RandomProjectionClassifier(n_blocks=100, n_jobs=1),
    "logistic": LogisticRegression(),
    "selecting": make_pipeline(SelectKBest(k=5), GaussianNB()),
}


def p_value(name: str, setting: Setting, seed: int) -> float | None:
    X, y, groups = setting.study(setting.means(0, rng := np.random.default_rng(seed)), rng)
    return evaluate(MODELS[name], X, y, groups=groups, random_state=seed).p_value


def level(runs: int) -> None:
    print("Share of runs without a signal in which p <= 0.05")
    for name, setting in [
        ("auto", Setting(40)),
        ("auto", Setting(48, rows_per_subject=4)),
        ("auto", Setting(60, rare=True)),
        ("selecting", Setting(40)),
        ("selecting", Setting(30, copies=True)),
    ]:
        found = Parallel(-1)(delayed(p_value)(name, setting, seed) for seed in range(runs))
        print(f"  {name:10} {setting!s:40} {np.mean(np.less_equal(found, 0.05)):6.1%}", flush=True)


def covers(name: str, setting: Setting, signal: float, seed: int) -> tuple[bool, bool, float]:
    """Whether the error and the AUC are covered, and the error's width over Wilson's."""
    means = setting.means(signal, rng := np.random.default_rng(seed))
    X, y, groups = setting.study(means, rng)
    metrics = evaluate(
        MODELS[name], X, y, groups=groups, n_permutations=0, random_state=seed
    ).metrics
    model = MODELS[name].fit(X, y, **{"groups": groups} if name in ("auto", "single") else {})
    X_new, y_new, _ = setting.draw(3000, means, rng)
    proba = model.predict_proba(X_new)
    auc = roc_auc_score(y_new, proba[:, 1] if setting.n_classes == 2 else proba, multi_class="ovr")
    (error, lower, upper), weight = metrics["error"], 1.96**2 / len(y)
    wilson = 2 * np.sqrt(weight * error * (1 - error) + weight**2 / 4) / (1 + weight)
    return (
        lower <= np.mean(proba.argmax(axis=1) != y_new) <= upper,
        metrics["auc"].lower <= auc <= metrics["auc"].upper,
        (upper - lower) / wilson,
    )


def coverage(runs: int) -> None:
    print(
        "Coverage of the error and of the AUC, and the greatest width of the error's over Wilson's"
    )
    settings = [
        Setting(30),
        Setting(100),
        Setting(300),
        Setting(100, rare=True),
        Setting(60, n_classes=3),
        Setting(120, rows_per_subject=4),
    ]
    for name in MODELS:
        for setting in settings:
            line = f"  {name:10} {setting!s:34}"
            for signal in (0, 2, 4):
                tasks = (delayed(covers)(name, setting, signal, seed) for seed in range(runs // 4))
                error, auc, width = np.transpose(Parallel(-1)(tasks))
                line += f" | {error.mean():4.0%} {auc.mean():4.0%} {width.max():4.2f}"
            print(line, flush=True)


def speed(_runs: int) -> None:
    print(
        "One thread. The forest's time is that of one permutation, times as many as evaluate made."
    )
    for p in (5000, 50_000):
        for signal in (True, False):
            X, y = shifted_normals(100, p)
            y = y if signal else np.random.default_rng(0).permutation(y)
            model = AutoProjectionClassifier(n_jobs=1)
            fit = best_seconds(partial(model.fit, X, y))
            outer = best_seconds(partial(evaluate, model, X, y, n_permutations=0), at_least=1)
            start = time.perf_counter()
            count = evaluate(model, X, y, random_state=0).n_permutations
            whole = time.perf_counter() - start
            with threadpool_limits(1):
                forest = partial(
                    permutation_test_score, RandomForestClassifier(500), X, y, n_permutations=1
                )
                theirs = best_seconds(forest, at_least=1) / 2 * (count + 1)
            selector = best_seconds(partial(SignatureSelector(n_jobs=1).fit, X, y), at_least=1)
            print(
                f"  100 x {p}, {count} permutations: {whole:.1f} s, {theirs / whole:.0f} times "
                "the forest; "
                f"a permutation costs {(whole - outer) / count / fit:.2f} fits, the selector "
                f"{selector / fit:.1f}",
                flush=True,
            )


def main() -> None:
    sections = {section.__name__: section for section in (level, coverage, speed)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", help=", ".join(sections))
    parser.add_argument("--runs", type=int, default=400, help="coverage takes a quarter as many")
    arguments = parser.parse_args()
    for name in arguments.sections or sections:
        sections[name](arguments.runs)


if __name__ == "__main__":
    main()
