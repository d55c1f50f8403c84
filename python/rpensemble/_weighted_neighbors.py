from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._neighbors import NeighborsClassifier
from ._parameters import as_float, as_int, as_list, as_scaling, as_str, is_list, is_word
from ._training import Training


class WeightedNeighborsClassifier(NeighborsClassifier[_core.WeightedNeighborsClassifier]):
    """Nearest neighbours with a weight for each rank (Samworth, 2012).

    Parameters
    ----------
    weights : str or array, default="optimal"
        The scheme that gives each rank its weight: "optimal", "uniform", "bagged", "subsampled",
        "geometric" or "higher_order". An array is the weight of each rank, nearest first.
    n_neighbors : int, "cv" or "plugin", default="cv"
        The k of the unweighted rule, from which the scheme's own number of voters follows. For
        "higher_order" it is that number itself. "cv" cross-validates it, and "plugin" estimates it
        from a formula.
    order : int, default=2
        The order of the "higher_order" scheme, from 1 to 4.
    scaling : {"standard", "robust", None}, default="standard"
        As in ``RandomProjectionClassifier``.
    {shared parameters}

    Examples
    --------
    >>> from rpensemble import WeightedNeighborsClassifier, datasets
    >>> X, y = datasets.make_setting(1, 500, n_features=2, random_state=0)
    >>> WeightedNeighborsClassifier(n_neighbors=4).fit(X, y).weights_.round(2).tolist()
    [0.36, 0.28, 0.2, 0.12, 0.04]
    """

    _model_type = _core.WeightedNeighborsClassifier

    def __init__(
        self,
        weights: Any = "optimal",
        n_neighbors: int | str = "cv",
        *,
        order: int = 2,
        scaling: str | None = "standard",
        class_weight: Any = None,
        cv: Any = 5,
        n_jobs: int | None = None,
        random_state: Any = None,
        verbose: bool = False,
    ) -> None:
        self.weights = weights
        self.n_neighbors = n_neighbors
        self.order = order
        self.scaling = scaling
        self.class_weight = class_weight
        self.cv = cv
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    @property
    def n_neighbors_(self) -> int:
        """The k that was given or chosen."""
        return self._fitted.n_neighbors

    @property
    def weights_(self) -> NDArray[np.float64]:
        """The weight of each rank, nearest first. They sum to 1."""
        return self._fitted.weights()

    def _default_k(self) -> int:
        return self.n_neighbors_

    def _fit_model(
        self, training: Training, execution: _core.Execution
    ) -> _core.WeightedNeighborsClassifier:
        options = _core.WeightedNeighborsOptions()
        self._set_shared_options(options, training)
        if is_list(self.weights):
            weights = as_list("weights", self.weights)
            options.rank_weights = [as_float("weights", weight) for weight in weights]
        else:
            options.weights = as_str("weights", self.weights, " or an array by rank")
        if is_word(self.n_neighbors, "plugin"):
            options.tuning = _core.NeighborsTuning.plugin
        elif not is_word(self.n_neighbors, "cv"):
            options.n_neighbors = as_int("n_neighbors", self.n_neighbors, ", 'cv' or 'plugin'")
        options.order = as_int("order", self.order)
        options.scaling = as_scaling(self.scaling)
        return _core.WeightedNeighborsClassifier.fit(training.to_core(), options, execution)
