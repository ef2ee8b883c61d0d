"""The context of each call that the MCP server gets. A server outlives its host's conversations."""

from contextlib import closing

from attrs import Factory, define, evolve

from ... import variables
from ...adapter import OpenClawStigmemAdapter
from ...errors import OpenClawConfigError
from ..lease_keeper import LeaseKeeper
from ..tools.tool import Context
from .context import context_for
from .sessions import Sessions


@define
class Served:
    """What one server was started for. `host` is the name of a coding agent."""

    adapter: OpenClawStigmemAdapter
    folder: str | None = None
    host: str | None = None
    space: str | None = None
    _leases: LeaseKeeper = Factory(LeaseKeeper)
    _noted: str | None = None

    def context(self, named: str | None) -> Context:
        """Return the context for a call, which may have `named` its conversation."""
        noted = self._noted_by_hooks()
        if not named and noted != self._noted:
            self._leases.end(self._noted)
            self._noted = noted
        context = context_for(
            self.adapter,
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
