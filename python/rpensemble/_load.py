import os
from typing import Any

import numpy as np

from . import _annotation, _core
from ._auto_projection import AutoProjectionClassifier
from ._local_neighbors import LocalNeighborsClassifier
from ._random_projection import RandomProjectionClassifier
from ._weighted_neighbors import WeightedNeighborsClassifier

_ESTIMATORS: dict[str, Any] = {
    "random_projection": RandomProjectionClassifier,
    "auto_projection": AutoProjectionClassifier,
    "weighted_neighbors": WeightedNeighborsClassifier,
    "local_neighbors": LocalNeighborsClassifier,
}


def load(path: str | os.PathLike[str]) -> Any:
    """Read the classifier that ``save`` wrote, in Python or C++. No code in the file is run.

    Raises ``ModelFileError`` if the file is truncated, altered or from a newer release.
    """
    model, annotation = _core.load(os.fspath(path))
    try:
        classes, parameters, names_are_text = _annotation.read(annotation)
        estimator = _ESTIMATORS[model.kind]()
        # A prediction depends on no parameter, so one that this release lacks can go.
        known = parameters.keys() & estimator.get_params(deep=False).keys()
        estimator.set_params(**{name: parameters[name] for name in known})
        if classes is None:
            classes = np.array(model.class_names or range(model.n_classes))
        estimator.classes_ = classes.reshape(model.n_classes)
        estimator._column_names = model.feature_names
        if estimator._column_names and names_are_text:
            estimator.feature_names_in_ = np.array(estimator._column_names, dtype=object)
    except (KeyError, TypeError, ValueError, OverflowError, RecursionError) as error:
        raise _core.ModelFileError(
            f"The model file's labels or parameters are altered, or from a newer release: {error}"
        ) from error
    estimator.n_features_in_ = model.n_features
    estimator._model = estimator._model_type(model)
    return estimator
