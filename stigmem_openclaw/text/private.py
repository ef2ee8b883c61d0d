"""Leaving out what a writer put between `<private>` tags."""

import re

# A tag alone in a code span is talked about, and not used.
_TAG = re.compile(
    r"(?P<quoted>`</?private>`)|<\s{0,9}(?P<end>/\s{0,9})?private(?:\s[^<>]{0,200})?(?<!/)>",
    re.IGNORECASE,
)


def without_private(text: str) -> str:
    """Remove each tag with all that it encloses. One that is never closed takes the rest."""
    kept, position, depth = [], 0, 0
    for tag in _TAG.finditer(text):
        if tag["quoted"] or (tag["end"] and not depth):
            continue
        if not depth:
            kept.append(text[position : tag.start()])
        depth += -1 if tag["end"] else 1
        position = tag.end()
    return "".join(kept) + ("" if depth else text[position:])
