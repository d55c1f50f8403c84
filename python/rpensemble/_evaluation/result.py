import os
import textwrap
from dataclasses import dataclass
from html import escape
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .metrics import Interval
from .permutation import PermutationTest


@dataclass(frozen=True, repr=False, eq=False)
class Evaluation:
    """What ``evaluate`` found. It prints as a short table.

    Attributes
    ----------
    metrics : dict of str to Interval
        Each metric's ``(estimate, lower, upper)``, a 95% interval for the model that is fitted to
        all the rows. The names are ``"error"``, ``"balanced_error"``, ``"auc"`` and ``"log_loss"``.
        Two classes add ``"sensitivity"``, the recall of the second, and ``"specificity"``. More
        classes add ``"recall_"`` followed by each label, and their AUC is the mean of each class
        against the rest.
    chance : dict of str to float
        The same metrics for always giving the class frequencies.
    proba : ndarray of shape (n_samples, n_classes)
        Held-out probabilities, from the first repeat of the folds. The metrics average all repeats.
    confusion : ndarray of shape (n_classes, n_classes)
        That repeat's rows, counted by true class (first axis) and predicted class.
    classes : ndarray of shape (n_classes,)
        The labels, in the order of those axes.
    y : ndarray of shape (n_samples,)
        Each row's place in ``classes``.
    groups : ndarray of shape (n_samples,)
        A number that rows share if they were held out together.
    permutations : PermutationTest or None
        The name of the test's ``statistic``, its ``observed`` value and its ``permuted`` values.
    method : str
        A sentence on what was done.
    notes : list of str
        What to keep in mind when reading the metrics, such as what may be wrong with the table.
    pools : ndarray of shape (n_samples,)
        A number that rows share if the AUC ranks their ``proba`` against each other. Rows whose
        models were trained on other class shares are kept apart, and so are sites.
    """

    metrics: dict[str, Interval]
    chance: dict[str, float]
    proba: NDArray[np.float64]
    confusion: NDArray[np.intp]
    classes: NDArray[Any]
    y: NDArray[np.int32]
    groups: NDArray[np.intp]
    permutations: PermutationTest | None
    method: str
    notes: list[str]
    pools: NDArray[np.intp] | None = None

    @property
    def p_value(self) -> float | None:
        """Of "the features say nothing about the labels"; None if the test was skipped."""
        return None if self.permutations is None else self.permutations.p_value

    @property
    def n_permutations(self) -> int:
        """How many permutations the p-value rests on."""
        return 0 if self.permutations is None else len(self.permutations.permuted)

    def save_html(self, path: str | os.PathLike[str]) -> None:
        """Write one self-contained page with the table and the figures. It needs matplotlib."""
        from ..plot._report import save_report

        save_report(self, path)

    def _rows(self) -> list[tuple[str, str, str, str]]:
        names = {"balanced_error": "balanced error", "auc": "AUC", "log_loss": "log loss"}
        names |= {f"recall_{label}": f"recall of {label}" for label in self.classes}
        names |= {
            "specificity": f"specificity ({self.classes[0]})",
            "sensitivity": f"sensitivity ({self.classes[1]})",
        }
        rows = [("", "estimate", "95% interval", "chance")]
        for name, (value, lower, upper) in self.metrics.items():
            interval, chance = f"{lower:.3f} to {upper:.3f}", f"{self.chance[name]:.3f}"
            rows.append((names.get(name, name), f"{value:.3f}", interval, chance))
        return rows

    def _findings(self) -> list[str]:
        notes = [f"Note: {note}" for note in self.notes]
        if self.p_value is None:
            return notes
        verdict = (
            "The features say something about the labels"
            if self.p_value <= 0.05
            else "There is no clear evidence that the features say anything about the labels"
        )
        finding = f"{verdict}: p = {self.p_value:.3g}, from {self.n_permutations} permutations."
        return [finding, *notes]

    def __repr__(self) -> str:
        rows = self._rows()
        width = max(len(row[0]) for row in rows)
        table = "\n".join(f"{a:{width}}  {b:>8}  {c:>16}  {d:>6}" for a, b, c, d in rows)
        findings = (textwrap.fill(text, 79) for text in self._findings())
        return "\n".join([textwrap.fill(self.method, 79), table, *findings])

    def _repr_html_(self) -> str:
        table = "".join(
            "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in row) + "</tr>"
            for i, row in enumerate(self._rows())
            for tag in ["td" if i else "th"]
        )
        findings = "".join(f"<p>{escape(text)}</p>" for text in self._findings())
        return f"<p>{escape(self.method)}</p><table>{table}</table>{findings}"
