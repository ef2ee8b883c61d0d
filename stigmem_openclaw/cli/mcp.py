"""The command that serves the tools over MCP."""

from .. import files, variables
from ..errors import OpenClawConfigError, OpenClawInputError
from ..hosts.coding.context import context_for, open_adapter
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
    with open_adapter() as adapter:
        served = Served(adapter, _folder(args.project, host), host, args.space)
        # A bad setting stops the server now. A store that is down fails only its calls.
        context_for(adapter, folder=None, host=host, space=args.space)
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
