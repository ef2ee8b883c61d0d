"""Keeping an assistant's answer, the notes in it and the user's rules, without being asked."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any

from attrs import evolve, field, frozen

from .. import variables
from ..errors import OpenClawConfigError
from ..memory.api import Memory, space_of
from ..memory.kinds import RULE_AUTHOR, RULE_LABEL, RULE_TYPE, labelled_title
from ..memory.model import Artifact
from ..text import checks
from ..text.fence import strip_fenced
from ..text.private import without_private
from .tools.results import strip_results

if TYPE_CHECKING:
    from ..text.extraction import Note

# Half the limit, since redaction can make a text longer.
_PART_BYTES = checks.CONTENT_BYTES // 2
_SURROGATE = re.compile("[\ud800-\udfff]")


def _compiled(patterns: Iterable[str | re.Pattern[str]]) -> tuple[re.Pattern[str], ...]:
    try:
        return tuple(
            pattern if isinstance(pattern, re.Pattern) else re.compile(pattern, re.IGNORECASE)
            for pattern in checks.items("skip patterns", patterns)
        )
    except (re.error, TypeError) as error:
        pattern = getattr(error, "pattern", patterns)
        raise OpenClawConfigError(f"the skip pattern {pattern!r} is not valid: {error}") from None


@frozen(kw_only=True)
class CaptureSettings:
    """An answer or a prompt that matches a skip pattern, in any case, is neither kept nor mined.

    Without `auto_capture` the answer and the user's rules are not kept, and without `extract` the
    answer's notes are not. Notes also go to the daily note of `workspace`, if there is one.
    """

    auto_capture: bool = True
    min_content_length: int = 120
    skip_patterns: tuple[re.Pattern[str], ...] = field(default=(), converter=_compiled)
    extract: bool = True
    min_extract_length: int = 200
    dedupe_window_minutes: float = 30
    workspace: str | os.PathLike[str] | None = None


@frozen
class Captured:
    """`artifacts` has one item for each part of the answer; `notes` are the new ones."""

    artifacts: tuple[Artifact, ...] = ()
    notes: "tuple[Note, ...]" = ()


def capture_answer(
    memory: Memory, answer: str, settings: CaptureSettings, **provenance: Any
) -> Captured:
    """Keep what the assistant itself said. The keywords in `provenance` are `Provenance`'s.

    DKG_WM_CAPTURE_ENABLED=false switches this off. A store that fails raises as usual.
    """
    text = own_words(answer)
    if _is_passed_over(text, settings):
        return Captured()
    provenance = {"source": "chat", **provenance}
    parts = _parts(memory, text)
    kept: list[Artifact] = []
    if settings.auto_capture and len(text) >= settings.min_content_length:
        for part in parts:
            previous = [artifact.id for artifact in kept[-1:]]
            kept.append(_keep(memory, part, provenance, type="chat", derived_from=previous))
    notes: list[Note] = []
    if settings.extract and len(text) >= settings.min_extract_length:
        for place, part in enumerate(parts):
            notes += memory.extract(
                part,
                workspace=settings.workspace,
                window_minutes=settings.dedupe_window_minutes,
                derived_from=kept[place].id if kept else None,
                **provenance,
            )
    return Captured(tuple(kept), tuple(notes))


def capture_rules(
    memory: Memory, prompt: str, settings: CaptureSettings, **provenance: Any
) -> list[Artifact]:
    """Keep the standing rules and corrections in a prompt, and nothing else of it.

    The caller vouches that a person sent the prompt. Call this before `capture_answer`, since the
    answer may repeat a rule. Switches, `provenance` and failures are as there.
    """
    from ..text.rules import find_rules

    text = own_words(prompt)
    if not settings.auto_capture or _is_passed_over(text, settings) or not find_rules(text):
        return []
    provenance = {**provenance, "source": "chat", "author": RULE_AUTHOR}
    # The whole is redacted, since one sentence can show that a word of the next is a secret.
    return [
        _keep(memory, rule, provenance, type=RULE_TYPE, title=labelled_title(RULE_LABEL, rule))
        for rule in find_rules(memory.redacted(text))
    ]


def own_words(answer: str) -> str:
    """Return valid Unicode without what is private, or the memory and results that we supplied."""
    if _SURROGATE.search(answer):
        answer = answer.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return strip_fenced(strip_results(without_private(answer))).strip()


def _is_passed_over(text: str, settings: CaptureSettings) -> bool:
    skipped = any(pattern.search(text) for pattern in settings.skip_patterns)
    return not text or skipped or not variables.CAPTURE_ENABLED.read_or(True)


def _keep(
    memory: Memory,
    text: str,
    provenance: Mapping[str, Any],
    *,
    type: str,
    title: str | None = None,
    derived_from: Iterable[str] = (),
) -> Artifact:
    """As `memory.capture`, which would mark the text as saved on purpose."""
    space = space_of(memory)
    new = space.new_artifact(text, provenance, space.storage.stamp(), type=type, title=title)
    with space.writing() as records:
        if old := records.tx.artifacts.get(space.name, new.id):
            new = evolve(new, sensitivity=old.sensitivity)
        return records.add_automatic(evolve(new, derived_from=tuple(set(derived_from) - {new.id})))


def _parts(memory: Memory, text: str) -> list[str]:
    """A long answer is redacted whole, so that no cut can split a secret into harmless halves."""
    if len(text.encode()) <= _PART_BYTES:
        return [text]
    return [part for part in _cut(memory.redacted(text).encode()) if part.strip()]


def _cut(data: bytes) -> Iterator[str]:
    start = 0
    while start < len(data):
        part = data[start : start + _PART_BYTES].decode(errors="ignore")
        if start + _PART_BYTES < len(data):
            part = part[: part.rfind("\n", len(part) // 2) + 1] or part
        start += len(part.encode())
        yield part
