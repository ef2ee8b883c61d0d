"""Where a secret lies, and how it is cut out."""

from collections.abc import Iterable

REDACTED = "[REDACTED]"

# Start, end, and the quote that must surround the marker for JSON to stay valid.
Span = tuple[int, int, str]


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
