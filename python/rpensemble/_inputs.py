"""From users' data to the core's views. The core checks the values."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.utils import assert_all_finite, check_consistent_length, column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, validate_data

from . import _core

_FLOATS = (np.dtype(np.float64), np.dtype(np.float32))


def _columns(X: Any) -> list[tuple[Any, Any]]:
    if hasattr(X, "columns"):
        return [(name, X[name]) for name in X.columns]
    table = np.asarray(X, dtype=object)
    return list(enumerate(table.T)) if table.ndim == 2 else []


def _first_text_column(X: Any) -> str | None:
    for name, column in _columns(X):
        try:
            check_array(column, dtype=np.float64, ensure_2d=False, ensure_all_finite=False)
        except (TypeError, ValueError):
            return f"Column {name!r} is not numeric. Encode it as numbers, or drop it."
    return None


def _first_misplaced_column(estimator: BaseEstimator, X: Any) -> str | None:
    expected = getattr(estimator, "feature_names_in_", ())
    for position, (name, wanted) in enumerate(
        zip(getattr(X, "columns", ()), expected, strict=False)
    ):
        if name != wanted:
            return f"Column {position} is {name!r}, but was {wanted!r} in fit."
    return None


def _refuse_dates(X: Any) -> None:
    """Converted to numbers, dates would depend on their unit, and missing ones would be huge."""
    for name, dtype in zip(getattr(X, "columns", ()), getattr(X, "dtypes", ()), strict=False):
        if getattr(dtype, "kind", "") in ("m", "M"):
            raise ValueError(f"Column {name!r} holds dates or times. Convert it to numbers.")


def check_rows(estimator: BaseEstimator | None, X: Any, *, reset: bool = False) -> Any:
    """X as an array of floats or a CSR matrix. With ``reset``, the estimator learns its columns."""
    is_clean = type(X) is np.ndarray and X.dtype in _FLOATS and X.ndim == 2 and X.size > 0
    as_fitted = not reset and not hasattr(estimator, "feature_names_in_")
    if is_clean and as_fitted and X.shape[1] == getattr(estimator, "n_features_in_", None):
        return X  # scikit-learn's checks would take longer than predicting a single row
    if isinstance(X, np.ma.MaskedArray):
        X = np.ma.filled(X.astype(np.float64), np.nan)
    _refuse_dates(X)
    checks: dict[str, Any] = {"dtype": list(_FLOATS), "ensure_all_finite": False}
    try:
        if estimator is None:
            return check_array(X, accept_sparse="csr", **checks)
        takes_sparse = estimator.__sklearn_tags__().input_tags.sparse
        return validate_data(
            estimator, X, reset=reset, accept_sparse=takes_sparse and "csr", **checks
        )
    except (TypeError, ValueError) as error:
        misplaced = None if reset else _first_misplaced_column(estimator, X)
        cause = misplaced or _first_text_column(X)
        if cause is None:
            raise
        kind = TypeError if type(error) is TypeError else ValueError
        raise kind(f"{cause}\n{error}") from error


def view(X: Any) -> _core.MatrixView:
    """Of what ``check_rows`` returned; dense arrays are not copied."""
    if not sparse.issparse(X):
        return _core.MatrixView(X if X.flags.aligned else X.copy())
    if not X.has_canonical_format:
        X = X.copy()
        X.sum_duplicates()
    return _core.MatrixView(
        np.ascontiguousarray(X.data, dtype=np.float64),
        np.ascontiguousarray(X.indices, dtype=np.int32),
        np.ascontiguousarray(X.indptr, dtype=np.int64),
        X.shape[1],
    )


def _encode(name: str, values: Any) -> tuple[NDArray[Any], NDArray[np.int32]]:
    try:
        assert_all_finite(values, input_name=name)
        distinct, codes = np.unique(values, return_inverse=True)
    except (TypeError, ValueError) as error:
        raise ValueError(
            f"{name} contains NaN, infinity, a missing value, or values of mixed types. Give every "
            f"row one of a single type, or drop the rows without one. ({error})"
        ) from error
    return distinct, codes.astype(np.int32)


@dataclass(frozen=True)
class Training:
    """Checked training data. Unlike the core's view of it, it can be sent to another process."""

    X: Any
    classes: NDArray[Any]
    y: NDArray[np.int32]
    groups: NDArray[np.int32] | None
    feature_names: list[str]

    @classmethod
    def check(
        cls, estimator: BaseEstimator | None, X: Any, y: ArrayLike | None, groups: ArrayLike | None
    ) -> Training:
        if y is None:
            raise ValueError("This classifier requires y to be passed, but the target y is None.")
        X = check_rows(estimator, X, reset=True)
        labels = column_or_1d(y, warn=True)
        check_consistent_length(X, labels)
        classes, codes = _encode("y", labels)
        # The distinct labels tell as much as all, and are quicker to check.
        check_classification_targets(np.tile(classes, 3))
        group_codes = None if groups is None else _encode("groups", column_or_1d(groups))[1]
        if group_codes is not None and len(group_codes) != len(codes):
            raise ValueError(
                f"groups has {len(group_codes)} entries, but X has {len(codes)} rows. "
                "Pass one for each."
            )
        names = list(getattr(estimator, "feature_names_in_", ()))
        return cls(X, classes, codes, group_codes, names)

    def to_core(self) -> _core.TrainingData:
        groups = np.empty(0, np.int32) if self.groups is None else self.groups
        data = _core.TrainingData(view(self.X), self.y, groups)
        data.class_names = [str(label) for label in self.classes]
        data.feature_names = self.feature_names
        return data
