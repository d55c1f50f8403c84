"""From users' tables to arrays of floats, and their columns' names. The core checks values."""

import datetime
import warnings
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.utils import _safe_indexing, indexable
from sklearn.utils.validation import check_array

from . import _core, _reticulate

FLOATS = (np.dtype(np.float64), np.dtype(np.float32))
_TIMES = (datetime.date, datetime.time, datetime.timedelta, np.datetime64, np.timedelta64)
_REMEDIES = {"LazyFrame": "X.collect()", "AnnData": "its matrix X.X, or X.to_df()"}


def is_missing(value: Any) -> bool:
    """None, NaN, NaT or pandas' NA, which refuses to say whether it equals itself."""
    try:
        return value is None or bool(value != value)
    except TypeError:
        return True


def as_frame(X: Any) -> nw.DataFrame[Any] | None:
    if remedy := _REMEDIES.get(kind := type(X).__name__):
        raise TypeError(f"X is of type {kind}, which is not a plain table. Pass {remedy}.")
    if kind == "RecordBatch":
        X = nw.from_arrow(X, backend="pyarrow").to_native()
    try:
        frame = nw.from_native(X, eager_only=True, pass_through=True)
    except nw.exceptions.DuplicateError as error:
        raise ValueError(
            f"X repeats a column name. Give each column a name of its own. {error}"
        ) from error
    return frame if isinstance(frame, nw.DataFrame) else None


def _refuse_times(name: Any) -> ValueError:
    # As numbers, they would depend on their unit, and missing ones would be huge.
    return ValueError(f"Column {name!r} holds dates or times. Convert it to numbers.")


def _to_floats(table: NDArray[Any], names: list[Any] | range) -> NDArray[np.float64]:
    """Of a two-dimensional array of objects or text."""
    result = np.empty(table.shape)
    for j, (name, column) in enumerate(zip(names, table.T, strict=True)):
        kinds = set(map(type, column))
        if any(issubclass(kind, _TIMES) for kind in kinds):
            raise _refuse_times(name)
        if not kinds <= {float, int, bool}:
            column = np.array([np.nan if is_missing(value) else value for value in column], object)
        try:
            result[:, j] = column
        except (TypeError, ValueError) as error:
            raise type(error)(
                f"Column {name!r} is not numeric. Encode it as numbers, or drop it.\n{error}"
            ) from error
    return result


def _values_of(frame: nw.DataFrame[Any]) -> Any:
    native = frame.to_native()
    if frame.implementation.is_pandas():
        if all(getattr(dtype, "fill_value", None) == 0 for dtype in set(native.dtypes)):
            return native.sparse.to_coo()
        # It hands dates over as dates, and is slow to describe thousands of columns.
        return native.to_numpy()
    for name, dtype in frame.collect_schema().items():
        if dtype.is_temporal():
            raise _refuse_times(name)
    return frame.to_numpy()


def to_matrix(X: Any, *, takes_sparse: bool = True) -> Any:
    """An array of floats, or a CSR matrix."""
    frame = as_frame(X)
    if frame is not None:
        X = _values_of(frame) if frame.columns else np.empty(frame.shape)
    elif isinstance(X, np.ma.MaskedArray):
        X = np.ma.filled(X.astype(np.float64), np.nan)
    if not sparse.issparse(X):
        X = np.asarray(X)
    if X.ndim == 2 and X.size > 0:
        names = range(X.shape[1]) if frame is None else frame.columns
        if X.dtype.kind in "mM":
            raise _refuse_times(names[0])
        if X.dtype.kind in "OUST":
            X = _to_floats(X, names)
        if _reticulate.is_called_from_r() and not sparse.issparse(X):
            X = _reticulate.with_gaps(X)
    return check_array(
        X, accept_sparse=takes_sparse and "csr", dtype=list(FLOATS), ensure_all_finite=False
    )


def view(X: Any) -> _core.MatrixView:
    """Of what ``to_matrix`` returned; dense arrays are not copied."""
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


def names_of(X: Any) -> tuple[list[str], bool]:
    """A frame's column names as text, and whether they were text. Other tables have none."""
    frame = as_frame(X)
    names = [] if frame is None else frame.columns
    return list(map(str, names)), bool(names) and all(isinstance(name, str) for name in names)


def _listed(title: str, names: set[str]) -> str:
    shown = [*sorted(names)[:5], *["..."] * (len(names) > 5)]
    return f"{title}:\n" + "".join(f"- {name}\n" for name in shown) if names else ""


def check_names(estimator: Any, X: Any, fitted: list[str]) -> None:
    """Refuses columns other than those of the fit. The wording is scikit-learn's."""
    names, are_text = names_of(X)
    kind = type(estimator).__name__
    if not names and hasattr(estimator, "feature_names_in_"):
        message = f"X does not have valid feature names, but {kind} was fitted with feature names"
        warnings.warn(message, UserWarning, stacklevel=4)
    elif are_text and not fitted:
        message = f"X has feature names, but {kind} was fitted without feature names"
        warnings.warn(message, UserWarning, stacklevel=4)
    if not names or not fitted or names == fitted:
        return
    differences = _listed("Feature names unseen at fit time", set(names) - set(fitted))
    differences += _listed("Feature names seen at fit time, yet now missing", {*fitted} - {*names})
    misplaced = (
        f"Column {place} is {name!r}, but was {wanted!r} in fit.\n"
        for place, (name, wanted) in enumerate(zip(names, fitted, strict=False))
        if name != wanted
    )
    raise ValueError(
        f"{next(misplaced, '')}The feature names should match those that were passed during fit.\n"
        + (differences or "Feature names must be in the same order as they were in fit.\n")
    )


def check_new_rows(estimator: Any, X: Any, fitted_names: list[str]) -> Any:
    """As ``to_matrix``, for rows with the columns that the estimator was fitted to."""
    is_clean = type(X) is np.ndarray and X.dtype in FLOATS and X.ndim == 2 and X.size > 0
    # The checks would take longer than predicting a single row.
    if not is_clean or fitted_names:
        check_names(estimator, X, fitted_names)
    if not is_clean:
        X = to_matrix(X, takes_sparse=estimator.__sklearn_tags__().input_tags.sparse)
    if X.shape[1] != estimator.n_features_in_:
        raise ValueError(
            f"X has {X.shape[1]} features, but {type(estimator).__name__} is expecting "
            f"{estimator.n_features_in_} features as input."
        )
    return X


def pick_columns(X: Any, fitted_names: list[str], columns: NDArray[np.intp]) -> Any:
    """Rows as wide as those of the fit, with only these columns, which a frame has by name."""
    places = {name: place for place, name in enumerate(names_of(X)[0])}
    wanted = [fitted_names[column] for column in columns]
    if missing := set(wanted) - set(places):
        raise ValueError(_listed("X lacks columns that the model reads. Add them", missing))
    frame: Any = as_frame(X)
    picked = sparse.coo_array(to_matrix(frame[:, [places[name] for name in wanted]].to_native()))
    return sparse.csr_array(
        (picked.data, (picked.row, columns[picked.col])), shape=(len(frame), len(fitted_names))
    )


def blank_out(X: Any, kept: NDArray[np.bool_]) -> NDArray[np.float64]:
    """A dense table's kept columns as numbers, with zeros for the others."""
    frame, columns = as_frame(X), np.flatnonzero(kept)
    picked = np.asarray(X, object)[:, columns] if frame is None else frame[:, columns].to_native()
    rows = np.zeros((len(X), len(kept)))
    rows[:, columns] = to_matrix(picked)
    return rows


def take_rows(X: Any, rows: NDArray[np.integer[Any]]) -> Any:
    """Some rows of any table, as a table of the same kind."""
    frame = as_frame(X)
    return _safe_indexing(indexable(X)[0], rows) if frame is None else frame[rows].to_native()
