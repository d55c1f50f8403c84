"""Pictures of fitted classifiers. Each function draws on ``ax``, or a new one, and returns it."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from sklearn.utils import column_or_1d

from ._auto_projection import AutoProjectionClassifier
from ._local_neighbors import LocalNeighborsClassifier
from ._package import missing_extra
from ._parameters import as_int, invalid
from ._random_projection import RandomProjectionClassifier
from ._tables import view
from ._weighted_neighbors import WeightedNeighborsClassifier

try:
    from matplotlib import colormaps, pyplot
    from matplotlib.axes import Axes
    from matplotlib.colors import ListedColormap
    from matplotlib.ticker import MaxNLocator
except ImportError as error:
    raise missing_extra("plot", error) from error

__all__ = [
    "block_errors",
    "error_by_blocks",
    "error_by_threshold",
    "families",
    "feature_importances",
    "local_k",
    "neighbor_weights",
    "projection",
]

# Users' names are text, whatever matplotlib would make of a $ or an _.
_AS_TYPED: dict[str, Any] = {"parse_math": False, "usetex": False}


def _axes(ax: Axes | None) -> Axes:
    return pyplot.subplots(layout="constrained")[1] if ax is None else ax


def _require(model: object, kind: type) -> None:
    if not isinstance(model, kind):
        raise TypeError(f"This plot is of a {kind.__name__}, but got a {type(model).__name__}.")


def _class_numbers(model: Any, y: ArrayLike) -> NDArray[np.intp]:
    labels = column_or_1d(y)
    if unknown := set(labels.tolist()) - set(model.classes_.tolist()):
        raise ValueError(
            f"y has labels {unknown} that the model was not fitted to. Drop those rows."
        )
    return np.searchsorted(model.classes_, labels)


def _legend(ax: Axes, handles: list[Any], names: list[str], **options: Any) -> None:
    # Set afterwards, since matplotlib drops a label that starts with an underscore.
    legend = ax.legend(handles, ["name"] * len(handles), **options)
    for text, name in zip(legend.get_texts(), names, strict=True):
        text.set(text=name, **_AS_TYPED)


def _named_bars(ax: Axes, names: list[str], values: ArrayLike) -> Any:
    bars = ax.barh(range(len(names)), values)
    ax.set_yticks(range(len(names)), names, **_AS_TYPED)
    ax.set_ylim(len(names) - 0.5, -0.5)
    return bars


def projection(
    model: RandomProjectionClassifier, X: Any, y: ArrayLike, rank: int = 0, ax: Axes | None = None
) -> Axes:
    """The rows under the best winner (or the next, with ``rank``), and its decision boundary.

    For d above 2, this is the plane through the rows' mean along which the class means, and then
    the rows, spread most; the boundary is the winner's within that plane.
    """
    _require(model, RandomProjectionClassifier)
    errors = model.block_errors_
    if not 0 <= as_int("rank", rank) < len(errors):
        raise invalid("rank", rank, f"from 0 to {len(errors) - 1}")
    block = int(np.argsort(errors, kind="stable")[rank])
    matrix = model._fitted.projections([block])[0]
    rows, numbers = model._rows(X), _class_numbers(model, y)
    weights = (matrix / model.scale_).T
    Z = (
        rows @ weights - model.center_ @ weights
        if sparse.issparse(rows)
        else (rows - model.center_) @ weights
    )
    origin, plane = _plane(Z, numbers)
    points = (Z - origin) @ plane.T
    if len(matrix) == 1:
        points[:, 1] = np.random.default_rng(0).uniform(size=len(points))

    ax = _axes(ax)
    low, high = points.min(axis=0), points.max(axis=0)
    margin = 0.05 * np.where(high > low, high - low, 1)
    across, up = np.meshgrid(*np.linspace(low - margin, high + margin, 200).T)
    grid = np.column_stack([across.ravel(), up.ravel()]) @ plane + origin
    regions = model._fitted.classify_projected(block, view(grid), model._execution())
    n_classes = len(model.classes_)
    colours = (
        colormaps["tab10"](range(n_classes))
        if n_classes <= 10
        else colormaps["turbo"](np.linspace(0, 1, n_classes))
    )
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
    _legend(ax, dots, [str(label) for label in model.classes_], ncols=1 + n_classes // 12)
    ax.set_xlabel("first direction")
    ax.set_ylabel("second direction" if len(matrix) > 1 else "jitter")
    ax.set_title(f"Block {block}: estimated error {errors[block]:.1%}")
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
    _require(model, RandomProjectionClassifier)
    shares, numbers = model.vote_fractions(X), _class_numbers(model, y)
    if shares.shape[1] != 2:
        raise ValueError(f"A threshold needs two classes, but the model has {shares.shape[1]}.")
    thresholds = np.unique(np.r_[0, shares[:, 1], 1])
    first, second = (
        np.searchsorted(np.sort(shares[numbers == k, 1]), thresholds, "right") for k in (0, 1)
    )
    ax = _axes(ax)
    ax.step(thresholds, (np.sum(numbers == 0) - first + second) / len(numbers), where="post")
    ax.axvline(model.threshold_, color="C1", linestyle="--", label="fitted threshold")
    ax.set_xlabel(f"threshold on the share of votes for {model.classes_[1]}", **_AS_TYPED)
    ax.set_ylabel("error rate")
    ax.legend()
    return ax


def block_errors(model: RandomProjectionClassifier, ax: Axes | None = None) -> Axes:
    """The distribution of the winners' estimated errors, for each base and d that was tried."""
    _require(model, RandomProjectionClassifier)
    trials = model.trials_
    ax = _axes(ax)
    lines = [ax.ecdf(trial.block_errors) for trial in trials]
    bases = [
        trial.base if isinstance(trial.base, str) else type(trial.base).__name__ for trial in trials
    ]
    _legend(
        ax,
        lines,
        [f"{base}, d = {trial.n_components}" for base, trial in zip(bases, trials, strict=True)],
    )
    ax.set_xlabel("estimated error of a block's winner")
    ax.set_ylabel("share of blocks")
    return ax


def error_by_blocks(
    model: RandomProjectionClassifier, X: Any, y: ArrayLike, ax: Axes | None = None
) -> Axes:
    """The error on these rows when only the first so many blocks vote."""
    _require(model, RandomProjectionClassifier)
    counts = np.unique(np.geomspace(1, model.n_blocks_, 30).round().astype(int))
    numbers = _class_numbers(model, y)
    errors = []
    for count in counts:
        shares = model.vote_fractions(X, count)
        proba = model._fitted.proba_from_votes(shares.ravel()).reshape(shares.shape)
        errors.append(np.mean(proba.argmax(axis=1) != numbers))
    ax = _axes(ax)
    ax.semilogx(counts, errors, marker=".")
    ax.set_xlabel("blocks")
    ax.set_ylabel("error rate")
    return ax


def feature_importances(
    model: RandomProjectionClassifier | AutoProjectionClassifier,
    top: int = 20,
    feature_names: ArrayLike | None = None,
    ax: Axes | None = None,
) -> Axes:
    """The ``top`` most important features, under the names that they had in ``fit`` by default."""
    importances = model.feature_importances_
    if feature_names is None:
        feature_names = getattr(
            model, "feature_names_in_", [f"x{j}" for j in range(len(importances))]
        )
    names = np.asarray(feature_names, dtype=object)
    if names.shape != importances.shape:
        raise ValueError(f"feature_names has shape {names.shape}. Give {len(importances)} names.")
    if as_int("top", top) < 1:
        raise invalid("top", top, "at least 1")
    order = np.argsort(-importances, kind="stable")[:top]
    ax = _axes(ax)
    _named_bars(ax, [str(name) for name in names[order]], importances[order])
    ax.set_xlabel("importance")
    return ax


def families(model: AutoProjectionClassifier, ax: Axes | None = None) -> Axes:
    """Each family's weight in the combination, labelled with its cross-fitted error alone."""
    _require(model, AutoProjectionClassifier)
    names, errors, weights = zip(
        *sorted(model.families_, key=lambda own: (-round(own.weight, 3), own.error)), strict=True
    )
    ax = _axes(ax)
    ax.bar_label(
        _named_bars(ax, list(names), weights), [f"{error:.0%}" for error in errors], padding=3
    )
    ax.set_xlim(0, 1.2 * max(weights))
    ax.set_xlabel("weight (labels: error alone)")
    return ax


def neighbor_weights(model: WeightedNeighborsClassifier, ax: Axes | None = None) -> Axes:
    """The weight of each rank. Several models can share one ``ax``."""
    _require(model, WeightedNeighborsClassifier)
    weights = model.weights_
    # The bagged schemes have a long tail that no eye could see.
    visible = np.flatnonzero(np.abs(weights) >= 1e-3 * np.abs(weights).max())[-1] + 1
    scheme = model.weights if isinstance(model.weights, str) else "given"
    ax = _axes(ax)
    ax.stairs(
        weights[:visible],
        np.arange(visible + 1) + 0.5,
        linewidth=1.5,
        label=f"{scheme}, k = {model.n_neighbors_}",
    )
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    ax.set_xlabel("rank of the neighbour")
    ax.set_ylabel("weight")
    ax.legend()
    return ax


def local_k(
    model: LocalNeighborsClassifier,
    X: Any,
    features: tuple[int, int] = (0, 1),
    ax: Axes | None = None,
) -> Axes:
    """Each row's k, as colour over two ``features``, or against the only feature."""
    _require(model, LocalNeighborsClassifier)
    ks, rows = model.local_k(X), model._rows(X)
    names = getattr(model, "feature_names_in_", [f"x{j}" for j in range(rows.shape[1])])
    ax = _axes(ax)
    if rows.shape[1] == 1:
        ax.scatter(rows[:, 0], ks, s=10)
        ax.set_xlabel(names[0], **_AS_TYPED)
        ax.set_ylabel("k")
        return ax
    across, up = features
    ax.figure.colorbar(ax.scatter(rows[:, across], rows[:, up], c=ks, s=10), ax=ax, label="k")
    ax.set_xlabel(names[across], **_AS_TYPED)
    ax.set_ylabel(names[up], **_AS_TYPED)
    return ax
