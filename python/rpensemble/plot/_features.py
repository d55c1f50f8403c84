"""Pictures of what the features contribute."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.base import clone

from .._auto_projection import AutoProjectionClassifier
from .._parameters import as_int, invalid
from .._random_projection import RandomProjectionClassifier
from .._signature import SignatureSelector
from .._tables import take_rows
from ._common import (
    AS_TYPED,
    add_legend_below,
    class_colours,
    column_names,
    first_few,
    named_bars,
    new_axes,
    require,
    shortened,
    told_apart,
)


def feature_importances(
    model: RandomProjectionClassifier | AutoProjectionClassifier,
    top: int = 20,
    feature_names: ArrayLike | None = None,
    ax: Axes | None = None,
) -> Axes:
    """The ``top`` most important features, under the names that they had in ``fit`` by default."""
    importances = model.feature_importances_
    if feature_names is None:
        feature_names = column_names(model)
    names = np.asarray(feature_names, dtype=object)
    if names.shape != importances.shape:
        raise ValueError(f"feature_names has shape {names.shape}. Give {len(importances)} names.")
    order = first_few(np.argsort(-importances, kind="stable"), top)
    ax = new_axes(ax, list(names[order]))
    named_bars(ax, list(names[order]), importances[order])
    ax.set_xlabel("importance")
    return ax


def importance_spectrum(
    model: RandomProjectionClassifier | AutoProjectionClassifier,
    wavelengths: ArrayLike | None = None,
    X: Any = None,
    ax: Axes | None = None,
) -> Axes:
    """Importance along the wavelength axis, with the mean of the rows ``X`` behind it if given.

    By default the wavelengths are the columns' names, if those are numbers, or else their places.
    """
    importances = model.feature_importances_
    try:
        places = np.asarray(column_names(model) if wavelengths is None else wavelengths, float)
        label = "wavelength"
    except ValueError:
        if wavelengths is not None:
            raise
        places, label = np.arange(float(len(importances))), "column"
    if places.shape != importances.shape:
        raise ValueError(f"wavelengths has shape {places.shape}. Give {len(importances)} numbers.")
    ax = new_axes(ax)
    order = np.argsort(places, kind="stable")
    steps = np.diff(places[order])
    # Nothing is drawn across a stretch that is far wider than the steps on both sides of it.
    beside = np.maximum(np.r_[0, steps[:-1]], np.r_[steps[1:], 0])
    breaks = np.flatnonzero((steps > 3 * beside) & (len(steps) > 2)) + 1
    across = np.insert(places[order], breaks, np.nan)
    ax.fill_between(
        across, np.insert(importances[order], breaks, np.nan), linewidth=0.6, edgecolor="C0"
    )
    falls = np.all(np.diff(places) < 0)
    ax.set(xlabel=label, ylabel="importance", ylim=(0, None))
    ax.set_xlim(*across[[-1, 0] if falls else [0, -1]])
    if X is not None:
        rows, behind = model._rows(X), ax.twinx()
        mean = np.nanmean(rows.toarray() if sparse.issparse(rows) else rows, axis=0)
        behind.plot(across, np.insert(mean[order], breaks, np.nan), color="0.5", linewidth=1)
        behind.set_ylabel("mean spectrum", color="0.4")
    return ax


def signature(selector: SignatureSelector, top: int = 30, ax: Axes | None = None) -> Axes:
    """The ``top`` features that were kept: each one's signed shift, and its stability at the right.

    With two classes the shift is that of the second from the first. With more, each has a dot.
    """
    require(selector, SignatureSelector)
    kept, effects = selector.get_support(indices=True), selector.effects_
    order = np.lexsort([-np.ptp(np.nan_to_num(effects), axis=0)[kept], -selector.stability_[kept]])
    shown, classes = kept[first_few(order, top)], selector.classes_
    names, places = np.take(column_names(selector), shown).tolist(), np.arange(len(shown))
    ax = new_axes(ax, names)
    ax.set_title(
        f"{len(kept)} features at a false discovery rate of {selector._fdr:.3g}", loc="right"
    )
    if not len(shown):
        ax.set_axis_off()
        return ax
    if len(classes) == 2:
        shifts = effects[1, shown] - effects[0, shown]
        named_bars(ax, names, shifts, color=np.where(shifts > 0, "C1", "C0"))
        first, second = (shortened(label, 24) for label in classes)
        ax.set_xlabel(f"{second} less {first},\nin standard deviations", **AS_TYPED)
    else:
        named_bars(ax, names, 0 * places)
        dots = [
            ax.scatter(effect[shown], places, s=20, color=colour)
            for effect, colour in zip(effects, class_colours(len(classes)), strict=True)
        ]
        ax.use_sticky_edges = False
        ax.grid(axis="y", linewidth=0.3)
        add_legend_below(ax, dots, classes)
        ax.set_xlabel("shift, in standard deviations")
    ax.axvline(0, color="black", linewidth=0.8)
    right = ax.secondary_yaxis("right")
    right.set_yticks(places, [f"{share:.0%}" for share in selector.stability_[shown]])
    right.set_ylabel("stability")
    return ax


def explanation(
    model: RandomProjectionClassifier | AutoProjectionClassifier,
    X: Any,
    row: int = 0,
    top: int = 12,
    ax: Axes | None = None,
) -> Axes:
    """Why one ``row`` of X got its class: the ``top`` features that speak for it or against it."""
    if not 0 <= as_int("row", row) < np.shape(X)[0]:
        raise invalid("row", row, f"from 0 to {np.shape(X)[0] - 1}")
    X_row = take_rows(X, np.array([row]))
    found, proba = model.explain(X_row), model.predict_proba(X_row)[0]
    second, best = np.argsort(proba, kind="stable")[-2:]
    values = found.values[0]
    values = values[:, best] - values[:, second] if values.ndim == 2 else values * (best - second)
    cells = found.data.toarray()[0] if sparse.issparse(found.data) else found.data[0]
    names = found.feature_names or column_names(model)
    shown = first_few(np.argsort(-np.abs(values), kind="stable")[: np.count_nonzero(values)], top)
    short = told_apart((names[j] for j in shown), 48)
    labels = [f"{name} = {cell:.4g}" for name, cell in zip(short, cells[shown], strict=True)]
    parts = list(values[shown])
    if n_others := np.count_nonzero(values) - len(shown):
        labels.append(f"{n_others} other features")
        parts.append(values.sum() - sum(parts))
    ax = new_axes(ax, labels)
    bars = named_bars(ax, labels, parts, color=["C1" if part > 0 else "C0" for part in parts])
    ax.bar_label(bars, fmt="{:+.2g}", padding=2, fontsize="small")
    ax.use_sticky_edges = False
    ax.margins(x=0.18)
    ax.axvline(0, color="black", linewidth=0.8)
    called, rival = (shortened(model.classes_[k], 24) for k in (best, second))
    ax.set_xlabel(f"part in the log odds of {called}\nagainst {rival}", loc="right", **AS_TYPED)
    ax.set_title(f"Row {row}: {called}, probability {proba[best]:.3f}", loc="right", **AS_TYPED)
    return ax


def error_by_panel_size(
    model: AutoProjectionClassifier,
    X: Any,
    y: ArrayLike,
    sizes: Iterable[int] = (1, 2, 5, 10, 20, 50),
    groups: ArrayLike | None = None,
    ax: Axes | None = None,
) -> Axes:
    """``cv_error_`` and two standard errors, for a clone fitted with each ``max_features``.

    Each error pays for the choice of its columns, but not for your choice among the sizes.
    """
    require(model, AutoProjectionClassifier)
    counts = sorted({size for size in sizes if size < np.shape(X)[1]})
    fits = [
        clone(model).set_params(max_features=size).fit(X, y, groups) for size in [*counts, None]
    ]
    errors, margins = np.transpose([(fit.cv_error_, 2 * fit.cv_error_se_) for fit in fits])
    ax = new_axes(ax)
    ax.errorbar(counts, errors[:-1], margins[:-1], marker="o", capsize=3, label="panel")
    ax.axhline(errors[-1], color="C1", linestyle="--", label="all features")
    band = errors[-1] - margins[-1], errors[-1] + margins[-1]
    ax.axhspan(*band, color="C1", alpha=0.12, linewidth=0)
    ax.set(xscale="log", xlabel="features in the panel")
    ax.set(ylabel="cross-fitted error", ylim=(0, None))
    ax.set_xticks(counts, map(str, counts))
    ax.minorticks_off()
    ax.legend()
    return ax
