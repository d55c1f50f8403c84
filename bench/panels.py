"""Auto with max_features=10, against Auto fitted to the ten columns that other methods choose.

usage: python bench/panels.py DATA_FOLDER ... [--splits 10]
"""

import argparse
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from real_tasks import small_study_splits
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_selection import f_classif
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import scale

from rpensemble import AutoProjectionClassifier

SIZE = 10


def lasso_weights(X: Any, y: Any) -> Any:
    """Of each class against the rest, at about the largest penalty that keeps enough columns."""

    def weights(exponent: float) -> Any:
        model = LogisticRegression(
            C=10**exponent, l1_ratio=1, solver="liblinear", tol=1e-2, random_state=0
        )
        return sum(np.abs(model.fit(X, y == k).coef_[0]) for k in np.unique(y)[int(y.max() == 1) :])

    low, high = -3.0, 1.0
    for _ in range(7):
        middle = (low + high) / 2
        low, high = (low, middle) if np.count_nonzero(weights(middle)) >= SIZE else (middle, high)
    return weights(high)


def measure(path: Path, n_splits: int) -> Any:
    rows = []
    for seed, split in enumerate(small_study_splits(path, n_splits)):
        model = AutoProjectionClassifier(max_features=SIZE, n_jobs=1, random_state=seed)
        row = {
            "panel": 1 - model.fit(split.X, split.y, split.groups).score(split.X_test, split.y_test)
        }
        row["cv bias"] = model.cv_error_ - row["panel"]
        with warnings.catch_warnings(action="ignore"):
            X = np.nan_to_num(scale(split.X))
            merits = {
                "t-test": np.nan_to_num(f_classif(X, split.y)[0]),
                "lasso": lasso_weights(X, split.y),
                "forest": RandomForestClassifier(500, random_state=0)
                .fit(X, split.y)
                .feature_importances_,
            }
        choices = {name: np.sort(np.argsort(-own)[:SIZE]) for name, own in merits.items()}
        for name, columns in (choices | {"all columns": np.arange(X.shape[1])}).items():
            model.set_params(max_features=None).fit(split.X[:, columns], split.y, split.groups)
            row[name] = 1 - model.score(split.X_test[:, columns], split.y_test)
        rows.append(row)
    return 100 * pd.DataFrame(rows).mean().rename(path.stem)


def noise_error(seed: int) -> float:
    X, y = np.random.default_rng(seed).normal(size=(60, 2000)), np.arange(60) % 2
    return (
        100
        * AutoProjectionClassifier(max_features=SIZE, n_jobs=1, random_state=seed)
        .fit(X, y)
        .cv_error_
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, nargs="+", help="folders of .npz files with X and y")
    parser.add_argument("--splits", type=int, default=10)
    arguments = parser.parse_args()
    paths = [path for folder in arguments.data for path in sorted(folder.glob("*.npz"))]
    table = pd.DataFrame(Parallel(-1)(delayed(measure)(path, arguments.splits) for path in paths))
    best = table[["t-test", "lasso", "forest"]].mean().idxmin()
    table[f"panel - {best}"] = table["panel"] - table[best]
    print(pd.concat([table, table.agg(["mean", "sem"])]).round(1).to_string())
    errors = pd.Series(Parallel(-1)(delayed(noise_error)(seed) for seed in range(100)))
    print(f"cv_error_ on noise, 60 x 2000: {errors.mean():.1f}% (se {errors.sem():.1f})")


if __name__ == "__main__":
    main()
