"""The ensemble and its options, against independent answers."""

import math
import pickle
from itertools import combinations, pairwise

import numpy as np
import pytest
import reference
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.model_selection import GroupKFold, KFold, RepeatedStratifiedKFold, ShuffleSplit
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import DecisionTreeClassifier
from support import blobs, small_ensemble

from rpensemble import RandomProjectionClassifier, datasets, score_projections

BASES = ["lda", "qda", "knn"]


def projected(model, X):
    return [(X - model.center_) / model.scale_ @ A.T for A in model.projections_]


def shares(labels, n_classes, weights=None):
    return np.average(np.eye(n_classes)[np.array(labels)], axis=0, weights=weights)


@pytest.mark.parametrize("base", BASES)
@pytest.mark.parametrize("projection", ["haar", "gaussian", "axis", "sparse"])
@pytest.mark.parametrize(("p", "n_classes"), [(14, 2), (150, 2), (90, 5), (1500, 2)])
def test_errors_and_votes_follow_from_the_projections(base, projection, p, n_classes):
    X, y = blobs(60, p, n_classes)
    X_new, _ = blobs(45, p, n_classes, seed=1)
    model = small_ensemble(
        base=base, n_components=3, n_blocks=19, projection=projection, threshold="empirical"
    )
    model.fit(X, y)
    rates = score_projections((X - model.center_) / model.scale_, y, model.projections_, base=base)
    assert np.abs(model.block_errors_ - rates).sum() < 1.001 / 60
    pairs = zip(projected(model, X), projected(model, X_new), strict=True)
    votes = [reference.predictions(base, Z, y, Z_new) for Z, Z_new in pairs]
    assert np.abs(model.vote_fractions(X_new) - shares(votes, n_classes)).sum() < 2.001 / 19
    np.testing.assert_allclose(
        model.vote_fractions(X_new, 3), shares(votes[:3], n_classes), atol=1e-9
    )


@pytest.mark.parametrize("base", BASES)
def test_a_larger_block_extends_a_smaller_and_keeps_the_first_best(base):
    X, y = blobs(40, 12)
    fits = [
        small_ensemble(base=base, block_size=size, threshold=0.5).fit(X, y)
        for size in (1, 5, 17, 37)
    ]
    for smaller, larger in pairwise(fits):
        tied = larger.block_errors_ == smaller.block_errors_
        assert np.all(larger.block_errors_ <= smaller.block_errors_)
        assert 0 < tied.sum() < len(tied)
        assert np.array_equal(larger.projections_[tied], smaller.projections_[tied])


@pytest.mark.parametrize("costs", [(1, 1), (1, 4)])
@pytest.mark.parametrize(
    ("base", "error"), [("lda", "resubstitution"), ("qda", "loo"), ("knn", "loo")]
)
def test_empirical_threshold_and_costs(base, error, costs):
    X, y = blobs(50, 10, shift=0.7)
    model = small_ensemble(
        base=base, n_blocks=12, n_neighbors=5, threshold="empirical", class_weight=costs
    )
    model.fit(X, y)
    votes = [reference.decisions(base, error, Z, y, 5, costs) for Z in projected(model, X)]
    errors = np.average(np.array(votes) != y, axis=1, weights=np.array(costs)[y])
    np.testing.assert_allclose(model.block_errors_, errors, atol=1e-6)
    expected = reference.empirical_threshold(np.mean(votes, axis=0), y, costs)
    assert model.threshold_ == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("threshold", ["cross_fit", "empirical", 0, 0.3, 0.5, 1])
@pytest.mark.parametrize("class_weight", [None, {1: 5}])
def test_class_1_is_predicted_above_the_threshold(threshold, class_weight):
    X, y = blobs(80, 10, shift=0.8)
    X_new, _ = blobs(500, 10, shift=0.8, seed=1)
    model = small_ensemble(threshold=threshold, class_weight=class_weight).fit(X, y)
    share, proba = model.vote_fractions(X_new)[:, 1], model.predict_proba(X_new)
    assert np.array_equal(model.predict(X_new), share > model.threshold_ + 1e-12)
    assert np.array_equal(model.predict(X_new), proba.argmax(axis=1))
    assert np.all(np.diff(proba[np.argsort(share), 1]) >= -1e-12)
    assert hasattr(model, "cv_error_") == (threshold == "cross_fit")


def test_vote_weights_for_many_classes():
    X, y = blobs(90, 8, 3, shift=1)
    model = small_ensemble(threshold=[1, 3, 2]).fit(X, y)
    weighted = model.vote_fractions(X) * [1, 3, 2]
    np.testing.assert_allclose(
        model.predict_proba(X), weighted / weighted.sum(axis=1, keepdims=True)
    )
    np.testing.assert_allclose(model.threshold_, np.array([1, 3, 2]) / 6)


def test_empirical_weights_for_many_classes_beat_equal_ones_in_training():
    X, y = blobs(240, 12, 3, shift=1)
    keep = (y == 0) | (np.arange(240) < 90)
    fits = [
        small_ensemble(base="lda", n_components=2, threshold=rule).fit(X[keep], y[keep])
        for rule in ("empirical", [1, 1, 1])
    ]
    assert fits[0].score(X[keep], y[keep]) > fits[1].score(X[keep], y[keep])


def test_cross_fitted_probabilities_are_calibrated():
    X, y = datasets.make_model(4, 600, prior=0.7, n_features=10, random_state=0)
    X_new, y_new = datasets.make_model(4, 8000, prior=0.7, n_features=10, random_state=1)
    model = small_ensemble(n_blocks=300).fit(X, y)
    proba = model.predict_proba(X_new)[:, 1]
    for part in np.array_split(np.argsort(proba), 4):
        assert proba[part].mean() == pytest.approx(y_new[part].mean(), abs=0.06)
    assert 0 <= np.mean(model.cv_proba_.argmax(axis=1) != y) - model.cv_error_ < 0.05
    assert model.cv_error_ == pytest.approx(
        1 - model.score(X_new, y_new), abs=3 * model.cv_error_se_
    )
    assert 1 < model.cv_error_se_ / np.sqrt(model.cv_error_ * (1 - model.cv_error_) / 600) < 1.6


@pytest.mark.parametrize(
    "options", [{}, {"projection": "axis", "n_rounds": 4}, {"block_weights": "error"}]
)
def test_cv_error_is_honest_on_noise(options):
    rng = np.random.default_rng(0)
    y = np.arange(60) % 2
    errors = [
        small_ensemble(n_blocks=100, random_state=seed, **options)
        .fit(rng.normal(size=(60, 200)), y)
        .cv_error_
        for seed in range(25)
    ]
    assert np.mean(errors) == pytest.approx(0.5, abs=0.045)


def test_balanced_weights_raise_the_rare_class():
    X, y = datasets.make_model(4, 300, prior=0.9, n_features=8, random_state=0)
    X_new, y_new = datasets.make_model(4, 3000, n_features=8, random_state=1)
    plain, balanced = (small_ensemble(class_weight=w).fit(X, y) for w in (None, "balanced"))
    assert balanced.score(X_new, y_new) > plain.score(X_new, y_new) + 0.03
    explicit = small_ensemble(class_weight=dict(enumerate(1 / np.bincount(y)))).fit(X, y)
    np.testing.assert_allclose(explicit.predict_proba(X_new), balanced.predict_proba(X_new))


@pytest.mark.parametrize("base", ["lda", "qda"])
@pytest.mark.parametrize("p", [10, 120])
def test_shrinkage(base, p):
    X, y = blobs(40, p)
    X_new, _ = blobs(200, p, seed=1)
    X[:, :5] += X[:, [5]]
    model = small_ensemble(base=base, n_blocks=5, shrinkage=0.6, threshold=0.5).fit(X, y)
    pairs = zip(projected(model, X), projected(model, X_new), strict=True)
    votes = [reference.predictions(base, Z, y, Z_new, shrinkage=0.6) for Z, Z_new in pairs]
    np.testing.assert_allclose(model.vote_fractions(X_new), shares(votes, 2), atol=1e-9)


def test_error_weights():
    X, y = blobs(64, 10)
    model = small_ensemble(block_size=1, block_weights="error", threshold=0.5).fit(X, y)
    votes = [reference.predictions("qda", Z, y, Z) for Z in projected(model, X)]
    weights = np.exp(-2 * np.sqrt(64) * model.block_errors_)
    np.testing.assert_allclose(model.vote_fractions(X), shares(votes, 2, weights), atol=1e-6)


def test_lists_keep_the_pair_whose_winners_err_least():
    X, y = datasets.make_model(1, 100, n_features=20, random_state=0)
    singles = {
        (base, d): small_ensemble(base=base, n_components=d).fit(X, y)
        for base in BASES
        for d in (1, 4)
    }
    best = min(singles, key=lambda pair: singles[pair].block_errors_.mean())
    model = small_ensemble(base=BASES, n_components=[4, 1]).fit(X, y)
    assert (model.base_, model.n_components_) == best
    assert np.array_equal(model.predict_proba(X), singles[best].predict_proba(X))
    assert [(trial.base, trial.n_components) for trial in model.trials_] == list(singles)


@pytest.mark.parametrize(
    ("n", "p", "d"), [(100, 50, 5), (100, 4, 3), (100, 1, 1), (10, 50, 2), (4, 9, 1)]
)
def test_default_dimension(n, p, d):
    assert small_ensemble().fit(*blobs(n, p)).n_components_ == d


@pytest.mark.parametrize("scaling", ["standard", "robust", None])
@pytest.mark.parametrize("n", [49, 50, 51, 52])
def test_scaling(scaling, n):
    X, y = blobs(n, 6)
    X = X * np.arange(1, 7) + 100
    model = small_ensemble(scaling=scaling).fit(X, y)
    lower, median, upper = np.percentile(X, [25, 50, 75], axis=0)
    expected = {"standard": X.std(axis=0), "robust": upper - lower, None: 1}
    np.testing.assert_allclose(model.scale_, expected[scaling])
    if scaling is not None:
        np.testing.assert_allclose(model.center_, median if scaling == "robust" else X.mean(axis=0))


def test_exhaustive_search_sees_every_subset():
    X, y = datasets.make_model(5, 150, n_features=9, random_state=0)
    subsets = list(combinations(range(9), 3))
    rates = score_projections(X, y, np.eye(9)[subsets], base="qda")
    options = {"projection": "exhaustive", "n_components": 3, "threshold": 0.5}
    best = small_ensemble(n_blocks=1, **options).fit(X, y)
    assert tuple(np.flatnonzero(best.projections_[0].sum(axis=0))) == subsets[rates.argmin()]
    every = small_ensemble(n_blocks=500, block_size=1, **options).fit(X, y)
    assert sorted(tuple(np.flatnonzero(A.sum(axis=0))) for A in every.projections_) == subsets
    np.testing.assert_allclose(np.sort(every.block_errors_), np.sort(rates))


def test_exhaustive_search_past_the_limit_is_refused_with_the_count():
    with pytest.raises(ValueError, match=f"{math.comb(500, 5)} subsets"):
        small_ensemble(projection="exhaustive").fit(*blobs(30, 500))


@pytest.mark.parametrize("projection", ["axis", "sparse"])
def test_rounds_concentrate_on_the_true_features(projection):
    rng = np.random.default_rng(0)
    y = np.arange(100) % 2
    X = rng.normal(size=(100, 400))
    X[:, :3] += 1.2 * y[:, None]
    used = [
        np.any(
            small_ensemble(base="lda", projection=projection, n_blocks=200, n_rounds=rounds)
            .fit(X, y)
            .projections_,
            axis=1,
        )[:, :3].mean()
        for rounds in (1, 5)
    ]
    assert used[1] > 1.8 * used[0]


@pytest.mark.parametrize("base", BASES)
@pytest.mark.parametrize("projection", ["haar", "gaussian", "axis", "sparse", "exhaustive"])
@pytest.mark.parametrize(("n", "p"), [(200, 20), (70, 90)])
def test_importances_rank_the_true_features_first(base, projection, n, p):
    rng = np.random.default_rng(0)
    y = np.arange(n) % 2
    X = rng.normal(size=(n, p))
    X[:, [4, 11]] += 2.5 * y[:, None]
    X[:, 7] = 3
    options = {"base": base, "projection": projection, "n_components": 2, "n_blocks": 200}
    importances = (
        small_ensemble(block_size=30, **options)
        .fit(X * rng.uniform(1, 99, p), y)
        .feature_importances_
    )
    assert sorted(np.argsort(importances)[-2:]) == [4, 11]
    assert importances.sum() == pytest.approx(1)
    assert importances.min() == importances[7] == 0


@pytest.mark.parametrize(
    ("estimator", "base", "error"),
    [
        (LinearDiscriminantAnalysis(), "lda", "resubstitution"),
        (KNeighborsClassifier(5), "knn", "split"),
        (KNeighborsClassifier(5), "knn", "loo"),
    ],
)
def test_a_scikit_learn_base_agrees_with_its_built_in_twin(estimator, base, error):
    X, y = blobs(40, 7)
    options = {
        "n_blocks": 4,
        "block_size": 2,
        "n_neighbors": 5,
        "error": error,
        "threshold": "empirical",
    }
    custom, built_in = (small_ensemble(base=b, **options).fit(X, y) for b in (estimator, base))
    assert custom.base_ is estimator
    np.testing.assert_allclose(custom.block_errors_, built_in.block_errors_)
    np.testing.assert_allclose(custom.predict_proba(X), built_in.predict_proba(X))


def test_a_scikit_learn_base_is_seeded_and_pickles_but_does_not_save(tmp_path):
    X, y = blobs(60, 7, 3)
    first, second = (
        small_ensemble(base=DecisionTreeClassifier(max_features=1), n_blocks=20, block_size=2).fit(
            X, y
        )
        for _ in range(2)
    )
    assert np.array_equal(
        pickle.loads(pickle.dumps(first)).predict_proba(X), second.predict_proba(X)
    )
    with pytest.raises(ValueError, match="holds no code"):
        first.save(tmp_path / "model")


def test_an_error_in_a_custom_base_reaches_the_caller():
    with pytest.raises(ValueError, match="n_neighbors <= n_samples_fit"):
        small_ensemble(base=KNeighborsClassifier(500)).fit(*blobs())


@pytest.mark.parametrize(
    "options", [{}, {"base": "knn", "threshold": "empirical"}, {"projection": "exhaustive"}]
)
def test_a_warm_start_gives_the_model_of_a_cold_one(options):
    X, y = blobs(50, 12)
    warm = small_ensemble(n_blocks=13, warm_start=True, **options).fit(X, y)
    warm = pickle.loads(pickle.dumps(warm)).set_params(n_blocks=45, random_state=None).fit(X, y)
    assert np.array_equal(
        warm.predict_proba(X), small_ensemble(n_blocks=45, **options).fit(X, y).predict_proba(X)
    )


def test_a_warm_start_keeps_the_blocks_of_an_iterated_search():
    X, y = blobs(50, 30)
    model = small_ensemble(projection="axis", n_rounds=3, warm_start=True).fit(X, y)
    before = model.projections_
    assert np.array_equal(model.set_params(n_blocks=70).fit(X, y).projections_[:40], before)


def test_a_warm_start_refuses_other_data_or_options():
    X, y = blobs()
    model = small_ensemble(warm_start=True).fit(X, y)
    with pytest.raises(ValueError, match="they differ"):
        model.fit(X + np.eye(*X.shape), y)
    with pytest.raises(ValueError, match="has 40 already"):
        model.set_params(n_blocks=10).fit(X, y)
    with pytest.raises(ValueError, match="they differ"):
        model.set_params(n_blocks=50, base="lda").fit(X, y)


def test_automatic_blocks_stop_when_more_would_not_help():
    easy = small_ensemble(n_blocks="auto").fit(*blobs(shift=8))
    X, y = datasets.make_model(1, 150, random_state=0)
    X_new, y_new = datasets.make_model(1, 10000, random_state=1)
    hard, many = (small_ensemble(n_blocks=count).fit(X, y) for count in ("auto", 8000))
    assert easy.n_blocks_ == 100
    assert 300 < hard.n_blocks_ < 5000
    assert hard.score(X_new, y_new) > many.score(X_new, y_new) - 0.01


@pytest.mark.parametrize(
    "cv", [2, 1000, KFold(4), RepeatedStratifiedKFold(n_splits=3, n_repeats=2)]
)
@pytest.mark.parametrize("n_blocks", [1, 40])
def test_any_folds_that_test_every_row(cv, n_blocks):
    model = small_ensemble(cv=cv, n_blocks=n_blocks).fit(*blobs(shift=4))
    assert model.n_blocks_ == n_blocks
    assert model.cv_error_ < 0.1
    np.testing.assert_allclose(model.cv_proba_.sum(axis=1), 1)


def test_splitters_that_would_mislead_are_refused():
    X, y = blobs()
    groups = np.arange(90) % 9
    with pytest.raises(ValueError, match="never test"):
        small_ensemble(cv=ShuffleSplit(2)).fit(X, y)
    with (
        pytest.raises(ValueError, match="on both sides"),
        pytest.warns(UserWarning, match="ignored"),
    ):
        small_ensemble(cv=KFold(3)).fit(X, y, groups)
    assert small_ensemble(cv=GroupKFold(3)).fit(X, y, groups).cv_error_ < 0.3


def test_defaults_are_the_documented_ones():
    model = RandomProjectionClassifier().fit(*blobs())
    assert (model.base_, model.projections_.shape) == ("qda", (500, 5, 8))


@pytest.mark.parametrize("kind", ["normal", "heavy tails", "ties"])
@pytest.mark.parametrize("n", [41, 300])
def test_bounds_never_lose_the_best_knn_candidate(n, kind):
    triples = np.array([np.eye(9)[list(triple)] for triple in combinations(range(9), 3)])
    model = small_ensemble(
        base="knn", n_components=3, projection="exhaustive", n_blocks=1, threshold=0.5, scaling=None
    )
    for seed in range(10):
        rng = np.random.default_rng(seed)
        X = rng.standard_t(2 if kind == "heavy tails" else 100, size=(n, 9))
        X, y = (2 * X).round() if kind == "ties" else X, rng.integers(2, size=n)
        errors = score_projections(X, y, triples, base="knn")
        assert model.fit(X, y).block_errors_ == pytest.approx([errors.min()])


@pytest.mark.parametrize("n", [2600, 9000])
def test_a_raced_winner_is_near_the_best_and_its_error_is_exact(n):
    pairs = np.array([np.eye(10)[list(pair)] for pair in combinations(range(10), 2)])
    model = small_ensemble(
        base="knn", n_components=2, projection="exhaustive", n_blocks=1, threshold=0.5, scaling=None
    )
    regrets = []
    for seed in range(4):
        rng = np.random.default_rng(seed)
        y = rng.integers(2, size=n)
        X = rng.normal(size=(n, 10)) + np.outer(y, rng.uniform(0.2, 0.6, 10))
        [error] = model.fit(X, y).block_errors_
        assert [error] == pytest.approx(score_projections(X, y, model.projections_, base="knn"))
        best = score_projections(X, y, pairs, base="knn").min()
        regrets.append((error - best) / np.sqrt(error * (1 - error) / n))
    assert np.mean(regrets) < 0.5
