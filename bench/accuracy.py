"""AutoProjectionClassifier against five tuned baselines on real data.

usage: python bench/accuracy.py DATA_FOLDER [--splits 20] [--cache FOLDER]
"""

import argparse
import warnings
from pathlib import Path

import numpy as np
from joblib import Parallel, delayed
from numpy.typing import NDArray
from real_tasks import Task, error_and_log_loss, find_tasks
from tuned_baselines import BASELINES

from rpensemble import AutoProjectionClassifier


def score_baseline(name: str, task: Task, seed: int) -> tuple[float, float]:
    split = task.split(seed)
    with warnings.catch_warnings(action="ignore"):
        return error_and_log_loss(BASELINES[name](split), split.y_test)


def score_baselines(task: Task, n_splits: int, cache: Path | None) -> NDArray[np.float64]:
    """(baseline, split, measure). They take far longer than Auto, so they can be kept."""
    kept = None if cache is None else cache / f"{task.name}-{n_splits}.npy"
    if kept is not None and kept.exists():
        return np.load(kept)
    runs = (
        delayed(score_baseline)(name, task, seed) for name in BASELINES for seed in range(n_splits)
    )
    scores = np.reshape(Parallel(-1)(runs), (len(BASELINES), n_splits, 2))
    if kept is not None:
        kept.parent.mkdir(parents=True, exist_ok=True)
        np.save(kept, scores)
    return scores


def score_auto(task: Task, seed: int) -> tuple[float, float, float]:
    split = task.split(seed)
    model = AutoProjectionClassifier(n_jobs=1, random_state=seed).fit(
        split.X, split.y, split.groups
    )
    proba = model.predict_proba(split.X_test)
    return *error_and_log_loss((proba.argmax(axis=1), proba), split.y_test), 100 * model.cv_error_


def report(kind: str, results: dict[str, tuple[NDArray[np.float64], NDArray[np.float64]]]) -> None:
    """Each result holds Auto's (split, measure) and the baselines' (baseline, split, measure)."""
    print(
        f"\n{kind:22}"
        + "".join(f"{name:>9}" for name in (*BASELINES, "auto", "- best", "se", "cv bias"))
    )
    rows, squared_errors = [], []
    for name, (auto, baselines) in results.items():
        means = baselines[:, :, 0].mean(axis=1)
        gaps = auto[:, 0] - baselines[means.argmin(), :, 0]
        squared_errors.append(gaps.var(ddof=1) / len(gaps))
        bias = np.mean(auto[:, 2] - auto[:, 0])
        rows.append([*means, auto[:, 0].mean(), gaps.mean(), np.sqrt(squared_errors[-1]), bias])
        print(f"{name:22}" + "".join(f"{value:9.1f}" for value in rows[-1]))
    mean = np.mean(rows, axis=0)
    mean[-2] = np.sqrt(np.sum(squared_errors)) / len(rows)
    print(f"{'mean':22}" + "".join(f"{value:9.2f}" for value in mean))
    losses = [[*others[:, :, 1].mean(axis=1), own[:, 1].mean()] for own, others in results.values()]
    print(f"{'mean log loss':22}" + "".join(f"{value:9.3f}" for value in np.mean(losses, axis=0)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder of .npz files with X, y and maybe groups")
    parser.add_argument("--splits", type=int, default=20)
    parser.add_argument("--cache", type=Path, help="a folder that keeps the baselines' results")
    arguments = parser.parse_args()
    tasks = list(find_tasks(arguments.data))
    for kind in dict.fromkeys(task.kind for task in tasks):
        results = {}
        for task in (task for task in tasks if task.kind == kind):
            auto = Parallel(-1)(delayed(score_auto)(task, seed) for seed in range(arguments.splits))
            results[task.name] = (
                np.array(auto),
                score_baselines(task, arguments.splits, arguments.cache),
            )
        report(kind, results)


if __name__ == "__main__":
    main()
