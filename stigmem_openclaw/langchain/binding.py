"""From what a caller passes to the adapter and the space that do the work."""

from uuid import UUID

from ..adapter import OpenClawStigmemAdapter
from ..asynchronous import AsyncOpenClawStigmemAdapter
from ..errors import OpenClawInputError
from ..facts.model import with_kind
from ..facts.personal import checked_user, is_default_user
from ..memory.api import Memory
from ..memory.model import DEFAULT_SPACE
from ..text import checks

Adapter = OpenClawStigmemAdapter | AsyncOpenClawStigmemAdapter
SessionId = str | int | UUID


def sync_of(adapter: Adapter) -> OpenClawStigmemAdapter:
    if isinstance(adapter, AsyncOpenClawStigmemAdapter):
        return adapter.sync
    if not isinstance(adapter, OpenClawStigmemAdapter):
        raise OpenClawInputError(
            "adapter must be an OpenClawStigmemAdapter, such as OpenClawStigmemAdapter.local(), "
            f"not {type(adapter).__name__}"
        )
    return adapter


def memory_of(adapter: Adapter, space: str) -> Memory:
    return sync_of(adapter).memory.space(space)


def space_for(user: str | None, space: str | None) -> str:
    """Unless a space is named, each user but the default one has a space under their own name."""
    if space is not None:
        return space
    return DEFAULT_SPACE if is_default_user(user) else with_kind("user", checked_user(user))


def conversation(session_id: SessionId) -> str:
    """Applications often key conversations by a number or a UUID."""
    spelled = str(session_id) if isinstance(session_id, int | UUID) else session_id
    return checks.name("session_id", spelled)
