from itertools import combinations, product

import numpy as np
import pytest
import reference
from scipy.spatial.distance import cdist
from scipy.special import gamma
from sklearn.model_selection import KFold, ShuffleSplit, cross_val_score
from support import blobs, golden

from rpensemble import WeightedNeighborsClassifier

SCHEMES = ["uniform", "optimal", "bagged", "subsampled", "geometric", "higher_order"]
R_SCHEMES = {
    "fnn_knn": "uniform",
    "class_knn": "uniform",
    "fnn_ownn_ownn": "optimal",
    "fnn_ownn_bnn": "geometric",
}


def weights(scheme, k, n, d, **options):
    return WeightedNeighborsClassifier(scheme, k, **options).fit(*blobs(n, d)).weights_


@pytest.mark.parametrize("data", golden("neighbours").values(), ids=lambda case: case["name"])
@pytest.mark.parametrize("key", R_SCHEMES)
def test_votes_match_r(data, key):
    for case in (case for case in data["cases"] if case[key] is not None):
        model = WeightedNeighborsClassifier(R_SCHEMES[key], case["k"], scaling=None)
        model.fit(data["X_train"], data["y_train"])
        np.testing.assert_allclose(
            model.predict_proba(data["X_test"]).max(axis=1), case[key]["prob"], atol=1e-10
        )
        # R's packages each settle a tie in their own way.
        best = np.sort(model.predict_proba(data["X_test"]), axis=1)
        decided = (best[:, -1] > best[:, -2] + 1e-9) & np.not_equal(case[key]["pred"], None)
        assert np.array_equal(
            model.predict(data["X_test"])[decided], np.array(case[key]["pred"])[decided]
        )


@pytest.mark.parametrize("data", golden("neighbours").values(), ids=lambda case: case["name"])
def test_leave_one_out_errors_match_r(data):
    X, y = np.array(data["X_train"]), np.array(data["y_train"])
    model = WeightedNeighborsClassifier("uniform", cv=len(y), scaling=None).fit(X, y)
    errors = dict(zip(*model.tuning_curve_[:2], strict=True))
    cases = [case for case in data["cases"] if case["k"] in errors]
    assert cases
    for case in cases:
        labels, k = np.array(case["fnn_knn_cv"]["pred"]), case["k"]
        classes, codes = np.unique(y, return_inverse=True)
        for row in np.flatnonzero(np.array(case["fnn_knn_cv"]["prob"]) <= 0.5):  # R's ties
            rest = np.delete(X, row, axis=0), np.delete(codes, row)
            labels[row] = classes[reference.neighbour_classes(*rest, X[[row]], np.ones(k))[0]]
        assert errors[k] == pytest.approx(np.mean(labels != y))


@pytest.mark.parametrize("k", [1, 3, 4, 6])
@pytest.mark.parametrize(
    ("scheme", "resamples"),
    [
        ("bagged", lambda n, m: product(range(n), repeat=m)),
        ("subsampled", lambda n, m: combinations(range(n), m)),
    ],
)
def test_bagged_weights_equal_full_enumeration(scheme, resamples, k):
    n, d = 6, 3
    share = min(1, 2 ** (d / (d + 4)) * gamma(2 + 2 / d) ** (2 * d / (d + 4)) / k)
    nearest = [min(resample) for resample in resamples(n, max(1, round(share * n)))]
    np.testing.assert_allclose(
        weights(scheme, k, n, d), np.bincount(nearest) / len(nearest), atol=1e-14
    )


def test_published_examples():
    np.testing.assert_allclose(weights("optimal", 4, 50, 2), [0.36, 0.28, 0.20, 0.12, 0.04])
    np.testing.assert_allclose(
        weights("higher_order", 5, 50, 2), [0.904, 0.348, -0.004, -0.152, -0.096]
    )
    np.testing.assert_allclose(
        weights("higher_order", 16, 50, 5, order=1), weights("optimal", 10, 50, 5)
    )


@pytest.mark.parametrize(("order", "d", "size"), list(product([2, 3, 4], [1, 5, 50], [10, 200])))
def test_higher_order_weights_meet_their_constraints(order, d, size):
    w = weights("higher_order", size, 300, d, order=order)
    steps = [
        np.diff((np.arange(size + 1) / size) ** (1 + 2 * power / d)) * size
        for power in range(order)
    ]
    np.testing.assert_allclose(steps @ w, np.eye(order)[0], atol=1e-12 * np.abs(w).sum())
    assert np.count_nonzero(np.diff(np.sign(w))) == order - 1


@pytest.mark.parametrize("scheme", [*SCHEMES, [3, 2, 2, 1]])
@pytest.mark.parametrize("d", [2, 12, 600])
def test_votes_with_ties_and_costs_match_the_reference_in_any_row_order(scheme, d):
    X, y = blobs(200, d, 3)
    X, X_new = X.round(), blobs(60, d, 3, seed=1)[0].round()
    order = np.argsort(y)
    model, by_class = (
        WeightedNeighborsClassifier(scheme, 9, scaling=None, class_weight={2: 1.5}).fit(
            X[rows], y[rows]
        )
        for rows in (np.arange(200), order)
    )
    votes = reference.neighbour_votes(X, y, X_new, model.weights_).clip(0) * [1, 1, 1.5]
    np.testing.assert_allclose(
        model.predict_proba(X_new), votes / votes.sum(axis=1, keepdims=True), atol=1e-12
    )
    expected = reference.neighbour_classes(X, y, X_new, model.weights_, [1, 1, 1.5])
    assert np.array_equal(model.predict(X_new), expected)
    assert np.array_equal(model.predict(X_new), by_class.predict(X_new))


def test_scaling_keeps_ties():
    X = np.arange(21.0)[:, None] * 0.1 + 7
    model = WeightedNeighborsClassifier("uniform", 2).fit(X, np.arange(21) // 2 % 2)
    np.testing.assert_allclose(model.predict_proba(X[1:-1]).max(axis=1), 0.75)


@pytest.mark.parametrize("d", [2, 15, 520])
@pytest.mark.parametrize(
    "cv", [KFold(5), ShuffleSplit(3, train_size=0.5, test_size=0.2, random_state=0)]
)
@pytest.mark.parametrize("costs", [(1, 1, 1), (1, 3, 2)])
def test_cross_validation_matches_the_reference(d, cv, costs):
    X, y = blobs(100, d, 3, shift=1)
    X[:30] = X[:30].round()
    model = WeightedNeighborsClassifier(cv=cv, scaling=None, class_weight=costs).fit(X, y)
    ks, costs = np.arange(1, 26), np.array(costs)
    tested = np.concatenate([test for _, test in cv.split(X)])
    errors = []
    for k in ks:
        found = [
            reference.neighbour_classes(X[a], y[a], X[b], np.ones(k), costs) for a, b in cv.split(X)
        ]
        wrong = np.concatenate(found) != y[tested]
        errors.append(np.average(wrong, weights=costs[y[tested]]))
    np.testing.assert_allclose(model.tuning_curve_[:2], [ks, errors])
    growth = 100 / len(next(cv.split(X))[0])
    assert model.n_neighbors_ == int(growth ** (4 / (d + 4)) * ks[np.argmin(np.round(errors, 12))])


def test_higher_order_weights_tune_their_own_size():
    X, y = blobs(100, 2, shift=1)
    sizes, errors = (
        WeightedNeighborsClassifier("higher_order", cv=KFold(5), scaling=None)
        .fit(X, y)
        .tuning_curve_[:2]
    )
    for size, error in list(zip(sizes, errors, strict=True))[::8]:
        fixed = WeightedNeighborsClassifier("higher_order", int(size), scaling=None)
        assert error == pytest.approx(1 - cross_val_score(fixed, X, y, cv=KFold(5)).mean())


def spread_example(n, d, seed):
    rng = np.random.default_rng(seed)
    y = rng.integers(2, size=n)
    return rng.normal(size=(n, d)) * (1 + y[:, None]) + y[:, None] * np.eye(d)[0], y


def test_plugin_matches_its_formula():
    n, d = 600, 2
    X, y = spread_example(n, d, 1)
    ranked = y[np.argsort(reference.squared_distances(X, X), axis=1)[:, 1:]]
    large = round(n ** (4 / (d + 4)))
    small = large // 4
    share, local = ranked[:, :large].mean(axis=1), ranked[:, :small].mean(axis=1)
    boundary = large * (share - 0.5) ** 2 <= 3.84 * share * (1 - share)
    step = (large / n) ** (2 / d) - (small / n) ** (2 / d)
    v = (np.mean((share - local)[boundary] ** 2) - (1 / small - 1 / large) / 4) / step**2
    model = WeightedNeighborsClassifier(n_neighbors="plugin", scaling=None).fit(X, y)
    assert model.n_neighbors_ == int((d / (16 * v)) ** (d / (d + 4)) * n ** (4 / (d + 4)))


@pytest.mark.parametrize("data", [blobs(100, 2, shift=50), blobs(100, 2, 3), blobs(30, 40)])
def test_plugin_falls_back_on_cross_validation(data):
    plugin, cv = (
        WeightedNeighborsClassifier(n_neighbors=rule, random_state=0).fit(*data)
        for rule in ("plugin", "cv")
    )
    np.testing.assert_array_equal(plugin.tuning_curve_[:2], cv.tuning_curve_[:2])


def test_large_samples_use_a_geometric_grid():
    model = WeightedNeighborsClassifier(random_state=0).fit(*spread_example(8000, 2, 0))
    candidates = model.tuning_curve_.candidates
    assert candidates[-1] == int(500 * 4 ** (2 / 3))
    assert candidates[:4].tolist() == [1, 2, 3, 4]
    assert 30 < model.n_neighbors_ < 600


@pytest.mark.parametrize("kind", ["normal", "tenths", "offset", "one unit", "outlier", "twins"])
def test_long_rows_vote_exactly(kind):
    """Single precision cannot tell most of these distances apart."""
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(180, 9000)), rng.integers(3, size=150)
    if kind == "tenths":
        X = 0.1 * (X > 0) + 0.3
    elif kind == "offset":
        X += 1e6 * np.arange(180)[:, None] % 3e6
    elif kind == "one unit":
        X[:, 5] = 1e5 * X[:, 5].round()
    elif kind == "outlier":
        X[[3, 170], 7] = 1e30, 1e4
    elif kind == "twins":
        X = X[np.arange(180) % 10] + 1e-5 * X
    model = WeightedNeighborsClassifier(n_neighbors=50, scaling=None).fit(X[:150], y)
    distances = cdist(X[150:], X[:150], "sqeuclidean")
    votes = [reference.rank_votes(row, y, model.weights_, 3, tolerance=1e-10) for row in distances]
    np.testing.assert_allclose(
        model.predict_proba(X[150:]), votes, atol=1e-3 if kind in ("offset", "one unit") else 1e-9
    )
    np.testing.assert_allclose(model.kneighbors(X[150:], 5)[0] ** 2, np.sort(distances)[:, :5])
