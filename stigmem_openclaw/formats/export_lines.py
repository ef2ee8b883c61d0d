"""The export format: a header, one record on each line, and an end line that counts them."""

import json
import re
from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import IO, Any, NamedTuple

from attrs import evolve
from cattrs import Converter
from cattrs.errors import BaseValidationError
from cattrs.v import transform_error

from .. import clock
from ..errors import OpenClawInputError
from ..facts import relations
from ..facts.model import Fact, UsedKey, digest
from ..memory import model
from ..plain import plain, strict_text
from ..text import checks
from . import format_1

Record = Fact | UsedKey | model.Artifact | model.Turn | model.Document

FORMAT = 2
LINE_BYTES = 128 * 1024 * 1024
_SHARED = "shared_artifact"
KINDS: dict[str, type[Record]] = {
    "fact": Fact,
    "key": UsedKey,
    _SHARED: model.Artifact,
    "artifact": model.Artifact,
    "turn": model.Turn,
    "document": model.Document,
}
_NAMES = {cls: kind for kind, cls in KINDS.items()}
_ORDER = re.compile(r"[-+:.T\d]{32}/\d{12}", re.ASCII)
_HEADER = "stigmem-openclaw"
_HEADER_BYTES = 1_000
_OF_ONE_CALL = ("score", "duplicate")

_encode = json.JSONEncoder(default=plain, separators=(",", ":"), check_circular=False).encode
_converter = Converter()
_converter.register_structure_hook(str, strict_text)
_converter.register_structure_hook(datetime, lambda value, _: clock.aware(value))


class Line(NamedTuple):
    """A record, with the number and the length of the line that it came from."""

    number: int
    size: int
    record: Record


def kind_of(record: Record) -> str:
    is_shared = isinstance(record, model.Artifact) and record.space == model.TEAM_SPACE
    return _SHARED if is_shared else _NAMES[type(record)]


def write(file: IO[bytes], records: Iterable[Record]) -> dict[str, int]:
    """Write a whole export in the current format, and count its records by kind."""
    file.write(_line({"kind": _HEADER, "format": FORMAT}))
    counts: dict[str, int] = {}
    for record in records:
        kind = kind_of(record)
        counts[kind] = counts.get(kind, 0) + 1
        fields = {"kind": kind, **plain(record)}
        for name in _OF_ONE_CALL if "score" in fields else ():
            fields.pop(name, None)
        file.write(_line(fields))
    file.write(_line({"kind": "end", "records": sum(counts.values())}))
    return counts


def is_export(file: IO[bytes]) -> bool:
    """Whether a file begins as an export does, of whichever format."""
    try:
        return (_fields(file.readline(_HEADER_BYTES)) or {}).get("kind") == _HEADER
    except OpenClawInputError:
        return False


def read(file: IO[bytes]) -> Iterator[Line]:
    """Yield an export's checked records, in any format. Exports joined end to end read as one."""
    number, count, started = 0, None, False
    upgrade: format_1.FactUpgrade | None = None
    while line := file.readline(LINE_BYTES + 1):
        number += 1
        try:
            fields = _fields(line)
            records: Iterable[Record] = ()
            if fields is None:
                continue
            if count is None:
                upgrade = format_1.FactUpgrade() if _format_in(fields) == 1 else None
                count, started = 0, True
            elif fields.get("kind") == "end":
                _check_end(fields, count)
                count, records = None, upgrade.promoted() if upgrade else ()
            else:
                count += 1
                records = _upgraded(_record(fields), upgrade)
        except OpenClawInputError as error:
            raise OpenClawInputError(f"line {number}: {error}") from None
        yield from (Line(number, len(line), record) for record in records)
    if not started:
        raise OpenClawInputError("the file is empty")
    if count is not None:
        raise OpenClawInputError(f"line {number}: the export is cut off; its end line is missing")


def _upgraded(record: Record, upgrade: format_1.FactUpgrade | None) -> Iterable[Record]:
    if upgrade and isinstance(record, Fact):
        return upgrade.take(record)
    if upgrade and isinstance(record, model.Artifact):
        return [format_1.upgrade_artifact(record)]
    return [record]


def _line(fields: dict[str, Any]) -> bytes:
    return _encode(fields).encode() + b"\n"


def _fields(line: bytes) -> dict[str, Any] | None:
    if len(line) > LINE_BYTES:
        raise OpenClawInputError(f"it is too long: the limit is {LINE_BYTES:,} bytes")
    try:
        text = line.decode("utf-8-sig")
        fields = json.loads(text) if text.strip() else None
        if "\\ud" in text or "\\uD" in text:
            json.dumps(fields, ensure_ascii=False).encode()
    except UnicodeEncodeError:
        raise OpenClawInputError("it has a lone surrogate, which is not valid Unicode") from None
    except UnicodeDecodeError:
        is_backup = line.startswith(b"SQLite format 3")
        raise OpenClawInputError(
            "it is a backup: use restore" if is_backup else "it is not UTF-8"
        ) from None
    except (RecursionError, ValueError) as error:
        raise OpenClawInputError(f"it is not JSON: {getattr(error, 'msg', error)}") from None
    if text.strip() and not isinstance(fields, dict):
        raise OpenClawInputError("it is not a JSON object")
    return fields


def _format_in(header: dict[str, Any]) -> object:
    if header.get("kind") != _HEADER:
        raise OpenClawInputError("it is not the header of a stigmem-openclaw export")
    if header.get("format") not in range(1, FORMAT + 1):
        raise OpenClawInputError(
            f"the export has format {header.get('format')!r}; this version reads up to {FORMAT}"
        )
    return header["format"]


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
    if isinstance(record, UsedKey):
        if (record.name is None) != (record.fact is None) or (
            record.name and digest(record.name) != record.name_digest
        ):
            raise OpenClawInputError("bad key: it was changed, and no longer matches its digest")
        return record
    space = model.TEAM_SPACE if kind == _SHARED else checks.name("space", record.space)
    if isinstance(record, model.Artifact):
        return _checked_artifact(evolve(record, space=space))
    if isinstance(record, model.Document):
        times = clock.stamp(record.created_at), clock.stamp(record.updated_at)
        return evolve(record, space=space, created_at=times[0], updated_at=times[1])
    return evolve(record, space=space)


def _checked_artifact(artifact: model.Artifact) -> model.Artifact:
    if model.artifact_id(artifact.content) != artifact.id:
        raise OpenClawInputError("bad artifact: it was changed, and no longer matches its id")
    return evolve(
        artifact,
        type=checks.choice("type", artifact.type, model.TYPES),
        status=checks.choice("status", artifact.status, model.STATUSES),
        sensitivity=checks.choice("sensitivity", artifact.sensitivity, model.SENSITIVITIES),
        captured_at=clock.stamp(artifact.captured_at),
        modified_at=clock.stamp(artifact.modified_at),
        status_history=tuple(c._replace(at=clock.stamp(c.at)) for c in artifact.status_history),
    )


def _checked_fact(fact: Fact) -> Fact:
    if not 0 <= fact.confidence <= 1 or not isinstance(fact.value.v, str | float | bool | None):
        raise OpenClawInputError("bad fact: its confidence or its value is out of range")
    if fact.order is not None and not _ORDER.fullmatch(fact.order):
        raise OpenClawInputError("bad fact: its order is not a time and a count")
    for name in ("id", "source"):
        checks.nul_free(name, getattr(fact, name), checks.FACT_BYTES)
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
