"""Where a secret lies, and how it is cut out."""

from collections.abc import Callable, Iterable

REDACTED = "[REDACTED]"

# Start, end, and the quote that must surround the marker for JSON to stay valid.
Span = tuple[int, int, str]

# A finder gets the text and the position of its trigger. It returns spans in order, and does a
# bounded amount of work beyond them, which keeps the whole scan linear.
Finder = Callable[[str, int], list[Span]]


def replace(text: str, spans: Iterable[Span]) -> str:
    """Put one marker in place of each group of overlapping spans."""
    pieces: list[str] = []
    done = 0
    for start, end, quote in sorted(spans):
        if start >= done:
            pieces += text[done:start], quote, REDACTED, quote
        done = max(done, end)
    pieces.append(text[done:])
    return "".join(pieces)
