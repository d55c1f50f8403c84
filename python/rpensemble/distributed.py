"""Fit a projection ensemble on a Dask cluster."""

import threading
from collections import defaultdict
from concurrent.futures import CancelledError
from contextlib import closing
from typing import Any
from uuid import uuid4

from numpy.typing import ArrayLike

from . import _core
from ._ensemble import ProjectionEnsemble
from ._package import missing_extra
from ._training import Training

try:
    from distributed import Client, Future, wait
except ImportError as error:
    raise missing_extra("dask", error) from error

__all__ = ["fit"]

# The parts of a request differ in cost, so each thread gets several.
_PARTS_PER_THREAD = 8
_MOST_TRIES_TO_SEND = 3


class _Fit:
    """What a worker's process keeps for one fit."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.worker: _core.Worker | None = None
        self.is_over = False

    def stop_if_over(self, _share_done: float) -> None:
        if self.is_over:
            raise CancelledError


_fits: defaultdict[str, _Fit] = defaultdict(_Fit)


def _search_part(name: str, training: Training, request: bytes, part: int, n_parts: int) -> bytes:
    fit = _fits[name]
    # Dask runs a task on each of a worker's threads, so each task takes one.
    execution = _core.Execution(1, fit.stop_if_over)
    with fit.lock:
        fit.stop_if_over(0)
        worker = fit.worker = fit.worker or _core.Worker(training.to_core(), execution)
    return worker.search_part(request, part, n_parts, execution)


def _end_fit(name: str) -> None:
    """The entry stays, to stop any task that is only about to start."""
    _fits[name].is_over, _fits[name].worker = True, None


class _Cluster:
    """Answers the requests of one fit."""

    def __init__(self, client: Client) -> None:
        self.client = client
        self.name = f"rpensemble-{uuid4().hex}"
        self.data: Future[Training] | None = None

    def answer(self, training: Training, request: bytes) -> list[bytes]:
        n_failures = 0
        while True:
            # Only a task makes an adaptive cluster ask for a worker, however long its queue takes.
            sent = self.client.submit(bytes, request, pure=False)
            wait(sent)
            if self.data is None:
                try:
                    [self.data] = self.client.scatter([training], broadcast=True, hash=False)
                except Exception:
                    # Dask raises errors of several kinds if a worker stops meanwhile. If each
                    # worker does, the data may be killing them.
                    if (n_failures := n_failures + 1) == _MOST_TRIES_TO_SEND:
                        raise
                    continue
            try:
                return self._search(sent)
            except CancelledError:
                # Dask drops spare copies of the data, and cannot recompute a lost last one.
                if self.data.status == "finished":
                    raise
                self.data = None

    def _search(self, request: Future[bytes]) -> list[bytes]:
        n_parts = _PARTS_PER_THREAD * max(1, sum(self.client.nthreads().values()))
        key = f"rpensemble-search-{uuid4().hex}"
        task = _search_part, self.name, self.data, request
        parts = [
            self.client.submit(*task, part, n_parts, key=(key, part), priority=-part)
            for part in range(n_parts)
        ]
        try:
            return self.client.gather(parts)
        finally:
            for future in parts:
                future.release()

    def close(self) -> None:
        """Dask cannot stop a task that is running, so the workers are told to."""
        if self.data is not None:
            self.data.release()
            self.client.run(_end_fit, self.name, on_error="ignore")


def fit[Estimator: ProjectionEnsemble[Any]](
    estimator: Estimator, X: Any, y: ArrayLike, client: Client, groups: ArrayLike | None = None
) -> Estimator:
    """Fit ``estimator`` on the cluster's workers, and return it.

    The model is the one that ``estimator.fit(X, y, groups)`` gives. The workers share the blocks of
    a ``RandomProjectionClassifier``, or the families of an ``AutoProjectionClassifier``. The fit
    waits for as long as the cluster has no worker, and Ctrl-C frees those that it has.
    """
    if not isinstance(estimator, ProjectionEnsemble):
        raise TypeError(
            f"{type(estimator).__name__} has no blocks to spread. Pass a "
            "RandomProjectionClassifier or an AutoProjectionClassifier, or call its own fit."
        )
    with closing(_Cluster(client)) as cluster:
        return estimator._fit(X, y, groups, answer=cluster.answer)
