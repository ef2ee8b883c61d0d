"""What Claude is told when a session starts, resumes, or has been cleared or compacted."""

from ...errors import OpenClawError
from ...text.fence import SYSTEM_PROMPT_DIRECTIVE, inline
from ...text.summary import BYTES_PER_TOKEN
from ..briefing import choose, fenced
from ..options import BOOT_DECISIONS
from .event import Event

CAP = 10_000
_NO_FACTS = "Shared memory is unavailable: preferences, constraints and handoffs may be missing."


def briefing(event: Event) -> tuple[str, str | None]:
    """Return text within Claude Code's cap, and the cause if shared facts could not be read."""
    parts = [SYSTEM_PROMPT_DIRECTIVE, _guide(event.session), _recent(event)]
    cause = None
    room = CAP - len("\n\n".join([*parts, ""]).encode())
    try:
        with event.context(facts=True) as context:
            budget = room // BYTES_PER_TOKEN
            facts = context.adapter.boot(
                context.user, None, context.projects, token_budget=budget, decisions=BOOT_DECISIONS
            )
        parts.append(facts.summary)
    except OpenClawError as error:
        parts.append(_NO_FACTS)
        cause = str(error)
    return "\n\n".join(filter(None, parts)), cause


def _guide(session: str | None) -> str:
    guide = "The stigmem-openclaw tools search and add to what earlier sessions kept."
    return f"{guide} This session's sessionId is {inline(session[:100])}." if session else guide


def _recent(event: Event) -> str:
    with event.context(facts=False) as context:
        return fenced(choose(context.memory))
