"""What the plugin does at each of OpenClaw's hooks, and for a tool call."""

import json
import re
import sys
import threading
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from attrs import evolve

from ...adapter import OpenClawStigmemAdapter, view_for
from ...databases import embedded_path
from ...errors import OpenClawConfigError
from ...memory.model import DEFAULT_SPACE as OWNER
from ...storage.sqlite.ledger import Ledger
from ...text.fence import SYSTEM_PROMPT_DIRECTIVE
from .. import briefing, tools
from ..capture import capture_answer, capture_rules
from ..lease_keeper import LeaseKeeper
from ..options import BOOT_DECISIONS
from ..reminders import remind
from ..tools.results import strip_results
from . import PLUGIN_ID
from .audience import Audiences, is_from_a_person, is_outsider
from .pinning import pinned_lines, unpin
from .runs import Run
from .settings import Settings

if TYPE_CHECKING:
    from ...memory.api import Memory

Fields = Mapping[str, Any]
# Behind OpenClaw's tool search, the model sees our result as a string inside an envelope.
_WRAPPED_RESULT = re.compile(
    rf'\{{\s*"tool":\s*\{{\s*"id":\s*"openclaw:{PLUGIN_ID}:|"\{{\\"success\\": \w+, \\"untrusted'
)
# OpenClaw marks a forwarded message only in the context that it puts before the prompt.
_FORWARDED = "Forwarded message context:"
_OUR_FILES = re.compile(r"memory[/\\.]+(?:daily|\*)|daily[/\\]+[\d*]|stigmem[-_]openclaw")


class Plugin:
    """Faulty settings fail each use of memory, and leave the owner OpenClaw's own tools."""

    def __init__(self, config: Fields, ledger: Path) -> None:
        self._fault: str | None = None
        try:
            self._settings = Settings.parse(config)
            self._enabled, self._capture = self._settings.enabled, self._settings.capture()
        except OpenClawConfigError as error:
            self._settings, self._enabled, self._fault = Settings({}), True, str(error)
        if unknown := self._settings.unknown:
            print(f"ignoring unknown settings: {', '.join(unknown)}", file=sys.stderr)
        self._ledger = Ledger(ledger)
        self._audiences = Audiences(self._ledger, self._settings.names("ownerCronJobs"))
        self._prompts: dict[str, tuple[str, str, str]] = {}
        self._leases, self._lock = LeaseKeeper(), threading.Lock()
        self._opened: OpenClawStigmemAdapter | None = None

    def handle(self, method: str, event: Fields, context: Fields, config: Fields) -> object:
        given = {name: value for name, value in context.items() if value is not None}
        run = Run.parse(given, config)
        match method:
            case "tool":
                return tools.as_text(self._call(event["name"], event.get("params"), run))
            case _ if not self._enabled:
                return None
            case "before_prompt_build":
                space = self._audiences.begin(run)
                self._hold_prompt(event, space, run)
                return self._prompt_additions(event, space, run)
            case "llm_input":
                self._keep_rules(run, event.get("historyMessages"))
            case "before_reset":
                unpin(self._ledger, run)
                self._leases.end(run.conversation or None)
                self._ledger.put("told", run.session, run.conversation, value=[])
            case "after_compaction":
                unpin(self._ledger, run)
            case "llm_output":
                self._keep_rules(run)  # Not every runner reports its input.
                self._keep("\n\n".join(event.get("assistantTexts") or ()), run)
            case "subagent_spawned":
                parent = given.get("requesterSessionKey", "")
                self._audiences.spawned(parent, event["childSessionKey"])
            case "before_tool_call":
                return self._guard(event["toolName"], run)
            case "before_file_access":
                if self._names_memory(event.get("params")):
                    return self._guard(event["toolName"], run)
            case _:
                raise OpenClawConfigError(f"there is no hook {method}: install the plugin again")
        return None

    def close(self) -> None:
        if self._opened:
            self._opened.close()
        self._ledger.close()

    @property
    def _adapter(self) -> OpenClawStigmemAdapter:
        with self._lock:
            if self._fault:
                raise OpenClawConfigError(self._fault)
            self._opened = self._opened or self._settings.connect()
            return self._opened

    def _memory(self, space: str, run: Run) -> "Memory":
        memory = self._adapter.memory
        if space != OWNER:
            memory = memory.space(space, shared=False)
        project = Path(run.workspace).name if space == OWNER else None
        return memory.with_defaults(
            **self._settings.provenance(), project=project, sub_agent=run.subagent
        )

    def _prompt_additions(self, event: Fields, space: str, run: Run) -> Fields:
        """What is recalled goes before the prompt, so that the system prompt stays as it is."""
        context = self._context(space, run)
        pinned = pinned_lines(self._ledger, context.memory, run)
        parts, shown = [SYSTEM_PROMPT_DIRECTIVE, briefing.fenced(pinned)], [a.id for a in pinned]
        if context.owner:
            # As the same worker as its tool calls, so that what it has claimed shows as its own.
            facts = view_for(context.adapter, context.caller).boot(
                context.user, None, context.projects, decisions=BOOT_DECISIONS
            )
            parts.append(facts.summary)
            shown += [fact.id for fact in facts.facts]
        additions = {"appendSystemContext": "\n\n".join(filter(None, parts))}
        if is_from_a_person(space, run) and self._settings.on("autoRecall"):
            told = self._ledger.get("told", run.session, run.conversation) or []
            text, ids, _ = remind(context, _prompt_in(event), {*told, *shown})
            if text:
                self._ledger.put("told", run.session, run.conversation, value=[*told, *ids])
                additions["prependContext"] = text
        return additions

    def _hold_prompt(self, event: Fields, space: str, run: Run) -> None:
        """Only the prompt hook learns who wrote a prompt, and only a later one if they typed it."""
        self._prompts.pop(run.session, None)
        if not run.incognito and is_from_a_person(space, run):
            self._prompts[run.session] = run.id, space, _prompt_in(event)

    def _keep_rules(self, run: Run, history: object = None) -> None:
        """Keep the rules in the prompt that was held for a run, at most once."""
        run_id, space, prompt = self._prompts.pop(run.session, (None, "", ""))
        if run_id == run.id and prompt and _FORWARDED not in json.dumps(history):
            memory = self._memory(space, run)
            capture_rules(memory, prompt, self._capture, conversation=run.conversation or None)

    def _keep(self, answer: str, run: Run) -> None:
        if run.incognito or self._skips(run.trigger):
            return
        # Only the owner can schedule a job, and switching skipCrons off asks for its notes.
        space = OWNER if run.cron_job and run.trigger == "cron" else self._audiences.of_answer(run)
        memory = self._memory(space, run)
        workspace = self._settings.text("workspaceDir") or run.workspace
        settings = evolve(self._capture, workspace=workspace if space == OWNER else None)
        answer = strip_results(answer, _WRAPPED_RESULT)
        capture_answer(memory, answer, settings, conversation=run.conversation or None)

    def _skips(self, trigger: str) -> bool:
        switch = {"heartbeat": "skipHeartbeats", "cron": "skipCrons"}.get(trigger)
        return self._settings.on(switch) if switch else trigger == "memory"

    def _call(self, name: str, arguments: Fields | None, run: Run) -> dict[str, Any]:
        if not self._enabled:
            return tools.failure("memory is switched off in the plugin's settings", "config")
        return tools.call(name, arguments, self._context(self._audiences.of_tool_call(run), run))

    def _context(self, space: str, run: Run) -> tools.Context:
        return tools.Context(
            self._adapter,
            self._memory(space, run),
            self._settings.user,
            self._settings.projects,
            run.conversation or None,
            owner=space == OWNER,
            is_sole_user=True,
            leases=self._leases,
        )

    def _names_memory(self, params: object) -> bool:
        """Whether a path or command names the daily notes, the database or our own program."""
        database = embedded_path(None, self._settings.text("database"))
        said = json.dumps(params, ensure_ascii=False).lower()
        return bool(_OUR_FILES.search(said)) or database.name.lower() in said

    def _guard(self, tool: str, run: Run) -> Fields | None:
        guarded = self._settings.on("guardHostTools")
        if guarded and is_outsider(self._audiences.of_tool_call(run), run):
            reason = f"{tool} can reach the owner's notes or sessions, so it is for the owner only"
            return {"block": True, "blockReason": reason}
        return None


def _prompt_in(event: Fields) -> str:
    typed = event.get("currentUserMessage")
    return (event.get("prompt") if typed is None else typed) or ""
