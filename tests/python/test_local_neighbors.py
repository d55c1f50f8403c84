import pickle

import numpy as np
import pytest
import reference
from sklearn.model_selection import KFold
from support import blobs

from rpensemble import LocalNeighborsClassifier, datasets


def bell(X):
    return np.exp(-np.square(X).sum(axis=1) / 2)


def local_k(scale, n, d, log_u):
    return np.clip(np.floor(scale * np.exp((np.log(n) + log_u) * 4 / (d + 4))), 1, n // 2).astype(
        int
    )


@pytest.mark.parametrize("density_max", [None, 1.0, 0.01])
def test_oracle_votes(density_max):
    X, y = blobs(150, 2, 3)
    X_new = 1.5 * blobs(80, 2, seed=1)[0]
    model = LocalNeighborsClassifier(bell, 1.3, density_max=density_max).fit(X, y)
    ks = local_k(1.3, 150, 2, np.log(bell(X_new) / (density_max or bell(X).max())))
    assert np.array_equal(model.local_k(X_new), ks)
    assert len(set(ks)) > 10
    distances = reference.squared_distances(X_new / X.std(axis=0), X / X.std(axis=0))
    votes = [
        reference.rank_votes(row, y, np.ones(k) / k, 3)
        for row, k in zip(distances, ks, strict=True)
    ]
    np.testing.assert_allclose(model.predict_proba(X_new), votes)


@pytest.mark.parametrize(("setting", "d"), [(1, 1), (2, 2), (3, 5), (1, 40), (2, 300), (1, 700)])
@pytest.mark.parametrize("unlabeled", [False, True])
def test_kernel_estimate(setting, d, unlabeled):
    X, y = datasets.make_setting(setting, 600, n_features=d, random_state=0)
    queries = np.vstack([X[100:130], X[:30], X[300:330] + 0.2])
    scale = {40: 20, 300: 40, 700: 40}.get(d, 1.1)
    model = LocalNeighborsClassifier(k_scale=scale, scaling=None).fit(
        X[:100], y[:100], X[200:] if unlabeled else None
    )
    expected = local_k(
        scale, 100, d, reference.relative_density(X[200:] if unlabeled else X[:100], queries)
    )
    assert np.array_equal(model.local_k(queries), expected)
    assert len(set(expected)) > 1


@pytest.mark.parametrize("d", [1, 2, 3])
def test_the_estimate_from_many_rows_stays_close(d):
    X, y = datasets.make_setting(1, 7000, n_features=d, random_state=0)
    model = LocalNeighborsClassifier(k_scale=1).fit(X[:2000], y[:2000], X[2000:])
    expected = local_k(1, 2000, d, reference.relative_density(X[2000:], X[:300]))
    np.testing.assert_allclose(model.local_k(X[:300]), expected, rtol=0.02, atol=1)


@pytest.mark.parametrize(("density", "d"), [(bell, 2), ("kde", 2), ("kde", 20), ("kde", 600)])
def test_cross_validation_matches_the_reference(density, d):
    """A held-out row gets no kernel of its own, just as a new row will not."""
    X, y = blobs(80, d, shift=0.8)
    model = LocalNeighborsClassifier(density, density_max=1, cv=KFold(4), scaling=None).fit(X, y)
    log_u = (
        np.log(bell(X)) if density is bell else reference.relative_density(X, X, own_kernel=False)
    )
    grid = np.linspace(80 ** (-4 / (d + 4)), 80 ** (d / (d + 4)), 40)
    errors = np.zeros(40)
    for train, test in KFold(4).split(X):
        for row in test:
            distances = np.square(X[train] - X[row]).sum(axis=1)
            for i, k in enumerate(local_k(grid, 60, d, log_u[row])):
                votes = reference.rank_votes(distances, y[train], np.ones(k), 2)
                errors[i] += reference.tie_broken(votes, distances, y[train], k) != y[row]
    np.testing.assert_allclose(model.tuning_curve_[:2], [grid, errors / 80])
    assert model.k_scale_ == pytest.approx(grid[errors.argmin()])


def test_a_density_function_pickles_but_does_not_save(tmp_path):
    X, y = blobs(p=2)
    model = LocalNeighborsClassifier(bell).fit(X, y)
    assert np.array_equal(pickle.loads(pickle.dumps(model)).local_k(X), model.local_k(X))
    with pytest.raises(ValueError, match="density function of your own"):
        model.save(tmp_path / "model")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("density", "message"),
    [
        (lambda X: np.full(len(X), np.nan), "returned NaN"),
        (lambda X: -bell(X), "non-negative"),
        (lambda X: np.zeros(len(X)), "0 on every row"),
        (lambda X: X, "180 values for 90 rows"),
        ("histogram", "'kde' or a function"),
    ],
)
def test_a_bad_density_is_named(density, message):
    with pytest.raises(ValueError, match=message):
        LocalNeighborsClassifier(density).fit(*blobs(p=2))


def test_unlabelled_rows():
    X, y = blobs(p=3)
    model = LocalNeighborsClassifier(random_state=0)
    with pytest.raises(ValueError, match=r"X_unlabeled.*2 features.*3 features"):
        model.fit(X, y, X[:, :2])
    with pytest.raises(ValueError, match="X_unlabeled contains NaN in column 0"):
        model.fit(X, y, X * np.nan)
    assert np.array_equal(model.fit(X, y, X[:0]).local_k(X), model.fit(X, y).local_k(X))
    assert len(set(model.fit(X, y, X[:1]).local_k(X))) == 1
    assert model.fit(X, 2 * y - 1).classes_.tolist() == [-1, 1]
