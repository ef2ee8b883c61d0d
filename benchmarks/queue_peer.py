"""One process of a work queue: ours, or procrastinate's in its own environment.

Usage: queue_peer.py ours|plain|async URL. Each line of input is a JSON list, the name of a method
and its arguments.
"""

import json
import logging
import sys
import time
from contextlib import closing

ME = "agent:openclaw"


class Ours:
    def __init__(self, url: str) -> None:
        from stigmem_openclaw import OpenClawStigmemAdapter

        self._adapter = OpenClawStigmemAdapter(url, dkg=False)

    def set_up(self) -> None:
        self._adapter.inbox()

    def send(self, texts: list[str]) -> None:
        for text in texts:
            self._adapter.emit_handoff(ME, ME, text, [])

    def drain(self) -> int:
        count = 0
        while claim := self._adapter.claim():
            count += self._adapter.complete(claim).created
        return count

    def wake(self) -> float:
        """Return the time at which a waiting claim returned, on a clock that processes share."""
        claim, woken = self._adapter.claim(wait=60), time.monotonic()
        assert claim
        self._adapter.complete(claim)
        return woken

    def idle(self, seconds: float) -> float:
        """Return the share of a core that all threads use during a wait."""
        before = time.process_time()
        self._adapter.claim(wait=seconds)
        return (time.process_time() - before) / seconds

    def close(self) -> None:
        self._adapter.close()


class Peer:
    """A task that is a coroutine spares its worker a thread for each job."""

    def __init__(self, url: str, is_async: bool) -> None:
        import procrastinate

        def plain(text: str) -> None:
            self._count += 1

        async def coroutine(text: str) -> None:
            self._count += 1

        # It warns of an app in the main module, which no other process needs to import here.
        logging.getLogger("procrastinate").setLevel(logging.ERROR)
        self._count = 0
        self._connector = procrastinate.PsycopgConnector(conninfo=url)
        self._app = procrastinate.App(connector=procrastinate.SyncPsycopgConnector(conninfo=url))
        self._task = self._app.task(name="nothing")(coroutine if is_async else plain)
        self._app.open()

    def set_up(self) -> None:
        self._app.schema_manager.apply_schema()

    def send(self, texts: list[str]) -> None:
        for text in texts:
            self._task.defer(text=text)

    def drain(self, concurrency: int) -> int:
        self._count = 0
        with self._app.replace_connector(self._connector) as app:
            app.run_worker(concurrency=concurrency, wait=False, listen_notify=False)
        return self._count

    def close(self) -> None:
        self._app.close()


if __name__ == "__main__":
    side, url = sys.argv[1:]
    with closing(Ours(url) if side == "ours" else Peer(url, side == "async")) as queue:
        for line in sys.stdin:
            method, *arguments = json.loads(line)
            print(json.dumps(getattr(queue, method)(*arguments)), flush=True)
