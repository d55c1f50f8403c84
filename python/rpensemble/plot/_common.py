"""What the plots share."""

from collections.abc import Iterable, Sequence
from itertools import takewhile
from operator import eq
from typing import Any

import numpy as np
from matplotlib import colormaps, pyplot
from matplotlib.axes import Axes
from matplotlib.transforms import offset_copy
from numpy.typing import ArrayLike, NDArray
from sklearn.utils import column_or_1d

from .._parameters import as_int, invalid

# Users' names are text, whatever matplotlib would make of a $ or an _.
AS_TYPED: dict[str, Any] = {"parse_math": False, "usetex": False}


def figure_size(names: Sequence[object]) -> tuple[float, float]:
    """The usual size, or enough for these names along the vertical axis."""
    width, height = pyplot.rcParams["figure.figsize"]
    longest = max((len(shortened(name)) for name in names), default=0)
    return width + 0.08 * max(longest - 20, 0), min(max(height, 1 + 0.2 * len(names)), 30)


def new_axes(ax: Axes | None, names: Sequence[object] = ()) -> Axes:
    return ax or pyplot.subplots(figsize=figure_size(names), layout="constrained")[1]


def require(model: object, kind: type) -> None:
    if not isinstance(model, kind):
        raise TypeError(f"This plot is of a {kind.__name__}, but got a {type(model).__name__}.")


def class_numbers(model: Any, y: ArrayLike) -> NDArray[np.intp]:
    labels = column_or_1d(y)
    if unknown := set(labels.tolist()) - set(model.classes_.tolist()):
        raise ValueError(
            f"y has labels {unknown} that the model was not fitted to. Drop those rows."
        )
    return np.searchsorted(model.classes_, labels)


def add_legend(ax: Axes, handles: list[Any], names: list[str], **options: Any) -> None:
    # Set afterwards, since matplotlib drops a label that starts with an underscore.
    legend = ax.legend(handles, ["name"] * len(handles), **options)
    for text, name in zip(legend.get_texts(), told_apart(names), strict=True):
        text.set(text=name, **AS_TYPED)


def named_bars(ax: Axes, names: list[str], values: ArrayLike, **options: Any) -> Any:
    bars = ax.barh(range(len(names)), values, **options)
    ax.set_yticks(range(len(names)), told_apart(names), **AS_TYPED)
    ax.set_ylim(len(names) - 0.5, -0.5)
    return bars


def shortened(name: object, most: int = 60) -> str:
    """Long names often differ only at their ends, so the middle goes."""
    text = str(name)
    return text if len(text) <= most else f"{text[: most // 2]}…{text[1 - most // 2 :]}"


def told_apart(names: Iterable[object], most: int = 60) -> list[str]:
    """Shortened. Names that would then look the same keep the place where they first differ."""
    texts = list(map(str, names))
    labels = {text: shortened(text, most) for text in texts}

    def label_of(text: str) -> str:
        twins = [other for other in labels if labels[other] == labels[text] and other != text]
        shared = [sum(takewhile(bool, map(eq, text, twin, strict=False))) for twin in twins]
        start = max(max(shared, default=0) - most // 3, 0)
        return f"…{text[start : start + most - 2]}…" if twins else labels[text]

    return list(map(label_of, texts))


def class_colours(n_classes: int) -> NDArray[np.float64]:
    if n_classes <= 10:
        return colormaps["tab10"](range(n_classes))
    return colormaps["turbo"](np.linspace(0, 1, n_classes))


def column_names(model: Any) -> list[str]:
    return model._column_names or [f"x{j}" for j in range(model.n_features_in_)]


def first_few(order: NDArray[np.intp], top: int) -> NDArray[np.intp]:
    if as_int("top", top) < 1:
        raise invalid("top", top, "at least 1")
    return order[:top]


def add_legend_below(ax: Axes, handles: list[Any], names: Iterable[object]) -> None:
    """For classes, which may be too many to lie over the data."""
    texts = told_apart(names)
    n_columns = max(1, min(len(texts), 70 // (6 + max(map(len, texts)))))
    figure = ax.figure.figure  # the whole one, if ax is in a subfigure
    below = offset_copy(ax.transAxes, figure, y=-36, units="points")
    add_legend(
        ax,
        handles,
        texts,
        loc="upper center",
        bbox_to_anchor=(0.5, 0),
        bbox_transform=below,
        ncols=n_columns,
        fontsize="small",
        frameon=False,
    )
    if (n_rows := -(-len(texts) // n_columns)) > 3 and len(figure.axes) == 1:
        figure.set_figheight(figure.get_figheight() + 0.18 * n_rows)
