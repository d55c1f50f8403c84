"""AutoProjectionClassifier on each real set of a folder, against another release and the rivals.

usage: python bench/fields.py DATA_FOLDER [--baseline PYTHON] [--rivals ERRORS.csv] [--splits 20]

A set's field is the first word of its name. Standard errors are across sets.
"""

import argparse
import time
from functools import partial
from pathlib import Path

import baseline
import numpy as np
import pandas as pd
from real_tasks import error_and_log_loss, small_study_splits
from sklearn.ensemble import RandomForestClassifier
from sklearn.impute import SimpleImputer
from timing import best_seconds

from rpensemble import AutoProjectionClassifier, RandomProjectionClassifier


def measure(path: Path, n_splits: int) -> dict[str, float]:
    rows = []
    for seed, split in enumerate(small_study_splits(path, n_splits)):
        model = AutoProjectionClassifier(n_jobs=1, random_state=seed)
        start = time.perf_counter()
        model.fit(split.X, split.y, split.groups)
        seconds = time.perf_counter() - start
        proba = model.predict_proba(split.X_test)
        error, loss = error_and_log_loss((proba.argmax(axis=1), proba), split.y_test)
        rows.append((error, loss, 100 * model.cv_error_ - error, seconds))
    names = "error", "log loss", "cv bias", "seconds"
    return dict(zip(names, np.mean(rows, axis=0).tolist(), strict=True))


def error_of_one_ensemble(path: Path, n_splits: int) -> float:
    """With its defaults, and with gaps filled by medians."""
    errors = []
    for seed, split in enumerate(small_study_splits(path, n_splits)):
        fill = SimpleImputer(strategy="median").fit(split.X).transform
        model = RandomProjectionClassifier(random_state=seed)
        model.fit(fill(split.X), split.y, split.groups)
        errors.append(100 * (1 - model.score(fill(split.X_test), split.y_test)))
    return float(np.mean(errors))


def compare(path: Path, n_splits: int, python: str | None) -> dict[str, float]:
    row = measure(path, n_splits)
    row["one ensemble"] = error_of_one_ensemble(path, n_splits)
    split = next(small_study_splits(path, 1))
    forest = partial(RandomForestClassifier(500).fit, split.X, split.y)
    row["time / forest"] = row["seconds"] / best_seconds(forest, 0.1, 1)
    if python is not None:
        other = baseline.call(python, measure, path, n_splits)
        row["error - baseline"] = row["error"] - other["error"]
        row["baseline's log loss"] = other["log loss"]
        row["time / baseline"] = row["seconds"] / other["seconds"]
    return row


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder of .npz files with X, y and maybe groups")
    parser.add_argument("--rivals", type=Path, help="other methods' errors on the same splits")
    parser.add_argument("--splits", type=int, default=20)
    baseline.add_option(parser)
    arguments = parser.parse_args()
    paths = sorted(arguments.data.glob("*.npz"))
    rows = [compare(path, arguments.splits, arguments.baseline) for path in paths]
    table = pd.DataFrame(rows, index=[path.stem for path in paths])
    if arguments.rivals:
        rivals = pd.read_csv(arguments.rivals, index_col=0).drop(columns="auto", errors="ignore")
        table["error - best rival"] = table["error"] - rivals.min(axis=1)
        table = table.join(rivals.dropna(axis=1))
    by_field = table.groupby(lambda name: name.split("_")[0])
    fields = by_field.mean()[by_field.size() > 1].rename(index="mean of {}".format)
    print(pd.concat([table, fields, table.agg(["mean", "sem", "max"])]).round(3).to_string())


if __name__ == "__main__":
    main()
