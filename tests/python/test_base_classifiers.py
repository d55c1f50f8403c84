"""The scoring kernels against R's answers and the NumPy reference."""

import numpy as np
import pytest
import reference
from scipy.stats import multivariate_normal
from support import blobs, golden, small_ensemble

from rpensemble import datasets, score_projections

GOLDEN = golden("base")


def assert_counts_close(rates, expected_rates, n):
    """Single precision may miss a near tie by one row, rarely."""
    gaps = np.abs(np.asarray(rates) - expected_rates) * n
    assert gaps.max() < 1.001
    assert gaps.sum() < 1.001


@pytest.mark.parametrize(
    ("name", "key"), [(name, key) for name, case in GOLDEN.items() for key in case["errors"]]
)
def test_errors_match_r(name, key):
    case = GOLDEN[name]
    base, error, *k = key.split("_")
    n = len(case["y"])
    ks = int(k[0]) if k else 3
    rates = score_projections(
        case["X"], case["y"], case["projections"], base=base, error=error, n_neighbors=ks
    )
    assert_counts_close(rates, np.array(case["errors"][key]) / n, n)


@pytest.mark.parametrize("name", GOLDEN)
@pytest.mark.parametrize("base", ["lda", "qda"])
def test_predictions_and_reference_match_r(name, base):
    case = GOLDEN[name]
    projection = np.array(case["projections"][0])
    Z, Z_test, y = case["X"] @ projection.T, case["X_test"] @ projection.T, np.array(case["y"])
    expected = np.array(case["first_projection"][f"{base}_test"])
    np.testing.assert_allclose(
        reference.gaussian_posteriors(base, Z, y, Z_test), expected, atol=1e-6
    )
    model = small_ensemble(base=base, n_components=Z.shape[1], n_blocks=1, threshold="empirical")
    assert np.array_equal(
        model.fit(Z, y).vote_fractions(Z_test).argmax(axis=1), expected.argmax(axis=1)
    )


@pytest.mark.parametrize("error", ["resubstitution", "loo"])
@pytest.mark.parametrize("base", ["lda", "qda", "knn"])
@pytest.mark.parametrize(
    ("d", "n_classes"),
    [(1, 2), (2, 10), (3, 3), (4, 7), (5, 2), (6, 5), (7, 2), (11, 4), (16, 2), (23, 3), (30, 2)],
)
def test_errors_match_reference(d, n_classes, base, error):
    n = n_classes * (d + 9) + 21
    X, y = blobs(n, d + 6, n_classes, seed=d)
    projections = np.random.default_rng(d).normal(size=(3, d, d + 6))
    expected = [reference.error_rate(base, error, X @ A.T, y) for A in projections]
    # 21 projections fill no whole number of batches.
    rates = score_projections(X, y, np.tile(projections, (7, 1, 1)), base=base, error=error)
    assert np.array_equal(rates, np.tile(rates[:3], 7))
    assert_counts_close(rates[:3], expected, n)


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("ks", [[1], [2], [4, 7], [3, 5, 9, 15, 25], [31], [60], [500]])
@pytest.mark.parametrize("grouped", [False, True])
def test_tied_neighbours_share_their_ranks(n_classes, ks, grouped):
    rng = np.random.default_rng(n_classes)
    y = rng.integers(n_classes, size=150)
    X = rng.integers(3, size=(150, 4)) + (rng.random((150, 4)) < 0.3 * y[:, None])
    groups = rng.integers(12, size=150) if grouped else None
    projections = np.eye(4)[[[0, 1], [1, 3], [2, 3]]]
    expected = [
        reference.error_rate("knn", "loo", X @ A.T, y, ks, groups=groups) for A in projections
    ]
    rates = score_projections(X, y, projections, base="knn", n_neighbors=ks, groups=groups)
    np.testing.assert_allclose(rates, expected)


@pytest.mark.parametrize("grouped", [False, True])
def test_many_rows_take_trees_and_give_the_same_errors(grouped):
    """The baseline instruction set takes trees at this size, and the wider ones brute force."""
    X, y = blobs(2000, 3, 3)
    X[:, 2] = X[:, 2].round()
    groups = np.arange(2000) % 40 if grouped else None
    projections = np.eye(3)[[[0], [2]]]
    expected = [
        reference.error_rate("knn", "loo", X @ A.T, y, [9], groups=groups) for A in projections
    ]
    rates = score_projections(X, y, projections, base="knn", n_neighbors=9, groups=groups)
    assert_counts_close(rates, expected, 2000)


@pytest.mark.parametrize("base", ["lda", "qda"])
@pytest.mark.parametrize("data", ["outlier", "cauchy", "collinear"])
def test_ill_conditioned_data_score_as_in_double_precision(base, data):
    rng = np.random.default_rng(1)
    X, y = (
        datasets.make_model(2, 120, n_features=10, random_state=1)
        if data == "cauchy"
        else blobs(120, 10)
    )
    if data == "outlier":
        X = 4000 + 10 * X
        X[5, :3] = 715897, 362564, 309231
    if data == "collinear":
        X += 1000 * rng.normal(size=(120, 1))
    projections = rng.normal(size=(6, 4, 10))
    expected = [reference.error_rate(base, "loo", X @ A.T, y) for A in projections]
    rates = score_projections(X, y, projections, base=base, error="loo")
    np.testing.assert_allclose(rates, expected, atol=1.001 / 120)


@pytest.mark.parametrize("base", ["lda", "qda"])
def test_a_repeated_or_constant_coordinate_changes_nothing(base):
    X, y = blobs(80, 4)
    X[:, 3] = 7
    regular = score_projections(X, y, np.eye(4)[None, [0, 1]], base=base, error="resubstitution")
    singular = np.eye(4)[[[0, 1, 1], [0, 3, 1]]]
    assert np.array_equal(
        score_projections(X, y, singular, base=base, error="resubstitution"), [regular[0]] * 2
    )


def test_a_small_class_borrows_the_pooled_covariance():
    X, _ = blobs(60, 5)
    y = np.r_[np.zeros(57, int), 1, 1, 1]
    X[y == 1] += 2
    X_new = np.random.default_rng(0).normal(1, 1.5, size=(300, 5))
    scatters = [np.cov(X[y == k].T) * (np.sum(y == k) - 1) for k in (0, 1)]
    covariances = [scatters[0] / 56, (scatters[1] + 6 * sum(scatters) / 58) / (2 + 6)]
    scores = [
        np.log(np.mean(y == k))
        + multivariate_normal(X[y == k].mean(axis=0), covariances[k]).logpdf(X_new)
        for k in (0, 1)
    ]
    model = small_ensemble(n_components=5, n_blocks=1, threshold=0.5).fit(X, y)
    assert np.array_equal(model.predict(X_new), np.argmax(scores, axis=0))


@pytest.mark.parametrize("base", ["lda", "qda", "knn"])
def test_split_error_counts_held_out_halves(base):
    X, y = blobs(400, 3, shift=0.8)
    rate = score_projections(X, y, np.eye(3)[None], base=base, error="split")[0]
    assert rate * 200 == pytest.approx(round(rate * 200))
    assert rate == pytest.approx(reference.error_rate(base, "loo", X, y), abs=0.06)


def test_split_error_does_not_let_a_row_vouch_for_itself():
    X, y = blobs(200, 3, shift=0)
    rates = [
        score_projections(X, y, np.eye(3)[None], base="knn", n_neighbors=1, error=error)[0]
        for error in ("resubstitution", "split")
    ]
    assert rates[0] == 0
    assert rates[1] > 0.35


@pytest.mark.parametrize("base", ["lda", "qda"])
@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("mixed", [False, True])
def test_leaving_out_a_group_equals_refitting(base, n_classes, mixed):
    X, y = blobs(120, 8, n_classes, shift=1)
    rng = np.random.default_rng(0)
    groups = rng.integers(9, size=120) + (0 if mixed else 9 * y)
    projections = rng.normal(size=(20, 3, 8))
    expected = [reference.error_rate(base, "loo", X @ A.T, y, groups=groups) for A in projections]
    rates = score_projections(X, y, projections, base=base, error="loo", groups=groups)
    np.testing.assert_allclose(rates, expected, atol=1e-6)
