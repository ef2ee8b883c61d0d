"""Codex."""

from ..coding.host import Event, Host, Payload, Step


def _read(payload: Payload, step: Step) -> Event | None:
    """A sub-agent's prompt comes from the model, and not from a person."""
    return None if step == "prompt" and payload.text("agent_id") else payload.event(step)


HOST = Host(
    "codex",
    "Codex",
    {
        "SessionStart": "start",
        "UserPromptSubmit": "prompt",
        "Stop": "answer",
        "SubagentStart": "sub-agent",
        "SubagentStop": "sub-agent's answer",
    },
    _read,
)
