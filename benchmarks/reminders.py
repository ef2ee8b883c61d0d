"""Replay the sessions of coding agents, and list what is recalled at each prompt.

Run with `python -m benchmarks.reminders FILE`, where the file holds
`{"projects": [{"sessions": [{"turns": [{"prompt": TEXT, "answer": TEXT}]}]}]}`. Whether a hit is
right is for a reader to judge. The installed model is used, if there is one. What a session is told
when it starts is left out, so a rule can be listed here that a hook would not repeat.
"""

import argparse
import json
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from stigmem_openclaw import OpenClawStigmemAdapter
from stigmem_openclaw.hosts.capture import CaptureSettings, capture_answer, capture_rules
from stigmem_openclaw.hosts.reminders import remind
from stigmem_openclaw.hosts.tools import Context


def run(file: Path) -> dict[str, Any]:
    """Return the share of prompts that got nothing, and the others with their hits.

    A project's first session has nothing to recall, so its prompts are not counted.
    """
    projects = json.loads(file.read_text(encoding="utf-8-sig"))["projects"]
    prompts = [
        {"project": number, **prompt}
        for number, project in enumerate(projects)
        for prompt in _replay(project["sessions"])
        if prompt["session"] > 0
    ]
    reminded = [prompt for prompt in prompts if prompt["hits"]]
    return {
        "prompts": len(prompts),
        "got_nothing": round(1 - len(reminded) / max(len(prompts), 1), 3),
        "hits": sum(len(prompt["hits"]) for prompt in reminded),
        "reminded": reminded,
    }


def _replay(sessions: list[dict[str, Any]]) -> Iterator[dict[str, Any]]:
    with (
        TemporaryDirectory() as folder,
        OpenClawStigmemAdapter(f"sqlite:///{folder}/memory.db") as adapter,
    ):
        for number, session in enumerate(sessions):
            context = Context(adapter, adapter.memory, conversation=f"session-{number}")
            told: set[str] = set()
            for place, turn in enumerate(session["turns"]):
                hits = _play(context, turn["prompt"], turn["answer"], told)
                yield {"session": number, "turn": place, "prompt": turn["prompt"], "hits": hits}


def _play(context: Context, prompt: str, answer: str, told: set[str]) -> list[str]:
    """Do what the hooks do for one turn, and return the hits as they are shown."""
    text, ids, _ = remind(context, prompt, told)
    told.update(ids)
    settings = CaptureSettings(min_content_length=context.min_length)
    capture_rules(context.memory, prompt, settings, conversation=context.conversation)
    capture_answer(context.memory, answer, settings, conversation=context.conversation)
    return [line.removeprefix("- ") for line in text.splitlines() if line.startswith("- ")]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="List what is recalled at each prompt.")
    parser.add_argument("file", type=Path)
    print(json.dumps(run(parser.parse_args().file), indent=2))
