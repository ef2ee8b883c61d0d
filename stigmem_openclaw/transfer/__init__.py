"""Export and import, as streams of JSON Lines."""

from collections.abc import Callable

# Takes a phase, how many records it has done, and their total if that is known.
Progress = Callable[[str, int, int | None], object]
