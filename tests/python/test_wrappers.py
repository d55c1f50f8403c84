"""evaluate on other people's estimators. imbalanced-learn's are run by .ci/run."""

import time

import joblib
import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import (
    AdaBoostClassifier,
    BaggingClassifier,
    StackingClassifier,
    VotingClassifier,
)
from sklearn.feature_selection import SelectFromModel
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.multiclass import OneVsRestClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import TargetEncoder
from support import CLASSIFIERS

from rpensemble import SignatureSelector, StudyWarning, _evaluation, evaluate

SUBJECT = np.arange(48) // 2
Y = (SUBJECT % 3 == 0).astype(int)
X = np.random.default_rng(0).normal(size=(48, 12)) + 3 * np.outer(Y, np.arange(12) < 4)


def measured(model, rows=X, **options):
    return evaluate(model, rows, Y, **{"n_permutations": 0, "random_state": 0} | options)


def ours():
    return CLASSIFIERS["lda_axis"]()


WRAPPERS = {
    "bagging": lambda: BaggingClassifier(ours(), 2),
    "calibration": lambda: CalibratedClassifierCV(ours(), cv=GroupKFold(2)),
    "one against the rest": lambda: OneVsRestClassifier(ours()),
    "voting": lambda: VotingClassifier([("a", ours()), ("b", GaussianNB())], voting="soft"),
    "stack": lambda: StackingClassifier([("a", ours()), ("b", LogisticRegression())], cv=2),
    "a selector's model": lambda: make_pipeline(SelectFromModel(ours()), GaussianNB()),
    "a search without routing": lambda: GridSearchCV(
        make_pipeline(SignatureSelector(), AdaBoostClassifier(n_estimators=3)),
        {"signatureselector__fdr": [0.2]},
        cv=GroupKFold(2),
    ),
}


@pytest.mark.parametrize("name", WRAPPERS)
def test_scikit_learns_wrappers_with_groups(name):
    assert measured(WRAPPERS[name](), groups=SUBJECT).metrics["auc"].estimate > 0.85


@pytest.mark.parametrize("groups", [None, SUBJECT])
@pytest.mark.parametrize("name", ["smote", "under", "search", "bagging", "forest"])
def test_imbalanced_learns_wrappers(name, groups):
    imblearn = pytest.importorskip("imblearn")
    chain, smote = imblearn.pipeline.make_pipeline, imblearn.over_sampling.SMOTE(k_neighbors=2)
    model = {
        "smote": chain(SignatureSelector(), smote, ours()),
        "under": chain(imblearn.under_sampling.RandomUnderSampler(), ours()),
        "search": GridSearchCV(chain(smote, ours()), {"smote__k_neighbors": [1, 2]}, cv=2),
        "bagging": imblearn.ensemble.BalancedBaggingClassifier(ours(), 2),
        "forest": imblearn.ensemble.BalancedRandomForestClassifier(5),
    }[name]
    first, second = (measured(model, groups=groups, n_permutations=1) for _ in range(2))
    assert first.metrics["auc"].estimate > 0.9
    assert np.array_equal(first.proba, second.proba)


def test_an_encoder_that_reads_the_labels_is_refitted_to_permuted_ones():
    codes = np.random.default_rng(0).integers(20, size=(48, 3))
    model = make_pipeline(TargetEncoder(cv=2), GaussianNB())
    assert measured(model, codes, n_permutations=19).p_value > 0.05


def test_another_backend_changes_nothing():
    with joblib.parallel_config(backend="multiprocessing"):
        found = measured(GaussianNB(), n_jobs=2, n_permutations=2)
    assert np.array_equal(found.proba, measured(GaussianNB()).proba)


def test_an_earlier_fit_is_pointed_out_or_refused():
    fitted = LogisticRegression().fit(X, Y)
    assert "came fitted" in str(measured(fitted))
    assert not measured(LogisticRegression()).notes
    with pytest.raises(ValueError, match="SelectFromModel keeps an earlier fit"):
        measured(make_pipeline(SelectFromModel(fitted, prefit=True), GaussianNB()))


def test_slow_permutations_are_asked_for_a_few_at_a_time(monkeypatch):
    sizes = []

    def slow(_, folds):
        sizes.append(len(folds))
        time.sleep(0.15 * len(folds))
        return [0.0] * len(folds)

    monkeypatch.setattr(_evaluation.procedure.Procedure, "signal_strengths", slow)
    measured(ours(), n_permutations=14)
    assert sum(sizes) == 15
    assert max(sizes) <= 6


def test_a_fit_warns_of_what_evaluate_notes():
    frame = pd.DataFrame(X).add_prefix("g").assign(diagnosis=Y)
    [note] = measured(GaussianNB(), frame).notes
    for model in (ours(), CLASSIFIERS["auto"](), SignatureSelector()):
        with pytest.warns(StudyWarning, match="'diagnosis' gives the label away") as seen:
            model.fit(frame, Y)
        assert [(str(own.message), own.filename) for own in seen] == [(note, __file__)]


def test_a_lazy_frame_is_named():
    with pytest.raises(TypeError, match=r"X\.collect\(\)"):
        ours().fit(pl.DataFrame(X).lazy(), Y)


@pytest.mark.parametrize("is_first", [True, False])
def test_a_stray_copy_never_splits_its_subject(is_first):
    copies = np.arange(0, 20, 2)
    rows = np.r_[copies, :48] if is_first else np.r_[:48, copies]
    groups = np.r_[100 + copies, SUBJECT] if is_first else np.r_[SUBJECT, 100 + copies]
    found = evaluate(GaussianNB(), X[rows], Y[rows], groups=groups, n_permutations=0).groups
    assert np.array_equal(found[:, None] == found, SUBJECT[rows, None] == SUBJECT[rows])


def test_copies_with_two_labels_stay_together():
    found = evaluate(GaussianNB(), np.r_[X, X[:5]], np.r_[Y, 1 - Y[:5]], n_permutations=0)
    assert np.array_equal(found.groups[48:], found.groups[:5])
    assert "under another label" in found.notes[0]
