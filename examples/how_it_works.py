"""Draws the figure that opens the manual, how_it_works.png. Needs the plot extra."""

import numpy as np
from matplotlib import pyplot

from rpensemble import RandomProjectionClassifier, score_projections

rng = np.random.default_rng(0)
y = np.arange(500) % 2
X = rng.normal(size=(500, 30)) + 0.6 * y[:, None]
X, y, X_new, y_new = X[:100], y[:100], X[100:], y[100:]
block = rng.normal(size=(50, 2, 30))
errors = score_projections(X, y, block, base="lda")

figure, axes = pyplot.subplots(1, 3, figsize=(10, 3.4), layout="constrained")
views = {"1. A typical projection": errors.argsort()[25], "2. The best of 50": errors.argmin()}
for ax, (title, number) in zip(axes[:2], views.items(), strict=True):
    for label, marker in enumerate("ox"):
        ax.scatter(*block[number] @ X[y == label].T, s=18, marker=marker)
    ax.set(title=title, xticks=[], yticks=[], xlabel=f"{errors[number]:.0%} of these rows wrong")

model = RandomProjectionClassifier("lda", 2, random_state=0).fit(X, y)
votes = model.vote_fractions(X_new)[:, 1]
for label, name in enumerate(["healthy", "ill"]):
    axes[2].hist(votes[y_new == label], bins=20, range=(0, 1), alpha=0.7, label=name)
wrong = f"{1 - model.score(X_new, y_new):.0%} of new rows wrong"
axes[2].set(title="3. 500 winners vote", xlabel=f'share of votes for "ill"\n{wrong}', yticks=[])
axes[2].legend()
figure.savefig("how_it_works.png")
