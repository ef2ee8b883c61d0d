"""Changing JSON text in place, so that its comments and its layout stay."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

_TOKEN = re.compile(
    r'(?:\s++|//[^\n]*+|/\*.*?\*/)*+("(?:[^"\\]++|\\.)*+"|[{}\[\]:,]|[^\s{}\[\]:,/"]++|.|\Z)', re.S
)
_COMMENT = re.compile(r"//[^\r\n]*|/\*.*?\*/", re.S)
_INDENT = re.compile(r'\n([ \t]+)"')
# Nothing but white space and comments, up to the end of a line.
_REST_OF_LINE = re.compile(r"(?:[ \t]|/\*[^\n]*?\*/)*(?://[^\r\n]*)?(?=\r?\n)")


class _Node(NamedTuple):
    """A value's span. In an object, its key is at `first`. `comma` is where one follows it."""

    first: int
    start: int
    end: int
    key: str | None
    children: list["_Node"]
    comma: int | None = None


def loads(text: str) -> Any:
    """Read JSON that may have comments, and a comma before a closing bracket."""
    tokens = [(found[1], found[0].count("\n")) for found in _TOKEN.finditer(text)]
    return json.loads(
        "".join(
            "\n" * breaks + " " + ("" if token == "," and after in ("}", "]") else token)
            for (token, breaks), (after, _) in zip(tokens, [*tokens[1:], ("", 0)], strict=True)
        )
    )


def edited(text: str, wanted: Any) -> str:
    """Return valid text changed as little as it takes to say `wanted`."""
    while (now := loads(text)) != wanted:
        tokens = _TOKEN.finditer(text)
        text = _Editor(text).step(_parse(next(tokens), tokens), now, wanted)
    return text


def _parse(token: re.Match[str], tokens: Iterator[re.Match[str]]) -> _Node:
    children: list[_Node] = []
    start, is_object = token.start(1), token[1] == "{"
    if token[1] in ("{", "["):
        while (token := next(tokens))[1] not in ("}", "]"):
            if token[1] == ",":
                children[-1] = children[-1]._replace(comma=token.start(1))
            elif is_object and next(tokens):
                value = _parse(next(tokens), tokens)
                children.append(value._replace(first=token.start(1), key=json.loads(token[1])))
            else:
                children.append(_parse(token, tokens))
    return _Node(start, start, token.end(1), None, children)


class _Editor:
    def __init__(self, text: str) -> None:
        indent = _INDENT.search(text)
        self._text, self._unit = text, indent[1] if indent else "  "
        self._newline = "\r\n" if "\r\n" in text else "\n"

    def step(self, node: _Node, now: Any, wanted: Any) -> str:
        """Make one of the changes that take a node from its value `now` to the `wanted` one."""
        if isinstance(now, dict) and isinstance(wanted, dict):
            # Of two members with one name, the later counts.
            for key, child in {str(child.key): child for child in node.children}.items():
                if key not in wanted:
                    return self._without(node, child)
                if now[key] != wanted[key]:
                    return self.step(child, now[key], wanted[key])
            key = next(key for key in wanted if key not in now)
            return self._with(node, f"{self._dumps(key)}: {self._dumps(wanted[key])}")
        if isinstance(now, list) and isinstance(wanted, list):
            for place, child in enumerate(node.children):
                if now[place : place + 1] != wanted[place : place + 1]:
                    is_gone = len(now) > len(wanted)
                    return (
                        self._without(node, child)
                        if is_gone
                        else self.step(child, now[place], wanted[place])
                    )
            return self._with(node, self._dumps(wanted[len(now)]))
        value = self._dumps(wanted).replace("\n", self._newline + self._margin(node.first))
        return self._text[: node.start] + value + self._text[node.end :]

    def _with(self, parent: _Node, member: str) -> str:
        text, outer = self._text, self._newline + self._margin(parent.first)
        member = f"\n{member}".replace("\n", outer + self._unit)
        if not parent.children:
            inside = text[parent.start + 1 : parent.end - 1].rstrip()
            return text[: parent.start + 1] + inside + member + outer + text[parent.end - 1 :]
        last = parent.children[-1]
        end = last.end if last.comma is None else last.comma + 1
        rest = _REST_OF_LINE.match(text, end)
        after = rest.end() if rest else end
        before, behind = (",", "") if last.comma is None else ("", ",")
        return text[:end] + before + text[end:after] + member + behind + text[after:]

    def _without(self, parent: _Node, child: _Node) -> str:
        text, place = self._text, parent.children.index(child)
        head = text[: child.first].rstrip(" \t")
        # A comment inside may be the user's, in an object that we had only added to.
        for token in _TOKEN.finditer(text, child.first, child.end):
            for comment in _COMMENT.findall(text, token.start(), token.start(1)):
                head += self._margin(child.first) + comment + self._newline
        tail = text[child.end if child.comma is None else child.comma + 1 :]
        # The line break stays if a comment before it would swallow what follows.
        if (
            tail.lstrip(" \t").startswith(("\r", "\n"))
            or "//" not in head.rstrip().rpartition("\n")[2]
        ):
            head = head.removesuffix("\n").removesuffix("\r")
        if child.comma is None and place and (comma := parent.children[place - 1].comma):
            head = head[:comma] + head[comma + 1 :]
        is_emptied = len(parent.children) == 1 and len(head) == parent.start + 1
        return head + (tail.lstrip() if is_emptied else tail)

    def _margin(self, position: int) -> str:
        line = self._text[self._text.rfind("\n", 0, position) + 1 : position]
        return line[: len(line) - len(line.lstrip(" \t"))]

    def _dumps(self, value: Any) -> str:
        return json.dumps(value, indent=self._unit, ensure_ascii=False)
