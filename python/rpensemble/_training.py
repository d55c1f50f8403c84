"""Labelled rows, checked."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from sklearn.utils import check_consistent_length, column_or_1d
from sklearn.utils.multiclass import check_classification_targets

from . import _core, _reticulate
from ._audit import notes_on_order
from ._tables import is_missing, names_of, to_matrix, view


def _as_column(name: str, values: Any) -> NDArray[Any]:
    """Labels or groups as an array of their own kind, with none missing."""
    # NumPy would make text of a list's NaN or numbers, if it has any text.
    column = np.asarray(values, dtype=object if isinstance(values, list | tuple) else None)
    if name != "y" and column.shape[1:] != (1,) and column.ndim != 1:
        raise ValueError(f"{name} has shape {column.shape}. Pass one value for each row.")
    if isinstance(column.dtype, np.dtypes.StringDType):
        column = column.astype(object)
    column = column_or_1d(column, warn=name == "y")
    if column.dtype == object:
        missing = np.array([is_missing(value) for value in column], bool)
    elif column.dtype.kind in "fmM":
        missing = ~np.isfinite(column)
    else:
        missing = np.zeros(len(column), bool)
    missing |= np.ravel(np.ma.getmask(values))
    if missing.any():
        raise ValueError(
            f"{name} contains NaN, infinity or a missing value, first in row {missing.argmax()}. "
            "Give every row one, or drop the rows without one."
        )
    if _reticulate.is_called_from_r() and (is_na := _reticulate.may_be_missing(column)).any():
        raise ValueError(
            f"{name} is NA in row {is_na.argmax() + 1}. Drop the rows without a value. If 'NA' is "
            "a name, choose another, since R hands over a missing text in the same way."
        )
    if column.dtype != object:
        return column
    are_text = {isinstance(value, str) for value in column}
    if len(are_text) > 1:
        raise ValueError(f"{name} has values of mixed types. Give every row one of a single type.")
    if True in are_text and not isinstance(values, list | tuple):
        return column
    inferred = np.array(column.tolist())
    return inferred if inferred.shape == column.shape else column


def encode(name: str, values: Any) -> tuple[NDArray[Any], NDArray[np.int32]]:
    """The distinct values in order, and each row's number among them."""
    column = _as_column(name, values)
    try:
        distinct, codes = np.unique(column, return_inverse=True)
    except TypeError as error:
        raise ValueError(
            f"{name} has values that cannot be put in order. Use numbers or text. ({error})"
        ) from error
    return distinct, codes.astype(np.int32)


def encode_labels(y: ArrayLike | None) -> tuple[NDArray[Any], NDArray[np.int32]]:
    if y is None:
        raise ValueError("This estimator requires y to be passed, but the target y is None.")
    classes, codes = encode("y", y)
    # The distinct labels tell as much as all, and are quicker to check.
    check_classification_targets(np.tile(classes, 3))
    return classes, codes


def encode_groups(groups: ArrayLike | None, n_rows: int) -> NDArray[np.int32] | None:
    codes = None if groups is None else encode("groups", groups)[1]
    if codes is not None and len(codes) != n_rows:
        raise ValueError(
            f"groups has {len(codes)} entries, but X has {n_rows} rows. Pass one for each."
        )
    return codes


@dataclass(frozen=True)
class Training:
    """Checked training data. Unlike the core's view of it, it can be sent to another process."""

    X: Any
    classes: NDArray[Any]
    y: NDArray[np.int32]
    groups: NDArray[np.int32] | None
    column_names: list[str]
    names_are_text: bool
    notes: list[str]

    @classmethod
    def check(
        cls, X: Any, y: ArrayLike | None, groups: ArrayLike | None, *, takes_sparse: bool = True
    ) -> Self:
        matrix = to_matrix(X, takes_sparse=takes_sparse)
        classes, codes = encode_labels(y)
        check_consistent_length(matrix, codes)
        numbers, notes = encode_groups(groups, len(codes)), notes_on_order(X, y=y, groups=groups)
        return cls(matrix, classes, codes, numbers, *names_of(X), notes)

    def __sizeof__(self) -> int:
        """Dask plans its transfers by this."""
        return int(12 * self.X.nnz if sparse.issparse(self.X) else self.X.nbytes)

    def describe_columns(self, estimator: Any) -> None:
        """Sets scikit-learn's attributes, which have the names only if they are text."""
        estimator.n_features_in_ = self.X.shape[1]
        vars(estimator).pop("feature_names_in_", None)
        if self.names_are_text:
            estimator.feature_names_in_ = np.array(self.column_names, dtype=object)
        estimator._column_names = self.column_names

    def to_core(self) -> _core.TrainingData:
        groups = np.empty(0, np.int32) if self.groups is None else self.groups
        data = _core.TrainingData(view(self.X), self.y, groups)
        data.class_names = [str(label) for label in self.classes]
        data.feature_names = self.column_names
        return data
