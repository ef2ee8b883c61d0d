"""One case's world: its throw-away names, its agents and the calls that it can make."""

import asyncio
import inspect
import random
import time
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from attrs import evolve

from ..adapter import OpenClawStigmemAdapter
from ..asynchronous import AsyncOpenClawStigmemAdapter
from ..facts import relations
from ..facts.model import Draft, Fact, Triple, Value, normal_entity
from ..facts.writer import OpenClawWriteResult
from ..forgotten import Forgotten
from ..formats import own_relations, packed_artifacts
from ..text.extraction import extract_facts
from ..text.redaction import redact
from . import disk
from .cases import Step
from .targets import PREFIX, Target

_AGENTS = ("a", "b", "c")
# No vowel, s or y: a word of these is in no language, and no stemmer shortens it.
_LETTERS = "bcdfghjkmnpqrtvwxz"


class Stage:
    def __init__(
        self, target: Target, folder: Path, loop: asyncio.Runner | None, requires: Collection[str]
    ) -> None:
        self._target, self._loop = target, loop
        self._database = folder / "memory.db"
        self._adapters: dict[str, Any] = {}
        self._written: dict[Triple, None] = {}
        self.agents: Mapping[str, Mapping[str, Any]] = {}
        self.names = _names() | {"workspace": str(folder / "workspace")}
        self.names["owner"] = target.owner() or self.names["a"]
        self._store = target.open(
            self._database, [self.names[agent] for agent in _AGENTS], requires
        )

    def perform(self, step: Step) -> Any:
        call, args = step["call"], step.get("args", {})
        result = self._settle(self._function(step)(**args))
        if isinstance(result, OpenClawWriteResult) and call != "retract":
            self._note(result.entity, result.relations, args.get("scope", "company"))
        elif call == "memory.promote":
            self._note(result.id, [own_relations.ARTIFACT], packed_artifacts.SCOPE)
        elif isinstance(result, Forgotten):
            usual = self._target.always_remains
            return evolve(result, remains=tuple(r for r in result.remains if r not in usual))
        return result

    def close(self) -> None:
        for agent in list(self._adapters):
            self._restart(agent)
        self._store.close()
        self._target.retire(self._written)

    def _function(self, step: Step) -> Callable[..., Any]:
        agent = step.get("agent", "a")
        own: dict[str, Callable[..., Any]] = {
            "redact": redact,
            "extract_facts": extract_facts,
            "restart": lambda: self._restart(agent),
            "sleep": lambda seconds: time.sleep(seconds),
            "store.write": self._write,
            "store.read": self._read,
            "disk.holds": lambda text: self._target.holds(self._database, text),
            "disk.daily_notes": lambda: disk.daily_notes(Path(self.names["workspace"])),
            "disk.write": lambda **args: disk.write(Path(self.names["workspace"]), **args),
            "memory.search_for_prompt": lambda **args: self._for_prompt(step, **args),
        }
        if step["call"] in own:
            return own[step["call"]]
        part, _, name = step["call"].rpartition(".")
        method: Callable[..., Any] = getattr(
            self._memory(step) if part else self._adapter(agent), name
        )
        return method

    def _adapter(self, agent: str) -> Any:
        if agent not in self._adapters:
            build = AsyncOpenClawStigmemAdapter if self._loop else OpenClawStigmemAdapter
            identity = {
                "source_entity": self.names[agent],
                "allowed_handoff_targets": [self.names[other] for other in _AGENTS],
                "session_id": f"{self.names['run']}:{agent}",
                **self.agents.get(agent, {}),
            }
            where = {"database": self._database, **self._target.settings(), "dkg": False}
            self._adapters[agent] = build(**identity, **where)
        return self._adapters[agent]

    def _memory(self, step: Step) -> Any:
        memory = self._adapter(step.get("agent", "a")).memory
        return memory.space(step["space"]) if "space" in step else memory

    def _settle(self, result: Any) -> Any:
        return self._loop.run(result) if self._loop and inspect.iscoroutine(result) else result

    def _restart(self, agent: str) -> None:
        if adapter := self._adapters.pop(agent, None):
            self._settle(adapter.close())

    def _for_prompt(self, step: Step, query: str, **options: Any) -> Any:
        memory = self._memory(step)
        hits = self._settle(memory.search(query)) + self._settle(memory.search_turns(query))
        return memory.for_prompt(hits, **options)

    def _write(
        self, entity: str, value: Any, type: str = "text", channel: str = "content", **rest: Any
    ) -> Fact:
        stated = {"source": self.names["other"], **rest}
        draft = Draft(entity=normal_entity(entity), value=Value(type, value, channel), **stated)
        self._note(draft.entity, [draft.relation], draft.scope)
        return self._store.write(draft)

    def _read(self, entity: str) -> list[Fact]:
        facts = self._store.history(entity)
        return [fact for fact in facts if not relations.is_bookkeeping(fact.relation)]

    def _note(self, entity: str, written: Iterable[str], scope: str) -> None:
        """Handoffs and escalations need no retiring: only their own agents recall them."""
        for relation in set(written).difference(relations.WORK):
            self._written[entity, relation, scope] = None


@contextmanager
def staged(target: Target, asynchronous: bool, requires: Collection[str]) -> Iterator[Stage]:
    with ExitStack() as stack:
        folder = Path(stack.enter_context(TemporaryDirectory(prefix=PREFIX)))
        loop = stack.enter_context(asyncio.Runner()) if asynchronous else None
        stage = Stage(target, folder, loop, requires)
        stack.callback(stage.close)
        yield stage


def _names() -> dict[str, str]:
    run = PREFIX + _word()
    return {
        "run": run,
        "word": _word(),
        "word2": _word(),
        **{agent: f"agent:{run}-{agent}" for agent in (*_AGENTS, "other")},
        **{kind: f"{kind}:{run}" for kind in ("user", "project", "decision")},
    }


def _word() -> str:
    return "".join(random.SystemRandom().choices(_LETTERS, k=10))
