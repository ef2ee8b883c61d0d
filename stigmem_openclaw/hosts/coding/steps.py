"""What is done at each hook, for every coding agent."""

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING, NamedTuple

from ...errors import OpenClawError
from .host import Event, Host
from .sessions import Sessions, Told

if TYPE_CHECKING:
    from ..tools.tool import Context
    from .start_text import Start

_SERVER_SECONDS = 1.5
_EMBEDDING_SECONDS = 0.08


class Outcome(NamedTuple):
    """`text` is for the model. `fault` says why the shared facts could not be read."""

    text: str = ""
    fault: str | None = None


def handle(host: Host, event: Event) -> Outcome:
    """Do the work of one hook."""
    if event.step.endswith("answer"):
        _keep(host, event)
        return Outcome()
    if event.step == "sub-agent":
        start, fault = _start(host, event, Told())
        return Outcome(start.text, fault)
    with closing(Sessions(host.name)) as sessions:
        sessions.note_current(event.session)
        told, outcome = sessions.told(event.session), Outcome()
        if event.step != "prompt":
            told = told._replace(is_due=True, sections=told.sections if event.has_history else {})
        is_due = told.is_due or (host.briefs_at_prompt and not told.sections)
        if is_due and event.step in ("prompt", *["start"] * (not host.briefs_at_prompt)):
            start, fault = _start(host, event, told)
            ids = list(dict.fromkeys([*told.ids, *start.ids]))
            told, outcome = Told(bool(fault), start.sections, ids), Outcome(start.text, fault)
        if event.step == "prompt":
            _keep(host, event)
            text, shown, fault = _remind(host, event, told, facts=not outcome.fault)
            told = told._replace(ids=[*told.ids, *shown])
            outcome = Outcome(
                "\n\n".join(filter(None, (outcome.text, text))), outcome.fault or fault
            )
        sessions.note_told(event.session, told)
    return outcome


def _start(host: Host, event: Event, told: Told) -> "tuple[Start, str | None]":
    from .start_text import StartText, boot

    with _opened(host, event, facts=False) as context:
        is_sub_agent, with_prompt = event.step == "sub-agent", event.step == "prompt"
        text = StartText(context, is_for_sub_agent=is_sub_agent, with_prompt=with_prompt)
    facts = None
    try:
        with _opened(host, event, facts=True) as context:
            facts = boot(context, text.room)
            if context.places:
                context.places.publish(context.adapter, (fact.entity for fact in facts.facts))
    except OpenClawError as error:
        if facts is None:
            return text.given(None, told.sections), str(error)
    return text.given(facts, told.sections), None


def _remind(
    host: Host, event: Event, told: Told, *, facts: bool
) -> tuple[str, Sequence[str], str | None]:
    from ...text.relevance import subject_of

    if not subject_of(event.prompt):
        return "", [], None
    from ..reminders import remind

    with _opened(host, event, facts=facts) as context:
        context.adapter._meaning.moment = _EMBEDDING_SECONDS
        return remind(context, event.prompt, set(told.ids))


def _keep(host: Host, event: Event) -> None:
    """Keep what the model has said, and the rules that the user gave."""
    prompts: list[str] = []
    if event.typed:
        from ...text.rules import find_rules

        prompts += filter(find_rules, event.typed)
    if not (prompts or event.answers):
        return
    from ..capture import CaptureSettings, capture_answer, capture_rules

    with _opened(host, event, facts=False) as context:
        settings = CaptureSettings(min_content_length=context.min_length)
        for prompt in prompts:
            capture_rules(context.memory, prompt, settings, conversation=event.session)
        for answer in event.answers:
            capture_answer(
                context.memory, answer, settings, conversation=event.session, **event.origin
            )


@contextmanager
def _opened(host: Host, event: Event, *, facts: bool) -> Iterator["Context"]:
    from .context import context_for, open_adapter

    with open_adapter(facts=facts, timeout=_SERVER_SECONDS) as adapter:
        context = context_for(
            adapter, folder=event.folder, host=host.name, conversation=event.session
        )
        yield context
        if context.places and event.step != "prompt":
            context.places.mark(context.memory)
