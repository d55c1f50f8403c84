"""Neighbour queries and tuned fits against scikit-learn, SciPy, pykdtree and faiss.

usage: python bench/neighbors_speed.py [--threads 1]
"""

import argparse
from collections.abc import Callable
from functools import partial

import faiss
import numpy as np
from numpy.typing import NDArray
from pykdtree.kdtree import KDTree
from scipy.spatial import cKDTree
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.neighbors import KNeighborsClassifier, NearestNeighbors
from threadpoolctl import threadpool_limits
from timing import best_seconds

from rpensemble import WeightedNeighborsClassifier

SHAPES = [(1000, 2), (100_000, 5), (1_000_000, 3), (10_000, 50)]
K = 25
N_QUERIES = 10_000
# A peer's tuning is timed on so many held-out rows of one fold, and scaled up.
MOST_TIMED_NEIGHBORS = 3_000_000
MOST_GRID_SEARCH_ROWS = 10_000

Matrix = NDArray[np.float64]
Query = Callable[[Matrix, int], NDArray[np.integer]]


def two_gaussians(n: int, d: int, seed: int) -> tuple[Matrix, NDArray[np.int64]]:
    rng = np.random.default_rng(seed)
    y = rng.integers(2, size=n)
    return rng.normal(size=(n, d)) + y[:, None] / np.sqrt(d), y


def peer_index(name: str, X: Matrix, threads: int) -> Query:
    if name == "scikit-learn":
        model = NearestNeighbors(n_jobs=threads).fit(X)
        return lambda Q, k: model.kneighbors(Q, k)[1]
    if name == "cKDTree":
        tree = cKDTree(X, balanced_tree=False)
        return lambda Q, k: tree.query(Q, k, workers=threads)[1]
    if name == "pykdtree":
        other = KDTree(X)
        return lambda Q, k: other.query(Q, k)[1]
    flat = faiss.IndexFlatL2(X.shape[1])
    flat.add(X.astype(np.float32))
    return lambda Q, k: flat.search(Q.astype(np.float32), k)[1]


def peer_tuning_seconds(
    name: str,
    X: Matrix,
    y: NDArray[np.int64],
    grid: NDArray[np.int64],
    n_held_out: int,
    threads: int,
) -> float:
    """Six builds, then for the held-out rows one query and a cumulative count in NumPy."""
    n_train = len(y) * 4 // 5
    build = best_seconds(partial(peer_index, name, X[:n_train], threads), at_least=2)
    query = peer_index(name, X[:n_train], threads)
    timed = min(len(y) - n_train, MOST_TIMED_NEIGHBORS // grid[-1])
    labels = y.astype(np.int8)

    def score() -> None:
        votes = np.cumsum(labels[query(X[-timed:], int(grid[-1]))], axis=1, dtype=np.int32)
        np.count_nonzero((2 * votes[:, grid - 1] > grid) != y[-timed:, None], axis=0)

    return 6.25 * build + best_seconds(score, at_least=1) * n_held_out / timed


def compare(n: int, d: int, threads: int) -> None:
    X, y = two_gaussians(n, d, 0)
    queries, _ = two_gaussians(N_QUERIES, d, 1)
    peers = ["scikit-learn", "faiss"] if d > 20 else ["scikit-learn", "cKDTree", "pykdtree"]
    model = WeightedNeighborsClassifier("uniform", scaling=None, n_jobs=threads, random_state=0)

    fit = best_seconds(partial(model.fit, X, y), at_least=1)
    query = best_seconds(partial(model.kneighbors, queries, K))
    print(f"n={n} d={d}: {1e6 * query / N_QUERIES:.2f} us a query, tuned fit {fit:.4f} s")
    grid = model.tuning_curve_.candidates.astype(np.int64)
    for name in peers:
        theirs = best_seconds(partial(peer_index(name, X, threads), queries, K))
        tuning = peer_tuning_seconds(name, X, y, grid, model.tuning_curve_.n_held_out, threads)
        print(
            f"  {name:13} query {theirs / query:5.1f}x   tuned fit {tuning / fit:6.1f}x", flush=True
        )
    if n <= MOST_GRID_SEARCH_ROWS:
        search = GridSearchCV(KNeighborsClassifier(), {"n_neighbors": grid}, cv=StratifiedKFold(5))
        theirs = best_seconds(partial(search.set_params(n_jobs=threads).fit, X, y), at_least=1)
        print(f"  {'GridSearchCV':13} {'':12}   tuned fit {theirs / fit:6.1f}x")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--threads", type=int, default=1)
    threads = parser.parse_args().threads
    with threadpool_limits(threads):
        for n, d in SHAPES:
            compare(n, d, threads)


if __name__ == "__main__":
    main()
