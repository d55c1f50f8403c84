import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse, stats
from sklearn import metrics
from sklearn.compose import make_column_transformer
from sklearn.dummy import DummyClassifier
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, StratifiedGroupKFold
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import LinearSVC
from support import CLASSIFIERS, blobs, run_python

from rpensemble import SignatureSelector, _core, build_info, evaluate


def quick(estimator, X, y, **options):
    return evaluate(estimator, X, y, **{"n_permutations": 0, "random_state": 0} | options)


def replicated(n_subjects=20, times=4, seed=0):
    """Labels that are a coin toss for each subject."""
    rng, groups = np.random.default_rng(seed), np.repeat(np.arange(n_subjects), times)
    return (
        rng.normal(size=(n_subjects, 30))[groups] + 0.2 * rng.normal(size=(len(groups), 30)),
        groups % 2,
        groups,
    )


class Echo(DummyClassifier):
    """Its features are its probabilities."""

    def predict_proba(self, X):
        return X

    def predict(self, X):
        return X.argmax(axis=1)


@pytest.mark.parametrize("n_classes", [2, 3])
def test_metrics_match_scikit_learn(n_classes):
    rng = np.random.default_rng(0)
    # Every fold then trains on the same shares, so the AUC ranks all the rows together.
    y = np.repeat(np.arange(n_classes), 10 * np.arange(2, n_classes + 2))
    proba = rng.dirichlet(np.ones(n_classes), len(y))
    found, predicted = quick(Echo(), proba, y).metrics, proba.argmax(axis=1)
    recalls = (
        ["specificity", "sensitivity"] if n_classes == 2 else ["recall_0", "recall_1", "recall_2"]
    )
    assert {name: found_one.estimate for name, found_one in found.items()} == pytest.approx(
        {
            "error": 1 - metrics.accuracy_score(y, predicted),
            "balanced_error": 1 - metrics.balanced_accuracy_score(y, predicted),
            "auc": metrics.roc_auc_score(
                y, proba[:, 1] if n_classes == 2 else proba, multi_class="ovr"
            ),
            "log_loss": metrics.log_loss(y, proba),
        }
        | dict(zip(recalls, metrics.recall_score(y, predicted, average=None), strict=True))
    )
    assert all(lower < value < upper for value, lower, upper in found.values())


@pytest.mark.parametrize("count", [0, 7, 30])
def test_a_share_has_wilsons_interval_for_half_its_groups(count):
    level = 2 * stats.norm.cdf(stats.t.ppf(0.975, 59)) - 1
    expected = stats.binomtest(count, 30).proportion_ci(level, method="wilson")
    [found] = _core.share_intervals([count / 30], list(range(60)) * 2)
    np.testing.assert_allclose([found.lower, found.upper], expected, atol=1e-4)


def test_a_clear_signal(make):
    X, y = blobs(40, shift=2.5)
    found = quick(model := make(), X, np.array(["no", "yes"])[y], n_permutations=19)
    assert found.p_value == 0.05
    assert found.metrics["error"].upper < found.chance["error"] == 0.5
    assert np.array_equal(found.confusion, metrics.confusion_matrix(y, found.proba.argmax(axis=1)))
    assert "sensitivity (yes)" in str(found)
    assert not found.notes
    assert not hasattr(model, "classes_")


def test_automatic_permutations_stop_once_the_answer_is_plain():
    X, y = blobs(40, shift=2)
    assert quick(CLASSIFIERS["auto"](), X, y, n_permutations="auto").p_value == 0.005
    idle = quick(DummyClassifier(), X, y, n_permutations="auto")
    assert (idle.p_value, idle.n_permutations) == (1, 10)
    assert quick(DummyClassifier(), X, y).p_value is None


def test_p_values_are_uniform_for_subjects_without_a_signal():
    model = CLASSIFIERS["lda_axis"]()
    studies = (replicated(12, 3, seed) for seed in range(40))
    found = [
        quick(model, X, y, groups=groups, n_permutations=19).p_value for X, y, groups in studies
    ]
    assert stats.kstest(np.subtract(found, 0.025), "uniform").pvalue > 0.01


def test_selection_inside_a_pipeline_is_paid_for():
    X, y = np.random.default_rng(0).normal(size=(60, 2000)), np.arange(60) % 2
    model = make_pipeline(StandardScaler(), SelectKBest(), GaussianNB())
    found = quick(model, X, y, n_permutations="auto")
    assert found.p_value > 0.05
    assert found.metrics["error"].upper > 0.5


def test_a_selector_that_keeps_nothing_leaves_the_class_frequencies():
    model = make_pipeline(SignatureSelector(0.01), CLASSIFIERS["auto"]())
    assert quick(model, *blobs(40, shift=3), n_permutations=19).p_value == 0.05
    noise = np.random.default_rng(0).normal(size=(40, 8))
    assert quick(model, noise, np.arange(40) % 2).metrics["auc"].estimate == 0.5


def test_the_test_is_of_the_model_with_its_folds_and_its_panel():
    rng, y = np.random.default_rng(0), np.arange(60) % 2
    X = rng.normal(size=(60, 300)) + 0.35 * y[:, None]
    found = [
        quick(CLASSIFIERS["auto"](**options), X, y, n_permutations=1).permutations.observed
        for options in ({}, {"cv": 2}, {"max_features": 1})
    ]
    assert found[0] > found[1] > found[2]
    # A marker that shows only beside its reference.
    X = X[:, :30] - 0.35 * y[:, None]
    X[:, 1] = 3 * X[:, 0] + 0.2 * X[:, 1] + 0.8 * y
    assert quick(CLASSIFIERS["auto"](max_features=2), X, y, n_permutations=19).p_value == 0.05


def test_one_job_means_one_core():
    class OneCore(DummyClassifier):
        def fit(self, X, y):
            assert build_info()["n_threads"] == 1
            return super().fit(X, y)

    assert quick(OneCore(), *blobs(20), n_jobs=1).metrics["error"].estimate == 0.5


class NeedsGroups(GaussianNB):
    def fit(self, X, y, groups=None):
        assert len(set(groups)) < len(groups) == len(y)
        return super().fit(X, y)


@pytest.mark.parametrize(
    "model",
    [
        NeedsGroups(),
        make_pipeline(StandardScaler(), NeedsGroups()),
        GridSearchCV(
            make_pipeline(SignatureSelector(0.999), NeedsGroups()), {}, cv=StratifiedGroupKFold(2)
        ),
        GridSearchCV(KNeighborsClassifier(), {"n_neighbors": [1]}, cv=StratifiedGroupKFold(2)),
        KNeighborsClassifier(1),
    ],
)
def test_groups_reach_whatever_takes_them(model):
    X, y, groups = replicated()
    X[:, 0] += 2 * y
    assert quick(model, X, y, groups=groups).metrics["error"].estimate > 0.05


def test_copies_stay_together_and_replicates_are_pointed_out():
    X, y, groups = replicated()
    nearest = KNeighborsClassifier(1)
    copied = quick(nearest, X[4 * groups], y, n_permutations="auto")
    assert copied.metrics["error"].estimate > 0.3
    assert copied.p_value > 0.05
    assert "60 rows are exact or near copies" in str(copied)
    assert "look like replicates" in str(quick(nearest, X, y))
    assert not quick(nearest, X, y, groups=groups).notes


@pytest.mark.parametrize(("p", "n_classes"), [(1, 2), (2, 2), (10, 20), (500, 2)])
def test_independent_rows_do_not_look_like_replicates(p, n_classes):
    assert "replicates" not in str(quick(GaussianNB(), *blobs(100, p, n_classes, shift=30)))


def test_a_missed_class_and_a_confounded_batch_are_pointed_out():
    X, y = blobs(60)
    assert "Class 1 is never predicted" in str(quick(DummyClassifier(), X, (np.arange(60) < 9) * 1))
    assert "batch" in str(quick(GaussianNB(), X, y, groups=3 * y + np.arange(60) % 3))
    assert "batch" not in str(quick(GaussianNB(), X, y, groups=np.arange(60) % 3))


@pytest.mark.parametrize(
    "container", [pd.DataFrame, pl.DataFrame, sparse.coo_array, np.ndarray.tolist]
)
def test_containers_and_workers_change_nothing(container):
    X, y = blobs(30, shift=0.5)
    model = CLASSIFIERS["qda"]().set_params(random_state=None)
    n_jobs = 2 if container is pd.DataFrame else None
    found = quick(model, container(X), y, n_permutations=5, n_jobs=n_jobs)
    assert str(found) == str(quick(model, X, y, n_permutations=5))


def test_a_pipeline_may_take_text():
    X, y = blobs(40, shift=0)
    frame = pd.DataFrame(X).add_prefix("x").assign(site=np.array(["a", "b"])[y])
    model = make_pipeline(
        make_column_transformer((OneHotEncoder(), ["site"])), LogisticRegression()
    )
    assert quick(model, frame, y).metrics["error"].estimate == 0


@pytest.mark.parametrize(
    ("model", "y", "options", "message"),
    [
        (LinearSVC(), np.arange(20) % 2, {}, "no predict_proba"),
        (GaussianNB(), np.zeros(20), {}, "only one class"),
        (GaussianNB(), np.arange(20) < 1, {}, "Class True is too small to test"),
        (GaussianNB(), np.arange(20) % 2, {"groups": np.arange(20) % 2}, "batch coincides with"),
        (GaussianNB(), np.arange(20) % 2, {"groups": np.arange(20) % 4}, "4 groups are too few"),
        (GaussianNB(), np.arange(20) % 2, {"n_permutations": -1}, "n_permutations must be"),
        (GaussianNB(), np.arange(19) % 2, {}, "inconsistent numbers"),
    ],
)
def test_bad_input_is_named(model, y, options, message):
    with pytest.raises(ValueError, match=message):
        evaluate(model, blobs(20)[0], y, **options)


def test_the_progress_bar_and_ctrl_c(capsys):
    quick(GaussianNB(), *blobs(shift=0), n_permutations="auto", verbose=True)
    assert "100%" in capsys.readouterr().err
    output = run_python("""
        import signal, threading
        from support import *
        from rpensemble import evaluate
        threading.Timer(0.5, signal.raise_signal, [signal.SIGINT]).start()
        try:
            evaluate(CLASSIFIERS["auto"](), *blobs(), n_permutations=1_000_000)
        except KeyboardInterrupt:
            print("stopped")
    """)
    assert output == "stopped"
