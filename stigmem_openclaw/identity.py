"""Who an adapter is, whom it may write to, and the session that it works in."""

import os
import re
import string
from collections.abc import Iterable
from typing import Self
from urllib.parse import quote

from attrs import frozen

from .errors import OpenClawInputError, OpenClawTargetError
from .facts.model import checked_entity, normal_entity
from .text import checks

_AGENT = re.compile(r"agent:[^\W_][\w.:/@+-]{0,500}", re.IGNORECASE)
_USER = re.compile(r"user:\S.{0,500}", re.IGNORECASE)
_SESSION_LENGTH = 128
_MAX_TARGETS = 100_000
_TARGETS_SHOWN = 30


@frozen
class Identity:
    source: str
    spellings: tuple[str, ...]
    targets: frozenset[str]
    session_id: str

    @classmethod
    def parse(cls, source: str, targets: Iterable[str] | None, session_id: str | None) -> Self:
        me = checked_entity("source_entity", source)
        listed = checks.items("allowed_handoff_targets", targets, _MAX_TARGETS)
        others = (normal_entity(name) for item in listed for name in str(item).split(","))
        return cls(
            me,
            tuple(dict.fromkeys((me, source.strip()))),
            frozenset(filter(None, others)) | {me},
            _header(session_id) or f"openclaw:{os.urandom(16).hex()}",
        )

    def session(self, session_id: str | None) -> str:
        return _header(session_id) or self.session_id

    def target(self, to_entity: object, *, may_be_user: bool = False) -> str:
        shapes, kinds = (
            ((_AGENT, _USER), "agent: or user:") if may_be_user else ((_AGENT,), "agent:")
        )
        if not isinstance(to_entity, str) or not any(
            s.fullmatch(to_entity.strip()) for s in shapes
        ):
            raise OpenClawTargetError(
                f"the target {str(to_entity)[:100]!r} must be an {kinds} URI; {self._allowed()}"
            )
        if normal_entity(to_entity) not in self.targets:
            raise OpenClawTargetError(
                f"the target {to_entity!r} is not in the allowlist "
                "(allowed_handoff_targets, or STIGMEM_OPENCLAW_ALLOWED_HANDOFF_TARGETS); "
                f"{self._allowed()}"
            )
        return normal_entity(to_entity)

    def _allowed(self) -> str:
        more = len(self.targets) - _TARGETS_SHOWN
        shown = ", ".join(sorted(self.targets)[:_TARGETS_SHOWN])
        return f"allowed: {shown}" + (f" and {more:,} more" if more > 0 else "")


def checked_agent(name: str) -> str:
    """Return an agent's name as it is stored."""
    if not _AGENT.fullmatch(name.strip()):
        raise OpenClawInputError(f"{name[:100]!r} must be an agent: URI, such as agent:builder")
    return normal_entity(name)


def _header(session_id: str | None) -> str:
    if session_id is None:
        return ""
    text = checks.text("session_id", session_id, checks.NAME_BYTES, blank=True)
    header = quote(text.strip(), safe=string.punctuation + " ")
    if len(header) > _SESSION_LENGTH:
        raise OpenClawInputError(f"session_id is too long: the limit is {_SESSION_LENGTH} bytes")
    return header
