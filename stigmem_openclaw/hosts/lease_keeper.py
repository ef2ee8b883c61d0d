"""Renewing the leases that a host's model has taken, for as long as this process lives."""

import threading
from typing import TYPE_CHECKING, NamedTuple

from ..errors import OpenClawError, OpenClawStoreError

if TYPE_CHECKING:
    from ..facts.context import Claim
    from .tools.tool import Context

# Two renewals in a row may fail before a lease runs out.
_RENEWALS_A_LEASE = 3


class _Held(NamedTuple):
    token: str
    conversation: str | None
    ended: threading.Event


class LeaseKeeper:
    """A model cannot be relied on to renew. If its host dies, so do these threads."""

    def __init__(self) -> None:
        self._held: dict[str, _Held] = {}

    def keep(self, context: "Context", claim: "Claim", seconds: float) -> None:
        """Renew a claim for `seconds` at a time, until it ends or passes to another worker."""
        self.drop(claim.entity)
        held = self._held[claim.entity] = _Held(
            claim.token, context.conversation, threading.Event()
        )

        def renew() -> None:
            while not held.ended.wait(seconds / _RENEWALS_A_LEASE):
                try:
                    context.adapter.renew(claim.token, seconds, user=context.user, shorten=False)
                except OpenClawError as error:
                    # A store that failed may be back in time.
                    if not isinstance(error.__cause__ or error, OpenClawStoreError):
                        return

        threading.Thread(target=renew, name="stigmem-lease", daemon=True).start()

    def token_for(self, entity: str, conversation: str | None) -> str | None:
        """Return the token with which a conversation claimed an item."""
        held = self._held.get(entity)
        return held.token if held and held.conversation == conversation else None

    def drop(self, entity: str) -> None:
        """Stop renewing the lease on an item."""
        if held := self._held.pop(entity, None):
            held.ended.set()

    def end(self, conversation: str | None) -> None:
        """Let the leases of a conversation lapse, since its model no longer knows of them."""
        for entity, held in self._held.copy().items():
            if held.conversation == conversation:
                self.drop(entity)
