"""A whole fit on one thread, at the thesis's settings, against R and against batched NumPy.

usage: python bench/against_r.py [--fresh SEED]
Needs Rscript with MASS and class (Debian: r-base-core r-cran-mass r-cran-class libopenblas0).
"""

import argparse
import os
import subprocess
from functools import partial
from pathlib import Path

import numpy as np
import numpy_ensemble
from threadpoolctl import threadpool_limits
from timing import best_seconds, geometric_mean, shifted_normals

from rpensemble import RandomProjectionClassifier, build_info

SHAPES = [(200, 50, 5), (200, 1000, 5), (1000, 100, 5), (100, 5000, 5)]
BLOCKS = BLOCK_SIZE = 100
NUMPY_BLOCKS = 20


def r_microseconds(base: str, n: int, p: int, d: int) -> float:
    script = Path(__file__).with_name("thesis_method.R")
    command = ["Rscript", str(script), str(n), str(p), str(d), base]
    return float(subprocess.check_output(command, env=os.environ | {"OPENBLAS_NUM_THREADS": "1"}))


def fresh_shapes(seed: int) -> list[tuple[int, int, int]]:
    rng = np.random.default_rng(seed)
    sizes = np.exp(rng.uniform(np.log([50, 20]), np.log([1000, 5000]), size=(8, 2))).astype(int)
    return [(int(n), int(p), int(rng.integers(2, 11))) for n, p in sizes]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--fresh", type=int, metavar="SEED", help="draw shapes, with d from 2 to 10"
    )
    seed = parser.parse_args().fresh
    print(f"{build_info()['simd']}; microseconds for each candidate")
    print("base     n     p  d     ours        R    NumPy   R/ours  NumPy/ours  2 threads")
    ratios = []
    for base in ("lda", "qda", "knn"):
        for n, p, d in SHAPES if seed is None else fresh_shapes(seed):
            X, y = shifted_normals(n, p)
            model = RandomProjectionClassifier(
                base, d, n_blocks=BLOCKS, block_size=BLOCK_SIZE, threshold="empirical", scaling=None
            )
            one, two = (
                1e6
                * best_seconds(partial(model.set_params(n_jobs=threads).fit, X, y))
                / (BLOCKS * BLOCK_SIZE)
                for threads in (1, 2)
            )
            blocks = NUMPY_BLOCKS if base == "knn" else BLOCKS
            with threadpool_limits(1):
                select = partial(numpy_ensemble.select, X, y, base, d, blocks, BLOCK_SIZE)
                batched = 1e6 * best_seconds(select, at_least=2) / (blocks * BLOCK_SIZE)
            r = r_microseconds(base, n, p, d)
            ratios.append((r / one, batched / one, one / two))
            print(
                f"{base:4} {n:5} {p:5} {d:2} {one:8.2f} {r:8.0f} {batched:8.1f} "
                f"{r / one:8.0f} {batched / one:11.1f} {one / two:10.2f}"
            )
    for name, column in zip(("R", "NumPy", "two threads"), zip(*ratios, strict=True), strict=True):
        print(f"{name}: geometric mean {geometric_mean(column):.2f}, least {min(column):.2f}")


if __name__ == "__main__":
    main()
