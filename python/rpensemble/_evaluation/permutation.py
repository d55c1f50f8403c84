"""The test of "the features say nothing about the labels"."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from joblib import effective_n_jobs
from numpy.typing import NDArray
from sklearn.base import clone
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags
from sklearn.utils.parallel import Parallel, delayed

from .._ensemble import ProjectionEnsemble
from .._training import Training
from .fitting import predict_fold
from .metrics import class_aucs
from .study import Numbers, Study

# The least p-value is then 0.005.
MOST_AUTOMATIC = 199
# With fewer, no p-value could reach 0.05.
FEWEST_LABELINGS = 20
_LABEL_FREE = ("sklearn.preprocessing", "sklearn.impute", "sklearn.decomposition")


@dataclass(frozen=True)
class PermutationTest:
    """A statistic under the true labels and under permuted ones. Larger means a stronger signal."""

    statistic: str
    observed: float
    permuted: NDArray[np.float64]
    p_value: float


def require_permutable(study: Study) -> None:
    if (count := study.n_labelings()) < FEWEST_LABELINGS:
        raise ValueError(
            f"These {study.n_groups} {'groups' if study.has_groups else 'rows'} are too few to "
            "permute: their labels have only "
            f"{count:.0f} arrangements, so no p-value could reach 0.05. Add some, or pass "
            "n_permutations=0."
        )


def _apply_label_free_steps(estimator: Any, study: Study) -> tuple[Any, Study]:
    """A step that never sees the labels can favour none of their permutations, so it runs once."""
    while type(estimator) is Pipeline:
        step = estimator[0]
        if len(estimator) == 1:
            return step, study
        if not type(step).__module__.startswith(_LABEL_FREE) or get_tags(step).target_tags.required:
            break
        estimator, study = estimator[1:], replace(study, X=clone(step).fit_transform(study.X))
    return estimator, study


def _strengths(estimator: Any, study: Study, labelings: list[Numbers], seed: int) -> list[float]:
    if isinstance(estimator, ProjectionEnsemble):
        groups = study.groups if study.has_groups else None
        return estimator._signal_strengths(
            Training.check(study.X, study.classes[study.y], groups), labelings
        )
    strengths = []
    for y in labelings:
        own, proba = replace(study, y=y), np.empty((len(y), len(study.classes)))
        for train, test in own.folds(5, seed):
            proba[test] = predict_fold(estimator, own, train, test)[0]
        strengths.append(float(class_aucs(y, proba).mean()))
    return strengths


def run_test(
    estimator: Any,
    study: Study,
    n_permutations: int | None,
    n_jobs: int | None,
    seed: int,
    advance: Callable[[int], object],
) -> PermutationTest:
    """Without a number, it stops once so many permutations have matched the true labels that more
    could not make the p-value small (Besag and Clifford, 1991)."""
    estimator, study = _apply_label_free_steps(estimator, study)
    rng, n_workers = np.random.default_rng(seed), effective_n_jobs(n_jobs)
    # An ensemble shares its preparation within a task, and its permutations are cheap.
    is_ours = isinstance(estimator, ProjectionEnsemble)
    enough = np.inf if n_permutations else 45 if is_ours else 10
    total = 1 + (n_permutations or MOST_AUTOMATIC)
    size, most = (50, 150) if is_ours else (max(5, n_workers),) * 2
    strengths: list[float] = []
    with Parallel(n_jobs) as parallel:
        while size := min(size, total - len(strengths)):
            labelings = [study.permuted(rng).y if strengths or i else study.y for i in range(size)]
            step = -(-size // n_workers)
            for part in parallel(
                delayed(_strengths)(estimator, study, labelings[first : first + step], seed)
                for first in range(0, size, step)
            ):
                strengths += part
            advance(size)
            matches = np.cumsum(np.array(strengths[1:]) >= strengths[0] - 1e-9)
            if matches[-1] >= enough:
                break
            # A few more than would end the test, at the rate of matches so far.
            size = int(min(most, 5 + (enough - matches[-1]) * len(matches) / max(matches[-1], 1)))
    used = int(np.searchsorted(matches, enough)) + 1
    p_value = enough / used if used <= len(matches) else (1 + matches[-1]) / len(strengths)
    name = "held-out log likelihood gained for each row" if is_ours else "held-out AUC"
    return PermutationTest(name, strengths[0], np.array(strengths[1 : used + 1]), float(p_value))
