"""Impossible requests and failures leave everything usable."""

import sys

import numpy as np
import pytest
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import Ridge
from support import CLASSIFIERS, blobs, run_python

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="uses Linux's resource limits")


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("qda", {"base": "svm"}, "Unknown base 'svm'. Choose one of 'lda', 'qda', 'knn'"),
        ("qda", {"base": "custom"}, "custom base"),
        ("qda", {"base": Ridge()}, "base must be"),
        ("qda", {"base": []}, "base must be"),
        ("qda", {"n_components": 9}, "n_components is 9, but X has only 8"),
        ("qda", {"n_components": 0}, "n_components must be from 1"),
        ("qda", {"n_components": 2.5}, "n_components must be a whole number"),
        ("qda", {"n_blocks": 10**12}, "n_blocks must be from 1 to 1000000, but is 1000000000000"),
        ("qda", {"n_blocks": 1e12}, "n_blocks must be a whole number or 'auto'"),
        ("qda", {"n_blocks": 2**70}, "n_blocks must be far smaller"),
        ("qda", {"n_blocks": 10**6, "block_size": 10**6}, "n_blocks x block_size"),
        ("qda", {"block_size": -1}, "block_size must be from 1"),
        ("qda", {"projection": "fourier"}, "Unknown projection"),
        ("qda", {"n_rounds": 2}, "projection 'haar' does not draw features"),
        ("qda", {"error": "oob"}, "error must be one of"),
        ("qda", {"n_neighbors": [3, 0]}, "n_neighbors must be from 1"),
        ("qda", {"shrinkage": np.nan}, "shrinkage must be from 0 to 1"),
        ("qda", {"validation_fraction": 1}, "validation_fraction must be between"),
        ("qda", {"threshold": 1.5}, "threshold must be from 0 to 1"),
        ("qda", {"threshold": [1, 2, 3]}, "3 weights, but there are 2 classes"),
        ("qda", {"threshold": [-1, 2]}, "negative"),
        ("qda", {"scaling": "minmax"}, "scaling must be one of"),
        ("qda", {"class_weight": {"a": 1}}, r"names \['a'\], but the classes are \[0, 1\]"),
        ("qda", {"class_weight": {0: -1}}, "finite weight of 0 or more"),
        ("qda", {"cv": 1}, "cv must be from 2"),
        ("qda", {"cv": [([0, 1, 500], [2])]}, "cv does not suit"),
        ("qda", {"cv": [([0, 1, 2], [2])]}, "row 2 twice"),
        ("qda", {"n_jobs": 0}, "n_jobs must be"),
        ("qda", {"random_state": -1}, "random_state must be"),
        ("auto", {"effort": 0}, "effort must be above 0"),
        ("auto", {"effort": 1e12}, "at most 100"),
        ("weighted", {"n_neighbors": 91}, "must be from 1 to 90, but is 91"),
        ("weighted", {"weights": "distance"}, "Unknown weights"),
        ("weighted", {"weights": [1, -1]}, "positive sum"),
        ("weighted", {"weights": "higher_order", "n_neighbors": 2}, "at least 3 neighbours"),
        ("weighted", {"order": 99}, "order must be from 1 to 4"),
        ("local", {"k_scale": -1}, "k_scale is -1"),
        ("local", {"density_max": 0}, "density_max is 0"),
    ],
)
def test_impossible_parameters(name, options, message):
    with pytest.raises(ValueError, match=message):
        CLASSIFIERS[name]().set_params(**options).fit(*blobs())


def test_too_many_folds_for_the_rows():
    with pytest.raises(ValueError, match="folds x rows"):
        CLASSIFIERS["weighted"](cv=10_000).fit(*blobs(60_000, 1))


def test_a_failed_fit_leaves_the_estimator_as_it_was(make):
    X, y = blobs()
    model = make()
    with pytest.raises(ValueError, match="one class"):
        model.fit(X[:, :3], 0 * y)
    with pytest.raises(NotFittedError):
        model.predict(X)
    assert not [name for name in vars(model) if name.endswith("_")]
    expected = model.fit(X, y).predict(X)
    with pytest.raises(ValueError, match="one class"):
        model.fit(X[:, :3], ["a"] * len(y))
    assert np.array_equal(model.predict(X), expected)


@linux_only
def test_running_out_of_memory_raises_memory_error():
    output = run_python("""
        import resource
        from support import *
        X, y = blobs(100_000, 300)
        model = small_ensemble(n_jobs=2).fit(X[:500], y[:500])
        expected = model.predict(X[:500])
        used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_AS, (used + 400 * 2**20, resource.RLIM_INFINITY))
        # Each thread's projected rows need more than that.
        try:
            model.set_params(n_components=290, base="lda").fit(X, y)
        except MemoryError:
            print(np.array_equal(model.predict(X[:500]), expected))
        try:
            model.set_params(n_blocks=10**6, block_size=1, base="qda").fit(X, y)
        except ValueError as error:
            print("GB, but the limit is 16" in str(error))
    """)
    assert output.split() == ["True", "True"]


@linux_only
def test_a_failed_save_leaves_the_earlier_file_whole(tmp_path):
    output = run_python(f"""
        import resource, signal
        import rpensemble
        from support import *
        path = Path({str(tmp_path)!r}) / "model"
        small_ensemble(n_blocks=2).fit(*blobs()).save(path)
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, resource.RLIM_INFINITY))
        try:
            small_ensemble(n_blocks=200).fit(*blobs()).save(path)
        except OSError:
            print(rpensemble.load(path).n_blocks_, len(list(path.parent.iterdir())))
    """)
    assert output == "2 1"
