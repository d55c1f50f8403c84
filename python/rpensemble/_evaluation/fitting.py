"""One fit of the caller's estimator."""

from __future__ import annotations

from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn import config_context
from sklearn.base import BaseEstimator, clone
from sklearn.dummy import DummyClassifier
from sklearn.exceptions import NotFittedError
from sklearn.utils.metadata_routing import get_routing_for_object
from sklearn.utils.validation import has_fit_parameter

from .study import Rows, Study


def fit_with_groups(estimator: Any, X: Any, y: Any, groups: Rows) -> None:
    """Gives the groups to every step or splitter that takes them."""
    if has_fit_parameter(estimator, "groups"):
        estimator.fit(X, y, groups=groups)
        return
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


def predict_fold(
    estimator: Any, study: Study, train: Rows, test: Rows
) -> tuple[NDArray[np.float64], NDArray[np.intp]]:
    """The test rows' probabilities, and the numbers of their predicted classes."""
    model, y, groups = clone(estimator), study.classes[study.y[train]], study.groups[train]
    try:
        if study.has_groups and np.ptp(groups) > 0:
            fit_with_groups(model, study.take(train), y, groups)
        else:
            model.fit(study.take(train), y)
    except ValueError:
        if not _kept_no_feature(model):
            raise
        model = DummyClassifier().fit(train, y)
    rows = study.take(test)
    proba = np.zeros((len(test), len(study.classes)))
    proba[:, np.searchsorted(study.classes, model.classes_)] = model.predict_proba(rows)
    if not np.isfinite(proba).all():
        raise ValueError(
            f"{type(model).__name__} gave probabilities that are not finite. Check that it suits "
            "these data."
        )
    return proba, np.searchsorted(study.classes, model.predict(rows))
