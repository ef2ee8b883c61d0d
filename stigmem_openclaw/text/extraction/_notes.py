"""What extraction returns."""

from typing import Literal

import attrs

Category = Literal[
    "decision",
    "correction",
    "root_cause",
    "pitfall",
    "infrastructure",
    "config_change",
    "assignment",
    "state_change",
]


@attrs.frozen
class Note:
    """One durable fact, on one line."""

    category: Category
    text: str

    @property
    def label(self) -> str:
        """The category as a daily note spells it, such as "Config change"."""
        return self.category.replace("_", " ").capitalize()
