"""Build the programs in cpp/ against the installed package, and compare them with Python.

Needs CMake and a C++ compiler. It works in the current folder.
"""

import subprocess
from pathlib import Path

import numpy as np
from sklearn.datasets import load_wine

import rpensemble

wine = load_wine()
X, y = wine.data, wine.target_names[wine.target]
model = rpensemble.AutoProjectionClassifier(random_state=0).fit(X[::2], y[::2])
model.save("wine.rpe")
np.savetxt("wine.txt", X[1::2])

source, prefix = Path(__file__).parent / "cpp", rpensemble.cmake_prefix()
subprocess.run(
    ["cmake", "-S", source, "-B", "build/example", f"-DCMAKE_PREFIX_PATH={prefix}"], check=True
)
subprocess.run(["cmake", "--build", "build/example"], check=True)
output = subprocess.check_output(["build/example/predict", "wine.rpe", "wine.txt"], text=True)

table = np.array([line.split("\t") for line in output.splitlines()])
np.testing.assert_array_equal(table[:, 0], model.predict(X[1::2]))
np.testing.assert_array_equal(table[:, 1:].astype(float), model.predict_proba(X[1::2]))
print(f"C++ gave the same labels and probabilities for all {len(table)} rows")

# Three weak features of 30 wines, so that the p-value is not simply the least possible.
X, y = wine.data[::6][:, [2, 4, 7]], wine.target[::6]
np.savetxt("study.txt", np.c_[y, X])
output = subprocess.check_output(["build/example/evaluate", "study.txt", "3", "7"], text=True)
result = rpensemble.evaluate(rpensemble.AutoProjectionClassifier(), X, y, random_state=7)
lines = [
    result.method,
    *("{:15} {:.9f} ({:.9f} to {:.9f})".format(name, *one) for name, one in result.metrics.items()),
    f"p = {result.p_value:.9f}, from {result.n_permutations} permutations",
    *result.notes,
]
np.testing.assert_equal(output.splitlines(), lines)
print(f"C++ printed the same evaluation as Python:\n{output}")
