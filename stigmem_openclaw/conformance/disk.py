"""A case's files, read and written without the library's help."""

import subprocess
import sys
from pathlib import Path

_SCAN = (
    "import sys; text = sys.stdin.buffer.read();"
    "print(any(text in open(name, 'rb').read() for name in sys.argv[1:]))"
)


def holds(database: Path, text: str) -> bool:
    """Search the database and its log in a child: closing them here would drop SQLite's locks."""
    files = [str(path) for path in database.parent.glob(f"{database.name}*")]
    command = [sys.executable, "-I", "-S", "-c", _SCAN, *files]
    return subprocess.check_output(command, input=text.encode()).strip() == b"True"


def daily_notes(workspace: Path) -> list[dict[str, str]]:
    return [
        {"path": path.relative_to(workspace).as_posix(), "text": path.read_text("utf-8")}
        for path in sorted(workspace.rglob("*.md"))
    ]


def write(workspace: Path, path: str, text: str | None) -> None:
    """Make a file of exactly this text below the workspace, or without a text delete it."""
    file = (workspace / path).resolve()
    if not file.is_relative_to(workspace.resolve()):
        raise ValueError(f"{path} is outside the workspace")
    if text is None:
        file.unlink()
    else:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(text.encode())
