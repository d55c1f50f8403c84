import json
import sys
from concurrent.futures import ThreadPoolExecutor
from importlib.util import find_spec

import numpy as np
import pytest
from joblib import Parallel, delayed
from support import blobs, posix_only, run_python, small_ensemble
from threadpoolctl import threadpool_limits

from rpensemble import build_info

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="uses affinity or /proc")


@pytest.mark.parametrize(("n", "p"), [(1200, 10), (100, 1500)])
def test_threads_never_change_the_result(make, n, p):
    X, y = blobs(n, p, 3)
    results = [make(n_jobs=count).fit(X, y).predict_proba(X) for count in (1, 2, 5)]
    assert np.array_equal(results[0], results[1])
    assert np.array_equal(results[0], results[2])


def test_a_row_is_predicted_alike_in_any_batch(make):
    X, y = blobs(300, 400, 3)
    model = make().fit(X[:50], y[:50])
    singly = [model.predict_proba(X[[row]])[0] for row in range(0, 300, 23)]
    assert np.array_equal(singly, model.predict_proba(X)[::23])


def test_predict_from_many_threads(make):
    X, y = blobs(400, 20)
    expected, fresh = make().fit(X, y).predict_proba(X), make().fit(X, y)
    with ThreadPoolExecutor(8) as pool:
        assert all(np.array_equal(own, expected) for own in pool.map(fresh.predict_proba, [X] * 32))


@pytest.mark.parametrize("backend", ["loky", "threading"])
def test_fits_under_joblib(make, backend):
    X, y = blobs(300, 20)
    for model in Parallel(2, backend=backend)(delayed(make().fit)(X, y) for _ in range(3)):
        assert np.array_equal(model.predict_proba(X), make().fit(X, y).predict_proba(X))


@posix_only
def test_a_forked_child_can_fit_again():
    output = run_python("""
        import multiprocessing
        from support import *
        X, y = blobs(1500, 20)
        def fit(name):
            return CLASSIFIERS[name](n_jobs=2).fit(X, y).predict_proba(X).tobytes()
        before = [fit(name) for name in CLASSIFIERS]
        with multiprocessing.get_context("fork").Pool(2) as pool:
            print(pool.map(fit, CLASSIFIERS) == before == [fit(name) for name in CLASSIFIERS])
    """)
    assert output == "True"


@posix_only
def test_any_thread_may_fork_while_others_fit():
    output = run_python(
        """
        import signal, threading
        from concurrent.futures import ThreadPoolExecutor
        from support import *
        from threadpoolctl import threadpool_limits
        from rpensemble import build_info
        X, y = blobs(600, 20)
        def fit():
            return small_ensemble(n_jobs=2).fit(X, y).predict_proba(X).tobytes()
        def fork():
            assert fit() == expected
            with threadpool_limits(3, "openmp"):
                limit = build_info()["n_threads"]
                if (child := os.fork()) == 0:
                    signal.alarm(60)
                    os._exit(fit() != expected)
                assert build_info()["n_threads"] == limit
            return os.waitpid(child, 0)[1]
        def keep_fitting():
            while not done.is_set():
                assert fit() == expected
        expected, done = fit(), threading.Event()
        with ThreadPoolExecutor(1) as pool, ThreadPoolExecutor(1) as other:
            busy = other.submit(keep_fitting)
            try:
                print({own for _ in range(4) for own in (pool.submit(fork).result(), fork())})
            finally:
                done.set()
            busy.result()
    """,
        OMP_NUM_THREADS="2",
    )
    assert output == "{0}"


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("other", ["sklearn", "torch"])
def test_fits_take_turns_with_another_openmp(other, order):
    if find_spec(other) is None:
        pytest.skip(f"needs {other}")
    imports = ", ".join([other, "rpensemble"][::order])
    theirs = {
        "sklearn": "sklearn.cluster.KMeans(2).fit(X)",
        "torch": "torch.tensor(X).repeat(200, 1).exp().sum()",
    }[other]
    code = f"""
        import {imports}, sklearn.cluster
        from support import *
        X, y = blobs(2000, 20)
        results = set()
        for _ in range(3):
            results.add(small_ensemble().fit(X, y).predict_proba(X).tobytes())
            {theirs}
        print(len(results))
    """
    assert run_python(code, OMP_NUM_THREADS="2") == "1"


@linux_only
@pytest.mark.parametrize(
    ("before_import", "before_fit", "environment", "expected"),
    [
        ("", "", {"OMP_NUM_THREADS": "3"}, 2),
        ("", "", {"OMP_NUM_THREADS": "1"}, 0),
        ("", "threadpool_limits(1, 'openmp')", {"OMP_NUM_THREADS": "3"}, 0),
        ("os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])", "", {}, 0),
        pytest.param(
            "",
            "os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])",
            {},
            0,
            marks=pytest.mark.skipif(
                "Clang" in build_info()["compiler"] and build_info()["threads"] == "openmp",
                reason="LLVM's OpenMP reads the affinity once",
            ),
        ),
    ],
)
def test_thread_limits_are_respected(before_import, before_fit, environment, expected, monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    code = f"""
        import os, threading
        {before_import}
        from support import *
        from threadpoolctl import threadpool_limits
        X, y = blobs(1000, 50)
        {before_fit}
        def count_threads():
            return len(os.listdir("/proc/self/task"))
        def watch():
            while not done.wait(0.001):
                counts.append(count_threads())
        counts, done = [], threading.Event()
        threading.Thread(target=watch).start()
        before = count_threads()
        small_ensemble(n_blocks=500, block_size=50).fit(X, y)
        done.set()
        print(max(counts) - before)
    """
    assert int(run_python(code, **environment)) == expected


def test_the_thread_count_is_read_at_each_call():
    with threadpool_limits(1):
        assert build_info()["n_threads"] == 1


def test_ctrl_c_stops_a_fit_that_would_take_hours():
    output = run_python("""
        import signal, threading
        from support import *
        X, y = blobs(2000, 100)
        model = small_ensemble().fit(X, y)
        expected = model.predict(X)
        threading.Timer(0.3, signal.raise_signal, [signal.SIGINT]).start()
        try:
            model.set_params(base="knn", n_blocks=10_000, block_size=100_000).fit(X, y)
        except KeyboardInterrupt:
            print(np.array_equal(model.predict(X), expected))
    """)
    assert output == "True"


def test_every_instruction_set_draws_the_same_candidates():
    code = """
        import rpensemble
        from support import *
        X, y = blobs(30, 70)
        models = [small_ensemble(base="knn", projection=kind) for kind in ("haar", "sparse")]
        projections = [model.fit(X, y).projections_.tolist() for model in models]
        print(json.dumps([rpensemble.build_info()["simd"], projections]))
    """
    X, y = blobs(30, 70)
    expected = [
        small_ensemble(base="knn", projection=kind).fit(X, y).projections_
        for kind in ("haar", "sparse")
    ]
    for name in build_info()["simd_available"]:
        used, projections = json.loads(run_python(code, RPENSEMBLE_SIMD=name))
        assert used == name
        np.testing.assert_allclose(projections, expected, atol=1e-4)
