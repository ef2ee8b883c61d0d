"""What belongs to one user: their preferences, other facts about them, and work done for them."""

import os
import re
from typing import NamedTuple

from .. import variables
from . import relations
from .clusters import Cluster
from .model import Draft, checked_entity, digest

DEFAULT_USER = "user:owner"
_MARKED_WORK = re.compile(r"(?:handoff|escalation):(for-[0-9a-f]{16}\.)")
_KEY_LENGTH = 100


def default_user() -> str:
    """Return the user who runs this process."""
    return checked_entity("STIGMEM_USER_ENTITY", variables.USER_ENTITY.read_or(DEFAULT_USER))


def checked_user(user: object) -> str:
    """Return a caller's `user` as it is stored. None stands for the default user."""
    return default_user() if user is None else checked_entity("user", user)


def is_default_user(user: str | None) -> bool:
    """Whether a caller's `user` is the one who runs this process."""
    return checked_user(user) == default_user()


def owner_of(entity: str, relation: str) -> str | None:
    """Return the one user whom such a fact is for, or None if it is for the team."""
    is_personal = entity.startswith("user:") or relation.startswith(relations.PREFERENCE)
    return entity if is_personal else None


def own_entity(user: str) -> str:
    """Return the entity on which any fact is this user's, be they `ann` or `customer:7`."""
    return user if user.startswith("user:") else f"user:{user}"


def key_for(user: str, key: str | None) -> str:
    """Return an idempotency key that no other user's can equal; a random one for None.

    Work is named after its key, so the name says whom it is for, in every store and export.
    """
    key = os.urandom(8).hex() if key is None else key.lower()
    return _mark(user) + (key if len(key) <= _KEY_LENGTH else digest(key))


class Caller(NamedTuple):
    """One of those who share a host's adapter. Each is a worker of its own.

    `is_sole_user` says that the agent serves nobody else.
    """

    user: str
    conversation: str | None = None
    is_sole_user: bool = False

    @property
    def is_one_of_many(self) -> bool:
        """Whether the same agent may also be serving other users."""
        return not self.is_sole_user and not is_default_user(self.user)


class Reader(NamedTuple):
    """An agent that reads for a user. One of many users sees none of the agent's own sent work.

    It also sees the item that it `holds` a token for, whoever that is for. With `is_sole_user`, the
    user runs the agent, as the default user does.
    """

    agent: str
    user: str
    is_one_of_many: bool = False
    is_sole_user: bool = False
    holds: str | None = None

    @property
    def entities(self) -> tuple[str, ...]:
        """The entities that stand for the user."""
        return tuple(dict.fromkeys((self.user, own_entity(self.user))))

    @property
    def addressees(self) -> tuple[str, ...]:
        """Those whose work is in the reader's inbox."""
        return tuple(dict.fromkeys((self.agent, own_entity(self.user))))

    def receives(self, work: Cluster) -> bool:
        return not work.recipients.isdisjoint(self.addressees)

    def may_see_work(self, work: Cluster) -> bool:
        """What is addressed to the user is theirs to see, whomever it was sent for."""
        return own_entity(self.user) in work.recipients or self.may_see(work.head)

    def may_see(self, fact: Draft) -> bool:
        """False for what is another user's.

        Work that was passed to another agent for some user is also seen by the user who runs that
        agent, or it would never be done.
        """
        if fact.entity == self.holds:
            return True
        if marked := _MARKED_WORK.match(fact.entity):
            runs_the_agent = self.is_sole_user or is_default_user(self.user)
            return marked[1] == _mark(self.user) or (fact.source != self.agent and runs_the_agent)
        if self.is_one_of_many and fact.source == self.agent and fact.relation in relations.WORK:
            return False
        return owner_of(fact.entity, fact.relation) in (None, *self.entities)


def _mark(user: str) -> str:
    return f"for-{digest(user)[:16]}."
