"""One space as the code behind `Memory` sees it, and the ids that callers give."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from attrs import field, frozen

from ..errors import OpenClawNotFoundError
from ..meaning import Meaning
from ..storage import Storage
from ..text import checks
from . import model
from .classify import first_status, title_of
from .intake import Intake
from .mirror import Mirror
from .model import Artifact, StatusChange, Turn
from .records import Records

_TITLE_BYTES = 2_000


@frozen
class Space:
    """`defaults` is the provenance for captures that give none."""

    storage: Storage
    mirror: Mirror | None = field(repr=False)
    defaults: Mapping[str, Any]
    meaning: Meaning = field(factory=Meaning, repr=False)
    intake: Intake = Intake()  # noqa: RUF009
    name: str = model.DEFAULT_SPACE

    @contextmanager
    def writing(self) -> Iterator[Records]:
        """Begin a transaction that changes this space."""
        with self.storage.write(lock=self.name) as tx:
            yield Records(tx, self.mirror)

    def conversation(self, name: object) -> str:
        """Return a conversation's name as it is stored."""
        return self.intake.key("conversation", name)

    def own(self, records: Records, id_: str) -> Artifact | Turn:
        """Return an item of this space, or raise OpenClawNotFoundError."""
        item = records.find(self.name, checked_id(id_))
        if item is None:
            raise unknown_id(id_)
        return item

    def new_artifact(
        self,
        content: str,
        origin: Mapping[str, Any],
        now: str,
        *,
        type: str,
        title: str | None,
        status: str | None = None,
        sensitivity: str | None = None,
    ) -> Artifact:
        """Return a checked and redacted artifact, which is not stored yet."""
        content = self.intake.text("content", content, checks.CONTENT_BYTES)
        title = self.intake.text("title", title or "", _TITLE_BYTES, blank=True).strip()
        type = checks.choice("type", type, model.TYPES)
        status = checks.choice("status", status or first_status(type, content), model.STATUSES)
        given = {name: value for name, value in origin.items() if value is not None}
        provenance = self.intake.provenance({**self.defaults, **given})
        return Artifact(
            id=model.artifact_id(content),
            content=content,
            title=title or title_of(content),
            type=type,
            status=status,
            sensitivity=checks.choice(
                "sensitivity", sensitivity or "internal", model.SENSITIVITIES
            ),
            captured_at=now,
            modified_at=now,
            space=self.name,
            provenance=provenance,
            conversations=(provenance.conversation,) if provenance.conversation else (),
            status_history=(StatusChange(now, status),),
        )


def checked_id(id_: object) -> str:
    """Accept an id as people copy it: in any case, or only its 16 digits."""
    name = Intake().key("id", id_)
    found = re.fullmatch(rf"(?:{model.ARTIFACT_PREFIX})?([0-9a-f]{{16}})", name, re.IGNORECASE)
    return model.ARTIFACT_PREFIX + found[1].lower() if found else name


def unknown_id(id_: str) -> OpenClawNotFoundError:
    return OpenClawNotFoundError(f"nothing here has the id {id_!r}")
