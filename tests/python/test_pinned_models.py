"""Models that releases saved. The files are permanent: a failure here calls for a migration."""

import pickle
import platform

import numpy as np
import pytest
from pinned import CASES, as_input, results
from sklearn.base import clone
from support import DATA

import rpensemble

PINNED = [
    path
    for path in sorted(DATA.glob("version_*/*"))
    if path.stem in CASES and path.suffix in (".rpe", ".pickle")
]
every_file = pytest.mark.parametrize(
    "path", PINNED, ids=lambda path: f"{path.parent.name}/{path.name}"
)


def opened(path):
    return rpensemble.load(path) if path.suffix == ".rpe" else pickle.loads(path.read_bytes())


def assert_as_pinned(model, path):
    # The results were recorded on x86. Arm rounds nearly as AVX2 does.
    exact = platform.machine() in ("x86_64", "AMD64")
    simd = rpensemble.build_info()["simd"] if exact else "avx2"
    found = results(model, as_input(path.parent, CASES[path.stem][0])[2], path.parent)
    with np.load(path.parent / f"expected_{simd}.npz") as expected:
        assert sorted(found) == sorted(
            key.split("/")[1] for key in expected if key.split("/")[0] == path.stem
        )
        # Release 0.2 explained a row from the class frequencies, not from the mean output.
        found.pop("explanation", None)
        for what, values in found.items():
            np.testing.assert_allclose(
                values, expected[f"{path.stem}/{what}"], atol=1e-6 if exact else 1e-4, err_msg=what
            )


@every_file
def test_it_gives_what_it_gave_and_saves_again(path, tmp_path):
    model = opened(path)
    assert_as_pinned(model, path)
    assert_as_pinned(pickle.loads(pickle.dumps(model)), path)
    if not path.stem.endswith("own_code"):
        model.save(tmp_path / "again")
        assert_as_pinned(rpensemble.load(tmp_path / "again"), path)


@every_file
def test_its_clone_is_the_estimator_that_was_fitted(path):
    found, expected = clone(opened(path)), CASES[path.stem][1]()
    assert type(found) is type(expected)
    assert repr(found.get_params()) == repr(expected.get_params())


@pytest.mark.parametrize("path", [path for path in PINNED if "warm_start" in path.name], ids=str)
def test_a_warm_start_goes_on(path):
    X, y, _ = as_input(path.parent, CASES[path.stem][0])
    model = opened(path).set_params(n_blocks=30).fit(X, y)
    assert model.n_blocks_ == 30
    assert model.set_params(n_blocks=40).fit(X, y).n_blocks_ == 40
