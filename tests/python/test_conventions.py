"""The conventions of NumPy, Arrow, scikit-learn and SHAP."""

import numpy as np
import pyarrow as pa
import pytest
from sklearn.ensemble import AdaBoostClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.pipeline import make_pipeline

from rpensemble import AutoProjectionClassifier as Auto
from rpensemble import SignatureSelector, evaluate

Y = np.arange(60) % 2
X = np.random.default_rng(0).normal(size=(60, 8)) + np.outer(Y, np.arange(8) < 2)


def test_labels_of_numpys_string_type():
    labels = np.array(["a", "b"], dtype=np.dtypes.StringDType())[Y]
    assert Auto().fit(X, labels).classes_.tolist() == ["a", "b"]


def test_a_record_batch_keeps_its_names():
    table = pa.record_batch({f"g{j}": X[:, j] for j in range(8)})
    with pytest.raises(ValueError, match=r"(?i)order|names"):
        Auto().fit(table, Y).predict(table.select(table.column_names[::-1]))


def test_an_explanation_starts_from_the_mean_output():
    y = np.arange(100) % 10 == 0
    rows = np.random.default_rng(0).normal(size=(100, 6)) + 2.5 * np.outer(y, np.arange(6) < 2)
    model = Auto(random_state=0).fit(rows, y)
    mean = np.diff(model.predict_log_proba(rows)).mean()
    assert model.explain(rows).base_values[0] == pytest.approx(mean, abs=0.7)


def test_the_seed_reaches_an_inner_splitter():
    search = GridSearchCV(
        LogisticRegression(), {"C": np.logspace(-3, 2, 6)}, cv=StratifiedKFold(3, shuffle=True)
    )
    first, second = (
        evaluate(search, X, Y, n_permutations=0, random_state=0).proba for _ in range(2)
    )
    assert np.array_equal(first, second)


def test_groups_reach_a_selector_whatever_follows_it():
    given = []

    class Spy(SignatureSelector):
        def fit(self, X, y, groups=None, **others):
            given.append(groups is not None)
            return super().fit(X, y, groups=groups, **others)

    model = make_pipeline(Spy(), AdaBoostClassifier(n_estimators=3))
    evaluate(model, X, Y, groups=np.arange(60) % 30, n_permutations=0)
    assert set(given) == {True}


def test_an_interval_excludes_an_error_of_zero_after_many_mistakes():
    rng, batch = np.random.default_rng(1), np.arange(320) // 40
    y = np.arange(320) % 2
    rows = (
        rng.normal(size=(320, 4))
        + 3 * y[:, None] * (batch != 0)[:, None]
        + 1.5 * (batch == 0)[:, None]
    )
    result = evaluate(LogisticRegression(), rows, y, groups=batch, n_permutations=0, random_state=0)
    assert result.metrics["error"].estimate > 0.05
    assert result.metrics["error"].lower > 0.001
