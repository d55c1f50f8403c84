"""Changes to a study that carry no information leave the test error about as it was."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse
from support import CLASSIFIERS, blobs

SEEDS = range(6)


def study(seed, n=90):
    """Normal features, a count and a flag."""
    X, y = blobs(n + 500, 8, 2 + seed % 2, shift=1.8, seed=seed)
    X[:, 0], X[:, 1] = np.floor(np.exp(X[:, 0] / 2)), X[:, 1] > 0
    return X[:n], y[:n], X[n:], y[n:]


def repeat_rows(rng, X, y, X_new):
    rows = np.r_[np.arange(len(y)), rng.integers(len(y), size=3 * len(y))]
    return X[rows], y[rows], X_new


def reorder_rows(rng, X, y, X_new):
    rows = np.lexsort([X[:, rng.integers(8)], y])
    return X[rows], y[rows], X_new


def corrupt_a_cell(rng, X, y, X_new):
    X[rng.integers(len(y)), rng.integers(4)] = rng.choice([-1, 1]) * 10 ** rng.uniform(2, 30)
    return X, y, X_new


def corrupt_an_idle_column_of_new_rows(rng, X, y, X_new):
    idle = np.c_[X, X[rng.permutation(len(y)), 2:]]
    new = np.c_[X_new, rng.permutation(X_new[:, 2:])]
    new[::10, -1] = -999
    return idle, y, new


@pytest.mark.parametrize(
    ("change", "allowed"),
    [
        (repeat_rows, 0.03),
        (reorder_rows, 0.02),
        (corrupt_a_cell, 0.02),
        (corrupt_an_idle_column_of_new_rows, 0.05),
    ],
)
def test_the_error_stays(make, change, allowed):
    losses = []
    for seed in SEEDS:
        X, y, X_new, y_new = study(seed)
        before = make().fit(X, y).score(X_new, y_new)
        X, y, X_new = change(np.random.default_rng(seed), X, y, X_new)
        losses.append(before - make().fit(X, y).score(X_new, y_new))
    assert np.mean(losses) < allowed


@pytest.mark.parametrize("name", ["qda", "knn", "auto"])
def test_copies_do_not_flatter_the_estimate(name):
    gaps = []
    for seed in SEEDS:
        X, y, X_new, y_new = study(seed)
        model = CLASSIFIERS[name]().fit(*repeat_rows(np.random.default_rng(seed), X, y, X_new)[:2])
        gaps.append(model.cv_error_ - 1 + model.score(X_new, y_new))
    assert np.mean(gaps) == pytest.approx(0, abs=0.04)


def test_rows_that_coincide_by_chance_all_count(make):
    """Three flags give eight distinct rows, each with both labels."""
    rng = np.random.default_rng(0)
    X = rng.integers(2, size=(1400, 3))
    y = (X[:, 0] > 0) ^ (rng.random(1400) < 0.1)
    assert make().fit(X[:400], y[:400]).score(X[400:], y[400:]) > 0.86


def test_an_empty_column_changes_nothing(make):
    X, y, X_new, _ = study(1)
    padded = make().fit(np.insert(X, 3, 0, axis=1), y).predict_proba(np.insert(X_new, 3, 7, axis=1))
    np.testing.assert_allclose(padded, make().fit(X, y).predict_proba(X_new), atol=1e-6)


@pytest.mark.parametrize(
    "container",
    [
        pd.DataFrame,
        lambda X: pd.DataFrame(X).astype("Float64"),
        lambda X: pd.DataFrame(X).astype("double[pyarrow]"),
        pl.DataFrame,
        lambda X: pa.table(list(X.T), names=list("abcdefgh")),
        lambda X: X.astype(object),
        np.ndarray.tolist,
        sparse.csc_array,
    ],
)
def test_gaps_are_gaps_in_any_container(container):
    X, y, X_new, _ = study(0)
    X[::7, 2] = X_new[::5, 3] = np.nan
    found = CLASSIFIERS["auto"]().fit(container(X), y).predict_proba(container(X_new))
    expected = CLASSIFIERS["auto"]().fit(X, y).predict_proba(X_new)
    np.testing.assert_allclose(found, expected, atol=1e-4)


def test_a_rare_class_that_is_the_outliers_is_found(make):
    y = (np.arange(1200) % 20 == 0).astype(int)
    X = np.random.default_rng(0).normal(size=(1200, 5))
    X[y == 1, 2] = np.geomspace(1e3, 1e6, 60)[np.random.default_rng(1).permutation(60)]
    assert make().fit(X[:200], y[:200]).predict(X[200:])[y[200:] == 1].mean() > 0.9


@pytest.mark.parametrize("spread", [0, 0.3])
def test_probabilities_fade_to_the_class_frequencies_as_cells_go_missing(spread):
    rng = np.random.default_rng(0)
    y = (np.arange(800) % 4 == 0).astype(int)
    X = rng.normal(size=(800, 150)) * (1 + spread * y[:, None]) + (0.3 - spread) * y[:, None]
    model = CLASSIFIERS["auto"]().fit(X[:200], y[:200])
    distances = []
    for share in (0, 0.6, 0.95, 1):
        proba = model.predict_proba(np.where(rng.random((600, 150)) < share, np.nan, X[200:]))[:, 1]
        assert proba.mean() == pytest.approx(0.25, abs=0.09)
        distances.append(np.abs(proba - 0.25).mean())
    assert distances == sorted(distances, reverse=True)
    assert distances[-1] < 0.01
