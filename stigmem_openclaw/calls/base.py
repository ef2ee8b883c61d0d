"""What all of an adapter's calls share: who it is, and its stores."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime

from .. import clock
from ..errors import OpenClawBootError, OpenClawStoreError
from ..facts import relations
from ..facts.model import checked_entity
from ..facts.personal import Caller, Reader, checked_user
from ..facts.store import FactStore
from ..facts.writer import Writer
from ..identity import Identity
from ..meaning import Meaning
from ..stores import Store
from ..text import checks


class Calls:
    """The adapter's constructor sets these attributes."""

    _identity: Identity
    _store: Store
    _meaning: Meaning
    # Set only on a host's view of the adapter.
    _caller: Caller | None = None
    # The token of each caller's latest claim on each item that it has not finished.
    _tokens: dict[tuple[Caller | None, str], str]
    # Those items that it has claimed more than once, so that their names stand for no one claim.
    _contested: set[tuple[Caller | None, str]]

    @property
    def source_entity(self) -> str:
        """This agent, spelled as it is stored."""
        return self._identity.source

    def _reader(self, user: str | None) -> Reader:
        reader, caller = (self.source_entity, checked_user(user)), self._caller
        return (
            Reader(*reader, caller.is_one_of_many, caller.is_sole_user)
            if caller
            else Reader(*reader)
        )

    def _past(self, as_of: str | datetime | None) -> str | None:
        """A bare date stands for its last moment. A time that is yet to come stands for now."""
        if as_of is None:
            return None
        moment = clock.end_of(as_of)
        with reading("as_of"):
            return moment if moment < self._store.stamp() else None

    def _viewer(self, user: str | None) -> Reader | None:
        """For the calls that reach every user's facts unless they are given one."""
        return None if user is None else self._reader(user)

    def _facts(self, session_id: str | None = None) -> FactStore:
        return self._store.in_session(self._identity.session(session_id))

    def _writer(self, session_id: str | None = None, scope: str = "company") -> Writer:
        scope = checks.choice("scope", scope, relations.SCOPES)
        return Writer(self._facts(session_id), self.source_entity, scope)


@contextmanager
def reading(what: str) -> Iterator[None]:
    """Turn a store's failure into the error that readers raise."""
    try:
        yield
    except OpenClawStoreError as error:
        raise OpenClawBootError(f"{what} could not read the store: {error}") from error


def checked_project(project: str | None) -> str | None:
    return None if project is None else checked_entity("project", project)
