"""What a Dask cluster costs: two one-thread worker processes against two local threads.

usage: python bench/cluster.py
"""

from functools import partial
from typing import Any

from distributed import Client, LocalCluster
from timing import best_seconds, shifted_normals

from rpensemble import AutoProjectionClassifier, RandomProjectionClassifier, distributed


def main() -> None:
    cases: list[tuple[Any, int, int]] = [
        (RandomProjectionClassifier(), 200, 100),
        (AutoProjectionClassifier(), 200, 5000),
        (RandomProjectionClassifier("knn"), 2000, 100),
        (RandomProjectionClassifier(block_size=3000), 1000, 100),
        (RandomProjectionClassifier(), 2000, 20_000),
        (AutoProjectionClassifier(effort=30), 500, 5000),
        (AutoProjectionClassifier(), 20_000, 200),
        (AutoProjectionClassifier(), 1000, 40_000),
    ]
    workers = LocalCluster(
        2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"
    )
    with workers, Client(workers) as client:
        print(f"{'':48}     n      p  local s  cluster s  cluster/local")
        for model, n, p in cases:
            X, y = shifted_normals(n, p)
            name = repr(model)
            local = best_seconds(partial(model.set_params(n_jobs=2).fit, X, y), at_least=2)
            spread = best_seconds(partial(distributed.fit, model, X, y, client), at_least=2)
            print(f"{name:48} {n:5} {p:6} {local:8.3f} {spread:10.3f} {spread / local:14.2f}")


if __name__ == "__main__":
    main()
