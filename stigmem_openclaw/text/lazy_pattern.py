"""Regular expressions that cost nothing until they are used."""

import re
from collections.abc import Callable
from functools import cache, partial

LazyPattern = Callable[[], re.Pattern[str]]


def lazy(source: str, flags: int = 0) -> LazyPattern:
    """Return a function that compiles `source` on its first call and keeps the result."""
    return cache(partial(re.compile, source, flags))
