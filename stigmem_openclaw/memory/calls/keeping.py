"""The calls that decide what working memory goes on keeping."""

from datetime import timedelta

from ... import clock
from ...errors import OpenClawInputError
from ...forgotten import Forgotten
from .. import forgetting
from .base import SpaceCalls

DEFAULT_AGE = 90 * 86_400
_LONGEST_AGE = 10**10


class KeepingCalls(SpaceCalls):
    def prune(
        self, *, older_than: float = DEFAULT_AGE, rules: bool = False, dry_run: bool = False
    ) -> Forgotten:
        """Erase the old answers and notes that a host captured unasked, as `forget` does.

        Whatever was saved on purpose, ingested, validated or shared stays, even if it derives from
        an answer that goes. Other writers are let in between steps.

        Args:
            older_than: Seconds since a text was last captured or had its status changed. By
                default 90 days.
            rules: Whether the user's old rules go too.
            dry_run: If true, only report what would go.

        Returns:
            What was erased, and where the text remains.
        """
        is_number = isinstance(older_than, int | float) and not isinstance(older_than, bool)
        if not is_number or not 0 <= older_than <= _LONGEST_AGE:
            raise OpenClawInputError(f"older_than must be from 0 to {_LONGEST_AGE:,} seconds")
        before = clock.stamp(self._space.storage.dialect.now() - timedelta(seconds=older_than))
        return forgetting.prune(self._space, before, rules=rules, dry_run=dry_run)
