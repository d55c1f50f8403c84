"""Fit a projection ensemble on a Dask cluster."""

from __future__ import annotations

from concurrent.futures import CancelledError
from functools import partial
from typing import Any, TypeVar
from uuid import uuid4

from numpy.typing import ArrayLike

from . import _core
from ._ensemble import ProjectionEnsemble
from ._package import missing_extra
from ._training import Training

try:
    from distributed import Client, Future
except ImportError as error:
    raise missing_extra("dask", error) from error

__all__ = ["fit"]

# Long enough for a stopped worker to be replaced.
_WORKER_WAIT_SECONDS = 60

Estimator = TypeVar("Estimator", bound=ProjectionEnsemble[Any])


def _search_part(training: Training, request: bytes, part: int, n_parts: int) -> bytes:
    # Dask runs a task on each of a worker's threads, so each task takes one.
    return _core.search_part(training.to_core(), request, part, n_parts, _core.Execution(1))


class _Cluster:
    """Holds the data on the workers for the searches of one fit."""

    def __init__(self, client: Client, training: Training) -> None:
        self.client = client
        self.training = training
        self.data: Future[Training] | None = None

    def __call__(self, request: bytes) -> list[bytes]:
        while True:
            self.client.wait_for_workers(1, timeout=_WORKER_WAIT_SECONDS)
            n_parts = max(1, sum(self.client.nthreads().values()))
            if self.data is None:
                # A copy on every worker lets any of them take over from one that stops.
                [self.data] = self.client.scatter([self.training], broadcast=True, hash=False)
            try:
                return self._search(request, n_parts)
            except CancelledError:
                # Scattered data cannot be recomputed. If its last copy went, send it again.
                if self.data.status == "finished":
                    raise
                self.data = None

    def _search(self, request: bytes, n_parts: int) -> list[bytes]:
        name = f"rpensemble-search-{uuid4().hex}"
        parts = [
            self.client.submit(_search_part, self.data, request, part, n_parts, key=(name, part))
            for part in range(n_parts)
        ]
        try:
            return self.client.gather(parts)
        finally:
            for future in parts:
                future.release()


def fit(
    estimator: Estimator, X: Any, y: ArrayLike, client: Client, groups: ArrayLike | None = None
) -> Estimator:
    """Fit ``estimator`` with its blocks searched on the cluster's workers, and return it.

    The model is the one that ``estimator.fit(X, y, groups)`` gives. Workers send back only the
    numbers of the winners, which this process refits.
    """
    if not isinstance(estimator, ProjectionEnsemble):
        raise TypeError(
            f"{type(estimator).__name__} has no blocks to spread. Pass a "
            "RandomProjectionClassifier or an AutoProjectionClassifier, or call its own fit."
        )
    return estimator._fit(X, y, groups, connect=partial(_Cluster, client))
