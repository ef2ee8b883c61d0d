"""One LangGraph store on PostgreSQL: ours, or LangGraph's in its own environment.

Usage: store_peer.py ours|peer URL. Each line of input is a JSON list, the name of a method of the
store and its keyword arguments. Calls are timed here, so the pipe costs neither store anything.
"""

import json
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from langgraph.store.base import BaseStore, PutOp


@contextmanager
def ours(url: str) -> Iterator[BaseStore]:
    from stigmem_openclaw import OpenClawStigmemAdapter
    from stigmem_openclaw.langchain import StigmemStore

    with OpenClawStigmemAdapter(url, database=url, dkg=False) as adapter:
        yield StigmemStore(adapter)


@contextmanager
def peer(url: str) -> Iterator[BaseStore]:
    from langgraph.store.postgres import PostgresStore

    with PostgresStore.from_conn_string(url) as store:
        store.setup()
        yield store


def timed(store: BaseStore, method: str, given: dict[str, Any]) -> tuple[float, int]:
    """Return the seconds that a call took, and how many results it had. `batch` only puts."""
    namespace = [tuple(given.pop("namespace"))] if "namespace" in given else []
    if method == "batch":
        given["ops"] = [PutOp(tuple(name), key, value) for name, key, value in given["ops"]]
    start = time.perf_counter()
    result = getattr(store, method)(*namespace, **given)
    seconds = time.perf_counter() - start
    return seconds, len(result) if isinstance(result, list) else int(result is not None)


if __name__ == "__main__":
    with {"ours": ours, "peer": peer}[sys.argv[1]](sys.argv[2]) as opened:
        for line in sys.stdin:
            print(json.dumps(timed(opened, *json.loads(line))), flush=True)
