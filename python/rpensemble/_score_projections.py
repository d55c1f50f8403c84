from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core
from ._bases import set_base_options
from ._parameters import as_threads, invalid, is_list
from ._tables import view
from ._training import Training


def score_projections(
    X: Any,
    y: ArrayLike,
    projections: ArrayLike,
    *,
    base: Any,
    error: str = "auto",
    n_neighbors: Any = (3, 5, 9, 15, 25),
    groups: ArrayLike | None = None,
    n_jobs: int | None = None,
) -> NDArray[np.float64]:
    """The estimated error rate of each projection, from the kernels that ``fit`` uses.

    Parameters
    ----------
    X, y, groups : array-like
        As in ``fit``.
    projections : array-like of shape (n_projections, d, n_features)
        They act on X as it is, with no scaling.
    base, error, n_neighbors, n_jobs
        As in ``RandomProjectionClassifier``.

    Returns
    -------
    ndarray of shape (n_projections,)
    """
    if is_list(base):
        raise invalid("base", base, "a single base classifier")
    training = Training.check(X, y, groups)
    matrices = np.asarray(projections, dtype=np.float64)
    if matrices.ndim != 3:
        raise ValueError(
            f"projections has shape {matrices.shape}. Pass an array of shape (B, d, p)."
        )
    n_projections, d, p = matrices.shape
    options = _core.RandomProjectionOptions()
    set_base_options(options, base, error, n_neighbors)
    stacked = view(matrices.reshape(n_projections * d, p))
    execution = _core.Execution(as_threads(n_jobs))
    return _core.score_projections(training.to_core(), stacked, d, options, execution)
