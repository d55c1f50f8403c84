from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.metrics import confusion_matrix
from sklearn.pipeline import Pipeline
from sklearn.utils.parallel import Parallel, delayed
from tqdm import tqdm

from .._parameters import as_int, as_seed, as_threads, invalid, is_word, seeded_clone
from .fitting import predict_fold
from .metrics import measure, measure_chance
from .notes import notes_on, require_testable
from .permutation import MOST_AUTOMATIC, require_permutable, run_test
from .result import Evaluation
from .study import Study

MOST_PERMUTATIONS = 1_000_000


def _count_permutations(value: Any) -> int | None:
    if is_word(value, "auto"):
        return None
    if not 0 <= as_int("n_permutations", value, " or 'auto'") <= MOST_PERMUTATIONS:
        raise invalid("n_permutations", value, f"from 0 to {MOST_PERMUTATIONS}, or 'auto'")
    return int(value)


def _name_of(estimator: Any) -> str:
    if isinstance(estimator, Pipeline):
        return ", then ".join(_name_of(step) for _, step in estimator.steps if hasattr(step, "fit"))
    return type(estimator).__name__


def evaluate(
    estimator: Any,
    X: Any,
    y: ArrayLike,
    *,
    groups: ArrayLike | None = None,
    n_permutations: int | str = "auto",
    n_jobs: int | None = None,
    random_state: Any = None,
    verbose: bool = False,
) -> Evaluation:
    """Measure a classifier on held-out rows, and test whether the signal is real.

    The whole estimator is fitted anew in every fold, so a pipeline's own selection and tuning are
    paid for. Put every step that learns from the labels inside it. Where a selector keeps no
    feature, the fold predicts the class frequencies.

    Parameters
    ----------
    estimator : scikit-learn classifier or pipeline
        It needs ``predict_proba``, and is left as it is.
    X : array-like of shape (n_samples, n_features)
        The rows, in any form that the estimator takes.
    y : array-like of shape (n_samples,)
        Their labels. Every class needs at least two rows, or two groups.
    groups : array-like of shape (n_samples,), optional
        The subject or batch of each row. A group is held out whole, and every step or splitter of
        the estimator that takes groups is given them. Groups with one label are permuted whole, and
        others within themselves.
    n_permutations : int or "auto", default="auto"
        "auto" permutes until the answer is plain, down to a p-value of 0.005. 0 skips the test.
    n_jobs : int, optional
        How many fits joblib runs at once. Under its Dask backend they run on the cluster. It never
        changes the result.
    random_state : int or NumPy generator, optional
        Decides the folds and the permutations, and seeds any step that has no seed.
    verbose : bool, default=False
        Shows a progress bar.

    Returns
    -------
    Evaluation

    Examples
    --------
    >>> from rpensemble import AutoProjectionClassifier, datasets, evaluate
    >>> X, y = datasets.make_model(2, 60, random_state=0)
    >>> evaluate(AutoProjectionClassifier(), X, y, n_permutations=19, random_state=0).p_value
    0.05
    """
    if isinstance(estimator, type) or not hasattr(estimator, "predict_proba"):
        raise ValueError(
            f"evaluate needs a classifier that gives probabilities, but {estimator!r} is none: it "
            "has no predict_proba to call. Wrap a classifier without them in "
            "CalibratedClassifierCV."
        )
    count, seed = _count_permutations(n_permutations), as_seed(random_state) % 2**31
    as_threads(n_jobs)
    study = Study.check(X, y, groups)
    distinct = study.without_copies()
    require_testable(study)
    if count != 0:
        require_permutable(distinct)
    estimator = seeded_clone(estimator, seed)

    n_folds, n_repeats = (10, 2) if study.n_groups <= 500 else (5, 2)
    repeats = [study.folds(n_folds, seed + repeat) for repeat in range(n_repeats)]
    folds = [(repeat, *fold) for repeat, own in enumerate(repeats) for fold in own]
    proba = np.empty((n_repeats, len(study.y), len(study.classes)))
    predicted = np.empty(proba.shape[:2], np.intp)
    n_tests = 0 if count == 0 else 1 + (count or MOST_AUTOMATIC)
    with tqdm(total=len(folds) + n_tests, desc="evaluate", disable=not verbose) as bar:
        tasks = (delayed(predict_fold)(estimator, study, train, test) for _, train, test in folds)
        for found, (repeat, _, test) in zip(
            Parallel(n_jobs, return_as="generator")(tasks), folds, strict=True
        ):
            proba[repeat, test], predicted[repeat, test] = found
            bar.update()
        permutations = (
            None if count == 0 else run_test(estimator, distinct, count, n_jobs, seed, bar.update)
        )
        bar.total = bar.n

    in_groups = f" in {study.n_groups} groups" if study.has_groups else ""
    return Evaluation(
        metrics=measure(study.classes, study.y, study.groups, proba, predicted),
        chance=measure_chance(study.classes, study.y),
        proba=proba[0],
        confusion=confusion_matrix(study.y, predicted[0]),
        classes=study.classes,
        y=study.y,
        groups=study.groups,
        permutations=permutations,
        method=(
            f"{_name_of(estimator)}, on {len(study.y)} rows{in_groups}, by {len(repeats[0])}-fold "
            f"cross-validation repeated {n_repeats} times."
        ),
        notes=list(notes_on(study, distinct, predicted)),
    )
