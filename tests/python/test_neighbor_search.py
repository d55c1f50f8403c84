"""The search against brute force in double precision."""

import numpy as np
import pytest
import reference
from support import golden

from rpensemble import WeightedNeighborsClassifier

DRAWS = {
    "normal": lambda rng, shape: rng.normal(size=shape),
    "grid": lambda rng, shape: rng.integers(3, size=shape).astype(float),
    "duplicates": lambda rng, shape: rng.normal(size=shape)[
        rng.integers(shape[0] // 4 + 2, size=shape[0])
    ],
    "far": lambda rng, shape: 1e9 + rng.normal(size=shape),
    "two_clusters": lambda rng, shape: (
        1e7 * rng.integers(2, size=(shape[0], 1)) + rng.normal(size=shape)
    ),
    "heavy": lambda rng, shape: rng.standard_cauchy(size=shape) ** 5,
    "mostly_zero": lambda rng, shape: rng.normal(size=shape) * (rng.random(shape) < 0.3 / shape[1]),
    "tiny": lambda rng, shape: 1e-150 * rng.normal(size=shape),
    "huge": lambda rng, shape: 1e150 * rng.normal(size=shape),
}


def searcher(X):
    return WeightedNeighborsClassifier(n_neighbors=1, scaling=None).fit(X, np.arange(len(X)) % 2)


@pytest.mark.parametrize("draw", DRAWS)
@pytest.mark.parametrize(
    ("n", "d"), [(31, 1), (33, 2), (257, 3), (2100, 5), (2500, 6), (300, 9), (1030, 50)]
)
def test_search_equals_brute_force(draw, n, d):
    rows = DRAWS[draw](np.random.default_rng(n), (n + 40, d))
    X, queries = rows[:n], rows[n - 10 :]
    model = searcher(X)
    exact = np.sqrt(reference.squared_distances(queries, X))
    for k in {1, 2, 25, min(n, 70), min(n, 300), n}:
        distances, indices = model.kneighbors(queries, k)
        np.testing.assert_allclose(distances, np.sort(exact, axis=1)[:, :k], rtol=1e-12)
        np.testing.assert_allclose(
            np.take_along_axis(exact, indices, axis=1), distances, rtol=1e-12
        )
        assert np.all(np.diff(np.sort(indices, axis=1), axis=1) > 0)


@pytest.mark.parametrize("d", [2, 20])
def test_training_rows_are_not_their_own_neighbours(d):
    X = DRAWS["duplicates"](np.random.default_rng(0), (200, d))
    exact = np.sqrt(reference.squared_distances(X, X)) + np.diag(np.full(200, np.inf))
    distances, indices = searcher(X).kneighbors(n_neighbors=7)
    np.testing.assert_allclose(distances, np.sort(exact, axis=1)[:, :7])
    assert not np.any(indices == np.arange(200)[:, None])


@pytest.mark.parametrize("case", golden("neighbours").values(), ids=lambda case: case["name"])
def test_neighbours_match_r(case):
    distances, indices = searcher(case["X_train"]).kneighbors(case["X_test"], 5)
    assert indices.tolist() == case["nn_index"]
    np.testing.assert_allclose(distances, case["nn_dist"], atol=1e-10)


def test_many_copies_of_few_points_cost_no_more_than_the_points():
    """With every copy a candidate of its own, this would measure 10^10 distances."""
    rng = np.random.default_rng(0)
    X = rng.integers(2, size=(200_000, 2))
    y = (rng.random(200_000) < 0.2 + 0.6 * X[:, 0]).astype(int)
    proba = WeightedNeighborsClassifier(n_neighbors=5).fit(X, y).predict_proba(X)[:, 1]
    np.testing.assert_allclose(proba, 0.2 + 0.6 * X[:, 0], atol=0.01)
