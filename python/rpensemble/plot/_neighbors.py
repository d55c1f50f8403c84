"""Pictures of the neighbour classifiers."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from .._local_neighbors import LocalNeighborsClassifier
from .._weighted_neighbors import WeightedNeighborsClassifier
from ._common import AS_TYPED, column_names, new_axes, require


def neighbor_weights(model: WeightedNeighborsClassifier, ax: Axes | None = None) -> Axes:
    """The weight of each rank. Several models can share one ``ax``."""
    require(model, WeightedNeighborsClassifier)
    weights = model.weights_
    # The bagged schemes have a long tail that no eye could see.
    visible = np.flatnonzero(np.abs(weights) >= 1e-3 * np.abs(weights).max())[-1] + 1
    scheme = model.weights if isinstance(model.weights, str) else "given"
    ax = new_axes(ax)
    label = f"{scheme}, k = {model.n_neighbors_}"
    ax.stairs(weights[:visible], np.arange(visible + 1) + 0.5, linewidth=1.5, label=label)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    ax.set(xlabel="rank of the neighbour", ylabel="weight")
    ax.legend()
    return ax


def local_k(
    model: LocalNeighborsClassifier,
    X: Any,
    features: tuple[int, int] = (0, 1),
    ax: Axes | None = None,
) -> Axes:
    """Each row's k, as colour over two ``features``, or against the only feature."""
    require(model, LocalNeighborsClassifier)
    ks, rows = model.local_k(X), model._rows(X)
    names = column_names(model)
    ax = new_axes(ax)
    if rows.shape[1] == 1:
        ax.scatter(rows[:, 0], ks, s=10)
        ax.set_xlabel(names[0], **AS_TYPED)
        ax.set_ylabel("k")
        return ax
    across, up = features
    ax.figure.colorbar(ax.scatter(rows[:, across], rows[:, up], c=ks, s=10), ax=ax, label="k")
    ax.set_xlabel(names[across], **AS_TYPED)
    ax.set_ylabel(names[up], **AS_TYPED)
    return ax
