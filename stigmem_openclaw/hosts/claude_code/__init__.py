"""Claude Code."""

from ... import variables
from ..coding.host import Event, Host, Payload, Step


def _read(payload: Payload, step: Step) -> Event | None:
    """Only the transcript tells a typed prompt from one that a timer or another agent sent."""
    event = payload.event(step)._replace(typed=())
    # Unlike the working folder, the one in which Claude Code started never moves.
    event = event._replace(folder=variables.CLAUDE_PROJECT_DIR.read() or event.folder)
    if step == "prompt":
        return None if event.prompt.lstrip().startswith("<task-notification>") else event
    if not step.endswith("answer"):
        return event
    from . import transcript

    if step == "answer":
        path, report = payload.text("transcript_path"), None
        event = event._replace(typed=transcript.new_prompts(path))
    elif payload.text("agent_type") == "":
        return None  # One of Claude Code's own helpers, such as the one that suggests prompts.
    else:
        path = payload.text("agent_transcript_path")
        report = transcript.handed_back(path)
    # The transcript may lag, so it is the source only of what the payload does not carry.
    said = payload.text("last_assistant_message")
    answers = [report, transcript.last_answer(path) if said is None else said]
    return event._replace(answers=[answer for answer in dict.fromkeys(answers) if answer])


HOST = Host(
    "claude-code",
    "Claude Code",
    {
        "SessionStart": "start",
        "UserPromptSubmit": "prompt",
        "Stop": "answer",
        "SubagentStart": "sub-agent",
        "SubagentStop": "sub-agent's answer",
    },
    _read,
)
