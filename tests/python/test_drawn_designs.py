"""A quick, seeded part of bench/drawn_designs.py, and invariances on drawn designs."""

from dataclasses import replace

import drawn_designs
import numpy as np
import pandas as pd
import pytest
from designs import TRAITS, WITH_DEPTH, Design
from scipy import sparse

import rpensemble
from rpensemble import AutoProjectionClassifier, RandomProjectionClassifier, SignatureSelector


def auto(**options):
    return AutoProjectionClassifier(**{"effort": 0.25, "random_state": 0} | options)


def means(section, numbers, *arguments):
    return pd.DataFrame([section(Design.number(i), *arguments) for i in numbers]).mean()


@pytest.mark.parametrize("layout", sorted(set(TRAITS["layout"])))
def test_false_discoveries_in_each_layout(layout):
    designs = [replace(Design.number(i), layout=layout, n_columns=60) for i in range(30)]
    found = pd.DataFrame([drawn_designs.signature(one, range(2)) for one in designs]).mean()
    assert found["false discovery rate"] < 0.17
    assert found["the same with no signal"] < 0.2
    assert found["true features found"] > 0.3


def test_the_audit_is_quiet_on_clean_designs():
    assert means(drawn_designs.audit, range(30))["false alarms"] <= 0.02


def test_what_a_fit_says_of_itself():
    found = means(drawn_designs.fit, range(30))
    assert found["cv_error_ covers"] >= 0.9
    assert found["cv_error_ too low by"] < 0.02
    assert found["the same in the worst class"] < 0.06
    assert found["error over the oracle's"] < 0.13


def test_intervals_cover_and_the_test_holds_its_level():
    small = [replace(Design.number(i), size=24, n_classes=2, n_columns=60) for i in range(12)]
    assert pd.DataFrame(map(drawn_designs.intervals, small)).mean().min() > 0.9
    assert means(drawn_designs.level, range(30), range(1, 4)).item() < 0.12


@pytest.mark.parametrize("size", [None, 6])
@pytest.mark.parametrize("values", WITH_DEPTH)
def test_the_scale_of_a_row_changes_no_prediction(values, size, tmp_path):
    design = Design(size=60, values=values, depth="varying", strength=5)
    (X, y, _, _), (X_new, y_new, _, _) = design.draw(0), design.draw_new(0, 200)
    model = auto(max_features=size).fit(X, y)
    model.save(tmp_path / "model")
    factors = np.geomspace(0.1, 30, len(X_new))[:, None]
    proba = rpensemble.load(tmp_path / "model").predict_proba(sparse.csr_array(X_new * factors))
    np.testing.assert_allclose(proba, model.predict_proba(X_new), atol=0.02)
    assert model.score(X_new, y_new) > 0.7


def test_a_panel_of_markers_that_all_rise_takes_references():
    rng, y = np.random.default_rng(0), np.arange(480) % 2
    X = rng.normal(0, 0.4, (480, 100)) + np.outer(y, np.arange(100) < 15)
    X = np.exp(X + rng.normal(0, 0.7, (480, 1)))
    model = auto(max_features=6).fit(X[:80], y[:80])
    assert 2 <= model.support_[:15].sum() <= 4
    assert model.score(20 * X[80:], y[80:]) > 0.87


def test_a_column_that_does_not_follow_the_depth_is_left_alone():
    design = Design(size=80, values="counts", depth="confounded", strength=0)
    X, y, _, _ = design.draw(0)
    rng = np.random.default_rng(0)
    X = np.c_[X, rng.normal(60, 5, 80).round(), rng.integers(2, size=80)]
    assert not SignatureSelector(random_state=0).fit(X, y).get_support()[-2:].any()


def test_a_level_that_is_the_only_signal_is_used():
    rng, y = np.random.default_rng(0), np.arange(260) % 2
    X = np.exp(0.5 * rng.normal(size=(260, 40)) + 0.5 * y[:, None])
    assert auto().fit(X[:60], y[:60]).score(X[60:], y[60:]) > 0.95
    assert SignatureSelector(random_state=0).fit(X, y).get_support().all()


@pytest.mark.parametrize("kind", [auto, RandomProjectionClassifier])
@pytest.mark.parametrize("repeats", ["none", "oversampled"])
@pytest.mark.parametrize("values", ["counts", "discrete", "normal", "shares", "skewed"])
def test_jitter_changes_no_result(kind, repeats, values):
    design = Design(size=60, values=values, repeats=repeats, strength=3)
    (X, y, _, _), X_new = design.draw(0), design.draw_new(0, 200).X
    rng, size = np.random.default_rng(0), 1e-5 * np.median(np.abs(X[X != 0]))
    shaken, shaken_new = (rows + rng.normal(0, size, rows.shape) for rows in (X, X_new))
    first, second = (kind(random_state=0).fit(rows, y) for rows in (X, shaken))
    assert np.abs(first.predict_proba(X_new) - second.predict_proba(shaken_new)).mean() < 0.04
    assert np.abs(first.predict_proba(X_new) - first.predict_proba(shaken_new)).mean() < 0.01
    assert first.cv_error_ == pytest.approx(second.cv_error_, abs=0.06)
    kept = [SignatureSelector(random_state=0).fit(rows, y).get_support() for rows in (X, shaken)]
    assert np.sum(kept[0] != kept[1]) <= 3


def test_markers_that_were_never_run_are_not_under_the_limit():
    rng, y = np.random.default_rng(0), np.arange(300) % 2
    X = rng.normal(size=(300, 100)) + 1.5 * np.outer(y, np.arange(100) < 12)
    X[X < -0.3] = np.nan
    model = auto().fit(X[:100], y[:100])
    assert model.score(X[100:], y[100:]) > 0.95
    X[:, :12] = np.nan
    assert np.mean(model.predict_proba(X[100:]).max(axis=1) > 0.9) < 0.1


def deeper_in_class_one(rng, y, times=3):
    depths = times**y * np.exp(rng.normal(0, 0.3, len(y)))
    levels = np.exp(np.random.default_rng(0).normal(1, 1.5, 200))
    return levels * rng.gamma(4, 0.25, (len(y), 200)) * depths[:, None]


@pytest.mark.parametrize("size", [None, 10])
def test_a_class_that_was_sequenced_deeper_teaches_nothing(size):
    rng, y = np.random.default_rng(1), np.arange(60) % 2
    model = auto(max_features=size).fit(rng.poisson(deeper_in_class_one(rng, y)), y)
    y_new = np.arange(400) % 2
    assert model.score(rng.poisson(deeper_in_class_one(rng, y_new)), y_new) < 0.62


@pytest.mark.parametrize("written", ["half the limit", "plus one", "gaps for zeros", "log CPM"])
def test_a_floor_is_not_divided_by_the_depth(written):
    y, sizes = np.arange(40) % 2, []
    for seed in range(10):
        amounts = deeper_in_class_one(rng := np.random.default_rng(seed), y)
        X = {
            "half the limit": np.where(amounts < 2, 1.0, amounts),
            "plus one": (counts := rng.poisson(amounts)) + 1,
            "gaps for zeros": np.where(counts, counts, np.nan),
            "log CPM": np.log2(1 + 1e6 * counts / counts.sum(axis=1, keepdims=True)),
        }[written]
        with pytest.warns(rpensemble.StudyWarning, match="overall level"):
            sizes.append(SignatureSelector(random_state=0).fit(X, y).get_support().sum())
    assert np.count_nonzero(sizes) <= 3


@pytest.mark.parametrize("values", ["skewed", "shares"])
def test_a_depth_that_dividing_cannot_undo_finds_no_features(values):
    designs = [
        Design(values=values, depth="confounded", response="distorted", strength=5, seed=seed)
        for seed in range(10)
    ]
    found = pd.DataFrame([drawn_designs.signature(one, range(3)) for one in designs]).mean()
    assert found["false discovery rate"] < 0.13
    assert found["the same with no signal"] < 0.25
    assert found["true features found"] > 0.4


@pytest.mark.parametrize("written", ["with a background", "FPKM"])
def test_a_depth_that_hardly_shows_finds_no_features(written):
    y, sizes = np.arange(100) % 2, []
    for seed in range(10):
        rng = np.random.default_rng(seed)
        depths = np.exp(rng.normal(0, 0.2, 100)) * (3 if written == "FPKM" else 1.1) ** y
        amounts = rng.lognormal(2, 1.7, 400) * rng.gamma(10, 0.1, (100, 400)) * depths[:, None]
        if written == "FPKM":
            reads = rng.poisson(amounts)
            X = reads / reads.sum(axis=1, keepdims=True) / rng.lognormal(0, 0.7, 400)
        else:
            X = amounts + rng.lognormal(2, 0.7, 400) * rng.lognormal(0, 0.1, amounts.shape)
        sizes.append(SignatureSelector(random_state=0).fit(X, y).get_support().sum())
    assert sum(sizes) <= 4


def test_a_row_is_rounded_or_not_whatever_comes_with_it():
    design = Design(size=60, values="discrete")
    (X, y, _, _), rows = design.draw(0), design.draw_new(0, 2).X[:2]
    rows[0, 4:] += 0.09
    rows[1] += 0.01
    model = auto().fit(X, y)
    assert np.array_equal(model.predict_proba(rows)[:1], model.predict_proba(rows[:1]))


def test_synthetic_counts_that_were_rounded_are_noticed():
    rng, y = np.random.default_rng(0), np.repeat([0, 1], 40)
    X = rng.poisson(np.exp(rng.normal(3, 2, 100) + 0.5 * rng.normal(size=(80, 100))))
    X[60:] = X[40:60] + rng.random((20, 1)) * (X[39 + np.roll(np.arange(1, 21), 1)] - X[40:60])
    with pytest.warns(rpensemble.StudyWarning, match="synthetic"):
        auto().fit(X, y)
