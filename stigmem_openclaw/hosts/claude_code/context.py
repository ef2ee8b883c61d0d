"""The settings and the project's space, on which the hooks and the MCP server have to agree."""

import hashlib
import os

from ... import variables
from ...adapter import OpenClawStigmemAdapter
from ...databases import is_embedded
from ...endpoint import DEFAULT_TIMEOUT
from ...memory.model import DEFAULT_SPACE
from ..tools.tool import MIN_LENGTH, Context

_LONGEST_PATH = 900


def claude_project() -> str | None:
    """The folder in which Claude Code started. Unlike its working folder, this never moves."""
    return variables.CLAUDE_PROJECT_DIR.read()


def project_space(folder: str) -> str:
    """Name a project by its full, real path, or by a digest if the path cannot be a name."""
    path = os.path.realpath(folder)
    if path.isprintable() and path == path.strip() and len(path.encode()) <= _LONGEST_PATH:
        return path
    return "path-" + hashlib.sha256(os.fsencode(path)).hexdigest()[:32]


def open_adapter(*, facts: bool = True, timeout: float | None = None) -> OpenClawStigmemAdapter:
    """Without `facts`, their server is left out, so that no fault of it can cost an answer."""
    url = variables.URL.read_or("")
    if facts or is_embedded(url):
        return OpenClawStigmemAdapter.from_env(default_to_local=True, timeout=timeout)
    seconds = variables.TIMEOUT.read() or timeout or DEFAULT_TIMEOUT
    return OpenClawStigmemAdapter("sqlite:", timeout=seconds)


def context_for(
    adapter: OpenClawStigmemAdapter,
    *,
    folder: str | None,
    claude: bool,
    space: str | None = None,
    conversation: str | None = None,
) -> Context:
    """`claude` says that the caller is Claude Code. `space` overrides the folder's own."""
    project = project_space(folder) if folder else None
    agent = variables.AGENT_ID.read() or variables.SOURCE_ENTITY.read()
    memory = adapter.memory.space(space or project or DEFAULT_SPACE).with_defaults(
        redaction=variables.REDACTION.read_or(True),
        agent=agent or ("claude-code-agent" if claude else None),
        framework="claude-code" if claude else "mcp",
        # A label travels with a shared artifact, so it is not the full path.
        project=project and os.path.basename(project),  # noqa: PTH119
    )
    own = [f"project:{project}"] if project else []
    return Context(
        adapter,
        memory,
        projects=(*own, *variables.PROJECT_ENTITIES.read_or(())),
        conversation=conversation,
        min_length=int(variables.MIN_LENGTH.read_or(MIN_LENGTH)),
        dedupe=variables.DEDUPE.read_or(True),
    )
