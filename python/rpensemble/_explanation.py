from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True, eq=False)
class Explanation:
    """Why rows got their probabilities. It has the fields of ``shap.Explanation``.

    With two classes, what is explained is the log odds of the second. With more, it is each class's
    log probability less the mean of all, and the arrays have a last axis for the classes.
    ``explanation[i]`` is that of row i.

    Attributes
    ----------
    values : ndarray of shape (n_samples, n_features) or (n_samples, n_features, n_classes)
        Each feature's part. Summed over the features and added to ``base_values``, they give the
        model's own output.
    base_values : ndarray of shape (n_samples,) or (n_samples, n_classes)
        The mean output of the training rows.
    data : array-like of shape (n_samples, n_features)
        The rows.
    feature_names : list of str or None
        The names of the columns, if they had any.
    output_names : list of str or None
        With more than two classes, their labels.
    """

    values: NDArray[np.float64]
    base_values: Any
    data: Any
    feature_names: list[str] | None
    output_names: list[str] | None

    def __getitem__(self, rows: int | slice | NDArray[Any]) -> Explanation:
        chosen = self.values[rows], self.base_values[rows], self.data[rows]
        return Explanation(*chosen, self.feature_names, self.output_names)
