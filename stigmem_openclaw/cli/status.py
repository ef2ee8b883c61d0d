"""The `status` command."""

from ..hosts.claude_code.install import status as claude_code_status
from ..hosts.openclaw.install import status as openclaw_status
from .command import Args, Command, connect, outline, report


def _status(args: Args) -> None:
    with connect() as adapter:
        status = adapter.status()
    status |= {"openclaw": openclaw_status(), "claude_code": claude_code_status()}
    report(args, status, "\n".join(outline(status)))


COMMANDS = {"status": Command(_status, "--json")}
