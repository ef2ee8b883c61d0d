"""The thread that drains the outbox while the program does other things."""

import logging
import threading
from collections.abc import Callable

from ..errors import OpenClawError
from ..retries import attempts

log = logging.getLogger("stigmem_openclaw.dkg")

IDLE_SECONDS = 5.0
FIRST_PAUSE = 0.25
LONGEST_PAUSE = 30.0
PARTING_SECONDS = 0.5


class Courier:
    """It also looks in now and then, for items that other processes left behind."""

    def __init__(self, drain: Callable[[], object]) -> None:
        self._drain = drain
        self._woken = threading.Event()
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._run, name="dkg-outbox", daemon=True)
        self._thread.start()

    def wake(self) -> None:
        self._woken.set()

    def stop(self) -> None:
        """Give a healthy node a moment to take what is left. The rest stays in the outbox."""
        self._stopping.set()
        self._woken.set()
        if threading.current_thread() is not self._thread:
            self._thread.join(PARTING_SECONDS)

    def _run(self) -> None:
        while True:
            self._woken.clear()
            last = self._stopping.is_set()
            if not self._drain_until_it_works() or last:
                return
            if not self._stopping.is_set():
                self._woken.wait(IDLE_SECONDS)

    def _drain_until_it_works(self) -> bool:
        """Return False if the courier was stopped while the node was failing."""
        for attempt in attempts(
            first_pause=FIRST_PAUSE, longest_pause=LONGEST_PAUSE, sleep=self._stopping.wait
        ):
            try:
                self._drain()
            except Exception as error:
                if not attempt.number and not self._stopping.is_set():
                    expected = isinstance(error, OpenClawError)
                    log.warning("items wait in the DKG outbox: %s", error, exc_info=not expected)
                attempt.pause_at_least(min(getattr(error, "retry_after", None) or 0, 600))
            else:
                return True
        return False
