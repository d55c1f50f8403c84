"""The options that say how one projection is classified and scored."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone, is_regressor
from sklearn.dummy import DummyClassifier

from . import _core
from ._parameters import as_choice, as_int, as_list, invalid, seeded_clone

_ERRORS = {
    "auto": _core.ErrorEstimate.automatic,
    "resubstitution": _core.ErrorEstimate.resubstitution,
    "loo": _core.ErrorEstimate.leave_one_out,
    "split": _core.ErrorEstimate.split,
}


@dataclass(frozen=True)
class FittedMember:
    estimator: Any

    def predict(self, Z: NDArray[np.float64]) -> NDArray[np.int32]:
        return np.ascontiguousarray(self.estimator.predict(Z), dtype=np.int32).ravel()


def _as_base(base: Any, seed: int) -> _core.BaseChoice:
    if isinstance(base, str):
        return _core.BaseChoice(base)
    has_methods = all(hasattr(base, name) for name in ("fit", "predict", "get_params"))
    if isinstance(base, type) or not has_methods or is_regressor(base):
        raise invalid("base", base, "'lda', 'qda', 'knn', a scikit-learn classifier or a list")
    # Seeding the base too lets random_state decide the whole model.
    template = seeded_clone(base, seed)

    def fit(Z: NDArray[np.float64], y: NDArray[np.int32]) -> FittedMember:
        # A fold can lack a rare class, and most classifiers refuse a single one.
        estimator = DummyClassifier() if y.min() == y.max() else clone(template)
        estimator.fit(Z, y)
        return FittedMember(estimator)

    return _core.BaseChoice(fit)


def set_base_options(
    options: _core.RandomProjectionOptions, base: Any, error: Any, n_neighbors: Any
) -> None:
    options.base = [_as_base(choice, options.seed) for choice in as_list("base", base)]
    options.error = as_choice("error", error, _ERRORS)
    options.n_neighbors = [as_int("n_neighbors", k) for k in as_list("n_neighbors", n_neighbors)]
