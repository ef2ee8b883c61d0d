"""Whose memory a run may use. Whatever cannot be established gets a space of its own.

OpenClaw names the sender only on a turn that a person wrote. Subagents, their reports, heartbeats
and tool calls arrive bare, so the ledger carries the answer over to them:

    run      the space of a run, for its answer
    latest   the space of a session's latest run, for its tool calls and the subagents it starts
    holder   who has spoken in a session, or that several have
    chat     the sender at the other end of a chat; empty for a group
    parent   the session and space that started a subagent
"""

from collections.abc import Collection

from attrs import evolve, frozen

from ...memory.model import DEFAULT_SPACE as OWNER
from ...retries import attempts
from ...storage.sqlite.ledger import Ledger
from .runs import Run

_SEVERAL = "several"
_SENDER, _GROUP, _UNKNOWN = "sender:", "group:", "unknown:"
_PARENT_SECONDS = 2


@frozen
class Audiences:
    _ledger: Ledger
    _owner_jobs: Collection[str] = ()

    def begin(self, run: Run) -> str:
        """Return the space of a run that is starting, and remember it."""
        if run.subagent and not run.sender:
            self._await_parent(run)
        space = self._space(run)
        if _spoken(run) and not space.startswith(_UNKNOWN):
            disputed = space if run.exclusive else _SEVERAL
            self._ledger.put_or_dispute("holder", run.session, value=space, disputed=disputed)
        if run.sender and run.chat:
            self._ledger.put("chat", run.place, run.chat, value=run.sender if run.direct else "")
        if run.id:
            self._ledger.put("run", run.id, run.session, value=space)
        self._ledger.put("latest", run.session, value=[space, run.sender, _spoken(run)])
        return space

    def spawned(self, parent: str, child: str) -> None:
        if latest := self._ledger.get("latest", parent):
            self._ledger.put("parent", child, value=[parent, latest[0]])

    def of_answer(self, run: Run) -> str:
        return self._ledger.get("run", run.id, run.session) or self._space(run)

    def of_tool_call(self, run: Run) -> str:
        space: str | None
        space, sender, spoken = self._ledger.get("latest", run.session) or (None, None, True)
        if space is None or sender != run.sender:
            trigger = "user" if run.host_says_owner else "unknown"
            space, spoken = self._space(evolve(run, trigger=trigger)), not run.subagent
        refused = space == OWNER and spoken and run.host_says_owner is False
        return _unknown(run) if refused else space

    def _space(self, run: Run) -> str:
        if run.sender and not run.relayed:
            return _speaker(run)
        if run.cron_job and not run.source:
            return OWNER if run.cron_job in self._owner_jobs else f"cron:{run.cron_job}"
        if _spoken(run) and run.console:
            return _unknown(run) if run.inbound and not run.internal else OWNER
        space = self._inherited(run)
        if space in (None, _SEVERAL) or (space == OWNER and not self._reaches_owner_only(run)):
            return _unknown(run)
        return str(space)

    def _inherited(self, run: Run) -> str | None:
        """The space of whoever is behind a run that no person wrote."""
        holder = self._holder(run.session)
        if run.source:
            parent, space = self._ledger.get("parent", run.source) or (None, None)
            if parent == run.session:
                return str(space)
            sender, *_ = self._ledger.get("latest", run.source) or [None]
            return holder if holder == sender else None
        if holder is None and run.console and run.trigger == "heartbeat":
            return OWNER
        return None if run.trigger == "cron" else holder

    def _holder(self, session: str) -> str | None:
        _, starter = self._ledger.get("parent", session) or (None, None)
        holder: str | None = self._ledger.get("holder", session)
        return _SEVERAL if holder and starter and holder != starter else holder or starter

    def _reaches_owner_only(self, run: Run) -> bool:
        if run.internal:
            return True
        sender = self._ledger.get("chat", run.place, run.chat)
        return run.names_owner(run.chat if sender is None else sender)

    def _await_parent(self, run: Run) -> None:
        """OpenClaw starts a subagent just before it announces it."""
        for _ in attempts(_PARENT_SECONDS, first_pause=0.02, longest_pause=0.02):
            if self._ledger.get("parent", run.session):
                return


def is_outsider(space: str, run: Run) -> bool:
    """Whether a person other than the owner is, or may be, behind a tool call."""
    if space.startswith(_UNKNOWN):
        return run.host_says_owner is False or not run.internal
    if space.startswith(_SENDER):
        return not (run.sender and run.host_says_owner)
    return space.startswith(_GROUP)


def is_from_a_person(space: str, run: Run) -> bool:
    """Whether a run's prompt is known to be a person's message, and no job's, agent's or hook's."""
    is_message = run.trigger in ("user", "manual") and not (run.subagent or run.cron_job)
    return is_message and _spoken(run) and not space.startswith(_UNKNOWN)


def _spoken(run: Run) -> bool:
    """Whether a person wrote the run's input."""
    typed = run.trigger in ("user", "manual", "overflow") and not run.subagent
    return not run.relayed and bool(run.sender or typed)


def _speaker(run: Run) -> str:
    if not run.direct:
        return f"{_GROUP}{run.place}:{run.chat or run.session}"
    if run.names_owner(run.sender) and run.host_says_owner is not False:
        return OWNER
    return f"{_SENDER}{run.place}:{run.sender}"


def _unknown(run: Run) -> str:
    return _UNKNOWN + (run.session or run.conversation or run.id)
