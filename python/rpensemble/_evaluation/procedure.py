"""The fits of the caller's estimator that the core asks for."""

import warnings
from typing import Any

import numpy as np
from joblib import effective_n_jobs
from numpy.typing import NDArray
from sklearn.base import clone
from sklearn.dummy import DummyClassifier
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags
from sklearn.utils.parallel import Parallel, delayed

from .. import _core
from .._ensemble import ProjectionEnsemble
from .._tables import take_rows, to_matrix
from .._training import Training
from .estimators import fit_with_groups, kept_no_feature, require_probabilities

Numbers = NDArray[np.int32]
_LABEL_FREE = ("sklearn.preprocessing", "sklearn.impute", "sklearn.decomposition")


def _predict_fold(
    estimator: Any, X: Any, classes: NDArray[Any], *fold: Numbers
) -> tuple[NDArray[np.float64], Numbers]:
    """The test rows' probabilities, end to end, and the numbers of their predicted classes."""
    model, (train, test, y, groups) = clone(estimator), fold
    rows, new_rows = take_rows(X, train), take_rows(X, test)
    if get_tags(model).input_tags.pairwise:
        rows, new_rows = (to_matrix(table)[:, train] for table in (rows, new_rows))
    try:
        if len(groups):
            # GroupKFold deals groups out by number, and their order may follow the classes.
            numbers = np.random.default_rng(0).permutation(groups.max() + 1)
            fit_with_groups(model, rows, classes[y], numbers[groups])
        else:
            model.fit(rows, classes[y])
    except ValueError as error:
        if not kept_no_feature(model, error):
            error.add_note(
                f"This was a fold of evaluate, which trains on {len(train)} rows and numbers "
                "them anew. It passes no groups if those rows are all of one group."
            )
            raise
        model = DummyClassifier().fit(train, classes[y])
    require_probabilities(model, is_fitted=True)
    proba = np.zeros((len(test), len(classes)))
    proba[:, np.searchsorted(classes, model.classes_)] = model.predict_proba(new_rows)
    return proba.ravel(), np.searchsorted(classes, model.predict(new_rows)).astype(np.int32)


def _split_off_label_free_steps(estimator: Any) -> tuple[list[Any], Any]:
    """A step that never sees the labels can favour none of their permutations, so it runs once."""
    steps: list[Any] = []
    while type(estimator) is Pipeline and not get_tags(estimator).input_tags.pairwise:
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
        # Whatever the estimator has to say, it has said of the true labels.
        with warnings.catch_warnings(action="ignore" if folds[0].is_permuted else None):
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
            if get_tags(self.estimator).input_tags.pairwise:
                X = to_matrix(X)[:, rows]
            for step in self.steps:
                X = clone(step).fit_transform(X)
            self.permuted = rows, X
        return self.permuted
