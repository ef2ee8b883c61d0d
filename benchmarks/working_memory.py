"""Adding to and searching working memory, on PostgreSQL beside the embedded store.

One space holds as many turns as artifacts. Commits are synced, and times are median milliseconds.
"""

import json
import tempfile
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from typing import Any

from stigmem_openclaw.memory import conversations
from stigmem_openclaw.memory.api import Memory, space_of
from tests.support.postgres import Postgres

from .places import batches, file_url, opened, settle
from .texts import prose
from .timing import interleaved

CALLS: dict[str, Callable[[Memory, int], object]] = {
    "search": lambda memory, n: memory.search(prose(50, n)),
    "search_turns": lambda memory, n: memory.search_turns(prose(50, n)),
    "capture": lambda memory, n: memory.capture(f"New: {prose(150, n)}"),
    "add_turn": lambda memory, n: memory.add_turn("new", "user", prose(120, n)),
}


def run(size: int = 100_000, rounds: int = 100) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as folder, Postgres(durable=True) as server:
        urls = file_url(folder), server.new_url()
        with ProcessPoolExecutor(len(urls)) as pool:
            list(pool.map(partial(fill_space, size=size), urls))
        with opened(urls[0]) as embedded, opened(urls[1]) as postgres:
            stores = {"embedded": embedded.memory, "postgres": postgres.memory}
            if len({tuple(hit.id for hit in m.search(prose(50, 0))) for m in stores.values()}) > 1:
                raise RuntimeError("the stores find different artifacts")
            return {
                name: interleaved({store: partial(call, m) for store, m in stores.items()}, rounds)
                for name, call in CALLS.items()
            }


def fill_space(url: str, size: int) -> None:
    with opened(url) as adapter:
        space = space_of(adapter.memory)
        artifact = partial(space.new_artifact, origin={}, type="research_note", title=None)
        turn = partial(conversations.new_turn, space, speaker="user", at=None, data=None)
        for numbers in batches(size):
            artifacts = [artifact(prose(150, n), now=space.storage.stamp()) for n in numbers]
            turns = [turn(f"c{n // 20}", text=prose(120, n)) for n in numbers]
            with space.writing() as records:
                for new in artifacts:
                    records.add(new)
            conversations.append(space, turns)
    settle(url)


if __name__ == "__main__":
    print(json.dumps(run(), indent=2))
