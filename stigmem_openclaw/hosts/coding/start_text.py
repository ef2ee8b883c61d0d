"""What a model is told when its session starts or resumes, and what a sub-agent is told."""

import hashlib
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ...facts import presentation, relations
from ...facts.context import BootContext
from ...memory.kinds import is_rule
from ...text.fence import SYSTEM_PROMPT_DIRECTIVE, fence, inline
from ...text.summary import BYTES_PER_TOKEN, summarize
from .. import briefing
from ..options import BOOT_DECISIONS
from ..reminders import MOST_CHARACTERS
from ..tools.tool import Context

# Claude Code hides a longer text from the model. Recall for a prompt may have to fit in too.
CAP = 10_000
_GUIDE = "The stigmem-openclaw tools search and add to what earlier sessions kept."
_NO_FACTS = "Shared memory is unavailable: preferences, constraints and handoffs may be missing."
# From these an item can go, so a resumed session gets the whole of one that has lost any.
_REPLACED = ("### Constraints", "### Handoffs", "### Escalations", "### Urgent escalations")

Sections = dict[str, list[str]]


class Start(NamedTuple):
    """The `text` for the model, with the `sections` and `ids` to note as told."""

    text: str
    sections: Sections
    ids: list[str]


def boot(context: Context, room: int) -> BootContext:
    """Read the shared facts of the context's project, under all of its names."""
    projects, budget = context.all_projects(), room // BYTES_PER_TOKEN
    return context.adapter.boot(
        context.user, None, projects, token_budget=budget, decisions=BOOT_DECISIONS
    )


class StartText:
    """Made in two steps, so that working memory is shown even if the fact store is down."""

    def __init__(self, context: Context, *, is_for_sub_agent: bool, with_prompt: bool) -> None:
        chosen = briefing.choose(*context.spaces.each)
        self._chosen = list(filter(is_rule, chosen)) if is_for_sub_agent else chosen
        self._conversation, self._is_for_sub_agent = context.conversation, is_for_sub_agent
        session = f" This session's sessionId is {inline((context.conversation or '')[:100])}."
        self._opening = [SYSTEM_PROMPT_DIRECTIVE]
        self._opening += [] if is_for_sub_agent else [_GUIDE + session * bool(context.conversation)]
        used = "\n\n".join([*self._opening, briefing.fenced(self._chosen), ""])
        self.room = CAP - len(used.encode()) - (MOST_CHARACTERS + 2) * with_prompt

    def given(self, facts: BootContext | None, seen: Mapping[str, Sequence[str]]) -> Start:
        """Return the text, or only what is new in it to a model that has `seen` some sections."""
        blocks = [briefing.fenced(self._chosen), self._summary(facts)]
        ids = [item.id for item in self._chosen] + [f.id for f in facts.facts] if facts else []
        sections = _sections(blocks)
        digests = {"": [], **{name: list(map(_digest, some)) for name, some in sections.items()}}
        if not seen:
            return Start("\n\n".join(filter(None, [*self._opening, *blocks])), digests, ids)
        # What the conversation has said itself is in its history.
        others = [a for a in self._chosen if self._conversation not in a.conversations]
        news = _sections([briefing.fenced(others), blocks[1]])
        if facts is None:
            return Start(_NO_FACTS, {name: list(some) for name, some in seen.items()}, ids)
        for name in seen.keys() - _REPLACED:
            digests[name] = list(dict.fromkeys([*seen[name], *digests.get(name, ())]))
        return Start(_changes(news, seen), digests, ids)

    def _summary(self, facts: BootContext | None) -> str:
        if facts is None:
            return _NO_FACTS
        if not self._is_for_sub_agent:
            return facts.summary
        # Work is left out: it is the main agent's to take.
        constraints = [fact for fact in facts.facts if fact.relation == relations.CONSTRAINT]
        preferences = [f for f in facts.facts if f.relation.startswith(relations.PREFERENCE)]
        items = presentation.fact_items("Constraints", constraints)
        items += presentation.fact_items("Preferences", preferences)
        budget = self.room // BYTES_PER_TOKEN
        return summarize("For this project", items, facts.warnings, budget)[0]


def _sections(blocks: Sequence[str]) -> Sections:
    """Take our own summaries apart again. No stored text can start a line in one."""
    sections: Sections = {}
    for line in "\n".join(blocks).split("\n"):
        if line.startswith("### "):
            items = sections.setdefault(line, [])
        elif line.startswith("- "):
            items.append(line)
        elif line.startswith("  - "):
            items[-1] += f"\n{line}"
    return sections


def _changes(sections: Sections, seen: Mapping[str, Sequence[str]]) -> str:
    lines = []
    for name in dict.fromkeys([*sections, *_REPLACED]):
        items, old = sections.get(name, []), set(seen.get(name, ()))
        if name in _REPLACED and old - set(map(_digest, items)):
            lines += [f"{name}, in place of those shown before", *(items or ["- None"])]
        elif new := [item for item in items if _digest(item) not in old]:
            lines += [name, *new]
    return fence(["## New since this conversation was last open", *lines]) if lines else ""


def _digest(item: str) -> str:
    return hashlib.sha256(item.encode()).hexdigest()[:12]
