"""Building blocks for rule tables that are cheap to import."""

import re
from collections.abc import Callable
from functools import cache, partial

LazyPattern = Callable[[], re.Pattern[str]]


def lazy(source: str, flags: int = 0) -> LazyPattern:
    """Return a function that compiles `source` on its first call and keeps the result."""
    return cache(partial(re.compile, source, flags))


def word_set(words: str) -> frozenset[str]:
    """Return the words of a whitespace-separated list."""
    return frozenset(words.split())
