"""The simulated problems of Cannings (2015). Label 0 is the thesis's class 1."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._parameters import as_float, as_int, as_seed, invalid

__all__ = ["make_model", "make_setting"]

_Matrix = NDArray[np.float64]
_Data = tuple[_Matrix, NDArray[np.int64]]
_Rng = np.random.Generator
# Draws n rows of p features from one class.
_Draw = Callable[[_Rng, int, int, int], _Matrix]


def _equicorrelated(rng: _Rng, n: int, p: int, variance: float = 1.0) -> _Matrix:
    """Normal rows with covariances of 1/2."""
    apart = np.sqrt(variance - 0.5) * rng.normal(size=(n, p))
    return apart + np.sqrt(0.5) * rng.normal(size=(n, 1))


@cache
def _rotation(p: int) -> _Matrix:
    """Fixed, so that training and test samples agree. RandomState's stream never changes."""
    q, r = np.linalg.qr(np.random.RandomState(0).normal(size=(p, p)))
    return q * np.sign(np.diag(r))


def _model_1(rng: _Rng, label: int, n: int, p: int) -> _Matrix:
    return rng.normal(1 / 8, size=(n, p)) if label else rng.laplace(size=(n, p))


def _model_2(rng: _Rng, label: int, n: int, p: int) -> _Matrix:
    X = rng.normal(size=(n, p))
    if label:
        X[:, :5] = _equicorrelated(rng, n, 5)
    degrees = label + 1
    X /= np.sqrt(rng.chisquare(degrees, size=(n, 1)) / degrees)
    X[:, :5] += 2 * label
    return X


def _model_3(rng: _Rng, label: int, n: int, p: int) -> _Matrix:
    """As in the thesis's code, which made its table; its text describes a mixture."""
    X = rng.normal(size=(n, p))
    X[:, :5] = rng.standard_cauchy(size=(n, 5)) if label else X[:, :5] + 0.5
    return X


def _model_4(rng: _Rng, label: int, n: int, p: int) -> _Matrix:
    signal = _equicorrelated(rng, n, 3, variance=1 + label) + label
    return np.hstack([signal, _equicorrelated(rng, n, p - 3)]) @ _rotation(p).T


def _setting_1(rng: _Rng, label: int, n: int, p: int) -> _Matrix:
    return rng.normal(1, size=(n, p)) if label else rng.laplace(size=(n, p))


def _setting_2(rng: _Rng, label: int, n: int, p: int) -> _Matrix:
    X = rng.standard_t(5, size=(n, p))
    if label:
        X[:, p // 2 :] = rng.normal(1, size=(n, p - p // 2))
    return X


def _setting_3(rng: _Rng, label: int, n: int, p: int) -> _Matrix:
    X = rng.standard_cauchy(size=(n, p))
    if label:
        X[:, p // 2 :] = rng.laplace(size=(n, p - p // 2))
    return X


def _sphere_in_cube(rng: _Rng, n: int, p: int) -> _Data:
    X = rng.normal(size=(n, p))
    X[:, :3] = rng.uniform(-1, 1, size=(n, 3))
    return X, (np.square(X[:, :3]).sum(axis=1) <= 1).astype(np.int64)


def _mixture(draw: _Draw, rng: _Rng, n: int, p: int, prior: float) -> _Data:
    y = (rng.random(n) >= prior).astype(np.int64)
    X = np.empty((n, p))
    for label in (0, 1):
        X[y == label] = draw(rng, label, int(np.sum(y == label)), p)
    return X, y


def _at_least(name: str, value: Any, lowest: int) -> int:
    if as_int(name, value) < lowest:
        raise invalid(name, value, f"at least {lowest}")
    return int(value)


def make_model(
    number: int,
    n_samples: int,
    *,
    prior: float = 0.5,
    n_features: int = 50,
    random_state: Any = None,
) -> _Data:
    """Draw ``X, y`` from Model 1 to 5 of section 2.6.1; ``prior`` is the probability of label 0.

    1 differs in shape and spread, 2 and 3 have heavy tails, 4 hides three features in a rotation,
    and 5 is a sphere in a cube in the first three. Model 5's labels follow from X, so it ignores
    ``prior``.
    """
    models = {1: (_model_1, 1), 2: (_model_2, 5), 3: (_model_3, 5), 4: (_model_4, 3), 5: (None, 3)}
    if number not in models:
        raise invalid("number", number, "from 1 to 5")
    if not 0 <= as_float("prior", prior) <= 1:
        raise invalid("prior", prior, "from 0 to 1")
    draw, fewest_features = models[number]
    n = _at_least("n_samples", n_samples, 1)
    p = _at_least("n_features", n_features, fewest_features)
    rng = np.random.default_rng(as_seed(random_state))
    return _sphere_in_cube(rng, n, p) if draw is None else _mixture(draw, rng, n, p, prior)


def make_setting(
    number: int, n_samples: int, *, n_features: int, random_state: Any = None
) -> _Data:
    """Draw ``X, y`` from Setting 1 to 3 of section 3.5, with equal priors.

    Their tails are exponential, t with 5 degrees of freedom, and Cauchy.
    """
    settings = {1: _setting_1, 2: _setting_2, 3: _setting_3}
    if number not in settings:
        raise invalid("number", number, "from 1 to 3")
    n, p = _at_least("n_samples", n_samples, 1), _at_least("n_features", n_features, 1)
    return _mixture(settings[number], np.random.default_rng(as_seed(random_state)), n, p, 0.5)
