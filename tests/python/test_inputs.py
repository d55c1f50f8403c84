"""Data as users have them give the result of the clean array, or an error that names the cause."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from support import CLASSIFIERS, blobs, small_ensemble

X, Y = blobs(70, 6, shift=2)
X = (4 * X).round() + 40
X[:, 5] = X[:, 5] > 40
NAMES = [f"x{j}" for j in range(6)]


def read_only(array):
    array = array.copy()
    array.flags.writeable = False
    return array


def unaligned(array):
    records = np.zeros(array.shape, [("pad", "u1"), ("value", "f8")])
    records["value"] = array
    return records["value"]


def frame(array):
    return pd.DataFrame(array, columns=NAMES)


FORMS = {
    "list": lambda A: A.tolist(),
    "float32": lambda A: A.astype(np.float32),
    "float16": lambda A: A.astype(np.float16),
    "uint8": lambda A: A.astype(np.uint8),
    "int64": lambda A: A.astype(np.int64),
    "object": lambda A: A.astype(object),
    "big_endian": lambda A: A.astype(">f8"),
    "fortran": np.asfortranarray,
    "strided": lambda A: np.repeat(np.repeat(A, 2, axis=0), 3, axis=1)[::2, ::3],
    "reversed": lambda A: A[::-1, ::-1].copy()[::-1, ::-1],
    "read_only": read_only,
    "unaligned": unaligned,
    "masked": np.ma.masked_invalid,
    "pandas": frame,
    "nullable": lambda A: frame(A).astype({"x0": "Int64", "x1": "Float32", "x5": "boolean"}),
    "pandas_bool": lambda A: frame(A).astype({"x2": "category", "x5": bool}),
    "polars": lambda A: pl.DataFrame(A, schema=NAMES).cast({"x0": pl.Int16, "x5": pl.Boolean}),
    "constant_column": lambda A: np.insert(A, 2, 7.7, axis=1),
    "copied_column": lambda A: np.c_[A, A[:, 1], 2 * A[:, 3] + 1],
}


@pytest.mark.parametrize("form", FORMS)
def test_forms_of_x(make, form):
    data = FORMS[form](X)
    before = np.array(data, dtype=float)
    assert np.array_equal(
        make().fit(data, Y).predict_proba(data), make().fit(X, Y).predict_proba(X)
    )
    assert np.array_equal(np.array(data, dtype=float), before)


def test_memory_mapped(make, tmp_path):
    np.save(tmp_path / "X.npy", X)
    mapped = np.load(tmp_path / "X.npy", mmap_mode="r")
    assert np.array_equal(
        make().fit(mapped, Y).predict_proba(mapped), make().fit(X, Y).predict_proba(X)
    )


@pytest.mark.parametrize(
    "labels",
    [
        np.array(["a", "é"])[Y],
        Y == 1,
        2 * Y - 1,
        Y + 3.0,
        pd.Series(np.array(["a", "b"])[Y], dtype="category"),
        pd.Series(np.array(["a", "b"])[Y], dtype="string"),
        pd.Series(Y, dtype="Int64"),
        pl.Series(np.array(["a", "b"])[Y]),
        list(Y),
    ],
    ids=lambda labels: f"{type(labels).__name__}-{getattr(labels, 'dtype', '')}",
)
def test_forms_of_y(make, labels):
    expected = np.unique(np.asarray(labels))[make().fit(X, Y).predict(X)]
    assert make().fit(X, labels).predict(X).tolist() == expected.tolist()


@pytest.mark.parametrize("name", ["qda", "lda_axis", "knn", "auto"])
@pytest.mark.parametrize("form", [sparse.csr_array, sparse.csc_matrix, sparse.coo_array])
def test_sparse(name, form):
    dense = np.where(X > 41, X, 0) * [1, -1, 1, 1, -1, 1]
    expected = CLASSIFIERS[name]().fit(dense, Y).predict_proba(dense)
    np.testing.assert_allclose(
        CLASSIFIERS[name]().fit(form(dense), Y).predict_proba(form(dense)), expected, atol=1e-6
    )


def test_unsorted_sparse_rows_are_left_unchanged():
    unsorted = sparse.csr_array(
        (X[:, ::-1].ravel(), np.tile(np.arange(6)[::-1], 70), 6 * np.arange(71))
    )
    model = small_ensemble().fit(unsorted, Y)
    assert np.array_equal(model.predict(unsorted), small_ensemble().fit(X, Y).predict(X))
    assert unsorted.indices[0] == 5


@pytest.mark.parametrize("projection", ["axis", "sparse", "haar"])
@pytest.mark.parametrize("scaling", ["standard", "robust"])
def test_a_matrix_that_stays_sparse_gives_the_dense_result(projection, scaling):
    rng = np.random.default_rng(0)
    large = sparse.random_array(
        (4200, 4000), density=0.02, random_state=rng, format="csr", dtype=np.float32
    )
    y = rng.integers(2, size=4200)
    options = {
        "projection": projection,
        "scaling": scaling,
        "n_blocks": 16,
        "block_size": 1,
        "threshold": 0.5,
    }
    kept, dense = (
        small_ensemble(base="lda", **options).fit(data, y) for data in (large, large.toarray())
    )
    np.testing.assert_allclose(kept.block_errors_, dense.block_errors_, atol=2 / 4200)
    np.testing.assert_allclose(
        kept.vote_fractions(large[:50]), dense.vote_fractions(large[:50].toarray())
    )


def test_reordered_or_missing_columns_are_named(make):
    model = make().fit(frame(X), Y)
    with pytest.raises(ValueError, match="Column 1 is 'x2', but was 'x1'"):
        model.predict(frame(X)[["x0", "x2", "x1", "x3", "x4", "x5"]])
    with pytest.raises(ValueError, match="- x5"):
        model.predict(frame(X).drop(columns="x5"))
    with pytest.raises(ValueError, match="5 features"):
        make().fit(X, Y).predict(X[:, :5])


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (frame(X).assign(x3="low"), "Column 'x3' is not numeric"),
        (frame(X).assign(x3=pd.Categorical(["low"] * 70)), "Column 'x3' is not numeric"),
        (frame(X).assign(x3=pd.Timestamp("2020-01-01")), "Column 'x3' holds dates"),
        (
            pl.DataFrame(X, schema=NAMES).with_columns(x3=pl.lit("low")),
            "Column 'x3' is not numeric",
        ),
        ([[*row[:3], "low", *row[4:]] for row in X], "Column 3 is not numeric"),
        (frame(X).assign(x4=np.inf), "infinity in column 'x4'"),
    ],
    ids=["text", "category", "date", "polars", "list", "infinity"],
)
def test_an_unusable_column_is_named(make, data, message):
    with pytest.raises(ValueError, match=message):
        make().fit(data, Y)
    with pytest.raises(ValueError, match=message):
        make().fit(X if isinstance(data, list) else frame(X), Y).predict(data)


@pytest.mark.parametrize("name", [name for name in CLASSIFIERS if name != "auto"])
def test_missing_values_are_named(name):
    gap = frame(X).astype({"x2": "Int64"})
    gap.loc[9, "x2"] = pd.NA
    model = CLASSIFIERS[name]()
    with pytest.raises(ValueError, match=r"NaN in column 'x2' \(row 9\). Impute"):
        model.fit(gap, Y)
    with pytest.raises(ValueError, match=r"NaN in column 2 \(row 9\)"):
        model.fit(X, Y).predict(np.ma.masked_array(X, gap.isna()))


@pytest.mark.parametrize(
    ("y", "message"),
    [
        (np.zeros(70), "only one class"),
        (Y[:69], "inconsistent numbers of samples"),
        (np.r_[np.nan, Y[1:]], "y contains NaN"),
        (np.array([None, *map(str, Y[1:])]), "a missing value"),
        (pd.Series([None, *map(str, Y[1:])], dtype="string"), "a missing value"),
        (Y + 0.5, "Unknown label type"),
    ],
)
def test_unusable_labels(make, y, message):
    with pytest.raises(ValueError, match=message):
        make().fit(X, y)


@pytest.mark.parametrize(
    ("groups", "message"), [(np.zeros(70), "one group"), ([1, 2], "2 entries"), ([], "0 entries")]
)
def test_unusable_groups(make, groups, message):
    with pytest.raises(ValueError, match=message):
        make().fit(X, Y, groups=groups)
