"""The text with which each kind of agent starts, and what was left out of it."""

import re
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import NamedTuple, get_args

from ...adapter import OpenClawStigmemAdapter, view_for
from ...facts.context import BootContext
from ...memory.api import Memory, space_of
from ...memory.kinds import Group
from ...memory.model import DEFAULT_SPACE, Artifact
from ...text import checks
from ...text.fence import SYSTEM_PROMPT_DIRECTIVE
from ...text.summary import BYTES_PER_TOKEN, DEFAULT_BUDGET
from .. import briefing
from ..coding import start_text
from ..coding.context import context_for
from ..coding.host import Host
from ..options import BOOT_DECISIONS
from ..tools.tool import Context

# It stands for the id of a session that has not begun, and takes the room of a usual one.
SESSION = "00000000-0000-0000-0000-000000000000"
# How many of a space's newest rules, lessons and saved items, each, are looked for in a text.
NEWEST_NOTES = 200
_CUT = "…[cut]"

# Reads the shared facts, given a `token_budget`.
_Boot = Callable[..., BootContext]


class Missing(NamedTuple):
    """An item that a text lacks or cuts short. `artifact` is set for one of working memory."""

    label: str
    text: str
    artifact: Artifact | None = None


class Start(NamedTuple):
    """The `text` that an agent gets, of whose budget of `room` bytes it has `used` some."""

    text: str
    used: int
    room: int
    left_out: list[Missing]
    warnings: Sequence[str]


def of_program(
    theirs: OpenClawStigmemAdapter,
    user: str,
    projects: Sequence[str],
    budget: int = DEFAULT_BUDGET,
    as_of: datetime | None = None,
) -> Start:
    """Return the summary that a call of `boot` gives."""
    boot = partial(theirs.boot, user, None, projects, as_of=as_of, decisions=BOOT_DECISIONS)
    facts = boot(token_budget=budget)
    size, left_out = len(facts.summary.encode()), list(_missing_facts(facts, boot))
    return Start(facts.summary, size, budget * BYTES_PER_TOKEN, left_out, facts.warnings)


def of_openclaw(theirs: OpenClawStigmemAdapter, user: str, projects: Sequence[str]) -> Start:
    """Return what the plugin adds to the system prompt of the owner's new session."""
    memory = theirs.memory.space(DEFAULT_SPACE)
    caller = Context(theirs, memory, user, conversation=SESSION, is_sole_user=True).caller
    facts, chosen = of_program(view_for(theirs, caller), user, projects), briefing.choose(memory)
    notes = briefing.fenced(chosen)
    return Start(
        "\n\n".join(filter(None, (SYSTEM_PROMPT_DIRECTIVE, notes, facts.text))),
        facts.used + len(notes.encode()),
        facts.room + briefing.TOKEN_BUDGET * BYTES_PER_TOKEN,
        [*facts.left_out, *_missing_notes(chosen, [memory])],
        facts.warnings,
    )


def of_coding_agent(theirs: OpenClawStigmemAdapter, host: Host, folder: Path) -> Start:
    """Return what a host's hook gives a new session in a folder."""
    context = context_for(theirs, folder=str(folder), host=host.name, conversation=SESSION)
    start = start_text.StartText(context, is_for_sub_agent=False, with_prompt=host.briefs_at_prompt)
    facts, spaces = start_text.boot(context, start.room), context.spaces.each
    text = start.given(facts, {}).text

    def boot(token_budget: int) -> BootContext:
        return start_text.boot(context, token_budget * BYTES_PER_TOKEN)

    left_out = [*_missing_facts(facts, boot), *_missing_notes(briefing.choose(*spaces), spaces)]
    size = len(text.encode())
    room = size - len(facts.summary.encode()) + start.room
    return Start(text, size, room, left_out, facts.warnings)


def _missing_facts(given: BootContext, boot: _Boot) -> Iterator[Missing]:
    """Compare a summary with the one that the largest budget gives."""
    shown = {text for _, text in _items(given.summary)}
    for section, text in _items(boot(token_budget=checks.TOKENS).summary):
        if text not in shown:
            yield Missing(section, text)


def _missing_notes(chosen: Sequence[Artifact], spaces: Sequence[Memory]) -> Iterator[Missing]:
    """Yield those of the `chosen` that did not fit, and then those that were not chosen."""
    whole = {text for _, text in _items(briefing.fenced(chosen)) if _CUT not in text}
    for artifact in chosen:
        if not any(text in whole for _, text in _items(briefing.fenced([artifact]))):
            yield Missing("Did not fit", artifact.title, artifact)
    ids = {artifact.id for artifact in chosen}
    with space_of(spaces[0]).storage.read() as tx:
        newest = [
            artifact
            for group in get_args(Group)
            for memory in spaces
            for artifact in tx.artifacts.latest_in(memory.name, group, NEWEST_NOTES)
        ]
    yield from (Missing("Not chosen", a.title, a) for a in newest if a.id not in ids)


def _items(summary: str) -> Iterator[tuple[str, str]]:
    """Yield each item of a summary with its section."""
    section = ""
    # An item's further lines are indented, and no stored text can start a line.
    for block in re.split(r"\n(?!  - )", summary):
        if block.startswith("### "):
            section = block.removeprefix("### ")
        elif block.startswith("- "):
            yield section, block.removeprefix("- ")
