"""The command that serves the tools over MCP."""

from .. import files, variables
from ..errors import OpenClawConfigError, OpenClawInputError
from ..hosts.claude_code.context import claude_project, context_for, open_adapter
from .command import Args, Command, argument

_HOSTS_FOLDER = ""


def _serve(args: Args) -> None:
    try:
        from ..hosts.mcp import serve
    except ImportError as error:
        from ..hosts.claude_code.install import MCP_MISSING

        raise OpenClawConfigError(f"{MCP_MISSING} ({error})") from None
    with open_adapter() as adapter:
        serve(
            context_for(
                adapter,
                folder=_folder(args.project),
                claude=bool(claude_project() or variables.IN_CLAUDE_CODE.read()),
                space=args.space,
                conversation=variables.CLAUDE_SESSION_ID.read(),
            )
        )


def _folder(given: str | None) -> str | None:
    """Other clients start a server in any folder, so the current one counts only on request."""
    if not given:
        return claude_project() or ("." if given == _HOSTS_FOLDER else None)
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
                help="use this folder's own memory; without DIR, Claude Code's or the current one",
            ),
            argument("--space", help="use this space of working memory instead"),
        ],
    )
}
