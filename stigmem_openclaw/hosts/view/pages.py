"""What every page shares: the adapter, reading a request, paging, and the end of a change."""

import os
import secrets
import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import datetime
from typing import Any, Generic, NamedTuple, TypeVar

from flask import abort, current_app, make_response, redirect, render_template, request, url_for
from werkzeug import Response

from ...adapter import OpenClawStigmemAdapter
from ...databases import is_embedded, is_postgres
from ...errors import OpenClawInputError
from ...facts.model import with_kind
from ...facts.writer import WARNED
from ...text import checks
from ...text.private import without_private
from ..options import folder_named
from ..repository import entity_of, find_project

T = TypeVar("T")

PAGE_SIZE = 30
_MOST_NOTICES = 100


class Notice(NamedTuple):
    """A line at the top of a page. Its `tone` is `done` or `warning`."""

    tone: str
    text: str


class Viewer:
    """The store that is shown, and the notices that wait for the page after a change."""

    def __init__(self, settings: Mapping[str, Any]) -> None:
        self._settings, url = settings, settings["url"]
        self.adapter = OpenClawStigmemAdapter(**settings)
        self.is_on_node = not (is_embedded(url) or is_postgres(url))
        in_sql = "PostgreSQL" if is_postgres(url) else "Embedded store"
        self.store_name = "Stigmem node" if self.is_on_node else in_sql
        self._notices: dict[str, list[Notice]] = {}
        self._lock = threading.Lock()

    def open_as(self, agent: str) -> OpenClawStigmemAdapter:
        """Open the same store as another agent would. The caller closes it."""
        return OpenClawStigmemAdapter(**{**self._settings, "source_entity": agent, "dkg": False})

    def keep_notices(self, said: list[Notice]) -> str:
        """Return the key under which `take_notices` gives them, once."""
        with self._lock:
            if len(self._notices) >= _MOST_NOTICES:
                del self._notices[next(iter(self._notices))]
            self._notices[key := secrets.token_hex(4)] = said
        return key

    def take_notices(self, key: str) -> list[Notice]:
        with self._lock:
            return self._notices.pop(key, [])


class Page(NamedTuple, Generic[T]):
    """The items of one page of a list, its number from 1, and whether another follows."""

    entries: Sequence[T]
    number: int
    has_more: bool


def viewer() -> Viewer:
    found: Viewer = current_app.extensions["viewer"]
    return found


def adapter() -> OpenClawStigmemAdapter:
    return viewer().adapter


def given(name: str) -> str | None:
    """Return a value from the form or the address, or None if it is missing or blank."""
    return request.values.get(name, "").strip() or None


def needed(name: str) -> str:
    """As `given`, for a value that has to be there."""
    if (value := given(name)) is None:
        raise OpenClawInputError(f"{name} is empty")
    return value


def typed_text() -> str:
    """Return the form's text as it is to be stored. A browser sends each line break as two."""
    return without_private(needed("text").replace("\r\n", "\n"))


def given_entity(kind: str) -> str | None:
    """Return the field named after a kind of entity, in which `shop` stands for `project:shop`."""
    name = given(kind)
    return name and with_kind(kind, name)


def project_to_write(typed: str) -> str:
    """Return the entity for a project's name, or for a folder the one that its agents boot with."""
    folder = None if typed.startswith("project:") else folder_named(checks.name("project", typed))
    if folder is None:
        return with_kind("project", typed)
    if not os.path.isdir(folder):  # noqa: PTH112 - `Path.is_dir` raises for a name too long.
        raise OpenClawInputError(f"{typed[:100]!r} is not a folder")
    return entity_of(find_project(folder).name)


def given_number(name: str, default: int) -> int:
    digits = given(name) or str(default)
    if not (digits.isdecimal() and len(digits) < 10 and int(digits)):
        raise OpenClawInputError(f"{name} must be a whole number above 0, not {digits[:40]!r}")
    return int(digits)


def given_time(name: str, *, is_end: bool = True) -> datetime | None:
    """Read a time in this machine's zone, unless it names one. A date is its end, or its start."""
    if (text := given(name)) is None:
        return None
    whole = f"{text}T23:59:59.999999" if is_end and len(text) == len("2000-01-01") else text
    try:
        return datetime.fromisoformat(whole).astimezone()
    except (OSError, OverflowError, ValueError):
        raise OpenClawInputError(f"{text[:40]!r} is not a time such as 2026-03-01T09:30") from None


def paged(read: Callable[..., Sequence[T]]) -> Page[T]:
    """Return the page that the address asks for, from a call that takes `limit` and `offset`."""
    number = given_number("page", 1)
    found = read(limit=PAGE_SIZE + 1, offset=(number - 1) * PAGE_SIZE)
    return Page(found[:PAGE_SIZE], number, len(found) > PAGE_SIZE)


def page_of(everything: Sequence[T]) -> Page[T]:
    """As `paged`, for a list that has been read whole."""
    return paged(lambda limit, offset: everything[offset : offset + limit])


def here(**changes: object) -> str:
    """Return this page's address with other values. It leads to the first page, unless one says."""
    kept = {k: v for k, v in request.args.items() if v and k.isidentifier() and k[0] != "_"}
    values: dict[str, Any] = {**kept, "page": None, "notice": None, **changes}
    values.pop("endpoint", None)
    return url_for(request.endpoint or "work.board", **values)


def ask_first(question: str, button: str, warning: str, details: Iterable[str] = ()) -> None:
    """Before what cannot be undone, answer with a page that sends the same form again."""
    if not given("confirmed"):
        shown = {"title": question, "button": button, "warning": warning, "details": list(details)}
        abort(make_response(render_template("confirm.html", **shown)))


def done(message: str, endpoint: str, warnings: Iterable[str] = (), /, **values: Any) -> Response:
    """End a change: go to a page, which says what was done."""
    warned = dict.fromkeys([*warnings, *WARNED.get([])])
    key = viewer().keep_notices([Notice("done", message), *(Notice("warning", w) for w in warned)])
    return redirect(url_for(endpoint, notice=key, **values), 303)


def notices() -> list[Notice]:
    """Return what the last change left to say, and the library's warnings during this request."""
    warnings = [Notice("warning", text) for text in dict.fromkeys(WARNED.get([]))]
    return viewer().take_notices(request.args.get("notice", "")) + warnings
