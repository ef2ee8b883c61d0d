"""Ingesting daily notes and a chat log, through the library and through the command.

Each case starts on an empty embedded store with synced commits. Times are seconds, of one run.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from datetime import date, timedelta
from pathlib import Path
from typing import Any

from .places import file_url, opened
from .texts import prose

_NOTES_A_DAY = 50


def run(small: int = 100, large: int = 10_000) -> dict[str, Any]:
    return {
        f"{size} {kind}, {way}": _timed(write, size, ingest)
        for size in (small, large)
        for kind, write in (("notes", _write_notes), ("turns", _write_log))
        for way, ingest in (("library", _by_library), ("command", _by_command))
    }


def _timed(
    write: Callable[[Path, int], None], size: int, ingest: Callable[[Path, str], int]
) -> dict[str, float]:
    taken = {}
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder, "source")
        source.mkdir()
        runs = {"first": (size, size), "unchanged": (size, 0), "one more": (size + 1, 1)}
        for name, (items, new) in runs.items():
            write(source, items)
            start = time.perf_counter()
            added = ingest(source, file_url(folder))
            taken[name] = round(time.perf_counter() - start, 3)
            if added != new:
                raise RuntimeError(f"the {name} run added {added} items, not {new}")
    return taken


def _write_notes(folder: Path, size: int) -> None:
    for day, start in enumerate(range(0, size, _NOTES_A_DAY)):
        lines = [
            (f"\n## Topic {n // 10}\n\n" if n % 10 == 0 else "") + f"- Note {n}: {prose(120, n)}\n"
            for n in range(start, min(start + _NOTES_A_DAY, size))
        ]
        (folder / f"{date(2020, 1, 1) + timedelta(day)}.md").write_text("".join(lines), "utf-8")


def _write_log(folder: Path, size: int) -> None:
    messages = (
        {"role": ("user", "assistant")[n % 2], "content": prose(120, n), "at": 1_700_000_000 + n}
        for n in range(size)
    )
    (folder / "chat.jsonl").write_text("".join(json.dumps(m) + "\n" for m in messages), "utf-8")


def _by_library(source: Path, url: str) -> int:
    with opened(url) as adapter:
        return adapter.memory.ingest(source).added


def _by_command(source: Path, url: str) -> int:
    others = {k: v for k, v in os.environ.items() if not k.startswith(("STIGMEM_", "DKG_"))}
    command = [sys.executable, "-m", "stigmem_openclaw", "ingest", source, "--json"]
    return json.loads(subprocess.check_output(command, env=others | {"STIGMEM_URL": url}))["added"]


if __name__ == "__main__":
    print(json.dumps(run(), indent=2))
