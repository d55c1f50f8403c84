"""The generators, by the Bayes risks of their stated densities."""

import numpy as np
import pytest
from scipy import stats

from rpensemble import datasets

N = 60_000


def independent(X, split, first, rest):
    return first.logpdf(X[:, :split]).sum(axis=1) + rest.logpdf(X[:, split:]).sum(axis=1)


def correlated(p, variance=1):
    return 0.5 + (variance - 0.5) * np.eye(p)


def model_densities(number, X):
    if number == 1:
        return stats.laplace.logpdf(X).sum(axis=1), stats.norm(1 / 8).logpdf(X).sum(axis=1)
    if number == 2:
        shape = np.eye(50)
        shape[:5, :5] = correlated(5)
        second = stats.multivariate_t(2.0 * (np.arange(50) < 5), shape, df=2)
        return stats.multivariate_t(np.zeros(50), df=1).logpdf(X), second.logpdf(X)
    if number == 3:
        return [independent(X, 5, first, stats.norm) for first in (stats.norm(0.5), stats.cauchy)]
    signal = (X @ datasets._rotation(50))[:, :3]
    return [
        stats.multivariate_normal(np.full(3, k), correlated(3, 1 + k)).logpdf(signal)
        for k in (0, 1)
    ]


@pytest.mark.parametrize(
    ("number", "prior", "risk"),
    [
        (1, 0.5, 4.94),
        (1, 0.33, 4.11),
        (2, 0.5, 10.05),
        (2, 0.75, 6.64),
        (3, 0.5, 13.36),
        (4, 0.75, 15.39),
    ],
)
def test_models(number, prior, risk):
    X, y = datasets.make_model(number, N, prior=prior, random_state=0)
    first, second = model_densities(number, X)
    assert 100 * np.mean((second - first > np.log(prior / (1 - prior))) != y) == pytest.approx(
        risk, abs=0.5
    )


def test_model_5():
    X, y = datasets.make_model(5, N, n_features=20, random_state=0)
    assert np.array_equal(y == 0, np.linalg.norm(X[:, :3], axis=1) > 1)
    assert y.mean() == pytest.approx(np.pi / 6, abs=0.01)


@pytest.mark.parametrize(
    ("number", "d", "risk"),
    [(1, 1, 30.02), (1, 5, 13.17), (2, 2, 31.15), (2, 5, 20.10), (3, 2, 41.96)],
)
def test_settings(number, d, risk):
    X, y = datasets.make_setting(number, N, n_features=d, random_state=0)
    common, other = [
        (stats.laplace, stats.norm(1)),
        (stats.t(5), stats.norm(1)),
        (stats.cauchy, stats.laplace),
    ][number - 1]
    second = independent(X, 0 if number == 1 else d // 2, common, other)
    assert 100 * np.mean((second > common.logpdf(X).sum(axis=1)) != y) == pytest.approx(
        risk, abs=0.6
    )


def test_impossible_requests():
    with pytest.raises(ValueError, match="from 1 to 5"):
        datasets.make_model(6, 10)
    with pytest.raises(ValueError, match="n_features must be at least 5"):
        datasets.make_model(2, 10, n_features=4)
