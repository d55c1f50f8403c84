"""A real study, from the table to its report, beside a random forest.

Writes report.html. Needs the plot extra.
"""

import time

from sklearn.datasets import load_breast_cancer
from sklearn.ensemble import RandomForestClassifier

from rpensemble import AutoProjectionClassifier, evaluate

data = load_breast_cancer()
X, y = data.data, data.target_names[data.target]
print(f"Wisconsin breast cancer: {X.shape[0]} biopsies, {X.shape[1]} measurements of each.\n")

for model in (RandomForestClassifier(), AutoProjectionClassifier()):
    start = time.perf_counter()
    error = evaluate(model, X, y, n_permutations=0, random_state=0).metrics["error"].estimate
    print(f"{type(model).__name__:26} error {error:.1%} in {time.perf_counter() - start:.1f} s")

result = evaluate(AutoProjectionClassifier(), X, y, random_state=0)
result.save_html("report.html")
print(f"\n{result}\n\nOpen report.html to see the figures.")
