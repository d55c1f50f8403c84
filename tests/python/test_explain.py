import pickle
import sys
from itertools import product
from math import comb
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from shapley import output, sample_shapley_values
from sklearn.naive_bayes import GaussianNB
from support import CLASSIFIERS, DATA, blobs, small_ensemble

import rpensemble
from rpensemble import AutoProjectionClassifier, RandomProjectionClassifier, datasets

every_ensemble = pytest.mark.parametrize("name", ["qda", "lda_axis", "knn", "auto"])


def shapley(model, row, backgrounds, p):
    """Of the first p features, by every coalition."""
    coalitions = np.array(list(product([False, True], repeat=p)))
    masks = np.pad(coalitions, [(0, 0), (0, len(row) - p)])
    worths = [output(model, np.where(mask, row, backgrounds)).mean() for mask in masks]
    return sum(
        worth
        * np.array(
            [
                1 / comb(p - 1, own.sum() - 1) if inside else -1 / comb(p - 1, own.sum())
                for inside in own
            ]
        )
        / p
        for worth, own in zip(worths, coalitions, strict=True)
    )


@every_ensemble
@pytest.mark.parametrize(("p", "n_classes"), [(5, 2), (5, 3), (40, 3), (1500, 2)])
def test_parts_add_up_and_unread_columns_have_none(name, p, n_classes, tmp_path):
    X, y = blobs(65, p, n_classes, shift=3)
    X[:, 1], X[:, 3] = 7, X[:, 0]
    model = CLASSIFIERS[name](class_weight={1: 3}).fit(X[:60], y[:60])
    found = model.explain(X[60:])
    assert found.values.shape == (5, p, n_classes)[: 2 + (n_classes > 2)]
    np.testing.assert_allclose(found.values.sum(axis=1) + found.base_values, output(model, X[60:]))
    assert not found.values[:, [1, 3]].any()
    model.save(tmp_path / "model")
    for copy in (rpensemble.load(tmp_path / "model"), pickle.loads(pickle.dumps(model))):
        assert np.array_equal(copy.explain(X[62:63]).values[0], found[2].values)
        assert np.array_equal(copy.typicality(X[60:]), model.typicality(X[60:]))


@every_ensemble
@pytest.mark.parametrize("every", [2, 8])
@pytest.mark.parametrize(("padding", "most"), [(0, 0.1), (20, 0.25)])
def test_parts_are_close_to_shapley_values(name, every, padding, most):
    """Constant columns make the rows long enough for the quicker method."""
    y = np.arange(92) % every == 0
    X = np.random.default_rng(0).normal(size=(92, 5)) + np.outer(y, [2, 1.5, 1, 0, 0])
    X = np.pad(X, [(0, 0), (0, padding)])
    model = CLASSIFIERS[name]().fit(X[:80], y[:80])
    exact = np.array([shapley(model, row, X[:80], 5) for row in X[80:]])
    found = model.explain(X[80:])
    assert found.base_values[0] == pytest.approx(output(model, X[:80]).mean())
    assert np.linalg.norm(found.values[:, :5] - exact) < most * np.linalg.norm(exact)


@pytest.mark.parametrize(("name", "most"), [("auto", 0.2), ("single", 0.3)])
@pytest.mark.parametrize("number", [1, 4, 5])
def test_parts_of_long_rows_are_close_to_sampled_values(name, most, number):
    X, y = datasets.make_model(number, 62, n_features=110, random_state=0)
    make = AutoProjectionClassifier if name == "auto" else RandomProjectionClassifier
    model = make(random_state=0).fit(X[:60], y[:60])
    sampled = np.array([sample_shapley_values(model, row, X[:60]) for row in X[60:]])
    assert np.linalg.norm(model.explain(X[60:]).values - sampled) < most * np.linalg.norm(sampled)


def test_a_factor_that_all_columns_share_turns_no_sign():
    rng, y = np.random.default_rng(1), np.arange(64) % 2
    X = rng.normal(size=(64, 150)) + 1.5 * rng.normal(size=(64, 1))
    X[:, :5] += 1.5 * y[:, None]
    model = AutoProjectionClassifier(random_state=0).fit(X[:60], y[:60])
    sampled = np.array([sample_shapley_values(model, row, X[:60]) for row in X[60:]])
    assert np.linalg.norm(model.explain(X[60:]).values - sampled) < 0.3 * np.linalg.norm(sampled)


@pytest.mark.parametrize("p", [8, 60])
def test_what_is_not_known_favours_no_feature(p):
    X, y = blobs(90, p, 3)
    model = CLASSIFIERS["auto"]().fit(X[:80], y[:80] == 0)
    rows = X[80:83].copy()
    rows[0], rows[1, ::2] = np.nan, np.nan
    found = model.explain(rows)
    assert np.ptp(found.values[0]) == np.ptp(found.values[1, ::2]) == 0
    np.testing.assert_allclose(
        found.values.sum(axis=1) + found.base_values, output(model, rows), atol=1e-4
    )


def test_other_bases_thresholds_and_containers(monkeypatch):
    X, y = blobs(40, 20)
    model = small_ensemble(base=GaussianNB(), n_blocks=5, block_size=1).fit(X, y)
    assert np.array_equal(
        model.explain(sparse.csr_array(X[:2])).values, model.explain(X[:2]).values
    )
    frame = pd.DataFrame(X).add_prefix("x")
    fixed = small_ensemble(threshold=0.5).fit(frame, y)
    assert np.isfinite(fixed.explain(frame).values).all()
    assert fixed.explain(frame).feature_names == list(frame)
    with pytest.raises(ValueError, match="made no folds"):
        fixed.typicality(frame)
    monkeypatch.setitem(sys.modules, "shap", SimpleNamespace(Explanation=dict))
    assert np.array_equal(fixed.explain(frame)["data"], X)


@pytest.mark.parametrize("method", ["explain", "typicality"])
def test_a_model_of_the_first_release_says_what_it_lacks(method):
    model = rpensemble.load(DATA / "version_1" / "auto.rpe")
    rows = pd.DataFrame(np.zeros((1, model.n_features_in_)), columns=model.feature_names_in_)
    with pytest.raises(ValueError, match=f"{method} needs some training rows.*Fit it again"):
        getattr(model, method)(rows)


@pytest.mark.parametrize("name", ["qda", "auto"])
@pytest.mark.parametrize(("p", "shift"), [(5, 0), (5, 2), (400, 5)])
def test_ordinary_rows_are_typical_and_others_are_not(name, p, shift):
    flagged = []
    for seed in range(16):
        X, y = blobs(360, p, 3, shift, seed)
        model = CLASSIFIERS[name]().fit(X[:60] + 8, y[:60])
        flagged.append(
            [np.mean(model.typicality(rows) <= 0.05) for rows in (X[60:] + 8, X, np.exp(X + 8))]
        )
    ordinary, noise, unlogged = np.mean(flagged, axis=0)
    assert ordinary < 0.07
    assert min(noise, unlogged) > 0.99


def test_a_class_left_out_is_atypical():
    X, y = blobs(400, 100, 4, shift=6)
    model = CLASSIFIERS["auto"]().fit(X[:100][y[:100] < 3], y[:100][y[:100] < 3])
    assert np.mean(model.typicality(X[y == 3]) <= 0.05) > 0.8


def test_typicality_needs_some_held_out_rows():
    X, y = blobs(4)
    with pytest.raises(ValueError, match="only 4 could be held out"):
        CLASSIFIERS["auto"]().fit(X, y).typicality(X)
