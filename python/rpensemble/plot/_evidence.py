"""Pictures of what ``evaluate`` found."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from sklearn.metrics import ConfusionMatrixDisplay, roc_curve

from .. import _core
from ._common import AS_TYPED, add_legend_below, class_colours, new_axes, shortened, told_apart

# With more classes, bands would hide the curves, and counts would not fit their cells.
_MOST_BANDS = 4
_MOST_COUNTS = 16


def _require_evaluation(evaluation: Any) -> None:
    # An Evaluation draws itself with these functions, so they cannot import its class.
    if not hasattr(evaluation, "permutations"):
        raise TypeError(f"This plot is of an Evaluation, but got a {type(evaluation).__name__}.")


def _bounds(shares: Any, groups: Any) -> Any:
    found = _core.share_intervals(np.ravel(shares).tolist(), groups.tolist())
    return np.squeeze([[one.lower for one in found], [one.upper for one in found]])


def _unit_square(ax: Axes) -> None:
    ax.plot([0, 1], [0, 1], color="0.6", linestyle=":", linewidth=1)
    ax.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.02))


def _curve(members: Any, scores: Any, pools: Any) -> tuple[Any, Any]:
    """The mean of the pools' ROC curves, with the weights that they have in the AUC."""
    masks = [pools == pool for pool in np.unique(pools)] if pools is not None else []
    masks = [own for own in masks if 0 < members[own].mean() < 1] or [np.ones_like(members)]
    curves = [roc_curve(members[own], scores[own], drop_intermediate=False)[:2] for own in masks]
    corners = np.unique(np.concatenate([false for false, _ in curves]))
    # Just before and just after each corner, since a curve may rise straight up there.
    false = np.column_stack([corners - 1e-9, corners + 1e-9]).ravel()
    heights = [np.interp(false, across, up, left=0) for across, up in curves]
    weights = [own.sum() * members[own].var() for own in masks]
    return false.clip(0, 1), np.average(heights, axis=0, weights=weights).clip(0, 1)


def roc(evaluation: Any, ax: Axes | None = None) -> Axes:
    """The ROC curve of the second class, or of each class against the rest.

    The band joins the corners of each point's 95% intervals for sensitivity and specificity.
    """
    _require_evaluation(evaluation)
    ax, classes = new_axes(ax), evaluation.classes
    shown = [1] if len(classes) == 2 else range(len(classes))
    lines = []
    for k, colour in zip(shown, class_colours(len(shown)), strict=True):
        members = evaluation.y == k
        false, true = _curve(members, evaluation.proba[:, k], evaluation.pools)
        lines += ax.plot(false, true, color=colour)
        if len(shown) <= _MOST_BANDS:
            left, right = _bounds(false, evaluation.groups[~members])
            low, high = _bounds(true, evaluation.groups[members])
            outline = np.r_[0, left, 1, right[::-1]], np.r_[0, high, 1, low[::-1]]
            ax.fill(*outline, color=colour, alpha=0.15, linewidth=0)
    _unit_square(ax)
    auc, lower, upper = evaluation.metrics["auc"]
    ax.set(xlabel="false positive rate", title=f"AUC {auc:.3f} ({lower:.3f} to {upper:.3f})")
    ax.set_ylabel("sensitivity" + f" for {shortened(classes[1])}" * (len(shown) == 1), **AS_TYPED)
    if len(shown) > 1:
        add_legend_below(ax, lines, classes)
    return ax


def calibration(evaluation: Any, ax: Axes | None = None) -> Axes:
    """Whether the held-out probabilities come true, in bins of equal size with 95% intervals.

    With more than two classes, the probability is that of each row's most probable class.
    """
    _require_evaluation(evaluation)
    proba, y = evaluation.proba, evaluation.y
    is_binary = proba.shape[1] == 2
    claimed, came_true = (
        (proba[:, 1], y == 1) if is_binary else (proba.max(axis=1), proba.argmax(axis=1) == y)
    )
    edges = np.quantile(claimed, np.linspace(0, 1, 1 + np.clip(len(y) // 15, 2, 10))[1:-1])
    bins = np.searchsorted(edges, claimed)
    points = []
    for rows in (bins == number for number in np.unique(bins)):
        share = came_true[rows].mean()
        points.append((claimed[rows].mean(), share, *_bounds(share, evaluation.groups[rows])))
    across, shares, low, high = np.transpose(points)
    ax = new_axes(ax)
    ax.errorbar(across, shares, [shares - low, high - shares], marker="o", capsize=3)
    _unit_square(ax)
    name = shortened(evaluation.classes[1]) if is_binary else "the most probable class"
    ax.set_xlabel(f"held-out probability of {name}", **AS_TYPED)
    ax.set(ylabel="share of rows of that class", title="Calibration")
    return ax


def confusion(evaluation: Any, ax: Axes | None = None) -> Axes:
    """The held-out rows, counted by their true class and their predicted class."""
    _require_evaluation(evaluation)
    n_classes = len(evaluation.classes)
    ax, has_counts = new_axes(ax, list(evaluation.classes)), n_classes <= _MOST_COUNTS
    ConfusionMatrixDisplay(evaluation.confusion).plot(
        ax=ax,
        cmap="Blues",
        include_values=has_counts,
        colorbar=not has_counts,
        values_format="d",
        text_kw={"fontsize": "small"},
    )
    names = told_apart(evaluation.classes, 24)
    slanted: dict[str, Any] = {}
    if n_classes * max(map(len, names)) > 30:
        slanted = {"rotation": 60, "ha": "right", "rotation_mode": "anchor"}
    ax.set_xticks(range(n_classes), names, fontsize="small", **AS_TYPED | slanted)
    ax.set_yticks(range(n_classes), told_apart(evaluation.classes), fontsize="small", **AS_TYPED)
    ax.set(xlabel="predicted class", ylabel="true class", aspect="auto")
    return ax


def permutations(evaluation: Any, ax: Axes | None = None) -> Axes:
    """The test's statistic under permuted labels, and under the true ones."""
    _require_evaluation(evaluation)
    if (test := evaluation.permutations) is None:
        raise ValueError("This evaluation made no permutations. Pass n_permutations='auto'.")
    ax = new_axes(ax)
    label = f"{len(test.permuted)} permutations"
    ax.hist(test.permuted, bins="sqrt", color="0.65", edgecolor="0.4", label=label)
    ax.axvline(test.observed, color="C3", label="true labels")
    ax.set(xlabel=test.statistic, ylabel="permutations", title=f"p = {test.p_value:.3g}")
    ax.legend()
    return ax


def held_out_scores(evaluation: Any, ax: Axes | None = None) -> Axes:
    """Each row's held-out probability of the second class, or with more classes of its own.

    A cross marks a row whose own class is not the most probable.
    """
    _require_evaluation(evaluation)
    proba, y, classes = evaluation.proba, evaluation.y, evaluation.classes
    is_binary = len(classes) == 2
    scores = proba[:, 1] if is_binary else proba[np.arange(len(y)), y]
    heights = y + np.random.default_rng(0).uniform(-0.3, 0.3, len(y))
    ax, right = new_axes(ax, list(classes)), proba.argmax(axis=1) == y
    colours = class_colours(len(classes))[y]
    for rows, marker in ((right, "o"), (~right, "x")):
        ax.scatter(scores[rows], heights[rows], s=16, marker=marker, color=colours[rows])
    ax.set_yticks(range(len(classes)), told_apart(classes), **AS_TYPED)
    ax.set(xlim=(-0.02, 1.02), ylim=(len(classes) - 0.5, -0.5), ylabel="true class")
    name = shortened(classes[1], 24) if is_binary else "the true class"
    ax.set_xlabel(f"held-out probability of {name}", **AS_TYPED)
    return ax
