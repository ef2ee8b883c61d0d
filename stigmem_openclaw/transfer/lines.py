"""The export format: a header, one record on each line, and an end line that counts them."""

import json
from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import IO, Any

from attrs import evolve
from cattrs import Converter
from cattrs.errors import BaseValidationError
from cattrs.v import transform_error

from .. import clock
from ..errors import OpenClawInputError
from ..facts import relations
from ..facts.model import Fact
from ..memory import model
from ..memory.documents import Document
from ..plain import plain, strict_text
from ..text import checks

Record = Fact | model.Artifact | model.Turn | Document

FORMAT = 1
LINE_BYTES = 128 * 1024 * 1024
KINDS: dict[str, type[Record]] = {
    "fact": Fact,
    "artifact": model.Artifact,
    "turn": model.Turn,
    "document": Document,
}
_NAMES = {cls: kind for kind, cls in KINDS.items()}
_HEADER = "stigmem-openclaw"
_OF_ONE_CALL = ("score", "duplicate")

_encode = json.JSONEncoder(default=plain, separators=(",", ":")).encode
_converter = Converter()
_converter.register_structure_hook(str, strict_text)
_converter.register_structure_hook(datetime, lambda value, _: clock.aware(value))


def kind_of(record: Record) -> str:
    return _NAMES[type(record)]


def write(file: IO[bytes], records: Iterable[Record]) -> None:
    file.write(_line({"kind": _HEADER, "format": FORMAT}))
    count = 0
    for record in records:
        fields = {name: v for name, v in plain(record).items() if name not in _OF_ONE_CALL}
        file.write(_line({"kind": kind_of(record), **fields}))
        count += 1
    file.write(_line({"kind": "end", "records": count}))


def read(file: IO[bytes]) -> Iterator[tuple[int, Record]]:
    """Yield each record with its line number. Exports joined end to end read as one."""
    number, count = 0, None
    started = False
    while line := file.readline(LINE_BYTES + 1):
        number += 1
        try:
            fields = _fields(line)
            if fields is None:
                continue
            if count is None:
                _check_header(fields)
                count, started = 0, True
            elif fields.get("kind") == "end":
                _check_end(fields, count)
                count = None
            else:
                count += 1
                yield number, _record(fields)
        except OpenClawInputError as error:
            raise OpenClawInputError(f"line {number}: {error}") from None
    if not started:
        raise OpenClawInputError("the file is empty")
    if count is not None:
        raise OpenClawInputError(f"line {number}: the export is cut off; its end line is missing")


def _line(fields: dict[str, Any]) -> bytes:
    return _encode(fields).encode() + b"\n"


def _fields(line: bytes) -> dict[str, Any] | None:
    if len(line) > LINE_BYTES:
        raise OpenClawInputError(f"it is too long: the limit is {LINE_BYTES:,} bytes")
    try:
        text = line.decode("utf-8-sig")
        fields = json.loads(text) if text.strip() else None
    except UnicodeDecodeError:
        raise OpenClawInputError("it is not UTF-8") from None
    except (RecursionError, ValueError) as error:
        raise OpenClawInputError(f"it is not JSON: {getattr(error, 'msg', error)}") from None
    if text.strip() and not isinstance(fields, dict):
        raise OpenClawInputError("it is not a JSON object")
    return fields


def _check_header(fields: dict[str, Any]) -> None:
    if fields.get("kind") != _HEADER:
        raise OpenClawInputError("it is not the header of a stigmem-openclaw export")
    if fields.get("format") != FORMAT:
        raise OpenClawInputError(
            f"the export has format {fields.get('format')!r}; this version reads format {FORMAT}"
        )


def _check_end(fields: dict[str, Any], count: int) -> None:
    if fields.get("records") != count:
        raise OpenClawInputError(
            f"it counts {fields.get('records')!r} records, but the export has {count}"
        )


def _record(fields: dict[str, Any]) -> Record:
    kind = checks.choice("kind", fields.get("kind"), KINDS)
    try:
        record: Record = _converter.structure(fields, KINDS[kind])
    except BaseValidationError as error:
        raise OpenClawInputError(f"bad {kind}: {'; '.join(transform_error(error))}") from None
    if isinstance(record, Fact):
        return _checked_fact(record)
    if isinstance(record, model.Artifact):
        if model.artifact_id(record.content) != record.id:
            raise OpenClawInputError("bad artifact: it was changed, and no longer matches its id")
        return evolve(
            record,
            type=checks.choice("type", record.type, model.TYPES),
            status=checks.choice("status", record.status, model.STATUSES),
            sensitivity=checks.choice("sensitivity", record.sensitivity, model.SENSITIVITIES),
            captured_at=clock.stamp(record.captured_at),
            modified_at=clock.stamp(record.modified_at),
            status_history=tuple(c._replace(at=clock.stamp(c.at)) for c in record.status_history),
        )
    return record


def _checked_fact(fact: Fact) -> Fact:
    if not 0 <= fact.confidence <= 1 or not isinstance(fact.value.v, str | float | bool | None):
        raise OpenClawInputError("bad fact: its confidence or its value is out of range")
    checks.text("value", str(fact.value), checks.FACT_BYTES, blank=True)
    checked = evolve(
        fact,
        scope=checks.choice("scope", fact.scope, relations.SCOPES),
        timestamp=clock.stamp(fact.timestamp),
        valid_until=clock.stamp(fact.valid_until) if fact.valid_until else None,
    )
    if checked.content_id() != fact.cid:
        raise OpenClawInputError("bad fact: it was changed, and no longer matches its cid")
    return checked
