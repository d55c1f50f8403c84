"""CI runs this on an emulated processor that has no AVX."""

import rpensemble

assert rpensemble.build_info()["simd_available"] == ["baseline"]
X, y = rpensemble.datasets.make_setting(1, 60, n_features=5, random_state=0)
for model in (
    rpensemble.RandomProjectionClassifier(n_blocks=10, block_size=4),
    rpensemble.AutoProjectionClassifier(effort=0.02),
    rpensemble.WeightedNeighborsClassifier(),
    rpensemble.LocalNeighborsClassifier(),
):
    assert model.set_params(random_state=0).fit(X, y).score(X, y) > 0.7
print("All four classifiers run without AVX")
