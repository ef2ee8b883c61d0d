"""A hook's payload, whose fields differ between versions of Claude Code."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ..tools.tool import Context

_NODE_SECONDS = 1.5


class Event:
    def __init__(self, payload: Mapping[str, Any]) -> None:
        self._payload = payload
        self.name = self.text("hook_event_name")
        self.session = self.text("session_id") or None

    def text(self, key: str) -> str | None:
        value = self._payload.get(key)
        return value if isinstance(value, str) else None

    @contextmanager
    def context(self, *, facts: bool) -> Iterator["Context"]:
        from .context import claude_project, context_for, open_adapter

        folder = claude_project() or self.text("cwd") or "."
        with open_adapter(facts=facts, timeout=_NODE_SECONDS) as adapter:
            yield context_for(adapter, folder=folder, claude=True, conversation=self.session)
