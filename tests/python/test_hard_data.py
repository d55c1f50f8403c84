"""Extreme but legal data give a sound result under every pair of options."""

import re
from itertools import combinations, product

import numpy as np
import pytest
from sklearn.naive_bayes import GaussianNB
from support import blobs, small_ensemble

from rpensemble import (
    AutoProjectionClassifier,
    LocalNeighborsClassifier,
    WeightedNeighborsClassifier,
)


def outlier(value):
    X, y = blobs(shift=4)
    X[3, 2] = value
    return X, y


def one_hot():
    rng = np.random.default_rng(0)
    y = np.arange(90) % 3
    return np.c_[np.eye(3)[y], np.eye(4)[rng.integers(4, size=90)], y == 0, y > 0], y


def scaled(factor, offset=0.0):
    X, y = blobs(shift=4)
    return X * factor + offset, y


def rare_class(n, rows):
    X, _ = blobs(n, shift=0)
    X[:rows] += 4
    return X, (np.arange(n) < rows).astype(int)


def conflicting():
    X, y = blobs(60, shift=4)
    return np.r_[X, X[:6]], np.r_[y, 1 - y[:6]]


# The data, and the least accuracy on them under default options.
HARD = {
    "tiny": (scaled(1e-150), 0.95),
    "huge": (scaled(1e150), 0.95),
    "largest": (scaled(1e307), 0.95),
    "offset": (scaled(1, 1e9), 0.95),
    "mixed_units": (scaled(np.logspace(-13, 11, 8)), 0.95),
    "outlier": (outlier(1e12), 0.95),
    "largest_outlier": (outlier(-1e300), 0.95),
    "conflicting": (conflicting(), 0.85),
    "binary": ((blobs(p=12, shift=4)[0] > 0, blobs()[1]), 0.9),
    "one_hot": (one_hot(), 0.95),
    "one_in_200": (rare_class(200, 1), 0.99),
    "small_class": (rare_class(60, 3), 0.95),
    "single_row_class": ((blobs(shift=4)[0], np.r_[2, blobs()[1][1:]]), 0.93),
    "100_classes": (blobs(400, 12, 100, shift=20), 0.9),
    "four_rows": (blobs(4, 3, shift=20), 0.5),
    "two_rows": (blobs(2, 3, shift=20), 0.5),
    "one_feature": (blobs(p=1, shift=4), 0.95),
    "wide": (blobs(12, 300, shift=20), 0.9),
    "low_rank": ((blobs(40, 2, shift=4)[0] @ blobs(2, 100)[0], blobs(40)[1]), 0.95),
}


def assert_sound(model, X):
    for rows in (X, X[::-1] * -0.5, np.full((1, X.shape[1]), 1e300)):
        proba = model.predict_proba(rows)
        assert np.all(proba >= 0)
        np.testing.assert_allclose(proba.sum(axis=1), 1)
        assert np.array_equal(model.predict(rows), model.classes_[proba.argmax(axis=1)])
    if hasattr(model, "feature_importances_"):
        assert model.feature_importances_.sum() == pytest.approx(1)
    if hasattr(model, "cv_proba_"):
        totals = model.cv_proba_.sum(axis=1)
        np.testing.assert_allclose(totals[~np.isnan(totals)], 1)
        assert np.isnan(model.cv_error_) == np.isnan(totals).all()


@pytest.mark.parametrize("name", HARD)
def test_defaults(make, name):
    (X, y), least = HARD[name]
    model = make().fit(X, y)
    assert_sound(model, X)
    assert model.score(X, y) >= least


@pytest.mark.parametrize("base", ["lda", "qda", "knn"])
@pytest.mark.parametrize("name", ["tiny", "huge", "offset", "outlier"])
def test_unscaled(base, name):
    (X, y), _ = HARD[name]
    assert (
        small_ensemble(base=base, scaling=None, projection="axis", n_components=3)
        .fit(X, y)
        .score(X, y)
        > 0.95
    )


@pytest.mark.parametrize("value", [1e5, -1e30, 1e300])
@pytest.mark.parametrize("cells", [np.s_[0, 1], np.s_[50:53, 1], np.s_[7, :]])
def test_outliers_do_not_hide_the_one_feature_that_matters(make, value, cells):
    rng = np.random.default_rng(0)
    y = np.arange(600) % 2
    X = rng.normal(size=(600, 4))
    X[:, 1] += 6 * y
    X[cells] = value
    assert make().fit(X[:100], y[:100]).score(X[100:], y[100:]) > 0.93


def test_all_columns_constant(make):
    with pytest.raises(ValueError, match=r"All 3 feature\(s\) of X are constant"):
        make().fit(np.tile([0, 0.1 + 0.2, 5], (20, 1)), np.arange(20) % 2)


@pytest.mark.parametrize("p", [8, 200])
def test_units_do_not_matter(make, p):
    X, y = blobs(60, p)
    X_new, _ = blobs(200, p, seed=1)
    rng = np.random.default_rng(0)
    factor = 10 ** rng.uniform(-9, 9, p)
    offset = factor * rng.normal(0, 100, p)
    changed = make().fit(X * factor + offset, y).predict_proba(X_new * factor + offset)
    np.testing.assert_allclose(changed, make().fit(X, y).predict_proba(X_new), atol=1e-3)


SHARED = {"class_weight": ["balanced", {0: 3}], "cv": [2, 7]}
SCALINGS = {"scaling": ["robust", None]}
OPTIONS = {
    lambda **kw: small_ensemble(**{"n_blocks": 6, "block_size": 3} | kw): SHARED
    | SCALINGS
    | {
        "base": ["lda", "knn", ["lda", "knn"], GaussianNB(var_smoothing=1e-3)],
        "n_components": [1, [1, 3]],
        "n_blocks": [1, "auto"],
        "block_size": [1],
        "projection": ["gaussian", "axis", "sparse", "exhaustive"],
        "n_rounds": [2],
        "n_active": [3],
        "error": ["resubstitution", "loo", "split"],
        "validation_fraction": [0.01, 0.99],
        "n_neighbors": [2, 1000],
        "block_weights": ["error"],
        "shrinkage": [0.3, 1],
        "threshold": ["empirical", 0.3],
        "warm_start": [True],
    },
    WeightedNeighborsClassifier: SHARED
    | SCALINGS
    | {
        "weights": ["uniform", "bagged", "subsampled", "geometric", "higher_order", [2, 1]],
        "n_neighbors": ["plugin", 1, 4],
        "order": [1, 4],
    },
    LocalNeighborsClassifier: SHARED
    | SCALINGS
    | {"density": [lambda X: np.ones(len(X))], "k_scale": [1e-9, 1e9], "density_max": [2]},
    AutoProjectionClassifier: SHARED | {"effort": [0.001, 0.3]},
}
# Pairs that the data or each other rule out, and what the error has to name.
REFUSALS = (
    "n_rounds is 2|n_components is 3|n_active|subsets, but|a weight for each class"
    "|neighbours, but|n_neighbors, with"
)


def option_pairs():
    for factory, options in OPTIONS.items():
        for first, second in combinations(options, 2):
            for values in product(options[first], options[second]):
                yield factory, dict(zip((first, second), values, strict=True))


@pytest.mark.filterwarnings("ignore::RuntimeWarning")  # GaussianNB on constant projections
def test_every_pair_of_options():
    rng = np.random.default_rng(0)
    names = [name for name in HARD if name != "100_classes"]
    refused = []
    for factory, options in option_pairs():
        slow = isinstance(options.get("base"), GaussianNB)
        (X, y), _ = HARD["four_rows" if slow else rng.choice(names)]
        groups = np.arange(len(y)) % 9 if rng.random() < 0.3 else None
        try:
            model = factory(random_state=0, **options).fit(X, y, groups=groups)
        except ValueError as error:
            refused.append(str(error))
        else:
            assert_sound(model, X)
    assert [message for message in refused if not re.search(REFUSALS, message)] == []
    assert len(refused) < 0.15 * len(list(option_pairs()))
