from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from . import _core
from ._ensemble import ProjectionEnsemble
from ._parameters import as_float, as_int
from ._tables import blank_out, names_of, pick_columns
from ._training import Training


class Family(NamedTuple):
    """One family of an ``AutoProjectionClassifier``."""

    name: str
    error: float
    weight: float


class AutoProjectionClassifier(ProjectionEnsemble[_core.AutoProjectionClassifier]):
    """The classifier to use first: many kinds of model, weighed by how well they cross-validate.

    Each kind of model is a family: one preparation of the data, such as logarithms or derivatives,
    and one learner, such as a random-projection ensemble. There is nothing to tune, and NaN marks a
    missing value. Rows of counts or intensities are divided by their depth.

    Parameters
    ----------
    effort : float, default=1.0
        Multiplies the number of random projections that are tried. More effort takes longer, and
        makes the result depend less on ``random_state``.
    max_features : int, optional
        Makes a panel: a model that reads at most so many columns, which the fit chooses.
        ``support_`` marks them, and ``cv_error_`` allows for their having been chosen. At
        prediction the other columns may hold anything, and a data frame may leave them out.
    {shared parameters}

    Examples
    --------
    >>> from rpensemble import AutoProjectionClassifier, datasets
    >>> X, y = datasets.make_model(5, 200, random_state=0)
    >>> model = AutoProjectionClassifier(random_state=0).fit(X, y)
    >>> sorted(model.feature_importances_.argsort()[-3:].tolist())
    [0, 1, 2]
    """

    _model_type = _core.AutoProjectionClassifier

    def __init__(
        self,
        effort: float = 1.0,
        *,
        max_features: int | None = None,
        class_weight: Any = None,
        cv: Any = 5,
        n_jobs: int | None = None,
        random_state: Any = None,
        verbose: bool = False,
    ) -> None:
        self.effort = effort
        self.max_features = max_features
        self.class_weight = class_weight
        self.cv = cv
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    @property
    def families_(self) -> list[Family]:
        """Each family's ``name``, its held-out ``error`` alone, and its ``weight`` in the model."""
        return [Family(one.name, one.error, one.weight) for one in self._fitted.families()]

    @property
    def support_(self) -> NDArray[np.bool_]:
        """Whether each column is in the panel. Without ``max_features`` they all are."""
        return np.array(self._fitted.support())

    def _columns_given(self, X: Any) -> NDArray[np.intp] | None:
        names = names_of(X)[0] if self._column_names else []
        if not names or names == self._column_names or self.support_.all():
            return None
        return np.flatnonzero(self.support_)

    def _rows(self, X: Any) -> Any:
        if (columns := self._columns_given(X)) is not None:
            return pick_columns(X, self._column_names, columns)
        if self.max_features is None or np.shape(X)[1:] != (self.n_features_in_,):
            return super()._rows(X)
        # The columns outside a panel may hold anything.
        with suppress(TypeError, ValueError):
            rows = super()._rows(X)
            if sparse.issparse(rows) or not np.isinf(rows).any():
                return rows
        return blank_out(X, self.support_)

    def _options(self, training: Training) -> _core.AutoProjectionOptions:
        options = _core.AutoProjectionOptions()
        self._set_shared_options(options, training)
        options.effort = as_float("effort", self.effort)
        if self.max_features is not None:
            options.max_features = as_int("max_features", self.max_features, " or None")
        return options

    def _fit_model(
        self, training: Training, execution: _core.Execution
    ) -> _core.AutoProjectionClassifier:
        return self._model_type.fit(training.to_core(), self._options(training), execution)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags
