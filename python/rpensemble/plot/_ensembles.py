"""Pictures of the inner workings of the ensembles."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from numpy.typing import ArrayLike, NDArray
from scipy import sparse

from .._auto_projection import AutoProjectionClassifier
from .._parameters import as_int, invalid
from .._random_projection import RandomProjectionClassifier
from .._tables import view
from ._common import (
    AS_TYPED,
    add_legend,
    class_colours,
    class_numbers,
    named_bars,
    new_axes,
    require,
)


def projection(
    model: RandomProjectionClassifier, X: Any, y: ArrayLike, rank: int = 0, ax: Axes | None = None
) -> Axes:
    """The rows under the best winner (or the next, with ``rank``), and its decision boundary.

    For d above 2, this is the plane through the rows' mean along which the class means, and then
    the rows, spread most; the boundary is the winner's within that plane.
    """
    require(model, RandomProjectionClassifier)
    errors = model.block_errors_
    if not 0 <= as_int("rank", rank) < len(errors):
        raise invalid("rank", rank, f"from 0 to {len(errors) - 1}")
    block = int(np.argsort(errors, kind="stable")[rank])
    matrix = model._fitted.projections([block])[0]
    rows, numbers = model._rows(X), class_numbers(model, y)
    weights = (matrix / model.scale_).T
    center = model.center_
    Z = rows @ weights - center @ weights if sparse.issparse(rows) else (rows - center) @ weights
    origin, plane = _plane(Z, numbers)
    points = (Z - origin) @ plane.T
    if len(matrix) == 1:
        points[:, 1] = np.random.default_rng(0).uniform(size=len(points))

    ax = new_axes(ax)
    low, high = points.min(axis=0), points.max(axis=0)
    margin = 0.05 * np.where(high > low, high - low, 1)
    across, up = np.meshgrid(*np.linspace(low - margin, high + margin, 200).T)
    grid = np.column_stack([across.ravel(), up.ravel()]) @ plane + origin
    regions = model._fitted.classify_projected(block, view(grid), model._execution())
    n_classes = len(model.classes_)
    colours = class_colours(n_classes)
    shading: dict[str, Any] = {
        "cmap": ListedColormap(colours),
        "vmin": -0.5,
        "vmax": n_classes - 0.5,
    }
    extent = (across.min(), across.max(), up.min(), up.max())
    ax.imshow(
        regions.reshape(across.shape),
        origin="lower",
        extent=extent,
        aspect="auto",
        alpha=0.2,
        interpolation="nearest",
        **shading,
    )
    dots = [
        ax.scatter(points[numbers == k, 0], points[numbers == k, 1], s=14, color=colours[k])
        for k in range(n_classes)
    ]
    add_legend(ax, dots, [str(label) for label in model.classes_], ncols=1 + n_classes // 12)
    ax.set(xlabel="first direction", ylabel="second direction" if len(matrix) > 1 else "jitter")
    ax.set_title(f"The winner of block {block}")
    return ax


def _plane(
    Z: NDArray[np.float64], numbers: NDArray[np.intp]
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """An origin and two orthonormal directions; for d = 1 the second is zero."""
    d = Z.shape[1]
    if d <= 2:
        return np.zeros(d), np.eye(2, d)
    origin = Z.mean(axis=0)
    means = np.array([Z[numbers == k].mean(axis=0) for k in np.unique(numbers)]) - origin
    frame = np.linalg.svd(means)[2]
    rest = (Z - origin) @ frame[1:].T
    return origin, np.array([frame[0], np.linalg.eigh(rest.T @ rest)[1][:, -1] @ frame[1:]])


def error_by_threshold(
    model: RandomProjectionClassifier, X: Any, y: ArrayLike, ax: Axes | None = None
) -> Axes:
    """The error on these rows against the threshold on the share of votes for ``classes_[1]``."""
    require(model, RandomProjectionClassifier)
    shares, numbers = model.vote_fractions(X), class_numbers(model, y)
    if shares.shape[1] != 2:
        raise ValueError(f"A threshold needs two classes, but the model has {shares.shape[1]}.")
    thresholds = np.unique(np.r_[0, shares[:, 1], 1])
    first, second = (
        np.searchsorted(np.sort(shares[numbers == k, 1]), thresholds, "right") for k in (0, 1)
    )
    ax = new_axes(ax)
    ax.step(thresholds, (np.sum(numbers == 0) - first + second) / len(numbers), where="post")
    ax.axvline(model.threshold_, color="C1", linestyle="--", label="fitted threshold")
    ax.set_xlabel(f"threshold on the share of votes for {model.classes_[1]}", **AS_TYPED)
    ax.set_ylabel("error rate")
    ax.legend()
    return ax


def block_errors(model: RandomProjectionClassifier, ax: Axes | None = None) -> Axes:
    """The errors by which the winners were chosen, for each base and d that was tried.

    Each is the least of its block, and so is too low. The legend has the held-out errors.
    """
    require(model, RandomProjectionClassifier)
    trials = model.trials_
    ax = new_axes(ax)
    lines = [ax.ecdf(trial.block_errors) for trial in trials]
    names = []
    for (base, d, _), error in zip(trials, model.trial_errors_, strict=True):
        name = f"{base if isinstance(base, str) else type(base).__name__}, d = {d}"
        names.append(name if np.isnan(error) else f"{name}: held-out error {error:.1%}")
    add_legend(ax, lines, names)
    ax.set_xlabel("error by which a winner was chosen (optimistic)")
    ax.set_ylabel("share of blocks")
    return ax


def error_by_blocks(
    model: RandomProjectionClassifier, X: Any, y: ArrayLike, ax: Axes | None = None
) -> Axes:
    """The error on these rows when only the first so many blocks vote."""
    require(model, RandomProjectionClassifier)
    counts = np.unique(np.geomspace(1, model.n_blocks_, 30).round().astype(int))
    numbers = class_numbers(model, y)
    errors = []
    for count in counts:
        shares = model.vote_fractions(X, count)
        proba = model._fitted.proba_from_votes(shares.ravel())
        errors.append(np.mean(proba.argmax(axis=1) != numbers))
    ax = new_axes(ax)
    ax.semilogx(counts, errors, marker=".")
    ax.set(xlabel="blocks", ylabel="error rate")
    return ax


def families(model: AutoProjectionClassifier, ax: Axes | None = None) -> Axes:
    """Each family's weight in the combination, labelled with its held-out error alone.

    The least of those errors is too low, having been picked from many. The title has the estimate.
    """
    require(model, AutoProjectionClassifier)
    ranked = sorted(model.families_, key=lambda family: (-round(family.weight, 3), family.error))
    names, errors, weights = zip(*ranked, strict=True)
    ax = new_axes(ax, names)
    bars = named_bars(ax, list(names), weights)
    ax.bar_label(bars, [f"{error:.0%}" for error in errors], padding=3, fontsize="small")
    ax.tick_params(axis="y", labelsize="small")
    ax.set_xlim(0, 1.25 * max(weights))
    ax.set_xlabel("weight (labels: error alone)")
    ax.set_title(f"Together: error {model.cv_error_:.1%}")
    return ax
