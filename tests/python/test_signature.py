import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse, stats
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator
from support import CLASSIFIERS

from rpensemble import SignatureSelector


def select(X, y, groups=None, **options):
    return SignatureSelector(**{"random_state": 0} | options).fit(X, y, groups)


def shifted(seed=0, n=60, p=300, shift=1.0, n_classes=2):
    X, y = np.random.default_rng(seed).normal(size=(n, p)), np.arange(n) % n_classes
    X[:, :20] += shift * (y == 1)[:, None]
    return X, y


@pytest.mark.parametrize("n_classes", [2, 4])
def test_q_values_of_normal_shifts_are_the_f_tests(n_classes):
    X, y = shifted(n_classes=n_classes)
    X *= np.logspace(-9, 9, 300)  # in different units, the columns cannot share a variance
    p_values = stats.f_oneway(*(X[y == k] for k in range(n_classes))).pvalue
    expected = stats.false_discovery_control(p_values)
    compared = (expected > 0.01) & (expected < 0.3)
    ratios = select(X, y).q_values_[compared] / expected[compared]
    assert len(ratios) > 5
    assert np.median(ratios) == pytest.approx(1 / 0.96, rel=0.15)


def test_q_values_of_pairs_of_rows_are_the_paired_t_tests():
    X, y = shifted()
    X += 5 * np.random.default_rng(1).normal(size=(30, 300)).repeat(2, axis=0)
    expected = stats.false_discovery_control(stats.ttest_rel(X[::2], X[1::2]).pvalue) <= 0.1
    assert np.sum(select(X, y, np.arange(60) // 2).get_support() != expected) <= 2 < expected.sum()


@pytest.mark.parametrize("kind", ["normal", "rare and sparse", "subjects", "gaps"])
def test_noise_is_seldom_selected(kind):
    found = []
    for seed in range(100):
        X, y = shifted(seed, p=60, shift=0)
        groups = np.arange(60) % 20 if kind == "subjects" else None
        if kind == "subjects":
            X += 2 * X[groups]
        elif kind == "gaps":
            X[X > 1] = np.nan
        elif kind != "normal":
            X, y = np.floor(np.exp(2 * X - 2)), np.arange(60) < 7
        found.append(select(X, y, groups).get_support().any())
    assert np.mean(found) < 0.17


def test_each_kind_of_signal_is_found_and_its_neighbours_are_not_blamed():
    X, y = shifted(n=160, shift=0)
    X[:, 5:15] += 2 * X[:, [0]] + 2 * X[:, [1]]
    X[:, 0] += 1.5 * y
    X[:, 1] *= 1 + 2 * y
    X[:, 2] = np.abs(X[:, 2]) * np.sign(X[:, 3]) * (2 * y - 1)
    X[:, 4] = np.where((y == 1) & (np.arange(160) % 3 > 0), np.nan, 7)
    selector = select(X, y, fdr=0.01)
    assert selector.get_support()[:15].tolist() == [True] * 5 + [False] * 10
    assert selector.stability_[:5].min() > 0.5
    assert selector.stability_.sum() == pytest.approx(selector.get_support().sum())


def test_effects_are_signed_and_ignore_outliers():
    X, y = shifted(n=2000, p=30, shift=-2, n_classes=4)
    X = 5 * X + 100
    X[0] = 1e9
    effects = select(X, y).effects_
    np.testing.assert_allclose(effects[:, :20].mean(axis=1), [0.5, -1.5, 0.5, 0.5], atol=0.06)
    assert np.abs(effects[:, 20:]).max() < 0.2


def test_q_values_do_not_depend_on_the_rate_or_the_threads():
    X, y = shifted(p=3000)
    strict, loose = select(X, y, fdr=0.02, n_jobs=1), select(X, y, fdr=0.3, n_jobs=3)
    assert np.array_equal(strict.q_values_, loose.q_values_)
    assert np.array_equal(strict.get_support(), loose.q_values_ <= 0.02)


def test_untidy_tables_give_the_same_result():
    X, y = shifted()
    X = np.maximum(X, 0)
    expected = select(X, y).q_values_
    np.testing.assert_allclose(select(sparse.csc_array(X), y).q_values_, expected)
    np.testing.assert_allclose(select(np.r_[X, X[:30]], np.r_[y, y[:30]]).q_values_, expected)
    padded = select(np.c_[X, X[:, 0], np.ones(60), np.full(60, np.nan)], y).q_values_
    np.testing.assert_allclose(padded, [*expected, expected[0], 1, 1])


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_frames_keep_their_names(frame):
    X, y = shifted(shift=2)
    table = frame({f"gene {j}": column for j, column in enumerate(X.T)})
    pipeline = make_pipeline(SignatureSelector(0.01, random_state=0), CLASSIFIERS["auto"]()).fit(
        table, y
    )
    assert (
        pipeline[1].feature_names_in_.tolist()
        == pipeline[0].get_feature_names_out().tolist()
        == list(table.columns)[:20]
    )
    with pytest.raises(ValueError, match="same order"):
        pipeline.predict(table[table.columns[::-1]])


def test_keeping_none_is_normal_and_bad_input_changes_nothing():
    X, y = shifted(shift=0)
    selector = select(X, y, fdr=0.01)
    with pytest.raises(ValueError, match="fdr must lie between 0 and 1"):
        selector.set_params(fdr=10).fit(X[:, :5], y)
    assert selector.transform(X).shape == (60, 0)
    assert not selector.stability_.any()


def test_scikit_learn_checks():
    check_estimator(SignatureSelector(), on_skip=None)
