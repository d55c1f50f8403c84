"""What the two neighbour classifiers share."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._estimator import CoreClassifier
from ._parameters import as_int


class TuningCurve(NamedTuple):
    """The cross-validated error of each value tried; empty if nothing was tuned."""

    candidates: NDArray[np.float64]
    errors: NDArray[np.float64]
    n_held_out: int


class NeighborsClassifier[Model: _core.NeighborsClassifier](CoreClassifier[Model]):
    def kneighbors(
        self, X: Any = None, n_neighbors: int | None = None, return_distance: bool = True
    ) -> Any:
        """The distances (between scaled rows) and numbers of each row's nearest training rows.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features), optional
            By default, each training row's neighbours among the others are found.
        n_neighbors : int, optional
            How many to find. By default it is ``n_neighbors_``, or 5 for the local classifier.
        return_distance : bool, default=True
            If False, only the numbers are returned.
        """
        model = self._fitted
        if n_neighbors is None:
            n_neighbors = min(self._default_k(), model.n_training_rows - (X is None))
        rows = None if X is None else self._view(X)
        found = model.kneighbors(rows, as_int("n_neighbors", n_neighbors), self._execution())
        return found if return_distance else found[1]

    @property
    def tuning_curve_(self) -> TuningCurve:
        """The ``candidates`` that were cross-validated, and their ``errors``."""
        return TuningCurve(*self._fitted.tuning_curve())

    def _default_k(self) -> int:
        return 5
