import re

import numpy as np
import pytest
from scipy import sparse
from sklearn.datasets import load_breast_cancer, load_digits
from sklearn.metrics import log_loss
from support import blobs

from rpensemble import AutoProjectionClassifier, RandomProjectionClassifier, datasets


def auto(**options):
    return AutoProjectionClassifier(**{"random_state": 0} | options)


@pytest.mark.parametrize(
    ("number", "bound"), [(1, 0.11), (2, 0.15), (3, 0.22), (4, 0.37), (5, 0.2)]
)
def test_each_model_of_the_thesis_is_learnt(number, bound):
    X, y = datasets.make_model(number, 3200, random_state=0)
    model = auto().fit(X[:200], y[:200])
    assert 1 - model.score(X[200:], y[200:]) < bound
    assert log_loss(y[200:], model.predict_proba(X[200:])) < 0.63


@pytest.mark.parametrize(("load", "bound"), [(load_breast_cancer, 0.06), (load_digits, 0.1)])
def test_real_data(load, bound):
    X, y = load(return_X_y=True)
    rows = np.random.default_rng(0).permutation(len(y))
    assert 1 - auto().fit(X[rows[:150]], y[rows[:150]]).score(X[rows[150:]], y[rows[150:]]) < bound


@pytest.mark.parametrize("n", range(60, 300, 30))
def test_cv_error_tells_the_test_error_at_any_class_size(n):
    """Near class sizes of d, refitted members must not differ in kind from held-out ones."""
    X, y = load_digits(return_X_y=True)
    rows = np.random.default_rng(0).permutation(len(y))
    for model in (
        auto(effort=0.5),
        RandomProjectionClassifier(n_components=n // 11, block_size=5, random_state=0),
    ):
        model.fit(X[rows[:n]], y[rows[:n]])
        error = 1 - model.score(X[rows[-600:]], y[rows[-600:]])
        assert abs(error - model.cv_error_) < 3 * model.cv_error_se_ < 0.3


def test_families_report_what_was_used():
    model = auto().fit(*datasets.make_model(1, 200, random_state=0))
    names, errors, weights = zip(*model.families_, strict=True)
    assert sum(weights) == pytest.approx(1)
    assert min(weights) >= 0
    assert names[np.argmax(weights)].startswith(("quadratic", "spread"))
    assert all(error > 0.25 for name, error in zip(names, errors, strict=True) if "linear" in name)


def test_cv_error_is_honest_on_noise():
    rng = np.random.default_rng(0)
    y = np.arange(60) % 2
    errors = [
        auto(effort=0.3, random_state=seed).fit(rng.normal(size=(60, 300)), y).cv_error_
        for seed in range(30)
    ]
    assert np.mean(errors) == pytest.approx(0.5, abs=0.045)


def test_class_weights_multiply_the_probabilities():
    X, y = blobs(90, 8, 3, shift=0.8)
    weighted = auto().fit(X, y).predict_proba(X) * [1, 50, 2]
    expected = weighted / weighted.sum(axis=1, keepdims=True)
    np.testing.assert_allclose(
        auto(class_weight=[1, 50, 2]).fit(X, y).predict_proba(X), expected, 1e-4
    )


def test_new_rows_of_wide_data_keep_their_length():
    """The classes differ only in spread, nearly all of which lies outside the training span."""
    y = np.arange(460) % 2
    X = np.random.default_rng(0).normal(size=(460, 2000)) * (1 + 0.25 * y[:, None])
    model = auto().fit(X[:60], y[:60])
    assert model.score(X[60:], y[60:]) > 0.95


def test_missing_values():
    X, y = blobs(600, 10, shift=2.5)
    X[np.random.default_rng(0).random(X.shape) < 0.2] = np.nan
    X[:, 3] = np.nan
    X[-1] = np.nan
    model = auto().fit(X[:100], y[:100])
    assert model.score(X[100:], y[100:]) > 0.92
    assert np.isfinite(model.predict_proba(X)).all()
    assert model.feature_importances_[3] == 0


def test_effort_scales_the_model(tmp_path):
    sizes = []
    for effort in (1, 8):
        auto(effort=effort).fit(*blobs()).save(tmp_path / "model")
        sizes.append((tmp_path / "model").stat().st_size)
    assert 4 < sizes[1] / sizes[0] < 16


def test_nearly_singular_spectra_give_finite_probabilities():
    """Smooth curves have dozens of directions right at the limit of precision."""
    rng = np.random.default_rng(0)
    y = np.arange(500) % 2
    bumps = np.exp(-np.square(np.arange(100) - rng.uniform(20, 80, (500, 1))) / 200)
    X = np.exp(rng.uniform(0, 9, (500, 1))) * (1 + 0.2 * bumps * (2 * y[:, None] - 1))
    model = auto(effort=4).fit(X, y)
    assert all(family.error < 0.45 for family in model.families_ if "little" in family.name)
    assert np.isfinite(model.cv_proba_).all()
    assert model.cv_error_ < 0.1


def test_a_large_sparse_matrix_stays_sparse():
    rng = np.random.default_rng(0)
    y = np.arange(600) % 2
    signal = sparse.csr_array((rng.random((600, 30)) < 0.02 + 0.2 * y[:, None]).astype(float))
    X = sparse.hstack(
        [signal, sparse.random_array((600, 50_000), density=0.002, random_state=rng)], format="csr"
    )
    model = auto(effort=0.5).fit(X[:400], y[:400])
    assert not any("mixed" in family.name for family in model.families_)
    assert model.score(X[400:], y[400:]) > 0.9


def marker(rng, y):
    X = rng.normal(size=(len(y), 50))
    X[:, 0] = y * rng.lognormal(0, 2, len(y))
    return X, y


def bands(rng, y):
    X = rng.uniform(size=(len(y), 10))
    return X, (6 * X[:, 0]).astype(int) % 2


def spread(rng, y):
    return rng.normal(size=(len(y), 5000)) * (1 + 0.05 * y[:, None]), y


def depths(rng, y):
    """Counts whose depth varies far more than the classes do."""
    means = rng.lognormal(2, 1.5, 300) * np.exp(0.7 * np.outer(y, np.arange(300) < 30))
    return rng.poisson(
        means * rng.lognormal(0, 0.7, means.shape) * rng.lognormal(0, 1.5, (len(y), 1))
    ), y


@pytest.mark.parametrize(
    ("draw", "n", "bound", "words"),
    [
        (marker, 200, 0.03, "normal scores|log|rank"),
        (bands, 200, 0.06, "local"),
        (spread, 100, 0.1, "row size"),
        (depths, 80, 0.1, "log ratios|rank|shares|within each row"),
    ],
)
def test_signals_that_need_their_own_family(draw, n, bound, words):
    X, y = draw(np.random.default_rng(0), np.arange(n + 600) % 2)
    model = auto().fit(X[:n], y[:n])
    assert 1 - model.score(X[n:], y[n:]) < bound
    assert re.search(words, max(model.families_, key=lambda family: family.weight).name)
