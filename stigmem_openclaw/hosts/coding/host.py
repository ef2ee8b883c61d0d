"""A coding agent as its hooks see it. Each host's package describes itself as one of these."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal, NamedTuple

NAMES = ("claude-code", "codex", "gemini", "opencode")

Step = Literal["start", "prompt", "answer", "sub-agent", "sub-agent's answer", "compaction"]
Reply = dict[str, Any]


class Event(NamedTuple):
    """One call of a hook, in the same words for every host.

    Attributes:
        step: What is happening.
        folder: Where the host works.
        has_history: At a start, whether the model still sees the conversation so far.
        prompt: What the model is about to be asked.
        typed: Prompts that a person typed, in which to look for rules.
        answers: What the model has said.
        origin: Further provenance for those, such as a sub-agent's id.
    """

    step: Step
    session: str | None
    folder: str
    has_history: bool = False
    prompt: str = ""
    typed: Sequence[str] = ()
    answers: Sequence[str] = ()
    origin: Mapping[str, str | None] = {}


class Payload(dict[str, Any]):
    """What a host sent. Its fields differ between versions, so one of another type is absent."""

    def text(self, key: str) -> str | None:
        value = self.get(key)
        return value if isinstance(value, str) else None

    def event(self, step: Step, answer: str = "last_assistant_message") -> Event:
        """Read the fields that the hosts have in common. `answer` names the model's last words."""
        prompt = self.text("prompt") or "" if step == "prompt" else ""
        origin = {"role": self.text("agent_type")}
        if step == "sub-agent's answer":
            origin |= {"sub_agent": self.text("agent_id"), "parent_task": self.text("session_id")}
        return Event(
            step,
            self.text("session_id") or None,
            self.text("cwd") or ".",
            has_history=self.text("source") == "resume",
            prompt=prompt,
            typed=[prompt] if prompt else [],
            answers=[said] if step.endswith("answer") and (said := self.text(answer)) else [],
            origin=origin,
        )


def as_context(payload: Payload, text: str) -> Reply:
    """Have a host add text to what its model is about to read."""
    output = {"hookEventName": payload.text("hook_event_name"), "additionalContext": text}
    return {"hookSpecificOutput": output}


class Host(NamedTuple):
    """What sets one coding agent apart.

    Attributes:
        name: As `install` takes it, and as captures name it.
        events: The step for each of the host's hooks.
        read: Turns a payload into an event, or into None if there is nothing to do.
        reply: Wraps text for the model.
        briefs_at_prompt: Whether the text of a start has to wait for the first prompt.
    """

    name: str
    title: str
    events: Mapping[str, Step]
    read: Callable[[Payload, Step], Event | None]
    reply: Callable[[Payload, str], Reply] = as_context
    briefs_at_prompt: bool = False


def package_of(name: str) -> str:
    return f"stigmem_openclaw.hosts.{name.replace('-', '_')}"
