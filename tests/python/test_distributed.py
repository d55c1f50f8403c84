"""Real worker processes on loopback."""

import os
import signal
import threading
import time
from functools import partial

import joblib
import numpy as np
import pytest
from designs import Design
from distributed import Client, LocalCluster
from scipy import sparse
from sklearn.naive_bayes import GaussianNB
from support import CLASSIFIERS, blobs, small_ensemble

from rpensemble import distributed, evaluate


def cluster(n_workers):
    return LocalCluster(
        n_workers,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        silence_logs=50,
    )


@pytest.fixture(scope="module")
def client():
    with cluster(2) as workers, Client(workers) as connection:
        yield connection


@pytest.mark.parametrize(
    "model",
    [
        small_ensemble(),
        small_ensemble(base="lda", block_size=40, n_blocks="auto", class_weight="balanced"),
        small_ensemble(base=["lda", "knn"], n_components=[2, 4], threshold="empirical", n_blocks=1),
        small_ensemble(projection="sparse", n_rounds=3, error="split"),
        small_ensemble(projection="exhaustive", n_components=1),
        CLASSIFIERS["auto"](),
    ],
    ids=["default", "auto_blocks", "lists", "rounds", "exhaustive", "auto"],
)
@pytest.mark.parametrize("p", [10, 200])
def test_the_model_is_the_local_one(client, model, p):
    X, y = blobs(90, p, 3)
    groups = np.arange(90) % 15
    local = model.fit(X, y, groups)._model.serialize()
    assert distributed.fit(model, X, y, client, groups)._model.serialize() == local


def test_workers_thin_and_divide_counts_as_a_local_fit_does(client):
    X, y, _, _ = Design(values="counts", depth="confounded").draw(0)
    local = CLASSIFIERS["auto"]().fit(X, y)._model.serialize()
    assert distributed.fit(CLASSIFIERS["auto"](), X, y, client)._model.serialize() == local


def test_the_data_are_sent_once_and_the_workers_do_the_search(client, monkeypatch):
    X, y = blobs()
    sent = []
    scatter = client.scatter
    monkeypatch.setattr(
        client, "scatter", lambda data, **options: sent.append(data) or scatter(data, **options)
    )
    before = client.run(lambda dask_worker: dask_worker.state.executed_count)
    distributed.fit(CLASSIFIERS["auto"](), sparse.csr_array(X), y, client)
    after = client.run(lambda dask_worker: dask_worker.state.executed_count)
    assert len(sent) == 1
    assert all(after[worker] > before[worker] for worker in before)


def test_sending_the_data_is_tried_again_but_not_for_ever(client, monkeypatch):
    scatter, failures = client.scatter, [OSError("worker lost")] * 5

    def unreliable(data, **options):
        if failures:
            raise failures.pop()
        return scatter(data, **options)

    monkeypatch.setattr(client, "scatter", unreliable)
    with pytest.raises(OSError, match="worker lost"):
        distributed.fit(small_ensemble(), *blobs(), client)
    model = distributed.fit(small_ensemble(), *blobs(), client)
    assert model.cv_error_ == small_ensemble().fit(*blobs()).cv_error_


def test_what_cannot_be_spread_is_refused(client):
    with pytest.raises(TypeError, match="no blocks"):
        distributed.fit(CLASSIFIERS["weighted"](), *blobs(), client)
    with pytest.raises(ValueError, match="cannot be sent"):
        distributed.fit(small_ensemble(base=GaussianNB()), *blobs(), client)


@pytest.mark.parametrize("n_workers", [2, 1])
def test_a_worker_that_stops_mid_fit_changes_nothing(n_workers):
    """With one worker, the data go with it and are sent again to its successor."""
    X, y = blobs(400, 30)
    model = small_ensemble(base="knn", n_blocks=100, block_size=200)
    stopped = []
    with cluster(n_workers) as workers, Client(workers) as connection:
        processes = connection.run(os.getpid)

        def stop_a_busy_worker():
            for _ in range(3000):
                tasks = connection.processing()
                if busy := [worker for worker in tasks if "search" in str(tasks[worker])]:
                    os.kill(processes[busy[0]], 9)
                    stopped.append(busy[0])
                    return
                time.sleep(0.005)

        saboteur = threading.Thread(target=stop_a_busy_worker)
        saboteur.start()
        spread = distributed.fit(model, X, y, connection).predict_proba(X)
        saboteur.join()
    assert stopped
    assert np.array_equal(spread, model.fit(X, y).predict_proba(X))


def test_an_adaptive_cluster_without_a_worker_starts():
    with cluster(0) as workers, Client(workers) as connection:
        workers.adapt(minimum=0, maximum=1, interval="50ms", wait_count=100)
        model = distributed.fit(small_ensemble(), *blobs(), connection)
    assert model.cv_error_ == small_ensemble().fit(*blobs()).cv_error_


def test_ctrl_c_frees_the_workers(client):
    endless = small_ensemble(base="knn", n_blocks=10_000, block_size=100_000)
    threading.Timer(1.5, signal.raise_signal, [signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        distributed.fit(endless, *blobs(400, 30), client)
    assert client.submit(abs, -1).result(timeout=30) == 1


def test_evaluate_runs_on_the_cluster(client):
    run = partial(evaluate, small_ensemble(), *blobs(), n_permutations=5, random_state=0)
    before = client.run(lambda dask_worker: dask_worker.state.executed_count)
    with joblib.parallel_config(backend="dask"):
        spread = run()
    assert client.run(lambda dask_worker: dask_worker.state.executed_count) != before
    assert str(spread) == str(run())
