"""The command that builds the ClawHub skill bundle."""

import shlex
from pathlib import Path

from ..hosts.skill.build import NAME, build
from .command import Args, Command, argument, report


def _build(args: Args) -> None:
    folder = build(args.folder or Path("dist", "skill", NAME))
    advice = f"Add it with: openclaw skills install {shlex.quote(str(folder))}"
    report(args, {"folder": str(folder)}, f"Wrote {folder}\n{advice}")


COMMANDS = {
    "skill": Command(
        _build,
        f"build ~/.openclaw/skills/{NAME}",
        [
            argument("action", choices=["build"]),
            argument("folder", nargs="?", type=Path, help=f"by default dist/skill/{NAME}"),
        ],
        uses_store=False,
    )
}
