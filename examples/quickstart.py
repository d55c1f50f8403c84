"""Cross-validated error and time on real data, beside a random forest's."""

import time

from sklearn.datasets import load_breast_cancer
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import StratifiedKFold, cross_val_score

from rpensemble import AutoProjectionClassifier, RandomProjectionClassifier, build_info

X, y = load_breast_cancer(return_X_y=True)
folds = StratifiedKFold(5, shuffle=True, random_state=0)
print(f"Wisconsin breast cancer, {X.shape[0]} rows, {X.shape[1]} features; {build_info()['simd']}")
for model in (
    RandomProjectionClassifier(random_state=0),
    AutoProjectionClassifier(random_state=0),
    RandomForestClassifier(500, n_jobs=-1, random_state=0),
):
    start = time.perf_counter()
    error = 1 - cross_val_score(model, X, y, cv=folds).mean()
    print(f"{type(model).__name__:28} error {error:5.1%}   {time.perf_counter() - start:5.2f} s")
