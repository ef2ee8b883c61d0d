"""Showing how far a long command has come."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from ..stores import Progress


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """A bar for each phase, on a terminal only."""
    if not sys.stderr.isatty():
        yield lambda *_: None
        return
    from tqdm import tqdm

    with tqdm(unit=" records", leave=False) as bar:

        def show(phase: str, done: int, total: int | None) -> None:
            if bar.desc != phase:
                bar.desc, bar.total = phase, total
                bar.reset()
            bar.update(done - bar.n)

        yield show
