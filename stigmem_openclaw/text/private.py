"""Leaving out what a writer put between `<private>` tags."""

import re

_TAG = re.compile(
    r"(?P<quoted>`</?private>`)|(?P<end><\s{0,9}/\s{0,9}private\s{0,9}>)"
    r"|<\s{0,9}private(?:\s{1,9}[\w-]{1,40}=[^<>]{0,200}(?<!/)|\s{0,9})>",
    re.IGNORECASE,
)
_JOINED = re.compile(r"[\w`]")


def without_private(text: str) -> str:
    """Remove each tag with all that it encloses. One that is never closed takes the rest.

    A tag is left alone if it is only talked about: when it has backticks to itself, or when it is
    never closed and is joined to what precedes it, as in `List<Private>`.
    """
    tags = [tag for tag in _TAG.finditer(text) if not tag["quoted"]]
    last_end = max((tag.start() for tag in tags if tag["end"]), default=0)
    kept, position, depth = [], 0, 0
    for tag in tags:
        start = tag.start()
        if not depth:
            if tag["end"] or (start > last_end and _JOINED.match(text, start - 1)):
                continue
            kept.append(text[position:start])
        depth += -1 if tag["end"] else 1
        position = tag.end()
    return "".join(kept) + ("" if depth else text[position:])
