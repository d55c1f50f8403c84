"""explain against exact Shapley values, and against the speed of SHAP's model-agnostic explainer.

usage: python bench/explanations.py
"""

from functools import partial
from typing import Any

import numpy as np
import shap
from designs import Design
from shapley import output, sample_shapley_values
from sklearn.datasets import load_breast_cancer, load_diabetes, load_wine
from timing import best_seconds, shifted_normals

from rpensemble import AutoProjectionClassifier, RandomProjectionClassifier, datasets

MODELS: dict[str, Any] = {"auto": AutoProjectionClassifier, "single": RandomProjectionClassifier}


def small_problems() -> dict[str, Any]:
    diabetes, progress = load_diabetes(return_X_y=True)
    return {
        **{
            f"Model {number}": datasets.make_model(number, 220, n_features=8, random_state=0)
            for number in range(1, 6)
        },
        "breast cancer": load_breast_cancer(return_X_y=True),
        "wine": load_wine(return_X_y=True),
        "diabetes": (diabetes, progress > 140),
    }


def wide_problems() -> dict[str, Any]:
    kinds = ("normal", "discrete", "skewed", "counts", "spectra")
    X, y, _, _ = Design(size=84, strength=5, seed=1).draw(0)
    return {
        "shared factor": (X + 1.5 * np.random.default_rng(0).normal(size=(84, 1)), y),
        **{
            f"Model {number}": datasets.make_model(number, 84, n_features=200, random_state=1)
            for number in range(1, 6)
        },
        **{kind: Design(size=84, values=kind, strength=5, seed=1).draw(0)[:2] for kind in kinds},
    }


def main() -> None:
    print("200 features: relative distance from sampled values, and signs of the larger that agree")
    for name, (X, y) in wide_problems().items():
        line = f"  {name:14}"
        for kind, make in MODELS.items():
            model = make(random_state=0).fit(X[:80], y[:80])
            sampled = np.array([sample_shapley_values(model, row, X[:80]) for row in X[80:]])
            ours = model.explain(X[80:]).values
            is_large = np.abs(sampled) > 0.1 * np.abs(sampled).max(axis=1, keepdims=True)
            line += f" | {kind} {np.linalg.norm(ours - sampled) / np.linalg.norm(sampled):.2f}"
            line += f" {np.mean((ours * sampled > 0)[is_large]):.0%}"
        print(line, flush=True)
    print("Eight features among 8, 20 and 120 columns: relative distance from exact Shapley values")
    for name, (table, labels) in small_problems().items():
        rows = np.random.default_rng(0).permutation(len(labels))[:170]
        X, y, line = table[rows, :8], labels[rows], f"  {name:14}"
        for kind, make in MODELS.items():
            model = make(random_state=0).fit(X[:150], y[:150])
            masker = shap.maskers.Independent(X[:150], max_samples=150)
            exact = shap.ExactExplainer(partial(output, model), masker)(X[150:], silent=True).values
            line += f" | {kind}"
            # Longer rows are explained in other ways, which constant columns bring about.
            for width in (8, 20, 120):
                padded = np.pad(X, [(0, 0), (0, width - 8)])
                ours = model.fit(padded[:150], y[:150]).explain(padded[150:]).values[:, :8]
                line += f" {np.linalg.norm(ours - exact) / np.linalg.norm(exact):.2f}"
        print(line, flush=True)
    print(
        "100 x 2000, one thread: milliseconds a row, and times SHAP with 1 and 100 background rows"
    )
    X, y = shifted_normals(120, 2000)
    for kind, make in MODELS.items():
        model = make(n_jobs=1, random_state=0).fit(X[:100], y[:100])
        seconds = best_seconds(partial(model.explain, X[100:])) / 20
        line = f"  {kind:8} {1e3 * seconds:6.2f}"
        for count in (1, 100):
            theirs = shap.PermutationExplainer(partial(output, model), X[:count])
            call = partial(theirs, X[100:101], max_evals=4001, silent=True)
            line += f" {min(best_seconds(call, at_least=1) for _ in range(2)) / seconds:8.0f}"
        print(line, flush=True)


if __name__ == "__main__":
    main()
