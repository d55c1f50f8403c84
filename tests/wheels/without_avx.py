"""CI runs this on an emulated processor that has no AVX.

It loads the extension alone, so that only our code is on trial, and not NumPy's BLAS.
"""

import random
import sys
from array import array
from importlib.util import find_spec

sys.path[:0] = find_spec("rpensemble").submodule_search_locations
core = __import__("_core")
assert core.build_info()["simd_available"] == ["baseline"]

random.seed(0)
n, p = 40, 4
y = array("i", [row % 2 for row in range(n)])
values = array("d", [random.gauss(3 * label, 1) for label in y for _ in range(p)])
X = core.MatrixView(memoryview(values).cast("B").cast("d", (n, p)))
data, execution = core.TrainingData(X, y, array("i")), core.Execution(1)

single, auto = core.RandomProjectionOptions(), core.AutoProjectionOptions()
single.n_blocks, auto.effort = 10, 0.02
assert core.RandomProjectionClassifier.fit(data, single, execution).cross_fit().error < 0.2
assert core.AutoProjectionClassifier.fit(data, auto, execution).cross_fit().error < 0.2
weighted = core.WeightedNeighborsClassifier.fit(data, core.WeightedNeighborsOptions(), execution)
local = core.LocalNeighborsClassifier.fit(data, core.LocalNeighborsOptions(), execution)
assert weighted.n_neighbors >= 1
assert local.k_scale > 0
print("All four classifiers fit without AVX")
