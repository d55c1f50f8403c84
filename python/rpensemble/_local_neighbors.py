from collections.abc import Callable
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core
from ._neighbors import NeighborsClassifier
from ._parameters import as_float, as_scaling, invalid, is_word
from ._training import Training

Density = Callable[[NDArray[np.float64]], ArrayLike]


def _evaluate(density: Density, X: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.ascontiguousarray(density(X), dtype=np.float64).ravel()


class LocalNeighborsClassifier(NeighborsClassifier[_core.LocalNeighborsClassifier]):
    """Nearest neighbours with fewer voters where the data are sparse (Cannings, 2015).

    A row x gets ``k_scale * (n * f(x) / max f) ** (4 / (d + 4))`` neighbours, from 1 to n / 2.

    Parameters
    ----------
    density : "kde" or callable, default="kde"
        The density f of the rows. "kde" estimates it from the unlabelled rows, or else from X. A
        function is given an array of unscaled rows, and returns their true density.
    k_scale : float or "cv", default="cv"
        The constant in the formula above, or "cv" to cross-validate it.
    density_max : float, optional
        The largest value of a given density. By default it is the largest on the rows of the fit.
    scaling : {"standard", "robust", None}, default="standard"
        As in ``RandomProjectionClassifier``.
    {shared parameters}

    Examples
    --------
    >>> from rpensemble import LocalNeighborsClassifier, datasets
    >>> X, y = datasets.make_setting(1, 1200, n_features=2, random_state=0)
    >>> model = LocalNeighborsClassifier(k_scale=1).fit(X[:200], y[:200], X_unlabeled=X[200:])
    >>> centre, tail = model.local_k([[0.5, 0.5], [6, 6]])
    >>> bool(centre > 20), int(tail)
    (True, 1)
    """

    _model_type = _core.LocalNeighborsClassifier

    def __init__(
        self,
        density: str | Density = "kde",
        k_scale: float | str = "cv",
        *,
        density_max: float | None = None,
        scaling: str | None = "standard",
        class_weight: Any = None,
        cv: Any = 5,
        n_jobs: int | None = None,
        random_state: Any = None,
        verbose: bool = False,
    ) -> None:
        self.density = density
        self.k_scale = k_scale
        self.density_max = density_max
        self.scaling = scaling
        self.class_weight = class_weight
        self.cv = cv
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    def fit(  # type: ignore[override]
        self, X: Any, y: ArrayLike, X_unlabeled: Any = None, groups: ArrayLike | None = None
    ) -> Self:
        """Fit to labelled rows. If that fails, the estimator stays as it was.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            One row for each labelled sample.
        y : array-like of shape (n_samples,)
            The label of each row. Every value is a class, and none means "unlabelled".
        X_unlabeled : array-like of shape (n_unlabeled, n_features), optional
            Rows for the density estimate. A pipeline's earlier steps do not transform them unless
            its ``transform_input`` names them.
        groups : array-like of shape (n_samples,), optional
            Rows with one value stay in one fold.
        """
        return self._fit(X, y, groups, X_unlabeled=X_unlabeled)

    def local_k(self, X: Any) -> NDArray[np.int64]:
        """The number of neighbours that vote for each row."""
        return self._fitted.local_k(self._view(X), self._execution())

    @property
    def k_scale_(self) -> float:
        """The ``k_scale`` that was given or chosen."""
        return self._fitted.k_scale

    def _fit_model(
        self, training: Training, execution: _core.Execution, X_unlabeled: Any = None
    ) -> _core.LocalNeighborsClassifier:
        options = _core.LocalNeighborsOptions()
        self._set_shared_options(options, training)
        # Kept for pickling, since `density` may be set anew after the fit.
        self._density = self.density if callable(self.density) else None
        if self._density is not None:
            options.set_density(partial(_evaluate, self._density))
        elif not is_word(self.density, "kde"):
            raise invalid("density", self.density, "'kde' or a function")
        if X_unlabeled is not None and np.shape(X_unlabeled)[:1] != (0,):
            try:
                options.set_unlabeled(self._view(X_unlabeled))
            except ValueError as error:
                raise ValueError(f"X_unlabeled does not suit X: {error}") from error
        if self.density_max is not None:
            options.density_max = as_float("density_max", self.density_max)
        if not is_word(self.k_scale, "cv"):
            options.k_scale = as_float("k_scale", self.k_scale, " or 'cv'")
        options.scaling = as_scaling(self.scaling)
        return _core.LocalNeighborsClassifier.fit(training.to_core(), options, execution)

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        if (density := state.get("_density")) is not None:
            self._model = self._model.with_density(partial(_evaluate, density))
