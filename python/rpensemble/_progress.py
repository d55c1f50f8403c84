from collections.abc import Callable, Iterator
from contextlib import contextmanager

from tqdm import tqdm


@contextmanager
def progress_bar(name: str, verbose: bool) -> Iterator[Callable[[float], None] | None]:
    """What the core reports its progress to, if anything."""
    if not verbose:
        yield None
        return
    layout = "{l_bar}{bar}| {elapsed}<{remaining}"
    with tqdm(total=1000, desc=name, bar_format=layout) as bar:
        yield lambda done: bar.update(max(0, int(done * bar.total) - bar.n))
        bar.update(bar.total - bar.n)
