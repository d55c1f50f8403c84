from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._bases import FittedMember, set_base_options
from ._ensemble import ProjectionEnsemble
from ._parameters import (
    as_choice,
    as_float,
    as_int,
    as_list,
    as_scaling,
    as_str,
    invalid,
    is_list,
    is_word,
)
from ._training import Training

_THRESHOLDS = {"cross_fit": _core.Threshold.cross_fit, "empirical": _core.Threshold.empirical}
_BLOCK_WEIGHTS = {"uniform": _core.BlockWeights.uniform, "error": _core.BlockWeights.error}


class Trial(NamedTuple):
    """One base and dimension that were tried.

    ``block_errors`` are those by which the winners were chosen, and so are too low.
    """

    base: Any
    n_components: int
    block_errors: NDArray[np.float64]


class RandomProjectionClassifier(ProjectionEnsemble[_core.RandomProjectionClassifier]):
    """The random-projection ensemble of Cannings and Samworth.

    It draws ``n_blocks`` blocks of ``block_size`` projections, keeps the one in each block on
    which the base classifier errs least, and lets those vote.

    Parameters
    ----------
    base : {"qda", "lda", "knn"}, scikit-learn classifier or list, default="qda"
        The classifier that is fitted to each projection: quadratic or linear discriminant analysis,
        or nearest neighbours. From a list, the one that does best on held-out rows is kept. A
        scikit-learn classifier is cloned, seeded if it has no seed, given class numbers as labels,
        and run on one thread.
    n_components : int or list of int, optional
        The dimension d of each projection, or a list to choose from. It may not exceed the number
        of columns. By default it is 5, or less if there are very few rows or features.
    n_blocks : int or "auto", default=500
        The number of blocks, and so of voters. More blocks never overfit. "auto" adds blocks until
        more would lower the error by under 0.1 points.
    block_size : int, default=50
        The number of projections that compete in each block.
    projection : {"haar", "gaussian", "axis", "sparse", "exhaustive"}, default="haar"
        "haar" and "gaussian" mix all the features, "axis" picks d of them, and "sparse" mixes
        ``n_active`` of them. "exhaustive" tries every set of d features.
    n_active : int, optional
        The number of features in each sparse projection. By default it is 4 d.
    n_rounds : int, default=1
        The rounds of an axis or sparse search. Each round draws the features of the last round's
        winners more often.
    error : {"auto", "resubstitution", "loo", "split"}, default="auto"
        How a projection is scored: on the rows that it was fitted to, by leaving out each row in
        turn, or on a separate part of the rows. "auto" is resubstitution for LDA, leave-one-out for
        QDA and kNN, and a split for any other base.
    validation_fraction : float, default=0.5
        The share of the rows on which ``error="split"`` counts errors.
    n_neighbors : int or list of int, default=(3, 5, 9, 15, 25)
        The values of k that each kNN projection chooses from.
    block_weights : {"uniform", "error"}, default="uniform"
        With "error", a winner's vote weighs less the higher its estimated error is.
    shrinkage : float, default=0.0
        From 0 to 1. It pulls the covariances of LDA and QDA towards a multiple of the identity.
    threshold : {"cross_fit", "empirical"}, float or list of float, default="cross_fit"
        How votes become a prediction. "cross_fit" learns probabilities from held-out votes, and
        gives the ``cv_`` attributes. "empirical" is the published rule, which minimises the
        training error. A number is the share of the votes above which ``classes_[1]`` is predicted,
        and a list gives each class's votes a weight. Except with "cross_fit", the probabilities are
        the shares of the votes, reweighted to cross over at the threshold.
    scaling : {"standard", "robust", None}, default="standard"
        "standard" uses each column's mean and standard deviation, and "robust" its median and
        interquartile range. Both limit outliers. None is for columns that share a unit.
    warm_start : bool, default=False
        If True, refitting to the same data with a larger ``n_blocks`` searches only the new blocks.
    {shared parameters}

    Examples
    --------
    >>> from rpensemble import RandomProjectionClassifier, datasets
    >>> X, y = datasets.make_model(1, 200, random_state=0)
    >>> RandomProjectionClassifier(random_state=0).fit(X, y).cv_error_ < 0.25
    True
    """

    _model_type = _core.RandomProjectionClassifier

    def __init__(
        self,
        base: Any = "qda",
        n_components: Any = None,
        *,
        n_blocks: int | str = 500,
        block_size: int = 50,
        projection: str = "haar",
        n_active: int | None = None,
        n_rounds: int = 1,
        error: str = "auto",
        validation_fraction: float = 0.5,
        n_neighbors: Any = (3, 5, 9, 15, 25),
        block_weights: str = "uniform",
        shrinkage: float = 0.0,
        threshold: Any = "cross_fit",
        scaling: str | None = "standard",
        class_weight: Any = None,
        cv: Any = 5,
        warm_start: bool = False,
        n_jobs: int | None = None,
        random_state: Any = None,
        verbose: bool = False,
    ) -> None:
        self.base = base
        self.n_components = n_components
        self.n_blocks = n_blocks
        self.block_size = block_size
        self.projection = projection
        self.n_active = n_active
        self.n_rounds = n_rounds
        self.error = error
        self.validation_fraction = validation_fraction
        self.n_neighbors = n_neighbors
        self.block_weights = block_weights
        self.shrinkage = shrinkage
        self.threshold = threshold
        self.scaling = scaling
        self.class_weight = class_weight
        self.cv = cv
        self.warm_start = warm_start
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    def vote_fractions(self, X: Any, n_blocks: int | None = None) -> NDArray[np.float64]:
        """Each class's share of the votes, from all blocks or the first ``n_blocks``."""
        count = None if n_blocks is None else as_int("n_blocks", n_blocks)
        return self._fitted.vote_fractions(self._view(X), count, self._execution())

    @property
    def projections_(self) -> NDArray[np.float64]:
        """The winners, of shape (n_blocks, d, n_features).

        They are built on request, and act on ``(X - center_) / scale_``.
        """
        return self._fitted.projections(list(range(self.n_blocks_)))

    @property
    def block_errors_(self) -> NDArray[np.float64]:
        """The error by which each winner was chosen. As the least of its block, it is too low."""
        return self._fitted.chosen().block_errors()

    @property
    def n_blocks_(self) -> int:
        """The number of blocks."""
        return len(self.block_errors_)

    @property
    def base_(self) -> Any:
        """The base that was chosen."""
        return self._base_of(self._fitted.chosen())

    @property
    def n_components_(self) -> int:
        """The dimension that was chosen."""
        return self._fitted.chosen().n_components

    @property
    def trials_(self) -> list[Trial]:
        """Each ``base`` and ``n_components`` that was tried, with its ``block_errors``."""
        return [
            Trial(self._base_of(trial), trial.n_components, trial.block_errors())
            for trial in self._fitted.trials()
        ]

    @property
    def trial_errors_(self) -> NDArray[np.float64]:
        """The held-out error of each of ``trials_``, or NaN if the fit made no folds."""
        return np.array([trial.cv_error for trial in self._fitted.trials()])

    @property
    def threshold_(self) -> Any:
        """The share of the votes above which ``classes_[1]`` is predicted.

        With more than two classes, it is a weight for each.
        """
        values = self._fitted.threshold()
        return float(values[0]) if len(values) == 1 else values

    @property
    def center_(self) -> NDArray[np.float64]:
        """What is subtracted from each column."""
        return self._fitted.center()

    @property
    def scale_(self) -> NDArray[np.float64]:
        """What each column is then divided by."""
        return self._fitted.scale()

    def _base_of(self, trial: _core.Trial) -> Any:
        bases = dict(enumerate(as_list("base", self.base)))
        return bases.get(trial.base_index, trial.base) if trial.base == "custom" else trial.base

    def _options(self, training: Training) -> _core.RandomProjectionOptions:
        options = _core.RandomProjectionOptions()
        self._set_shared_options(options, training)
        set_base_options(options, self.base, self.error, self.n_neighbors)
        if self.n_components is not None:
            dimensions = as_list("n_components", self.n_components)
            options.n_components = [as_int("n_components", d) for d in dimensions]
        automatic = is_word(self.n_blocks, "auto")
        options.n_blocks = None if automatic else as_int("n_blocks", self.n_blocks, " or 'auto'")
        options.block_size = as_int("block_size", self.block_size)
        options.projection = as_str("projection", self.projection)
        options.n_active = None if self.n_active is None else as_int("n_active", self.n_active)
        options.n_rounds = as_int("n_rounds", self.n_rounds)
        options.validation_fraction = as_float("validation_fraction", self.validation_fraction)
        options.block_weights = as_choice("block_weights", self.block_weights, _BLOCK_WEIGHTS)
        options.shrinkage = as_float("shrinkage", self.shrinkage)
        options.scaling = as_scaling(self.scaling)
        if isinstance(self.threshold, str):
            options.threshold = as_choice("threshold", self.threshold, _THRESHOLDS)
        else:
            options.threshold = _core.Threshold.fixed
            options.vote_weights = self._vote_weights()
        return options

    def _vote_weights(self) -> list[float]:
        if is_list(self.threshold):
            return [as_float("threshold", weight) for weight in self.threshold]
        share = as_float("threshold", self.threshold, ", a list, 'cross_fit' or 'empirical'")
        if not 0 <= share <= 1:
            raise invalid("threshold", share, "from 0 to 1")
        return [share, 1 - share]

    def _fit_model(
        self, training: Training, execution: _core.Execution
    ) -> _core.RandomProjectionClassifier:
        warm = self.warm_start and hasattr(self, "_model")
        fit = self._model.grow if warm else _core.RandomProjectionClassifier.fit
        return fit(training.to_core(), self._options(training), execution)

    def __getstate__(self) -> dict[str, Any]:
        state = super().__getstate__()
        if "_model" in state and (members := self._model.custom_members()):
            state["_custom_members"] = [member.estimator for member in members]
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        if estimators := self.__dict__.pop("_custom_members", None):
            self._model = self._model.with_custom_members(list(map(FittedMember, estimators)))
