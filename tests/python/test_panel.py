import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from support import CLASSIFIERS

import rpensemble


def panel(size=3):
    return CLASSIFIERS["auto"](max_features=size)


def study(n=100, p=60):
    """Columns 0 to 9 repeat one signal, and 10 and 11 each have another."""
    rng, y = np.random.default_rng(0), np.arange(n) % 2
    X = rng.normal(size=(n, p))
    X[:, :10] = rng.normal(size=(n, 1)) + 0.1 * X[:, :10] + 2 * y[:, None]
    X[:, 10:12] += 1.5 * y[:, None]
    return X, y


def test_a_panel_does_not_repeat_itself_and_reads_nothing_else():
    X, y = study(600)
    model = panel().fit(X[:100], y[:100])
    assert model.support_[:10].sum() == 1
    assert model.support_[10:12].all()
    assert model.cv_error_ == pytest.approx(
        1 - model.score(X[100:], y[100:]), abs=2 * model.cv_error_se_
    )
    for filler in (np.nan, 1e300, 0):
        others = np.where(model.support_, X, filler)
        assert np.array_equal(model.predict_proba(others), model.predict_proba(X))
    assert np.array_equal(model.typicality(sparse.csr_array(others)), model.typicality(X))
    assert not model.feature_importances_[~model.support_].any()
    assert not model.explain(X[:3]).values[:, ~model.support_].any()


@pytest.mark.parametrize("kind", [pd.DataFrame, pl.DataFrame])
def test_a_frame_may_leave_out_the_other_columns(kind, tmp_path):
    X, y = study()
    frame = kind({f"gene {j}": column for j, column in enumerate(X.T)})
    panel().fit(frame, y).save(tmp_path / "model")
    model = rpensemble.load(tmp_path / "model")
    names = model.feature_names_in_[model.support_].tolist()
    assert np.array_equal(model.predict_proba(frame[names[::-1]]), model.predict_proba(frame))
    assert model.explain(frame[names][:2]).feature_names == names
    with pytest.raises(ValueError, match=rf"lacks columns[\s\S]*{names[0]}"):
        model.predict(frame[names[1:]])


def test_the_estimate_pays_for_the_choice():
    y = np.arange(40) % 2
    fits = [
        panel(5).fit(np.random.default_rng(seed).normal(size=(40, 500)), y) for seed in range(15)
    ]
    assert np.mean([model.cv_error_ for model in fits]) == pytest.approx(0.5, abs=0.06)


def test_the_file_does_not_grow_with_the_columns_that_are_ignored():
    X, y = study()
    narrow, wide = (panel().fit(np.pad(X, [(0, 0), (0, extra)]), y) for extra in (0, 5000))
    assert len(wide._model.serialize()) == len(narrow._model.serialize())


def test_sizes_at_the_limits():
    X, y = study(40, 14)
    assert panel(1).fit(X, y).support_.sum() == 1
    assert panel(14).fit(X, y).cv_error_ == panel(None).fit(X, y).cv_error_
    assert panel(None).fit(X, y).support_.all()
    for size in (0, 2.5):
        with pytest.raises(ValueError, match="max_features must be"):
            panel(size).fit(X, y)
