"""An evaluation as one HTML page."""

import base64
import io
import os
import shutil
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from . import _evidence
from ._common import figure_size

_STYLE = """
body { font: 16px/1.5 system-ui, sans-serif; max-width: 70em; margin: 2em auto; padding: 0 1em }
table { border-collapse: collapse; font-variant-numeric: tabular-nums }
td, th { padding: .2em 1em; border-bottom: 1px solid #ddd; text-align: right }
td:first-child { text-align: left; overflow-wrap: anywhere }
main { display: grid; gap: 2em;
       grid-template-columns: repeat(auto-fit, minmax(min(26em, 100%), 1fr)) }
figure { margin: 0 } img { width: 100% } figcaption { color: #555; font-size: .9em }
"""
_CAPTIONS: dict[Callable[[Any, Axes], Axes], str] = {
    _evidence.roc: (
        "Sensitivity against the false positive rate, at every threshold. The dotted line is "
        "chance."
    ),
    _evidence.confusion: "The held-out rows, by true and predicted class.",
    _evidence.held_out_scores: (
        "Each mark is one held-out row. A cross marks a row whose own class is not the most "
        "probable."
    ),
    _evidence.calibration: (
        "Points near the dotted line mean that the probabilities come true. Bars are 95% intervals."
    ),
    _evidence.permutations: (
        "The strength of the signal with the true labels, against that with shuffled labels."
    ),
}


def _figure(evaluation: Any, draw: Callable[[Any, Axes], Axes]) -> str:
    # Without pyplot, so that the user's own figures are left alone.
    figure = Figure(figure_size(list(evaluation.classes)), layout="constrained")
    draw(evaluation, figure.subplots())
    image = io.BytesIO()
    figure.savefig(image, format="svg", metadata=dict.fromkeys(["Creator", "Date"]))
    source = base64.b64encode(image.getvalue()).decode()
    return (
        f'<figure><img alt="{draw.__name__}" '
        f'src="data:image/svg+xml;base64,{source}"><figcaption>{_CAPTIONS[draw]}</figcaption></figure>'
    )


def save_report(evaluation: Any, path: str | os.PathLike[str]) -> None:
    drawn = [
        draw for draw in _CAPTIONS if evaluation.permutations or draw is not _evidence.permutations
    ]
    page = (
        '<!DOCTYPE html><html lang="en"><meta charset="utf-8"><meta name="viewport" '
        'content="width=device-width">'
        f"<title>Evaluation</title><style>{_STYLE}</style><h1>Evaluation</h1>{evaluation._repr_html_()}"
        f"<main>{''.join(_figure(evaluation, draw) for draw in drawn)}</main></html>"
    )
    # An earlier page is replaced only once this one is whole.
    target = Path(path).resolve()
    if not target.parent.is_dir():
        raise FileNotFoundError(f"The folder of {os.fspath(path)} does not exist. Make it first.")
    with TemporaryDirectory(dir=target.parent) as folder:
        (draft := Path(folder, "page")).write_text(page, encoding="utf-8")
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
