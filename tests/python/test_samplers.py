"""Projections have the right distribution, also when they are drawn in the rows' span."""

from itertools import combinations

import numpy as np
import pytest
from scipy import stats
from support import blobs, small_ensemble

LEVEL = 1e-4
SHAPES = {"tall": (40, 12), "wide": (8, 30)}


def draws(shape, count=3000, **options):
    """With blocks of one, the winners are plain draws."""
    X, y = blobs(*shape)
    options = {"n_components": 3, "threshold": 0.5, "scaling": None} | options
    model = small_ensemble(n_blocks=count, block_size=1, **options).fit(X, y)
    return model.projections_, X - model.center_


def directions(X):
    """A unit vector along an axis, one in the span of the rows, and the one least in it."""
    right = np.linalg.svd(X)[2]
    return np.eye(X.shape[1])[0], right[0], right[-1]


@pytest.mark.parametrize("shape", SHAPES)
def test_gaussian_entries_are_independent_standard_normal(shape):
    A, X = draws(SHAPES[shape], projection="gaussian")
    assert stats.kstest(A.ravel(), "norm").pvalue > LEVEL
    assert stats.kurtosis(A.ravel()) == pytest.approx(0, abs=0.06)
    flat = A.reshape(len(A), -1)
    assert np.abs(flat.T @ flat / len(A) - np.eye(flat.shape[1])).max() < 0.11
    assert abs(np.mean(flat[1:] * flat[:-1])) < 0.015
    for direction in directions(X):
        assert stats.kstest((A @ direction).ravel(), "norm").pvalue > LEVEL


@pytest.mark.parametrize("base", ["qda", "knn"])
@pytest.mark.parametrize("shape", [*SHAPES.values(), (8, 12)])
def test_haar_rows_are_orthonormal_and_uniform(shape, base):
    A, X = draws(shape, base=base)
    p = shape[1]
    np.testing.assert_allclose(
        A @ A.transpose(0, 2, 1), np.tile(np.eye(3), (len(A), 1, 1)), atol=1e-5
    )
    for direction in directions(X):
        lengths = np.square(A @ direction).sum(axis=1)
        assert stats.kstest(lengths, stats.beta(3 / 2, (p - 3) / 2).cdf).pvalue > LEVEL
        for row in range(3):
            entries = (A[:, row] @ direction + 1) / 2
            assert stats.kstest(entries, stats.beta((p - 1) / 2, (p - 1) / 2).cdf).pvalue > LEVEL


def test_axis_subsets_are_uniform():
    A, _ = draws((40, 6), projection="axis")
    assert np.array_equal(np.sort(A, axis=2), np.broadcast_to(np.eye(6)[-1], A.shape))
    subsets = [tuple(np.flatnonzero(own.sum(axis=0))) for own in A]
    counts = [subsets.count(subset) for subset in combinations(range(6), 3)]
    assert sum(counts) == len(A)
    assert stats.chisquare(counts).pvalue > LEVEL


@pytest.mark.parametrize(("n_active", "expected"), [(None, 12), (5, 5), (20, 20)])
def test_sparse_projections_are_haar_on_a_uniform_support(n_active, expected):
    A, _ = draws((40, 30), count=1000, projection="sparse", n_active=n_active)
    support = np.any(A != 0, axis=1)
    assert np.all(support.sum(axis=1) == expected)
    assert stats.chisquare(support.sum(axis=0)).pvalue > LEVEL
    np.testing.assert_allclose(
        A @ A.transpose(0, 2, 1), np.tile(np.eye(3), (len(A), 1, 1)), atol=1e-5
    )
