"""Gemini CLI."""

from ..coding.host import Event, Host, Payload, Reply, Step, as_context

# It has no event for a sub-agent's start, so the call of this tool stands for one.
SUB_AGENT_TOOL = "invoke_agent"


def _read(payload: Payload, step: Step) -> Event | None:
    if step == "compaction" and payload.text("trigger") != "manual":
        return None  # It announces one before every request, whether or not one follows.
    if step == "sub-agent" and _task(payload) is None:
        return None
    return payload.event(step, answer="prompt_response")


def _reply(payload: Payload, text: str) -> Reply:
    if (task := _task(payload)) is None:
        return as_context(payload, text)
    changed = payload["tool_input"] | {"prompt": f"{task}\n\n{text}"}
    return {"hookSpecificOutput": {"hookEventName": "BeforeTool", "tool_input": changed}}


def _task(payload: Payload) -> str | None:
    match payload:
        case {"tool_name": name, "tool_input": {"prompt": str(task)}} if name == SUB_AGENT_TOOL:
            return task
    return None


HOST = Host(
    "gemini",
    "Gemini CLI",
    {
        "SessionStart": "start",
        "BeforeAgent": "prompt",
        "AfterAgent": "answer",
        "BeforeTool": "sub-agent",
        "PreCompress": "compaction",
    },
    _read,
    _reply,
    # After /clear it drops the text of a start, and with -p it passes that off as the prompt.
    briefs_at_prompt=True,
)
