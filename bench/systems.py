"""The time of a fit in two installations, taken in turns.

usage: python bench/systems.py PYTHON OTHER_PYTHON, where the other may be .ci/wine
"""

import json
import subprocess
import sys
from functools import partial
from typing import Any

SHAPES = [(60, 200), (100, 5000), (1000, 100), (200, 50_000)]


def measure() -> dict[str, float]:
    from timing import best_seconds, shifted_normals

    import rpensemble

    models: dict[str, Any] = {
        "auto": rpensemble.AutoProjectionClassifier,
        "lda": partial(rpensemble.RandomProjectionClassifier, "lda"),
        "qda": partial(rpensemble.RandomProjectionClassifier, "qda"),
        "knn": partial(rpensemble.RandomProjectionClassifier, "knn", n_blocks=100),
        "weighted": rpensemble.WeightedNeighborsClassifier,
    }
    return {
        f"{name:9}{n:5} x {p}": best_seconds(
            partial(make(n_jobs=2, random_state=0).fit, *shifted_normals(n, p))
        )
        for name, make in models.items()
        for n, p in SHAPES
    }


def main(pythons: list[str]) -> None:
    runs = [
        json.loads(subprocess.check_output([python, __file__], input=b"")) for python in 2 * pythons
    ]
    product = 1.0
    for job in runs[0]:
        first, second = (min(run[job] for run in runs[own::2]) for own in (0, 1))
        product *= second / first
        print(f"{job:24}{1e3 * first:9.1f} ms{second / first:6.2f}")
    print(f"geometric mean {product ** (1 / len(runs[0])):.2f}")


if __name__ == "__main__":
    main(sys.argv[1:]) if sys.argv[1:] else print(json.dumps(measure()))
