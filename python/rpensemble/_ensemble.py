"""What the two projection ensembles share."""

from __future__ import annotations

from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._estimator import CoreClassifier

Model = TypeVar("Model", bound=_core.ProjectionEnsemble)


class ProjectionEnsemble(CoreClassifier[Model]):
    @property
    def feature_importances_(self) -> NDArray[np.float64]:
        """How far the vote moves with a typical change in each feature; they sum to 1."""
        return self._fitted.feature_importances(self._execution())

    @property
    def cv_proba_(self) -> NDArray[np.float64]:
        """Out-of-fold probabilities of the training rows."""
        return self._cross_fit().proba().reshape(-1, len(self.classes_))

    @property
    def cv_error_(self) -> float:
        """An estimate of the test error."""
        return self._cross_fit().error

    @property
    def cv_error_se_(self) -> float:
        """The standard error of ``cv_error_``, over groups if there are any."""
        return self._cross_fit().error_se

    def _cross_fit(self) -> _core.CrossFit:
        result = self._fitted.cross_fit()
        if result is None:
            raise AttributeError("This fit made no folds. Fit with threshold='cross_fit'.")
        return result

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags
