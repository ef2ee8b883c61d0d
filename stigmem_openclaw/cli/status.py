"""The `status` command."""

from ..hosts.claude_code import install as claude_code
from ..hosts.openclaw import install as openclaw
from .command import Args, Command, connect, outline, report


def _status(args: Args) -> None:
    with connect() as adapter:
        status = adapter.status()
    status |= {"openclaw": openclaw.status(), "claude_code": claude_code.status()}
    report(args, status, "\n".join(outline(status)))


COMMANDS = {"status": Command(_status, "--json")}
