"""OpenCode, whose plugin `shim.js` passes its events on as the other hosts' hooks do."""

from ..coding.host import Event, Host, Payload, Reply, Step


def _read(payload: Payload, step: Step) -> Event | None:
    """A sub-agent has a session of its own, which names its parent."""
    event, parent = payload.event(step), payload.text("parent_id")
    text = "\n\n".join(_texts(payload))
    if step == "prompt" and parent:
        return event._replace(step="sub-agent")
    if step == "prompt":
        # `opencode run` puts quotation marks around an argument that has a space.
        if payload.get("is_run") and len(text) > 1 and text[0] == text[-1] == '"':
            text = text[1:-1].replace('\\"', '"')
        return event._replace(prompt=text, typed=[text])
    match step, payload.get("info"):
        case "answer", {"role": "assistant", **info} if text and not info.get("summary"):
            origin = {"sub_agent": event.session, "parent_task": parent} if parent else {}
            return event._replace(session=parent or event.session, answers=[text], origin=origin)
    return event


def _texts(payload: Payload) -> list[str]:
    """What OpenCode adds to a message, such as a file that it names, is synthetic."""
    texts = []
    for part in payload.get("parts") or ():
        match part:
            case {"type": "text", "text": str(text), **rest} if not rest.get("synthetic"):
                texts.append(text)
    return texts


def _reply(_: Payload, text: str) -> Reply:
    return {"text": text}


HOST = Host(
    "opencode",
    "OpenCode",
    {
        "session.opened": "start",
        "chat.message": "prompt",
        "session.idle": "answer",
        "session.compacted": "compaction",
    },
    _read,
    _reply,
    # In a message, it stays in the history, and the system prompt is left alone.
    briefs_at_prompt=True,
)
