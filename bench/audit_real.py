"""What the audit says of each real set.

usage: python bench/audit_real.py DATA_FOLDER ...
"""

import sys
from pathlib import Path

import numpy as np
from sklearn.dummy import DummyClassifier

from rpensemble import evaluate

for path in sorted(path for folder in sys.argv[1:] for path in Path(folder).glob("*.npz")):
    with np.load(path) as data:
        X, y, groups = data["X"], data["y"], data.get("groups")
    try:
        notes = evaluate(DummyClassifier(), X, y, groups=groups, n_permutations=0).notes
    except ValueError as error:
        notes = [str(error)]
    found = [note.split(".")[0].split(":")[0] for note in notes if "never predicted" not in note]
    print(f"{path.stem:36} {'; '.join(found)}", flush=True)
