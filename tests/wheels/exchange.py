"""Models that one system saves have to open on another, and predict the same there.

usage: python tests/wheels/exchange.py save|check FOLDER
"""

import pickle
import sys
import warnings
from pathlib import Path

import numpy as np

import rpensemble

sys.path.append(str(Path(__file__).parents[1] / "python"))
from pinned import CASES, as_input
from support import DATA

action, folder = sys.argv[1], Path(sys.argv[2])
folder.mkdir(exist_ok=True)
warnings.simplefilter("ignore", rpensemble.StudyWarning)
distances = []
for name, (data, make) in CASES.items():
    X, y, X_new = as_input(DATA / "version_2", data)
    file, pickled = folder / f"{name}.rpe", folder / f"{name}.pickle"
    has_file = "own_code" not in name
    if action == "save":
        model = make().fit(X, y)
        pickled.write_bytes(pickle.dumps((model, model.predict_proba(X_new))))
        if has_file:
            model.save(file)
        continue
    model, expected = pickle.loads(pickled.read_bytes())
    for opened in [model, rpensemble.load(file)] if has_file else [model]:
        distances.append(np.abs(opened.predict_proba(X_new) - expected).max())
        assert distances[-1] < 1e-4, (name, distances[-1])
if distances:
    print(f"{len(distances)} models opened. Probabilities differ by at most {max(distances):.0e}.")
