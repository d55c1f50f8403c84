from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from tqdm import tqdm


@contextmanager
def progress_bar(estimator: Any) -> Iterator[Callable[[float], None] | None]:
    """What the core reports its progress to, if the estimator is verbose."""
    if not estimator.verbose:
        yield None
        return
    layout = "{l_bar}{bar}| {elapsed}<{remaining}"
    with tqdm(total=1000, desc=type(estimator).__name__, bar_format=layout) as bar:
        yield lambda done: bar.update(max(0, int(done * bar.total) - bar.n))
        bar.update(bar.total - bar.n)
