"""The settings and the project, on which the hooks and the MCP server have to agree."""

from ... import variables
from ...adapter import OpenClawStigmemAdapter
from ...databases import is_embedded
from ...endpoint import DEFAULT_TIMEOUT
from ...facts.personal import default_user
from ...memory.model import DEFAULT_SPACE
from ..projects import Places
from ..tools.tool import MIN_LENGTH, Context


def open_adapter(
    *, facts: bool = True, timeout: float | None = None, may_ask_user: bool = False
) -> OpenClawStigmemAdapter:
    """Without `facts`, their server is left out, so that no fault of it can cost an answer.

    With `may_ask_user`, the user is on the allowlist unless one is set.
    """
    url = variables.URL.read_or("")
    if facts or is_embedded(url):
        targets = [default_user()] if may_ask_user and default_user().startswith("user:") else None
        return OpenClawStigmemAdapter.from_env(
            default_to_local=True, timeout=timeout, allowed_handoff_targets=targets
        )
    seconds = variables.TIMEOUT.read() or timeout or DEFAULT_TIMEOUT
    return OpenClawStigmemAdapter("sqlite:", timeout=seconds)


def context_for(
    adapter: OpenClawStigmemAdapter,
    *,
    folder: str | None,
    host: str | None,
    space: str | None = None,
    conversation: str | None = None,
) -> Context:
    """`host` names the coding agent, if the caller is one. `space` overrides the folder's."""
    places = Places.of(folder, adapter.memory) if folder else None
    agent = variables.AGENT_ID.read() or variables.SOURCE_ENTITY.read()
    memory = adapter.memory.space(space or (places.spaces[0] if places else DEFAULT_SPACE))
    memory = memory.with_defaults(
        redaction=variables.REDACTION.read_or(True),
        agent=agent or (host and f"{host}-agent"),
        framework=host or "mcp",
        # A label travels with a shared artifact, so it is not the full path.
        project=places.project.label if places else None,
    )
    return Context(
        adapter,
        memory,
        projects=(*(places.entities if places else ()), *variables.PROJECT_ENTITIES.read_or(())),
        conversation=conversation,
        min_length=int(variables.MIN_LENGTH.read_or(MIN_LENGTH)),
        dedupe=variables.DEDUPE.read_or(True),
        places=places,
    )
