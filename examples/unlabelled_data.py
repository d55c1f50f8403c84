"""Unlabelled rows show where the data are sparse, and so where fewer neighbours should vote."""

import numpy as np

from rpensemble import LocalNeighborsClassifier, WeightedNeighborsClassifier, datasets

errors = []
for seed in range(20):
    X, y = datasets.make_setting(1, 6000, n_features=2, random_state=seed)
    labelled, unlabelled, test = slice(1000), slice(1000, 4000), slice(4000, None)
    plain = WeightedNeighborsClassifier("uniform", scaling=None, random_state=0)
    local = LocalNeighborsClassifier(scaling=None, random_state=0)
    plain.fit(X[labelled], y[labelled])
    local.fit(X[labelled], y[labelled], X_unlabeled=X[unlabelled])
    errors.append([1 - model.score(X[test], y[test]) for model in (plain, local)])

print("one k: {:.1%}   local k: {:.1%}   best possible: 24.2%".format(*np.mean(errors, axis=0)))
print("k at the centre and in the tail:", *local.local_k([[0, 0], [5, 5]]))
