"""Awkward but ordinary data.

A warning or a note is as good as a right answer only in the tests that say so.
"""

import os
import warnings

import numpy as np
import pandas as pd
import pytest
from support import posix_only

from rpensemble import AutoProjectionClassifier as Auto
from rpensemble import RandomProjectionClassifier as Ensemble
from rpensemble import SignatureSelector, evaluate

rng = np.random.default_rng


def error(model, X, y):
    return np.mean(model.predict(X) != y)


def with_warnings(call):
    """The result, and whether the caller was warned."""
    with warnings.catch_warnings(record=True) as seen:
        warnings.simplefilter("always")
        result = call()
    return result, any(issubclass(own.category, UserWarning) for own in seen)


def kept(X, y, groups=None, seed=0):
    return SignatureSelector(random_state=seed).fit(X, y, groups).get_support()


def held_out(X, y, groups=None):
    model = Auto(effort=0.25)
    return evaluate(model, X, y, groups=groups, n_permutations=0, random_state=0)


def fair_or_flagged(result, *words):
    """On noise: the AUC's interval reaches chance, or a note uses one of these words."""
    notes = " ".join(result.notes).lower()
    return result.metrics["auc"].lower <= 0.55 or any(word in notes for word in words)


def counts(r, y, depth, p=300, fold=1.0, first_fold=1.0):
    """Reads of p taxa. In class 1, 20 change by `fold`, and the commonest by `first_fold`."""
    means = rng(99).normal(0, 1.5, p)
    level = np.exp(means + 0.5 * r.normal(size=(len(y), p)))
    level[y == 1, :20] *= np.where(np.arange(20) % 2, fold, 1 / fold)
    level[y == 1, means.argmax()] *= first_fold
    depth = depth * np.exp(0.3 * r.normal(size=len(y)))
    return r.poisson(level / level.sum(axis=1, keepdims=True) * depth[:, None]).astype(float)


def noise_in_batches(r, cases, size, spread, p=300):
    """Within a batch the labels say nothing."""
    batch = np.arange(len(cases) * size) // size
    y = np.arange(len(batch)) % size < np.array(cases)[batch]
    return spread * r.normal(size=(len(cases), p))[batch] + r.normal(size=(len(y), p)), y, batch


def smote(r, X, y):
    rare = X[y == 1]
    n = np.sum(y == 0) - len(rare)
    nearest = ((rare[:, None] - rare) ** 2).sum(axis=2).argsort(axis=1)[:, 1:6]
    own = r.integers(len(rare), size=n)
    other = nearest[own, r.integers(5, size=n)]
    made = rare[own] + r.random((n, 1)) * (rare[other] - rare[own])
    return np.r_[X, made], np.r_[y, np.ones(n, int)]


# Wrong predictions.


def test_deeper_sequencing_of_new_rows():
    y, y_new = np.arange(80) % 2, np.arange(300) % 2
    model = Auto(random_state=0).fit(counts(rng(0), y, 3e4, fold=1.8), y)
    assert error(model, counts(rng(50), y_new, 3e5, fold=1.8), y_new) < 0.12


def genotypes(r, n):
    """40 SNPs of one gene, which has five haplotypes. Every row is another person."""
    haplotypes = (rng(7).random((5, 40)) < 0.5) * 1.0
    shares = 1 / np.arange(1, 6)
    pair = r.choice(5, (n, 2), p=shares / shares.sum())
    return haplotypes[pair].sum(axis=1), 1 * (
        r.random(n) < np.where((pair == 1).any(axis=1), 0.9, 0.1)
    )


def test_people_with_one_genotype_are_no_copies():
    X, y = genotypes(rng(0), 200)
    assert error(Auto(random_state=0).fit(X, y), *genotypes(rng(50), 1000)) < 0.18


def test_signature_counts_people_with_one_genotype():
    assert kept(*genotypes(rng(0), 200)).sum() >= 10


@pytest.mark.parametrize("kind", [Auto, Ensemble])
def test_two_rare_classes_at_two_high_levels(kind):
    def draw(r, sizes):
        y = np.repeat([0, 1, 2], sizes)
        X = r.normal(size=(len(y), 5))
        X[:, 0] = np.array([5, 100, 2000])[y] * np.exp(0.25 * r.normal(size=len(y)))
        return X, y

    model = kind(random_state=0).fit(*draw(rng(0), [180, 10, 10]))
    assert error(model, *draw(rng(1), [0, 200, 200])) < 0.2


# False discoveries.


def test_signature_of_depth_alone():
    y = np.arange(60) % 2
    assert kept(counts(rng(0), y, np.where(y, 4.5e4, 3e4)), y).sum() <= 10


def test_signature_of_one_bloom():
    y = np.arange(60) % 2
    assert 1 <= kept(counts(rng(1), y, 3e4, first_fold=15), y).sum() <= 15


def test_signature_with_a_batch_of_cases_and_one_of_controls():
    sizes = [kept(*noise_in_batches(rng(s), [0, 20, 40], 40, 2), s).sum() for s in range(10)]
    assert np.count_nonzero(sizes) <= 4, sizes


def test_signature_when_one_class_has_more_replicates():
    subject = np.repeat(np.arange(24), np.where(np.arange(24) < 6, 1, 6))
    sizes = []
    for seed in range(15):
        r = rng(seed)
        X = 0.3 * r.normal(size=(24, 300))[subject] + r.normal(size=(len(subject), 300))
        sizes.append(kept(X, subject < 6, subject, seed).sum())
    assert np.count_nonzero(sizes) <= 5, sizes


def test_effects_have_the_sign_that_was_tested():
    batch = np.arange(120) // 60
    y = 1 * (np.arange(120) % 60 < np.array([12, 48])[batch])
    X = rng(0).normal(size=(120, 50))
    X[:, :5] += (1.5 * y - 5 * batch)[:, None]
    selector = SignatureSelector(random_state=0).fit(X, y, batch)
    assert selector.get_support()[:5].all()
    assert (selector.effects_[1, :5] > selector.effects_[0, :5]).all()


def test_signature_of_pairs_measured_in_triplicate():
    r, row = rng(0), np.arange(60)
    X = r.normal(size=(10, 300))[row // 6] + r.normal(size=(20, 300))[row // 3]
    X += 0.3 * r.normal(size=X.shape)
    assert kept(X, row // 3 % 2, row // 6).sum() <= 5


# Typicality.


@pytest.mark.xfail(reason="typicality is blind to this")
def test_typicality_sees_features_that_training_never_had():
    r, y = rng(0), np.arange(80) % 2

    def draw(foreign):
        own = counts(r, y, 1e4 * (1 - foreign), p=100, fold=2)
        return np.c_[own, r.poisson(1e4 * foreign / 30, (80, 30))]

    model = Auto(random_state=0).fit(draw(0), y)
    assert np.mean(model.typicality(draw(0.3)) < 0.05) > 0.8


@pytest.mark.xfail(reason="typicality is blind to this")
def test_typicality_reads_every_column_of_wide_rows():
    r, y = rng(0), np.arange(60) % 2
    X, X_new = r.normal(size=(2, 60, 10_000)) + 1.5 * y[:, None] * (np.arange(10_000) < 50)
    X_new[:, r.choice(np.arange(50, 10_000), 20, replace=False)] += 20
    assert np.mean(Auto(random_state=0).fit(X, y).typicality(X_new) < 0.05) > 0.8


def rare_rows_flagged(n, n_rare, p, shift, seeds):
    shares = []
    for seed in seeds:
        r, y = rng(seed), 1 * (np.arange(n) < n_rare)
        X, X_new = r.normal(size=(n, p)), r.normal(size=(300, p))
        X[y == 1, :10] += shift
        X_new[:, :10] += shift
        shares.append(np.mean(Auto(random_state=0).fit(X, y).typicality(X_new) < 0.05))
    return np.mean(shares)


@pytest.mark.xfail(reason="typicality is blind to this")
def test_typicality_accepts_a_known_rare_class():
    assert rare_rows_flagged(200, 8, 200, 2, range(5)) < 0.1


# Results on noise that look perfect. A warning or a note will do in all of these.


def test_smote_before_evaluate():
    r = rng(0)
    X, y = smote(r, r.normal(size=(60, 100)), 1 * (np.arange(60) < 15))
    assert fair_or_flagged(
        held_out(X, y), "smote", "oversampl", "synthetic", "replicate", "mixture"
    )


def test_copies_that_were_rounded():
    X, y = rng(0).normal(size=(60, 100)), 1 * (np.arange(60) < 12)
    again = np.tile(np.arange(12), 3)
    result = held_out(np.r_[X, X[again].astype(np.float32)], np.r_[y, y[again]])
    assert fair_or_flagged(result, "replicate", "near")


def test_fit_notices_replicates_as_evaluate_does():
    r, subject = rng(0), np.arange(60) // 3
    X = r.normal(size=(20, 200))[subject] + 0.3 * r.normal(size=(60, 200))
    assert not with_warnings(lambda: Auto(random_state=0).fit(X, subject % 2, subject))[1]
    model, warned = with_warnings(lambda: Auto(random_state=0).fit(X, subject % 2))
    assert warned or model.cv_error_ + 2 * model.cv_error_se_ > 0.4


def test_a_column_of_row_numbers():
    X = pd.DataFrame(rng(0).normal(size=(60, 100))).add_prefix("gene")
    X.insert(0, "Unnamed: 0", np.arange(60))
    assert fair_or_flagged(held_out(X, np.arange(60) < 30), "unnamed: 0")


def test_drift_along_the_rows():
    r = rng(0)
    X = np.cumsum(0.3 * r.normal(size=(60, 100)), axis=0) + r.normal(size=(60, 100))
    assert fair_or_flagged(held_out(X, np.arange(60) < 30), "drift", "order")


# Small things.


def small_study():
    y = np.arange(40) % 2
    X = rng(0).normal(size=(40, 30)) + 2 * y[:, None] * (np.arange(30) < 3)
    return pd.DataFrame(X).add_prefix("g"), y


def test_other_columns_of_a_panel_may_hold_anything():
    X, y = small_study()
    model = Auto(max_features=2, random_state=0).fit(X, y)
    idle = X.columns[~model.support_][0]
    assert (model.predict(X.assign(**{idle: "not measured"})) == model.predict(X)).all()


@posix_only
def test_a_private_report_stays_private(tmp_path):
    path = tmp_path / "report.html"
    path.touch()
    path.chmod(0o600)
    earlier = os.umask(0o022)
    try:
        held_out(*small_study()).save_html(path)
    finally:
        os.umask(earlier)
    assert path.stat().st_mode & 0o777 == 0o600


def test_signature_figure_states_the_rate_that_it_used():
    from matplotlib.figure import Figure

    from rpensemble import plot

    y = np.arange(60) % 2
    X = rng(0).normal(size=(60, 300)) + 0.8 * y[:, None] * (np.arange(300) < 40)
    selector = SignatureSelector(0.2, random_state=0).fit(X, y).set_params(fdr=0.001)
    title = plot.signature(selector, ax=Figure().subplots()).get_title(loc="right")
    assert "0.001" not in title or title.startswith(f"{np.sum(selector.q_values_ <= 0.001)} ")
