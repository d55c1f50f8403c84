"""What the four classifiers share."""

import inspect
import os
from collections.abc import Callable
from functools import partial
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from . import _annotation, _core
from ._audit import warn_of
from ._parameters import as_class_weight, as_cross_validation, as_seed, as_threads
from ._progress import progress_bar
from ._tables import check_new_rows, view
from ._training import Training

_SHARED_PARAMETERS = """\
class_weight : "balanced", dict or list, optional
    The cost of misclassifying each class, which multiplies its probability. "balanced" makes every
    class count equally, however rare. A dict is keyed by label, and a list follows ``classes_``.
cv : int or scikit-learn splitter, default=5
    The folds on which the fit tunes itself. A number gives stratified folds that keep groups whole.
    The ensembles need a splitter that tests every row.
n_jobs : int, optional
    The number of threads. By default it is all that the process may use, or as many as
    ``OMP_NUM_THREADS`` or ``threadpoolctl`` allow. It never changes the result.
random_state : int or NumPy generator, optional
    Makes the fit repeatable. An integer gives the same model as that ``seed`` in C++.
verbose : bool, default=False
    Shows a progress bar."""


def _defaults(kind: type) -> dict[str, Any]:
    parameters = inspect.signature(kind).parameters.values()
    return {arg.name: arg.default for arg in parameters if arg.default is not arg.empty}


class CoreClassifier[Model: _core.Classifier](ClassifierMixin, BaseEstimator):
    """A scikit-learn estimator over a fitted model of the core, which is its only fitted state
    besides the labels and the columns' names."""

    # With metadata routing on, groups arrive unasked.
    __metadata_request__fit = {"groups": True}  # noqa: RUF012
    _model_type: ClassVar[Any]
    _model: Model
    _column_names: list[str]
    classes_: NDArray[Any]
    class_weight: Any
    cv: Any
    n_jobs: int | None
    random_state: Any
    verbose: bool

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        if cls.__doc__:
            text = inspect.cleandoc(cls.__doc__)
            cls.__doc__ = text.replace("{shared parameters}", _SHARED_PARAMETERS)

    def fit(self, X: Any, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Fit to labelled rows. If that fails, the estimator stays as it was.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            One row for each sample. It may be an array, a list, or a pandas, polars or Arrow table.
            The ensembles also take SciPy sparse matrices.
        y : array-like of shape (n_samples,)
            The label of each row, such as a number or a string.
        groups : array-like of shape (n_samples,), optional
            The subject or batch of each row. Rows with one value are always held out together.
        """
        return self._fit(X, y, groups)

    def predict(self, X: Any) -> NDArray[Any]:
        """The most probable class of each row."""
        numbers = self._fitted.predict(self._view(X), self._execution())
        return self.classes_[numbers]

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """Class probabilities, of shape (n_samples, n_classes)."""
        return self._fitted.predict_proba(self._view(X), self._execution())

    def predict_log_proba(self, X: Any) -> NDArray[np.float64]:
        """The natural logarithms of the class probabilities."""
        with np.errstate(divide="ignore"):
            return np.log(self.predict_proba(X))

    def decision_function(self, X: Any) -> NDArray[np.float64]:
        """For two classes, the second's probability less the first's; else the probabilities."""
        proba = self.predict_proba(X)
        return proba[:, 1] - proba[:, 0] if proba.shape[1] == 2 else proba

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a model file that ``rpensemble.load`` and the C++ library read."""
        model = self._fitted
        parameters, named = self.get_params(deep=False), hasattr(self, "feature_names_in_")
        model.save(os.fspath(path), _annotation.write(self.classes_, parameters, named))

    def _fit(
        self,
        X: Any,
        y: ArrayLike,
        groups: ArrayLike | None,
        answer: Callable[[Training, bytes], list[bytes]] | None = None,
        **arguments: Any,
    ) -> Self:
        earlier = dict(vars(self))
        try:
            takes_sparse = self.__sklearn_tags__().input_tags.sparse
            training = Training.check(X, y, groups, takes_sparse=takes_sparse)
            training.describe_columns(self)
            with progress_bar(type(self).__name__, self.verbose) as progress:
                remote_search = None if answer is None else partial(answer, training)
                execution = _core.Execution(as_threads(self.n_jobs), progress, remote_search)
                self._model = self._fit_model(training, execution, **arguments)
            self.classes_ = training.classes
            warn_of(training.notes + self._notes())
        except BaseException:
            self.__dict__ = earlier
            raise
        return self

    def _fit_model(self, training: Training, execution: _core.Execution) -> Model:
        raise NotImplementedError

    def _notes(self) -> list[str]:
        return []

    def _set_shared_options(self, options: Any, training: Training) -> None:
        options.class_weight = as_class_weight(self.class_weight, training.classes)
        options.cv = as_cross_validation(self.cv, training.X, training.y, training.groups)
        options.seed = as_seed(self.random_state)

    @property
    def _fitted(self) -> Model:
        if "_model" not in vars(self):
            check_is_fitted(self, "_model")
        return self._model

    def _rows(self, X: Any) -> Any:
        return check_new_rows(self, X, self._column_names)

    def _view(self, X: Any) -> _core.MatrixView:
        return view(self._rows(X))

    def _execution(self) -> _core.Execution:
        return _core.Execution(as_threads(self.n_jobs))

    def __getstate__(self) -> dict[str, Any]:
        state = dict(super().__getstate__())
        if "_model" in state:
            state["_model"] = self._model.serialize()
            del state["_column_names"]
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        if "_model" in state:
            model = self._model_type(_core.deserialize(state["_model"]))
            state = state | {"_model": model, "_column_names": model.feature_names}
        # An earlier release's pickle lacks the parameters that have been added since.
        super().__setstate__(_defaults(type(self)) | state)
