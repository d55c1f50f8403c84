"""100 rows and 5,000 features: fit, estimate the error, and name the features that matter.

Writes wide_data.png. Needs the plot extra.
"""

import numpy as np
from matplotlib import pyplot

from rpensemble import AutoProjectionClassifier, plot

# Four genes are raised in the ill, and a fifth only varies more.
rng = np.random.default_rng(0)
ill = np.arange(1100) % 2 == 1
X = rng.normal(size=(len(ill), 5000))
X[ill, :4] += 1.2
X[ill, 4] *= 3
y = np.where(ill, "ill", "well")
names = np.array([f"gene_{j}" for j in range(X.shape[1])])

model = AutoProjectionClassifier(random_state=0).fit(X[:100], y[:100])
print(f"estimated error {model.cv_error_:.1%} +- {model.cv_error_se_:.1%}")
print(f"test error      {1 - model.score(X[100:], y[100:]):.1%}")
print("top features   ", *names[np.argsort(-model.feature_importances_)[:5]])

figure, (left, right) = pyplot.subplots(1, 2, figsize=(10, 4), layout="constrained")
plot.feature_importances(model, top=12, feature_names=names, ax=left)
plot.families(model, ax=right)
figure.savefig("wide_data.png")
