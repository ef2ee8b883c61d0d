"""Keeping what Claude or one of its sub-agents has just said, and the rules that the user gave."""

from . import transcript
from .event import Event


def keep_answers(event: Event) -> None:
    answers = _answers(event)
    # A sub-agent's prompt comes from Claude, and is in a transcript of its own.
    prompts = transcript.new_prompts(event.text("transcript_path")) if event.name == "Stop" else []
    if not answers and not prompts:
        return
    from ..capture import CaptureSettings, capture_answer, capture_rules

    with event.context(facts=False) as context:
        settings = CaptureSettings(min_content_length=context.min_length)
        for prompt in prompts:
            capture_rules(context.memory, prompt, settings, conversation=event.session)
        for answer in answers:
            capture_answer(
                context.memory, answer, settings, conversation=event.session, **_attribution(event)
            )


def _answers(event: Event) -> list[str]:
    """The transcript may lag, so it is the source only of what the payload does not carry."""
    said = event.text("last_assistant_message")
    if event.name == "Stop":
        path, report = event.text("transcript_path"), None
    elif event.text("agent_type") == "":
        return []  # One of Claude Code's own helpers, such as the one that suggests prompts.
    else:
        path = event.text("agent_transcript_path")
        report = transcript.handed_back(path)
    if said is None:
        said = transcript.last_answer(path)
    return [answer for answer in dict.fromkeys([report, said]) if answer]


def _attribution(event: Event) -> dict[str, str | None]:
    role = {"role": event.text("agent_type")}
    if event.name == "Stop":
        return role
    return role | {"sub_agent": event.text("agent_id"), "parent_task": event.session}
