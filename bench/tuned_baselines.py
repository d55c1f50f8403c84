"""The tuned classifiers that a user would otherwise fit. Each returns test probabilities."""

from collections.abc import Callable
from typing import Any

import numpy as np
from lightgbm import LGBMClassifier
from numpy.typing import NDArray
from real_tasks import Prediction, Split
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics.pairwise import euclidean_distances
from sklearn.model_selection import GridSearchCV, StratifiedGroupKFold, StratifiedKFold
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

Matrix = NDArray[np.float64]


def _standardised(split: Split) -> tuple[Matrix, Matrix]:
    scaler = make_pipeline(SimpleImputer(strategy="median"), StandardScaler()).fit(split.X)
    return scaler.transform(split.X), scaler.transform(split.X_test)


def _folds(split: Split) -> list[Any]:
    n_folds = min(5, int(np.bincount(split.y).min()))
    if split.groups is None:
        return list(StratifiedKFold(n_folds, shuffle=True, random_state=0).split(split.X, split.y))
    return list(StratifiedGroupKFold(n_folds).split(split.X, split.y, split.groups))


def _predict(model: Any, X: Matrix) -> Prediction:
    return model.predict(X), model.predict_proba(X)


def forest(split: Split) -> Prediction:
    return _predict(RandomForestClassifier(500, random_state=0).fit(split.X, split.y), split.X_test)


def lightgbm(split: Split) -> Prediction:
    # The default leaf of 20 rows allows hardly a split at these sizes.
    leaf = min(20, len(split.y) // 10)
    model = LGBMClassifier(min_child_samples=leaf, n_jobs=1, verbose=-1, random_state=0)
    return _predict(model.fit(split.X, split.y), split.X_test)


def svm(split: Split) -> Prediction:
    X, X_test = _standardised(split)
    distances, folds = euclidean_distances(X, squared=True), _folds(split)
    searches = {
        gamma: GridSearchCV(SVC(kernel="precomputed"), {"C": [1, 10, 100, 1e3, 0.1]}, cv=folds).fit(
            np.exp(-gamma * distances), split.y
        )
        for gamma in np.array([1, 0.1, 0.01, 10]) / X.shape[1]
    }
    gamma = max(searches, key=lambda value: searches[value].best_score_)
    best = searches[gamma].best_estimator_
    platt = CalibratedClassifierCV(best, cv=folds, ensemble=False)
    platt.fit(np.exp(-gamma * distances), split.y)
    kernel = np.exp(-gamma * euclidean_distances(X_test, X, squared=True))
    return best.predict(kernel), platt.predict_proba(kernel)


def ridge(split: Split) -> Prediction:
    X, X_test = _standardised(split)
    # The solution lies in the span of the rows, so this rotation only saves time.
    basis = np.linalg.svd(X, full_matrices=False)[2].T
    grid = {"C": np.logspace(-4, 4, 9)}
    search = GridSearchCV(LogisticRegression(max_iter=300), grid, cv=_folds(split))
    return _predict(search.fit(X @ basis, split.y), X_test @ basis)


def lasso(split: Split) -> Prediction:
    X, X_test = _standardised(split)
    model = LogisticRegression(l1_ratio=1, solver="liblinear", tol=1e-3, random_state=0)
    grid = {"estimator__C": [0.03, 0.1, 0.3, 1, 10, 100]}
    search = GridSearchCV(OneVsRestClassifier(model), grid, cv=_folds(split))
    return _predict(search.fit(X, split.y), X_test)


BASELINES: dict[str, Callable[[Split], Prediction]] = {
    "forest": forest,
    "lightgbm": lightgbm,
    "svm": svm,
    "ridge": ridge,
    "lasso": lasso,
}
