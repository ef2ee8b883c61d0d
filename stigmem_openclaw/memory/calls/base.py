"""What all calls on working memory share: one space, and its way to shared memory."""

import sys

from attrs import field, frozen

from ...errors import (
    OpenClawSharingError,
)
from ..sharing import Sharing
from ..space import Space


@frozen
class SpaceCalls:
    _space: Space
    _sharing: Sharing | None = field(repr=False)

    @property
    def name(self) -> str:
        """The name of this space."""
        return self._space.name

    def redacted(self, text: str) -> str:
        """Show what this space would store for a text.

        Args:
            text: Text of any length.

        Returns:
            The text without its secrets, or unchanged if redaction is off.
        """
        return self._space.intake.text("text", text, sys.maxsize, blank=True)

    def _shared(self) -> Sharing:
        if self._sharing is None:
            raise OpenClawSharingError("this space has no access to shared memory")
        return self._sharing
