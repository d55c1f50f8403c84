"""What the two projection ensembles share."""

import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._estimator import CoreClassifier
from ._explanation import Explanation
from ._tables import names_of, view
from ._training import Training


class ProjectionEnsemble[Model: _core.ProjectionEnsemble](CoreClassifier[Model]):
    def explain(self, X: Any) -> Any:
        """Each feature's part in each row's prediction.

        The parts are close to Shapley values, and are 0 for a feature that the model does not read.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            The rows to explain.

        Returns
        -------
        Explanation
            If the program has imported ``shap``, it is a ``shap.Explanation`` with the same fields,
            which ``shap.plots`` can draw.
        """
        model, rows = self._fitted, self._rows(X)
        values, base = model.explain(view(rows), self._execution())
        names = self._column_names or names_of(X)[0] or None
        if (columns := self._columns_given(X)) is not None:
            values, rows = values[:, columns], rows[:, columns].toarray()
            names = [self._column_names[column] for column in columns]
        base, labels = np.tile(base, (len(values), 1)), list(map(str, self.classes_))
        is_binary = len(labels) == 2
        kind = getattr(sys.modules.get("shap"), "Explanation", Explanation)
        return kind(
            values=values[..., 0] if is_binary else values,
            base_values=base[:, 0] if is_binary else base,
            data=rows,
            feature_names=names,
            output_names=None if is_binary else labels,
        )

    def typicality(self, X: Any) -> NDArray[np.float64]:
        """For each row, a p-value of the hypothesis that it is like the training rows.

        A small value means "none of these classes": a new kind of sample, another instrument or a
        forgotten transform. About 5% of ordinary rows, or fewer, get a value under 0.05.
        """
        return self._fitted.typicality(self._view(X), self._execution())

    @property
    def feature_importances_(self) -> NDArray[np.float64]:
        """How far the prediction moves with a typical change in each feature. They sum to 1."""
        return self._fitted.feature_importances(self._execution())

    @property
    def cv_proba_(self) -> NDArray[np.float64]:
        """Each training row's probabilities, from a model that did not see its label."""
        return self._cross_fit().proba()

    @property
    def cv_error_(self) -> float:
        """The share of new rows that the model is expected to get wrong, or NaN if unknown."""
        return self._cross_fit().error

    @property
    def cv_error_se_(self) -> float:
        """The standard error of ``cv_error_``. Two on either side make a 95% interval."""
        return self._cross_fit().error_se

    def _columns_given(self, X: Any) -> NDArray[np.intp] | None:
        """The only columns that are taken from X, if it need not have them all."""
        return None

    def _notes(self) -> list[str]:
        return self._model.notes()

    def _options(self, training: Training) -> Any:
        raise NotImplementedError

    def _signal_strengths(self, training: Training, labelings: NDArray[np.int32]) -> list[float]:
        options, execution = self._options(training), self._execution()
        return _core.signal_strengths(training.to_core(), labelings.tolist(), options, execution)

    def _cross_fit(self) -> _core.CrossFit:
        result = self._fitted.cross_fit()
        if result is None:
            raise AttributeError("This fit made no folds. Fit with threshold='cross_fit'.")
        return result

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags
