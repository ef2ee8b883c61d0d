"""The context of each call that the MCP server gets. A server outlives its host's conversations."""

import threading
from contextlib import closing

from attrs import Factory, define, evolve

from ... import variables
from ...adapter import OpenClawStigmemAdapter
from ...errors import OpenClawConfigError
from ..lease_keeper import LeaseKeeper
from ..tools.tool import Context
from .context import context_for, open_adapter
from .sessions import Sessions


@define
class Served:
    """What one server was started for. `host` is the name of a coding agent.

    The adapter is opened at first use, so a bad setting need not keep a host from starting.
    """

    folder: str | None = None
    host: str | None = None
    space: str | None = None
    _leases: LeaseKeeper = Factory(LeaseKeeper)
    _noted: str | None = None
    _adapter: OpenClawStigmemAdapter | None = None
    _lock: threading.Lock = Factory(threading.Lock)

    def adapter(self) -> OpenClawStigmemAdapter:
        with self._lock:
            self._adapter = self._adapter or open_adapter(may_ask_user=bool(self.host))
            return self._adapter

    def close(self) -> None:
        if self._adapter:
            self._adapter.close()

    def context(self, named: str | None) -> Context:
        """Return the context for a call, which may have `named` its conversation."""
        noted = self._noted_by_hooks()
        if not named and noted != self._noted:
            self._leases.end(self._noted)
            self._noted = noted
        context = context_for(
            self.adapter(),
            folder=self.folder,
            host=self.host,
            space=self.space,
            conversation=named or noted,
        )
        return evolve(context, leases=self._leases)

    def _noted_by_hooks(self) -> str | None:
        if not self.host:
            return None
        with closing(Sessions(self.host)) as sessions:
            session, has_same_store = sessions.current()
        if not has_same_store:
            raise OpenClawConfigError(
                "this server and the hooks have different STIGMEM_ variables, so it would use the "
                f"wrong store: run `stigmem-openclaw install {self.host}`, and export them"
            )
        at_start = variables.CLAUDE_SESSION_ID.read() if self.host == "claude-code" else None
        return session or at_start
