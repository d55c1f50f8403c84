"""How often typicality flags ordinary and odd rows, and how well it finds a class left out.

usage: python bench/novelty.py DATA_FOLDER ... [--splits 12] [--single]

Shares are of rows with a p-value of at most 0.05. The other columns are AUCs, on the sets with more
than two classes.
"""

import argparse
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from real_tasks import Split, small_study_splits
from sklearn.decomposition import PCA
from sklearn.ensemble import IsolationForest
from sklearn.impute import SimpleImputer
from sklearn.metrics import roc_auc_score
from sklearn.neighbors import LocalOutlierFactor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from rpensemble import AutoProjectionClassifier, RandomProjectionClassifier


def simca(X: Any, y: Any, X_new: Any) -> Any:
    """From the nearest class, by the residual and the leverage, each over its training mean."""
    distances = []
    for own in (X[y == k] for k in np.unique(y) if np.sum(y == k) > 2):
        model = PCA(min(5, len(own) // 3, X.shape[1] - 1), svd_solver="full").fit(own)
        both = np.vstack([own, X_new])
        scores = model.transform(both)
        parts = np.array(
            [
                np.sum((both - model.inverse_transform(scores)) ** 2, axis=1),
                np.sum(scores**2 / model.explained_variance_, axis=1),
            ]
        )
        distances.append(
            np.hypot(*parts[:, len(own) :] / parts[:, : len(own)].mean(axis=1, keepdims=True))
        )
    return np.min(distances, axis=0)


def flagged(model: Any, split: Split, rng: np.random.Generator) -> dict[str, float]:
    def share(rows: Any) -> float:
        return float(np.mean(model.typicality(rows) <= 0.05))

    model.fit(split.X, split.y, split.groups)
    noise = rng.normal(size=split.X_test.shape)
    result = {"ordinary": share(split.X_test), "white noise": share(noise)}
    result["scaled noise"] = share(np.nan_to_num(np.nanmean(split.X) + np.nanstd(split.X) * noise))
    if np.nanmin(split.X) >= 0 and np.nanquantile(split.X, 0.9) > 10:
        model.fit(np.log1p(split.X), split.y, split.groups)
        result["no logarithm"] = share(split.X_test)
    return result


def left_out(model: Any, split: Split, label: int) -> dict[str, float]:
    known, is_new = split.y != label, split.y_test == label
    if split.y.max() < 2 or not is_new.any():
        return {}
    X, y = split.X[known], split.y[known]
    model.fit(X, y, None if split.groups is None else split.groups[known])
    scaler = make_pipeline(SimpleImputer(), StandardScaler()).fit(X)
    Z, Z_new = scaler.transform(X), scaler.transform(split.X_test)
    scores = {
        "typicality": -model.typicality(split.X_test),
        "top probability": -model.predict_proba(split.X_test).max(axis=1),
        "LOF": -LocalOutlierFactor(novelty=True).fit(Z).score_samples(Z_new),
        "isolation": -IsolationForest(random_state=0).fit(Z).score_samples(Z_new),
        "SIMCA": simca(Z, y, Z_new),
    }
    return {name: roc_auc_score(is_new, own) for name, own in scores.items()}


def measure(kind: Any, path: Path, n_splits: int) -> Any:
    rows = []
    with warnings.catch_warnings(action="ignore"):
        for seed, split in enumerate(small_study_splits(path, n_splits)):
            if kind is RandomProjectionClassifier and np.isnan(np.r_[split.X, split.X_test]).any():
                break
            model = kind(n_jobs=1, random_state=seed)
            rows.append(
                flagged(model, split, np.random.default_rng(seed))
                | left_out(model, split, seed % int(split.y.max() + 1))
            )
    return pd.DataFrame(rows).mean().rename(path.stem)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, nargs="+", help="folders of .npz files with X and y")
    parser.add_argument("--splits", type=int, default=12)
    parser.add_argument("--single", action="store_true", help="one ensemble in place of Auto")
    arguments = parser.parse_args()
    kind = RandomProjectionClassifier if arguments.single else AutoProjectionClassifier
    paths = [path for folder in arguments.data for path in sorted(folder.glob("*.npz"))]
    table = pd.DataFrame(
        Parallel(-1)(delayed(measure)(kind, path, arguments.splits) for path in paths)
    )
    print(pd.concat([table, table.agg(["mean", "sem"])]).round(3).to_string(na_rep=""))


if __name__ == "__main__":
    main()
