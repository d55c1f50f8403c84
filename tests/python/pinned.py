"""The cases of the permanent model files. Their pickles refer to this module by name."""

from functools import partial

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin

from rpensemble import (
    AutoProjectionClassifier,
    LocalNeighborsClassifier,
    RandomProjectionClassifier,
    WeightedNeighborsClassifier,
)

N_TRAINING_ROWS = 36


class NearestMean(ClassifierMixin, BaseEstimator):
    def fit(self, Z, y):
        self.classes_ = np.unique(y)
        self.means_ = np.array([Z[y == label].mean(axis=0) for label in self.classes_])
        return self

    def predict(self, Z):
        return self.classes_[np.square(Z[:, None] - self.means_).sum(axis=2).argmin(axis=1)]


def bell(X):
    return np.exp(-np.square(X).mean(axis=1) / 2)


def _classes(rng, p, n_classes, shift=0.7):
    y = np.arange(N_TRAINING_ROWS + 24) % n_classes
    X = rng.normal(size=(len(y), p)) * (1 + 0.2 * y[:, None])
    X[:, :4] += shift * y[:, None]
    return np.round(X * 64) / 64, y


def _messy(rng, p, n_classes, gaps=0.0):
    """With outliers in training and after, a constant column and two copied ones."""
    X, y = _classes(rng, p, n_classes)
    X[rng.random(X.shape) < gaps] = np.nan
    X[20, 1], X[21, 4], X[40, 1], X[41, 2] = 1e6, -1e9, -1e4, 500
    X[:, 5], X[:, 6], X[:, 7] = 3, X[:, 0], 4 * X[:, 2] + 1
    return X, y


def _counts(rng, p, n_classes):
    X, y = _classes(rng, p, n_classes)
    return np.floor(np.exp(X)), y


def _intensities(rng, p, n_classes, least=2):
    """Skewed, with rows of different levels, and gaps where a value is too low to detect."""
    X, y = _classes(rng, p, n_classes)
    X += 0.7 * rng.normal(size=(n_classes, p))[y]
    X = np.round(8 * np.exp(X + rng.normal(size=(len(y), 1))))
    return np.where(least > X, np.nan, X), y


def _spectra(rng, p, n_classes):
    X, y = _classes(rng, p, n_classes)
    return np.cumsum(np.roll(X, p // 2, axis=1), axis=1) + 10 * X[:, -1:], y


DATA_SETS = {
    "narrow_2": partial(_classes, p=6, n_classes=2),
    "narrow_4": partial(_classes, p=6, n_classes=4),
    "wide_2": partial(_classes, p=80, n_classes=2),
    "wide_3": partial(_classes, p=80, n_classes=3),
    "wide_noise": partial(_classes, p=70, n_classes=2, shift=0),
    "messy": partial(_messy, p=10, n_classes=2),
    "messy_wide": partial(_messy, p=60, n_classes=3),
    "gaps": partial(_messy, p=60, n_classes=2, gaps=0.1),
    "sparse": partial(_counts, p=50, n_classes=2),
    "frame": partial(_classes, p=5, n_classes=3),
    "intensities": partial(_intensities, p=40, n_classes=3),
    "counts": partial(_intensities, p=40, n_classes=2, least=0),
    "spectra": partial(_spectra, p=60, n_classes=2),
    "sketched": partial(_classes, p=1100, n_classes=2),
}


def as_input(folder, data):
    """The training rows, their labels and the new rows."""
    with np.load(folder / "data.npz") as stored:
        X, y = stored[f"{data}/X"].astype(np.float64), stored[f"{data}/y"][:N_TRAINING_ROWS]
    if data == "sparse":
        X = sparse.csr_array(X)
    if data == "frame":
        X, y = pd.DataFrame(X).add_prefix("gène "), np.array(["b", "ä", "c"])[y]
    return X[:N_TRAINING_ROWS], y, X[N_TRAINING_ROWS:]


def _ensemble(base, projection="haar", **options):
    settings = {"n_components": 3, "n_blocks": 18, "block_size": 3, "random_state": 0} | options
    return partial(RandomProjectionClassifier, base, projection=projection, **settings)


def _auto(**options):
    return partial(AutoProjectionClassifier, 0.03, **{"random_state": 0} | options)


def _weighted(**options):
    return partial(WeightedNeighborsClassifier, random_state=0, **options)


def _local(**options):
    return partial(LocalNeighborsClassifier, random_state=0, **options)


CASES = {
    "lda_haar_wide": ("wide_2", _ensemble("lda")),
    "lda_haar_shrunk": ("wide_3", _ensemble("lda", shrinkage=0.3, scaling="robust")),
    "lda_gaussian_many": ("narrow_4", _ensemble("lda", "gaussian", n_components=2)),
    "lda_axis": ("messy", _ensemble("lda", "axis", n_rounds=2, threshold="empirical")),
    "lda_exhaustive": ("narrow_2", _ensemble("lda", "exhaustive", threshold=0.4, scaling=None)),
    "qda_haar_wide": ("messy_wide", _ensemble("qda", class_weight="balanced")),
    "qda_gaussian": ("narrow_2", _ensemble("qda", "gaussian", block_weights="error")),
    "qda_axis": ("sparse", _ensemble("qda", "axis", class_weight={1: 3})),
    "qda_sparse": ("frame", _ensemble("qda", "sparse", n_active=4, threshold=[1, 2, 3])),
    "knn_haar_unscaled": ("wide_2", _ensemble("knn", scaling=None, error="split")),
    "knn_gaussian": ("wide_3", _ensemble("knn", "gaussian", threshold="empirical")),
    "knn_axis": ("narrow_4", _ensemble("knn", "axis", n_neighbors=[2, 3])),
    "knn_sparse": ("sparse", _ensemble("knn", "sparse", scaling="robust")),
    "lists": ("narrow_2", _ensemble(["lda", "qda"], n_components=[1, 2])),
    "warm_start": ("wide_2", _ensemble("qda", warm_start=True)),
    "warm_start_rounds": ("narrow_2", _ensemble("lda", "axis", n_rounds=2, warm_start=True)),
    "base_of_own_code": ("narrow_4", _ensemble(NearestMean(), n_blocks=5)),
    "auto_narrow": ("narrow_2", _auto()),
    "auto_many": ("narrow_4", _auto(class_weight=[1, 2, 1, 3])),
    "auto_wide": ("wide_2", _auto()),
    "auto_wide_many": ("messy_wide", _auto()),
    "auto_noise": ("wide_noise", _auto(random_state=1)),
    "auto_gaps": ("gaps", _auto(class_weight="balanced")),
    "auto_sparse": ("sparse", _auto()),
    "auto_frame": ("frame", _auto()),
    "weighted_messy": ("messy", _weighted()),
    "weighted_wide": ("wide_3", _weighted(weights="higher_order", scaling=None)),
    "weighted_tied": ("frame", _weighted(weights="uniform", n_neighbors=4, scaling="robust")),
    "local_messy": ("messy", _local(class_weight={0: 2})),
    "local_many": ("narrow_4", _local(scaling=None)),
    "density_of_own_code": ("narrow_2", _local(density=bell)),
    # From version 2 on.
    "auto_intensities": ("intensities", _auto()),
    "auto_counts": ("counts", _auto()),
    "auto_spectra": ("spectra", _auto()),
    "auto_panel": ("wide_3", _auto(max_features=4)),
    "auto_panel_frame": ("frame", _auto(max_features=2)),
    "qda_haar_sketched": ("sketched", _ensemble("qda")),
}

_ATTRIBUTES = [
    "feature_importances_",
    "cv_proba_",
    "cv_error_",
    "cv_error_se_",
    "block_errors_",
    "threshold_",
    "center_",
    "scale_",
    "weights_",
    "k_scale_",
]


def results(model, X, folder):
    """All that a model has to give again."""
    found = {name: getattr(model, name) for name in _ATTRIBUTES if hasattr(model, name)}
    version = int(folder.name.removeprefix("version_"))
    found["proba"] = model.predict_proba(X)
    if hasattr(model, "vote_fractions"):
        found["votes"] = model.vote_fractions(X, 3)
        found["projection"] = model.projections_[-1].astype(np.float32)
    if hasattr(model, "families_"):
        found["families"] = [family[1:] for family in model.families_]
    if version >= 2 and hasattr(model, "explain"):
        found["explanation"] = model.explain(X[:2]).values
    if version >= 2 and hasattr(model, "cv_error_"):
        found["typicality"] = model.typicality(X)
    if hasattr(model, "kneighbors"):
        found["distances"] = model.kneighbors(X, 2)[0]
    return found
