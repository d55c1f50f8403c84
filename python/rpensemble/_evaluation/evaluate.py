import warnings
from contextlib import nullcontext, suppress
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from numpy.typing import ArrayLike
from sklearn.metrics import confusion_matrix
from sklearn.utils import check_consistent_length
from sklearn.utils.parallel import Parallel
from threadpoolctl import threadpool_limits

from .. import _core
from .._audit import StudyWarning, notes_on_order
from .._parameters import as_int, as_seed, as_threads, is_word, seeded_clone
from .._progress import progress_bar
from .._tables import as_frame, names_of, to_matrix
from .._training import Training, encode_groups, encode_labels
from .estimators import (
    came_fitted,
    name_of,
    notes_on_groups,
    require_probabilities,
    require_refittable,
)
from .metrics import Interval
from .permutation import PermutationTest
from .procedure import Procedure
from .result import Evaluation


def _numeric_part(X: Any, n_rows: int) -> tuple[Any, list[str]]:
    """The numeric columns and their names, or one of zeros: a pipeline may well take text."""
    frame = as_frame(X)
    for table in [X] if frame is None else [X, frame.select(nw.selectors.numeric()).to_native()]:
        with suppress(TypeError, ValueError):
            return to_matrix(table), names_of(table)[0]
    return np.zeros((n_rows, 1)), []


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
        It needs ``predict_proba``, and is left as it is. No step of it may be frozen.
    X : array-like of shape (n_samples, n_features)
        The rows, in any form that the estimator takes.
    y : array-like of shape (n_samples,)
        Their labels. Every class needs at least two rows, or two groups.
    groups : array-like of shape (n_samples,), optional
        The subject or batch of each row. A group is held out whole, and every step or splitter of
        the estimator that takes groups is given them. The permutations keep the design.
    n_permutations : int or "auto", default="auto"
        "auto" permutes until the answer is plain, down to a p-value of 0.005. 0 skips the test.
    n_jobs : int, optional
        The number of cores, as on the estimators. By default the fits run in turn, and each may use
        them all. With a number, joblib runs so many fits at once, under its Dask backend on the
        cluster. It never changes the result.
    random_state : int or NumPy generator, optional
        Decides the folds and the permutations, and seeds any step or splitter that has no seed.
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
    require_probabilities(estimator, is_fitted=False)
    require_refittable(estimator)
    if X is None:
        raise ValueError("X is None. Pass a table with one row for each label.")
    is_automatic, seed = is_word(n_permutations, "auto"), as_seed(random_state)
    count = None if is_automatic else as_int("n_permutations", n_permutations, " or 'auto'")
    n_threads, (classes, codes) = as_threads(n_jobs), encode_labels(y)
    matrix, names = _numeric_part(X, n := len(codes))
    check_consistent_length(X, codes)
    notes = notes_on_order(X, y=y, groups=groups)
    data = Training(matrix, classes, codes, encode_groups(groups, n), names, False, notes)
    fresh = seeded_clone(estimator, seed)
    if came_fitted(estimator):
        notes.append(
            "The estimator came fitted, and that fit was not used: it was fitted anew to these "
            "rows in every fold. To measure the fitted model on new rows, score its predictions."
        )
    notes += [] if groups is None else notes_on_groups(fresh)
    with (
        # The whole table is audited once.
        warnings.catch_warnings(action="ignore", category=StudyWarning),
        progress_bar("evaluate", verbose) as progress,
        Parallel(n_jobs) as parallel,
        threadpool_limits(1) if n_threads == 1 else nullcontext(),
    ):
        procedure = Procedure(fresh, X, classes, codes, parallel)
        found = _core.evaluate(
            data.to_core(),
            name_of(estimator),
            procedure.fit_and_predict,
            procedure.signal_strengths if procedure.has_short_fits else None,
            # Several for each worker, so that few of them wait for the last.
            1 if procedure.n_workers == 1 else 10 * procedure.n_workers,
            count,
            seed,
            _core.Execution(n_threads, progress),
        )
    test = found.permutations
    return Evaluation(
        metrics={m.name: Interval(m.estimate, m.lower, m.upper) for m in found.metrics},
        chance={metric.name: metric.chance for metric in found.metrics},
        proba=found.proba(),
        confusion=confusion_matrix(codes, found.predicted),
        classes=classes,
        y=codes,
        groups=np.array(found.groups),
        permutations=None
        if test is None
        else PermutationTest(test.statistic, test.observed, np.array(test.permuted), test.p_value),
        method=found.method,
        notes=notes + found.notes,
        pools=np.array(found.pools),
    )
