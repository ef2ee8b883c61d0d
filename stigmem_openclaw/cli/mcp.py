"""The command that serves the tools over MCP."""

from contextlib import closing

from .. import files, variables
from ..errors import OpenClawConfigError, OpenClawInputError
from ..hosts.coding.context import context_for
from ..hosts.coding.host import NAMES
from ..hosts.coding.served import Served
from ..hosts.tools import TOOLS
from ..hosts.tools.core import CORE
from .command import Args, Command, argument

_HOSTS_FOLDER = ""


def _serve(args: Args) -> None:
    try:
        from ..hosts.mcp import serve
    except ImportError as error:
        from ..hosts.coding.installer import MCP_MISSING

        raise OpenClawConfigError(f"{MCP_MISSING} ({error})") from None
    in_claude = variables.CLAUDE_PROJECT_DIR.read() or variables.IN_CLAUDE_CODE.read()
    host = args.host or ("claude-code" if in_claude else None)
    with closing(Served(_folder(args.project, host), host, args.space)) as served:
        if not args.host:
            # A bad setting stops the server now. Codex would not start without it, so there each
            # call fails instead.
            context_for(served.adapter(), folder=None, host=host, space=args.space)
        serve(served.context, CORE if args.tools == "core" else TOOLS)


def _folder(given: str | None, host: str | None) -> str | None:
    """Other clients start a server in any folder, so the current one counts only on request."""
    if not given:
        # Another host that runs inside Claude Code inherits this variable.
        started_in = variables.CLAUDE_PROJECT_DIR.read() if host == "claude-code" else None
        return started_in or ("." if given == _HOSTS_FOLDER else None)
    folder = files.expanded(given)
    if not folder.is_dir():
        raise OpenClawInputError(f"the project {given!r} is not a folder")
    return str(folder)


COMMANDS = {
    "mcp": Command(
        _serve,
        "--project .",
        [
            argument(
                "--project",
                nargs="?",
                const=_HOSTS_FOLDER,
                metavar="DIR",
                help="use this folder's project; without DIR, Claude Code's or the current one",
            ),
            argument("--space", help="use this space of working memory instead"),
            argument(
                "--tools", choices=["all", "core"], default="all", help="core is the short set"
            ),
            argument("--host", choices=NAMES, help="the coding agent whose hooks it works with"),
        ],
    )
}
