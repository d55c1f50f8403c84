"""How the audit of a table reaches the user. All but the check of an index is in the core."""

import os
import warnings
from collections.abc import Iterable
from typing import Any

import narwhals.stable.v2 as nw


class StudyWarning(UserWarning):
    """Something in the table may make the results too good, and only its owner can know.

    ``fit`` gives these warnings, and ``evaluate`` puts the same messages in its ``notes``.
    """


def warn_of(notes: Iterable[str]) -> None:
    for note in notes:
        warnings.warn(note, StudyWarning, skip_file_prefixes=(os.path.dirname(__file__),))


def notes_on_order(X: Any, **columns: Any) -> list[str]:
    """For pandas columns that name the rows of X in another order."""
    is_pandas = nw.dependencies.is_pandas_dataframe
    notes = []
    for name, column in columns.items():
        if not (is_pandas(X) and (nw.dependencies.is_pandas_series(column) or is_pandas(column))):
            continue
        if not X.index.equals(column.index) and set(X.index) == set(column.index):
            notes.append(
                f"The index of {name} names the rows of X in another order, but rows are matched "
                f"by position. If the index is right, pass {name}.loc[X.index]."
            )
    return notes
