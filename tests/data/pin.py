"""Saves the permanent models of a format version, with what they predict.

usage: python tests/data/pin.py FOLDER

Run it once, with the release that first writes that version, on a machine with AVX-512. The cases
reach every stored branch. tests/python/test_pinned_models.py holds later releases to the results.
"""

import os
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1] / "python"))
from pinned import CASES, DATA_SETS, as_input, results

import rpensemble

# A pickle holds the bytes of the file, so a few for each estimator cover what it adds to them.
PICKLED = {"qda_sparse", "warm_start", "auto_panel_frame", "weighted_tied", "local_messy"}


def fit_all(folder):
    arrays = {name: make(np.random.default_rng(1)) for name, make in DATA_SETS.items()}
    np.savez_compressed(
        folder / "data.npz",
        **{
            f"{name}/{part}": array
            for name, (X, y) in arrays.items()
            for part, array in (("X", X.astype(np.float32)), ("y", y))
        },
    )
    for name, (data, make) in CASES.items():
        X, y, _ = as_input(folder, data)
        model = make().fit(X, y)
        if name in PICKLED or name.endswith("own_code"):
            (folder / f"{name}.pickle").write_bytes(pickle.dumps(model, protocol=5))
        if not name.endswith("own_code"):
            model.save(folder / f"{name}.rpe")


def record(folder):
    expected = {}
    for name, (data, _) in CASES.items():
        if name.endswith("own_code"):
            model = pickle.loads((folder / f"{name}.pickle").read_bytes())
        else:
            model = rpensemble.load(folder / f"{name}.rpe")
        for what, values in results(model, as_input(folder, data)[2], folder).items():
            expected[f"{name}/{what}"] = values
    np.savez_compressed(folder / f"expected_{rpensemble.build_info()['simd']}.npz", **expected)


if __name__ == "__main__":
    target = Path(sys.argv[1])
    if "RPENSEMBLE_SIMD" in os.environ:
        record(target)
    else:
        target.mkdir(exist_ok=True)
        fit_all(target)
        for simd in rpensemble.build_info()["simd_available"]:
            environment = os.environ | {"RPENSEMBLE_SIMD": simd}
            subprocess.run([sys.executable, *sys.argv], env=environment, check=True)
