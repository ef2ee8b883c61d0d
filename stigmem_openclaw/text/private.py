"""Leaving out what a writer put between `<private>` tags."""

import re

_TAG = re.compile(
    r"(?P<quoted>`</?private>`)|(?P<end><\s{0,9}/\s{0,9}private\s{0,9}>)"
    r"|<\s{0,9}private(?P<more>\s[^<>]{0,200}(?<!/))?>",
    re.IGNORECASE,
)
_TYPE_ARGUMENT = re.compile(r"(?<=\w)<Private>", re.ASCII)


def without_private(text: str) -> str:
    """Remove each tag with all that it encloses. One that is never closed takes the rest.

    What only looks like a tag stays: `List<Private>`, a tag that has backticks to itself, and,
    unless they are closed, one after a backtick and a placeholder such as `<private key>`.
    """
    opened: list[re.Match[str]] = []
    cuts: list[tuple[int, int]] = []
    may_be_type = "</Private>" not in text
    for tag in _TAG.finditer(text):
        if tag["end"]:
            cuts += [(opened.pop().start(), tag.end())] if opened else []
        elif not tag["quoted"] and not (may_be_type and _TYPE_ARGUMENT.match(text, tag.start())):
            opened.append(tag)
    cuts += [(tag.start(), len(text)) for tag in opened if _is_meant(tag)]
    kept, position = [], 0
    for start, end in sorted(cuts):
        kept.append(text[position:start])
        position = max(position, end)
    return "".join(kept) + text[position:]


def _is_meant(tag: re.Match[str]) -> bool:
    more = (tag["more"] or "").strip()
    return (not more or "=" in more) and not tag.string.endswith("`", 0, tag.start())
