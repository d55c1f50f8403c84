"""Ordinary studies, and what the library should say about them."""

import warnings

import matplotlib
import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import StackingClassifier
from sklearn.feature_selection import RFECV, SelectKBest
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import pairwise_distances
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline, make_pipeline

from rpensemble import (
    AutoProjectionClassifier,
    SignatureSelector,
    evaluate,
    plot,
)

matplotlib.use("Agg")


@pytest.fixture(autouse=True)
def close_figures():
    yield
    matplotlib.pyplot.close("all")


def shifted(rng, y, p, k, size):
    """Normal noise, with the first k of p columns raised in class 1."""
    return rng.normal(size=(len(y), p)) + size * np.outer(y, np.arange(p) < k)


def measured(model, X, y, n_permutations=0, **options):
    return evaluate(model, X, y, n_permutations=n_permutations, random_state=0, **options)


def signature_of(X, y, groups=None):
    return SignatureSelector(random_state=0).fit(X, y, groups=groups)


def outcome(call):
    """The result, or None if the user was refused or warned instead."""
    with warnings.catch_warnings():
        warnings.simplefilter("error", UserWarning)
        try:
            return call()
        except UserWarning, ValueError:
            return None


def flagged(model, X):
    return np.mean(model.typicality(X) < 0.05)


def is_drawn_at(figure, x):
    """Whether a filled area or a solid line passes over this place on the horizontal axis."""
    for ax in figure.axes:
        low = 1e-3 * ax.get_ylim()[1]
        if any(path.contains_point((x, low)) for own in ax.collections for path in own.get_paths()):
            return True
        for line in ax.lines:
            across, up = np.asarray(line.get_xydata(), float).T
            spans = ((across[:-1] - x) * (across[1:] - x) < 0) & (up[:-1] > 0) & (up[1:] > 0)
            if line.get_linestyle() == "-" and spans.any():
                return True
    return False


class Balancer(TransformerMixin, BaseEstimator):
    """Draws as many rows of each class as the largest has, or the smallest."""

    def __init__(self, up=True):
        self.up = up

    def fit(self, X, y):
        return self

    def transform(self, X):
        return X

    def fit_resample(self, X, y):
        own = [np.flatnonzero(y == label) for label in np.unique(y)]
        size = (max if self.up else min)(map(len, own))
        rows = np.concatenate([np.resize(part, size) for part in own])
        return X[rows], y[rows]


class ResamplingPipeline(Pipeline):
    """Resamples X and y in fit only, and passes other arguments on as they are."""

    def fit(self, X, y, **arguments):
        return super().fit(*self.steps[0][1].fit_resample(X, y), **arguments)


# evaluate


def test_a_model_that_ignores_the_features_has_an_auc_of_a_half():
    y = np.arange(60) < 4
    result = measured(DummyClassifier(), np.random.default_rng(0).normal(size=(60, 20)), y)
    assert result.metrics["auc"].estimate == pytest.approx(0.5, abs=0.06)


def test_the_auc_of_a_rare_class_is_not_lowered_by_the_folds():
    rng, y, y_new = np.random.default_rng(1), np.arange(80) < 5, np.arange(400) % 2
    X, model = shifted(rng, y, 30, 10, 2), LogisticRegression(C=1e-4)
    scores = model.fit(X, y).decision_function(shifted(rng, y_new, 30, 10, 2))
    assert np.mean(scores[y_new == 1, None] > scores[y_new == 0]) > 0.99
    assert measured(model, X, y).metrics["auc"].estimate > 0.9


def test_a_search_whose_selector_keeps_nothing_under_permuted_labels():
    y = np.arange(30) % 2
    X = shifted(np.random.default_rng(2), y, 30, 6, 3)
    pipeline = make_pipeline(SignatureSelector(), LogisticRegression())
    search = GridSearchCV(pipeline, {"logisticregression__C": [0.1, 1]}, cv=2)
    result = measured(search, X, y, n_permutations=4)
    assert result.metrics["auc"].estimate > 0.9
    assert result.p_value == pytest.approx(0.2)


def unpaired_controls_and_paired_patients():
    rng = np.random.default_rng(3)
    subject = np.r_[np.arange(15), np.repeat(np.arange(15, 30), 2)]
    y = np.array(["healthy"] * 15 + ["before", "after"] * 15)
    X = 0.7 * rng.normal(size=(30, 100))[subject] + 0.7 * rng.normal(size=(45, 100))
    X[y != "healthy", :20] += 3
    return X, y, subject


def test_the_p_value_compares_unpaired_controls_with_paired_patients():
    X, y, subject = unpaired_controls_and_paired_patients()
    result = measured(AutoProjectionClassifier(), X, y, n_permutations=39, groups=subject)
    assert result.metrics["recall_healthy"].estimate > 0.9
    assert result.p_value <= 0.05


def test_the_signature_compares_unpaired_controls_with_paired_patients():
    assert signature_of(*unpaired_controls_and_paired_patients()).get_support()[:20].sum() >= 15


def test_empty_samples_do_not_join_their_batches():
    y, batch = np.arange(48) % 2, np.repeat(np.arange(4), 12)
    X = np.random.default_rng(4).poisson(7 + 9 * np.outer(y, np.arange(100) < 15)).astype(float)
    X[::12] = 0
    result = measured(AutoProjectionClassifier(), X, y, groups=batch)
    assert len(np.unique(result.groups[X.any(axis=1)])) == 4
    assert result.metrics["error"].estimate < 0.2


def test_a_resampling_pipeline_with_groups():
    rng, subject = np.random.default_rng(5), np.repeat(np.arange(24), 2)
    y = (subject < 8).astype(int)
    model = ResamplingPipeline([("balance", Balancer()), ("model", AutoProjectionClassifier())])
    result = measured(model, shifted(rng, y, 30, 8, 2), y, groups=subject)
    assert result.metrics["auc"].estimate > 0.9


def test_groups_reach_the_splitter_of_a_selector_in_a_pipeline():
    subject = np.repeat(np.arange(20), 2)
    y = subject % 2
    selector = RFECV(LogisticRegression(), step=10, cv=GroupKFold(2))
    X = shifted(np.random.default_rng(6), y, 20, 6, 2.5)
    result = measured(make_pipeline(selector, LogisticRegression()), X, y, groups=subject)
    assert result.metrics["auc"].estimate > 0.9


def test_a_stack_with_its_default_last_step_gives_probabilities():
    y = np.arange(30) % 2
    stack = StackingClassifier([("linear", LogisticRegression()), ("bayes", GaussianNB())], cv=2)
    X = shifted(np.random.default_rng(7), y, 20, 6, 2.5)
    assert measured(stack, X, y).metrics["auc"].estimate > 0.9


def test_a_matrix_of_distances():
    y = np.arange(40) % 2
    X = shifted(np.random.default_rng(8), y, 20, 6, 2.5)
    result = measured(KNeighborsClassifier(metric="precomputed"), pairwise_distances(X), y)
    assert result.metrics["auc"].estimate > 0.9


def test_a_step_that_cannot_be_refitted_is_pointed_out():
    X, y = np.random.default_rng(9).normal(size=(40, 500)), np.arange(40) % 2
    model = make_pipeline(FrozenEstimator(SelectKBest(k=15).fit(X, y)), LogisticRegression())
    result = outcome(lambda: measured(model, X, y))
    assert result is None or result.notes or result.metrics["auc"].lower <= 0.5


def test_labels_that_name_the_same_samples_in_another_order():
    y = pd.Series(np.arange(40) % 2, index=[f"s{i}" for i in range(40)])
    X = pd.DataFrame(shifted(np.random.default_rng(10), y, 30, 10, 3), index=y.index)
    assert outcome(lambda: measured(LogisticRegression(), X, y)) is not None
    result = outcome(lambda: measured(LogisticRegression(), X.sort_index(), y))
    assert result is None or result.notes or result.metrics["error"].estimate < 0.05


# SignatureSelector


def test_effects_are_within_batches_as_the_tests_are():
    batch, y = np.repeat([0, 1], 40), np.r_[np.arange(40) < 8, np.arange(40) < 32]
    X = shifted(np.random.default_rng(11), y, 100, 5, 2) - 6 * batch[:, None]
    selector = signature_of(X, y, batch)
    assert selector.get_support()[:5].all()
    assert (selector.effects_[1, :5] > selector.effects_[0, :5]).all()


def test_a_feature_that_one_class_never_shows_is_not_said_to_be_level():
    y = np.arange(40) % 2
    X = np.random.default_rng(12).normal(20, 1, size=(40, 100))
    X[y == 1, 0] = np.nan
    selector = signature_of(X, y)
    assert selector.get_support()[0]
    assert not abs(selector.effects_[1, 0] - selector.effects_[0, 0]) < 0.5  # NaN will do


def test_a_perfect_marker_has_no_smaller_effect_than_a_poor_one():
    y = np.arange(80) % 2
    X = np.random.default_rng(13).normal(size=(80, 20))
    X[:, 0], X[:, 1] = y, np.where(np.arange(80) < 20, 1 - y, y)
    perfect, poor = np.diff(signature_of(X, y).effects_[:, :2], axis=0)[0]
    assert perfect >= poor > 0


def counts(rng, y, log_depths):
    levels = rng.normal(4, 1, 400) + 0.3 * shifted(rng, y, 400, 20, 2.5)
    return rng.poisson(np.exp(levels + log_depths[:, None]))


def test_deeper_sequencing_of_one_class_does_not_select_every_gene():
    rng, y = np.random.default_rng(14), np.arange(40) % 2
    X = counts(rng, y, rng.normal(0, 0.2, 40) + np.log(1.6) * y)
    assert signature_of(X, y).get_support()[20:].sum() <= 20


def test_uneven_depth_does_not_hide_every_gene():
    rng, y = np.random.default_rng(15), np.arange(40) % 2
    X = counts(rng, y, np.repeat(rng.normal(0, 0.9, 20), 2))
    assert signature_of(X / X.sum(axis=1, keepdims=True), y).get_support()[:20].sum() >= 18
    assert signature_of(X, y).get_support()[:20].sum() >= 10


def test_three_against_three_is_answered_or_called_too_few():
    y = np.arange(6) % 2
    selector = outcome(lambda: signature_of(shifted(np.random.default_rng(16), y, 1000, 50, 12), y))
    assert selector is None or selector.get_support()[:50].sum() >= 25


# typicality


@pytest.mark.xfail(reason="typicality is blind to this")
def test_one_bad_training_row_does_not_blind_typicality():
    rng, y = np.random.default_rng(17), np.arange(80) % 2
    X, strange = (10 + shifted(rng, y, 200, 10, 2) for _ in range(2))
    strange[:, 100:140] += 6
    assert flagged(AutoProjectionClassifier(random_state=0).fit(X, y), strange) > 0.9
    X[0] *= 10
    assert flagged(AutoProjectionClassifier(random_state=0).fit(X, y), strange) > 0.7


def test_rows_full_of_features_that_training_never_had_are_atypical():
    rng, y = np.random.default_rng(18), np.arange(60) % 2
    X, new = np.zeros((2, 60, 200))
    for own in (X, new):
        levels = 2 + rng.normal(0, 0.5, (60, 1)) + 0.8 * np.outer(y, np.arange(100) < 15)
        own[:, :100] = rng.poisson(np.exp(levels))
    model = AutoProjectionClassifier(random_state=0).fit(X, y)
    assert flagged(model, new) < 0.2
    new[:, 100:] = rng.poisson(15, (60, 100))
    assert flagged(model, new) > 0.8


@pytest.mark.xfail(reason="typicality is blind to this")
def test_a_rare_and_varied_class_is_a_known_class():
    rng = np.random.default_rng(19)

    def draw(y):
        return shifted(rng, y, 200, 15, 1.5) * np.where(y, 1.6, 1)[:, None]

    y = np.arange(240) < 10
    model = AutoProjectionClassifier(random_state=0).fit(draw(y), y)
    assert flagged(model, draw(np.ones(200, bool))) < 0.3


# plots


def spectra(places, band):
    rng, y = np.random.default_rng(20), np.arange(40) % 2
    peak = 0.2 * np.outer(y, np.exp(-(((places - band) / 20) ** 2)))
    return pd.DataFrame(1 + peak + rng.normal(0, 0.05, peak.shape), columns=places), y


def test_no_importance_is_drawn_where_nothing_was_measured():
    X, y = spectra(np.r_[np.arange(3000, 2700, -4), np.arange(1700, 1400, -4)], 2704)
    ax = plot.importance_spectrum(AutoProjectionClassifier(random_state=0).fit(X, y), X=X)
    assert not is_drawn_at(ax.figure, 2200)


def test_the_whole_spectrum_is_shown_when_its_columns_were_sorted_as_text():
    X, y = spectra(np.arange(900, 1700, 4), 1300)
    X = X.rename(columns=str).sort_index(axis=1)
    ax = plot.importance_spectrum(AutoProjectionClassifier(random_state=0).fit(X, y))
    assert min(ax.get_xlim()) <= 900 < 1696 <= max(ax.get_xlim())


def test_long_lineages_can_be_told_apart():
    y = np.arange(40) % 2
    names = [
        f"d__Bacteria;p__Firmicutes;c__Clostridia;f__{family};g__uncultured;s__uncultured_bacterium"
        for family in ("Ruminococcaceae", "Oscillospiraceae", "Lachnospiraceae", "Peptococcaceae")
    ]
    X = pd.DataFrame(shifted(np.random.default_rng(21), y, 4, 4, 2), columns=names)
    labels = [text.get_text() for text in plot.signature(signature_of(X, y)).get_yticklabels()]
    assert len(set(labels)) == len(labels) == 4
