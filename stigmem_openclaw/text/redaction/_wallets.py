"""Find raw wallet keys, which only the words around them tell from hashes."""

import re

from ..tables import lazy
from ._spans import Span
from ._values import is_placeholder

KEY_LENGTH = 64
_REACH = 140

_KEY = r"(?<![A-Za-z0-9])((?:0x)?(?!\d{64})[0-9a-fA-F]{64})(?![A-Za-z0-9])"
_CANDIDATE = lazy(_KEY)
_NEXT_IN_LIST = lazy(r"[^A-Za-z]{1,16}?" + _KEY)
_OWNER = r"(?:wallet|metamask|deployer|signer|burner|faucet|eth|ethereum|evm)"
_PUBLIC = (
    r"(?:hash|digest|checksum|sha-?\d|fingerprint|commit|transaction|\btx|block|signature"
    r"|pub|\bid\b|_id|slot|salt|nonce|topic|root|receipt)"
)
_CUE = lazy(
    rf"""
    (?:priv(?:ate)?[\ _-]?key|secret[\ _-]?key|\b{_OWNER}(?:'s)?[\ _-]?(?:key|secret)
      |\bkey\ (?:for|of|to)(?:\ \w{{1,20}}){{0,3}}?\ (?:{_OWNER}|account)\b)
    (?:s?|(?:(?!{_PUBLIC}|[.!?;]\ |=|:)[^\n]){{0,90}}?(?:\ is|\ was|[:=(]))
    [^a-z]*+\Z
  | (?:(?<![a-z])(?:priv|pkey|pk)["']?\ ?[:=]|accounts["']?:\ ?\[|from_?key\()\W*+\Z
    """,
    re.X,
)
_DERIVED = lazy(_PUBLIC + r"\w* (?:of|for|from)(?: \w+){0,3} \Z")
_CUE_AFTER = lazy(rf"""[`'"]? (?:into|in to)(?: (?:the|my|your|a))? {_OWNER}\b""", re.I)
_IMPORT = lazy(r"\b(?:import|paste)(?:ed|d)? \W?\Z")


def find(text: str, start: int, end: int) -> list[Span]:
    """Return the announced keys between `start` and `end`, and those listed after them."""
    spans: list[Span] = []
    for candidate in _CANDIDATE().finditer(text, start, end):
        if _is_announced(text, candidate) and not is_placeholder(candidate[1]):
            key: re.Match[str] | None = candidate
            while key:
                spans.append((*key.span(1), ""))
                key = _NEXT_IN_LIST().match(text, key.end())
    return spans


def _is_announced(text: str, key: re.Match[str]) -> bool:
    before = text[max(key.start() - _REACH, 0) : key.start()].lower()
    if _CUE_AFTER().match(text, key.end()):
        return _IMPORT().search(before) is not None
    cue = _CUE().search(before)
    return cue is not None and not _DERIVED().search(before, 0, cue.start())
