"""The one loop for everything that is tried again: requests, polls and waits for a lock."""

import math
import os
import time
from collections.abc import Callable, Iterator
from typing import TypeVar

from .errors import OpenClawStoreError

T = TypeVar("T")


class Attempt:
    """One turn of the loop. `number` counts from 0."""

    def __init__(self, number: int) -> None:
        self.number = number
        self.least_pause = 0.0

    def pause_at_least(self, seconds: float | None) -> None:
        """Lengthen the pause after this attempt, as a server's Retry-After header asks."""
        self.least_pause = seconds or 0


def attempts(
    seconds: float = math.inf,
    *,
    first_pause: float = 0.05,
    longest_pause: float = 2,
    sleep: Callable[[float], object] | None = None,
) -> Iterator[Attempt]:
    """Yield at once, and again after each pause, until a pause would end past `seconds`.

    The caller leaves the loop on success, so falling out of it means that time is up. Pauses
    double, and are shortened at random so that rivals drift apart. They are spent in Python, where
    Ctrl-C ends them. A `sleep` that returns true, such as `Event.wait`, also ends the loop.
    """
    deadline, pause, number = time.monotonic() + seconds, first_pause, 0
    while True:
        attempt = Attempt(number)
        yield attempt
        wait = max(pause * (1 - os.urandom(1)[0] / 512), attempt.least_pause)
        if time.monotonic() + wait >= deadline or (sleep or time.sleep)(wait):
            return
        pause, number = min(pause * 2, longest_pause), number + 1


def outlast_quota(call: Callable[[], T], seconds: float, *, usual_pause: float) -> T:
    """Repeat `call` while a node answers HTTP 429, pausing for as long as the node asks."""
    for attempt in attempts(seconds):
        try:
            return call()
        except OpenClawStoreError as error:
            if error.status != 429:
                raise
            refusal = error
            attempt.pause_at_least(error.retry_after or usual_pause)
    raise refusal
