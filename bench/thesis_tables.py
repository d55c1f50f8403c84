"""The thesis's Tables 2.1 to 2.7: its 252 random-projection cells, or Auto on its 42 columns.

usage: python bench/thesis_tables.py TABLE_CSV DATA_FOLDER [--auto] [--repetitions 100]
"""

import argparse
from pathlib import Path
from typing import Any

import numpy as np
from joblib import Parallel, delayed
from numpy.typing import NDArray
from thesis_appendix import appendix_error
from thesis_tasks import Column, read_columns

from rpensemble import AutoProjectionClassifier, RandomProjectionClassifier

METHODS = {f"RP-{name}{d}": (name.lower(), d) for name in ("LDA", "QDA", "knn") for d in (2, 5)}


def errors(
    models: list[Any], column: Column, folder: Path, repetitions: int
) -> NDArray[np.float64]:
    """In percent, (repetition, model)."""
    result = np.empty((repetitions, len(models)))
    for seed in range(repetitions):
        split = column.split(seed, folder)
        for i, model in enumerate(models):
            model.set_params(random_state=seed, n_jobs=1).fit(split.X, split.y)
            result[seed, i] = 100 * np.mean(model.predict(split.X_test) != split.y_test)
    return result


def thesis_models(column: Column) -> list[RandomProjectionClassifier]:
    projection = "axis" if column.data == "model5" else "haar"
    settings: dict[str, Any] = {"n_blocks": 100, "block_size": 100, "scaling": None}
    return [
        RandomProjectionClassifier(base, d, projection=projection, threshold=threshold, **settings)
        for base, d in METHODS.values()
        for threshold in ("empirical", "cross_fit")
    ]


def explain(column: Column, method: str, folder: Path, repetitions: int) -> float:
    model = thesis_models(column)[2 * list(METHODS).index(method)]
    total = 0.0
    for seed in range(repetitions):
        split = column.split(seed, folder)
        model.set_params(random_state=seed, n_jobs=1).fit(split.X, split.y)
        total += appendix_error(model, split)
    return 100 * total / repetitions


def reproduce(columns: dict[Column, dict[str, float]], folder: Path, repetitions: int) -> None:
    runs = Parallel(-1, return_as="generator")(
        delayed(errors)(thesis_models(column), column, folder, repetitions) for column in columns
    )
    print(f"{'':44} printed  empirical (se)  cross-fitted")
    cells, worse = [], []
    for (column, printed), run in zip(columns.items(), runs, strict=True):
        for method, own in zip(METHODS, np.split(run, len(METHODS), axis=1), strict=True):
            empirical, cross_fitted = own.mean(axis=0)
            se = own[:, 0].std(ddof=1) / np.sqrt(repetitions)
            if empirical > printed[method] + 2:
                worse.append((column, method, empirical))
            print(
                f"{column.name:35} {method:8} {printed[method]:7.2f} {empirical:8.2f} ({se:4.2f}) "
                f"{cross_fitted:11.2f}",
                flush=True,
            )
            cells.append(
                (column.prior == 0.5, empirical - printed[method], cross_fitted - empirical)
            )
    equal, gap, change = np.transpose(cells)
    for name, chosen in (
        ("equal priors and real data", equal == 1),
        ("unequal priors", equal == 0),
    ):
        print(
            f"{name}: {chosen.sum()} cells, "
            f"mean |ours - printed| {np.abs(gap[chosen]).mean():.2f}, "
            f"mean {gap[chosen].mean():+.2f}; cross-fitted - empirical {change[chosen].mean():+.2f}"
        )
    print(f"{'over 2 points worse than printed':44} printed  empirical  as the appendix code votes")
    explained = Parallel(-1)(
        delayed(explain)(column, method, folder, repetitions) for column, method, _ in worse
    )
    for (column, method, ours), theirs in zip(worse, explained, strict=True):
        print(
            f"{column.name:35} {method:8} {columns[column][method]:7.2f} "
            f"{ours:10.2f} {theirs:10.2f}"
        )


def compare_auto(columns: dict[Column, dict[str, float]], folder: Path, repetitions: int) -> None:
    runs = Parallel(-1)(
        delayed(errors)([AutoProjectionClassifier()], column, folder, repetitions)
        for column in columns
    )
    best = [min(printed.values()) for printed in columns.values()]
    ses = np.std(runs, axis=(1, 2), ddof=1) / np.sqrt(repetitions)
    print(f"{'':35} best printed   auto (se)")
    for column, printed, run, se in zip(columns, best, runs, ses, strict=True):
        print(f"{column.name:35} {printed:12.2f} {run.mean():6.2f} ({se:4.2f})")
    print(
        f"{'mean':35} {np.mean(best):12.2f} {np.mean(runs):6.2f} "
        f"({np.linalg.norm(ses) / len(ses):4.2f})"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", type=Path, help="the printed errors, as CSV")
    parser.add_argument("data", type=Path, help="a folder with the four real data sets")
    parser.add_argument("--auto", action="store_true")
    parser.add_argument("--repetitions", type=int, default=100)
    arguments = parser.parse_args()
    run = compare_auto if arguments.auto else reproduce
    run(read_columns(arguments.table), arguments.data, arguments.repetitions)


if __name__ == "__main__":
    main()
