"""Times fit and predict for every classifier and option, through Python and C++, worst first.

usage: python bench/sweep.py [--fresh SEED [--count 30]] [--only TEXT] [--threads 2] [--no-cpp]

The ratio is the peer's time over ours. The peer of an ensemble is a random forest with a tree for
each block. That of a neighbour classifier is scikit-learn's, with as many voters: for fit, its
five-fold cross-validation of the largest k that we try. The peer of `explain` is SHAP's tree
explainer on that forest, and that of `typicality` an isolation forest of as many trees. A panel and
a signature are compared with one fit of the forest, whose importances are the usual way to choose.
"""

import argparse
import tempfile
from dataclasses import asdict, dataclass
from functools import partial
from typing import Any

import native
import numpy as np
from memory import peak_megabytes
from shap import TreeExplainer
from sklearn.ensemble import IsolationForest
from sklearn.model_selection import cross_val_score
from sweep_cases import NEIGHBOURS, Case, fresh_cases, standard_cases
from threadpoolctl import threadpool_limits
from timing import best_seconds, shifted_normals

BUDGET = 0.1
# Peers search at most so many rows, and their time is scaled up.
MOST_PEER_NEIGHBOURS = 2_000_000


@dataclass(frozen=True)
class Row:
    name: str
    python: float
    cpp: float
    megabytes: float
    peer: float

    def __str__(self) -> str:
        return (
            f"{self.peer / self.python:8.1f} {1e3 * self.python:10.2f} {1e3 * self.cpp:10.2f} "
            f"{self.megabytes:7.0f}  {self.name}"
        )


def timed(call: Any, *arguments: Any) -> float:
    return best_seconds(partial(call, *arguments), BUDGET, at_least=1)


def peer_seconds(
    case: Case, model: Any, X: Any, y: Any, X_new: Any, threads: int
) -> tuple[float, float]:
    if case.model not in NEIGHBOURS:
        forest = case.peer(threads, 0)
        fit = timed(forest.fit, X, y)
        if case.method == "explain":
            return fit, timed(TreeExplainer(forest).shap_values, X_new)
        if case.method == "typicality":
            isolation = IsolationForest(n_estimators=case.n_blocks, n_jobs=threads).fit(X)
            return fit, timed(isolation.score_samples, X_new)
        return fit, timed(forest.predict, X_new)
    candidates, _, n_held_out = model.tuning_curve_
    if case.model == "weighted":
        largest, k = int(candidates[-1]), len(model.weights_)
    else:
        sizes = model.local_k(X[:1000])
        largest = int(min(sizes.mean() * candidates[-1] / model.k_scale_, 0.4 * case.n))
        k = int(sizes.mean())
    n_train = case.n * 4 // 5
    tested = np.arange(n_train, case.n)[: MOST_PEER_NEIGHBOURS // largest]
    validate = partial(
        cross_val_score, case.peer(threads, largest), X, y, cv=[(np.arange(n_train), tested)]
    )
    part = X_new[: MOST_PEER_NEIGHBOURS // k]
    predict = timed(case.peer(threads, k).fit(X, y).predict, part)
    return timed(validate) * n_held_out / len(tested), predict * len(X_new) / len(part)


def measure(case: Case, threads: int, with_cpp: bool) -> list[Row]:
    rows, labels = shifted_normals(case.n + case.batch, case.p, case.n_classes)
    rows = rows.astype(case.dtype)
    X, y, X_new = rows[: case.n], labels[: case.n], rows[case.n :]
    model = case.estimator(threads)
    calls = {"fit": partial(model.fit, X, y)}
    if hasattr(model, case.method):
        calls[case.method] = partial(getattr(model, case.method), X_new)
    memory = [peak_megabytes(call) for call in calls.values()]
    # Last to first, so that the batch meets a model that has already made its predictor.
    python = [timed(call) for call in reversed(calls.values())][::-1]
    cpp = [np.nan, np.nan]
    if with_cpp:
        with tempfile.NamedTemporaryFile() as file:
            rows.tofile(file.name)
            settings = asdict(case) | {"threads": threads, "budget": BUDGET}
            cpp = native.run(
                "time_case", file.name, *(f"{key}={value}" for key, value in settings.items())
            )
    peer = peer_seconds(case, model, X, y, X_new, threads)
    names = [f"{name} {case}" for name in calls]
    found = [Row(*values) for values in zip(names, python, cpp, memory, peer, strict=False)]
    return found if case.method == "predict" else found[1:]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fresh", type=int, metavar="SEED", help="draw the cases at random")
    parser.add_argument("--count", type=int, default=30)
    parser.add_argument("--only", default="", help="only cases whose description has this text")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--no-cpp", action="store_true")
    arguments = parser.parse_args()
    cases = (
        standard_cases()
        if arguments.fresh is None
        else fresh_cases(arguments.fresh, arguments.count)
    )
    rows = []
    with threadpool_limits(arguments.threads):
        for case in (case for case in cases if arguments.only in str(case)):
            rows += measure(case, arguments.threads, not arguments.no_cpp)
    print("   ratio  Python ms     C++ ms peak MB  (by default n=200 p=100 d=5 batch=1000)")
    print(*sorted(rows, key=lambda row: row.peer / row.python), sep="\n")


if __name__ == "__main__":
    main()
