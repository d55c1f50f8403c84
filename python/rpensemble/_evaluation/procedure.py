"""The fits of the caller's estimator that the core asks for."""

from contextlib import suppress
from typing import Any

import numpy as np
from joblib import effective_n_jobs
from numpy.typing import NDArray
from sklearn import config_context
from sklearn.base import BaseEstimator, clone
from sklearn.dummy import DummyClassifier
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags
from sklearn.utils.metadata_routing import get_routing_for_object
from sklearn.utils.parallel import Parallel, delayed
from sklearn.utils.validation import has_fit_parameter

from .. import _core
from .._ensemble import ProjectionEnsemble
from .._tables import take_rows
from .._training import Training

Numbers = NDArray[np.int32]
_LABEL_FREE = ("sklearn.preprocessing", "sklearn.impute", "sklearn.decomposition")


def _fit(estimator: Any, X: Any, y: Any, groups: Numbers) -> None:
    """Gives any groups to every step or splitter that takes them."""
    if len(groups) and has_fit_parameter(estimator, "groups"):
        estimator.fit(X, y, groups=groups)
        return
    if len(groups):
        with config_context(enable_metadata_routing=True):
            for step in estimator.get_params().values():
                if isinstance(step, BaseEstimator) and has_fit_parameter(step, "groups"):
                    step.set_fit_request(groups=True)
            try:
                is_taken = get_routing_for_object(estimator).consumes("fit", ["groups"])
            except NotImplementedError:  # a meta-estimator that passes nothing on
                is_taken = False
            if is_taken:
                estimator.fit(X, y, groups=groups)
                return
    estimator.fit(X, y)


def _kept_no_feature(model: Any) -> bool:
    """That is a normal result, above all under permuted labels, but no classifier can follow it."""
    for step in model.get_params().values():
        with suppress(AttributeError, NotFittedError):
            if not step.get_support().any():
                return True
    return False


def _predict_fold(
    estimator: Any, X: Any, classes: NDArray[Any], *fold: Numbers
) -> tuple[NDArray[np.float64], Numbers]:
    """The test rows' probabilities, end to end, and the numbers of their predicted classes."""
    model, (train, test, y, groups) = clone(estimator), fold
    try:
        _fit(model, take_rows(X, train), classes[y], groups)
    except ValueError:
        if not _kept_no_feature(model):
            raise
        model = DummyClassifier().fit(train, classes[y])
    rows, proba = take_rows(X, test), np.zeros((len(test), len(classes)))
    proba[:, np.searchsorted(classes, model.classes_)] = model.predict_proba(rows)
    return proba.ravel(), np.searchsorted(classes, model.predict(rows)).astype(np.int32)


def _split_off_label_free_steps(estimator: Any) -> tuple[list[Any], Any]:
    """A step that never sees the labels can favour none of their permutations, so it runs once."""
    steps: list[Any] = []
    while type(estimator) is Pipeline:
        step = estimator[0]
        if len(estimator) == 1:
            return steps, step
        if not type(step).__module__.startswith(_LABEL_FREE) or get_tags(step).target_tags.required:
            break
        steps.append(step)
        estimator = estimator[1:]
    return steps, estimator


class Procedure:
    def __init__(
        self, estimator: Any, X: Any, classes: NDArray[Any], y: Numbers, parallel: Parallel
    ) -> None:
        self.estimator, self.X, self.classes, self.y = estimator, X, classes, y
        self.parallel, self.n_workers = parallel, effective_n_jobs(parallel.n_jobs)
        self.steps, self.rest = _split_off_label_free_steps(estimator)
        self.has_short_fits = isinstance(self.rest, ProjectionEnsemble)
        self.permuted: tuple[Numbers, Any] | None = None

    def fit_and_predict(self, folds: list[_core.Fold]) -> list[_core.Predictions]:
        estimator, rows, X = self.estimator, np.arange(len(self.y), dtype=np.int32), self.X
        if folds[0].is_permuted:
            estimator, (rows, X) = self.rest, self._permuted_rows(folds[0])
        tasks = (
            delayed(_predict_fold)(estimator, X, self.classes, *sides, fold.y(), fold.groups())
            for fold in folds
            for sides in [map(rows.searchsorted, (fold.train(), fold.test()))]
        )
        return [_core.Predictions(*found) for found in self.parallel(tasks)]

    def signal_strengths(self, folds: list[_core.Fold]) -> list[float]:
        (rows, X), groups = self._permuted_rows(folds[0]), folds[0].groups()
        training = Training.check(X, self.classes[self.y[rows]], groups if len(groups) else None)
        shares = np.array_split([fold.y() for fold in folds], min(self.n_workers, len(folds)))
        tasks = (delayed(self.rest._signal_strengths)(training, share) for share in shares)
        return [strength for found in self.parallel(tasks) for strength in found]

    def _permuted_rows(self, fold: _core.Fold) -> tuple[Numbers, Any]:
        """Their numbers, and their features after the label-free steps."""
        if self.permuted is None:
            rows = np.union1d(fold.train(), fold.test())
            X = self.X if len(rows) == len(self.y) else take_rows(self.X, rows)
            for step in self.steps:
                X = clone(step).fit_transform(X)
            self.permuted = rows, X
        return self.permuted
