"""Our LangGraph store beside LangGraph's PostgresStore, in one database with synced commits.

Each runs in a process of its own, with its defaults. The peer has no embedding model, so it
indexes no text and takes no query. Times are median milliseconds.
The largest values are put once each, in our embedded store alone.
"""

import json
import multiprocessing
import random
import resource
import sys
import tempfile
import time
from collections.abc import Callable, Mapping
from statistics import median
from typing import Any

from stigmem_openclaw.langchain import StigmemStore
from tests.support.postgres import Postgres

from .places import batches, file_url, opened, settle
from .texts import prose
from .timing import Worker, peer_python, worker

PEER = ("langgraph-checkpoint-postgres==3.3.1", "psycopg[binary]")
BIG, SMALL = ("docs", "all"), ("users", "u1")
SMALL_SIZE = 20
# Just under the limit of 20 MiB.
LARGEST_BYTES = 20_300_000

Request = tuple[str, dict[str, Any]]


def run(sizes: tuple[int, ...] = (100, 100_000), rounds: int = 50) -> dict[str, Any]:
    """`sizes` are those of the big namespace."""
    with Postgres(durable=True) as server:
        beside = {str(size): _measure(server.new_database(), size, rounds) for size in sizes}
    return {"largest values": largest_values()} | beside


def largest_values(size: int = LARGEST_BYTES) -> dict[str, Any]:
    """Put a value of each shape, in a new process so that the peak of memory is its own."""
    with multiprocessing.get_context("forkserver").Pool(1, maxtasksperchild=1) as pool:
        shapes = (_one_text, _short_strings, _numbers)
        return {shape.__name__[1:]: pool.apply(_put_once, (shape, size)) for shape in shapes}


def _put_once(shape: Callable[[int], dict[str, Any]], size: int) -> dict[str, float]:
    value = shape(size)
    with tempfile.TemporaryDirectory() as folder, opened(file_url(folder)) as adapter:
        before, start = _peak_mb(), time.process_time()
        StigmemStore(adapter).put(BIG, "largest", value)
        seconds = round(time.process_time() - start, 1)
        return {"cpu_seconds": seconds, "mb_before": before, "mb_at_peak": _peak_mb()}


def _peak_mb() -> int:
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak // (2**20 if sys.platform == "darwin" else 2**10)


def _one_text(size: int) -> dict[str, Any]:
    return {"text": "\n".join(prose(1_000, number) for number in range(size // 1_010))}


def _short_strings(size: int) -> dict[str, Any]:
    states = ("open", "paid", "sent")
    return {
        "rows": [
            {"id": f"order-{number}", "status": states[number % 3], "note": prose(40, number)}
            for number in range(size // 96)
        ]
    }


def _numbers(size: int) -> dict[str, Any]:
    draw = random.Random(1).gauss
    return {"vectors": [[round(draw(), 6) for _ in range(384)] for _ in range(size // 4_000)]}


def _measure(url: str, size: int, rounds: int) -> dict[str, Any]:
    python = peer_python("langgraph-postgres", *PEER)
    with (
        worker(python, "store_peer.py", "peer", url) as peer,
        worker(sys.executable, "store_peer.py", "ours", url) as ours,
    ):
        for namespace, count in ((SMALL, SMALL_SIZE), (BIG, size)):
            for numbers in batches(count):
                puts = [(namespace, str(number), _value(number)) for number in numbers]
                for store in (peer, ours):
                    store("batch", {"ops": puts})
        settle(url)
        return {
            name: _compare({"peer": peer, "ours": ours}, request, rounds)
            for name, request in _requests(size).items()
        }


def _value(number: int) -> dict[str, Any]:
    return {"text": prose(150, number), "topic": f"topic{number % 10}", "name": f"item{number}"}


def _requests(size: int) -> dict[str, Callable[[int], Request]]:
    def old(number: int) -> int:
        return number * 7919 % size

    def search(namespace: tuple[str, ...], **options: Any) -> Request:
        return "search", {"namespace": namespace, **options}

    def put(key: int, number: int) -> Request:
        return "put", {"namespace": BIG, "key": str(key), "value": _value(size + number)}

    return {
        "get": lambda n: ("get", {"namespace": BIG, "key": str(old(n))}),
        "list, small namespace": lambda _: search(SMALL),
        "list, big namespace": lambda _: search(BIG),
        "filter, small namespace": lambda n: search(SMALL, filter={"topic": f"topic{n % 10}"}),
        "filter, a tenth match": lambda n: search(BIG, filter={"topic": f"topic{n % 10}"}),
        "filter, one matches": lambda n: search(BIG, filter={"name": f"item{old(n)}"}),
        "query, small namespace": lambda n: search(SMALL, query=prose(60, n % SMALL_SIZE)),
        "query, big namespace": lambda n: search(BIG, query=prose(60, old(n))),
        "list namespaces": lambda _: ("list_namespaces", {}),
        "put, new": lambda n: put(size + n, n),
        "put, replacing": lambda n: put(old(n), n),
    }


def _compare(
    stores: Mapping[str, Worker], request: Callable[[int], Request], rounds: int
) -> dict[str, float]:
    """The stores take turns, after a round to warm up. Slow calls get fewer rounds."""
    if "query" in request(0)[1]:
        stores = {"ours": stores["ours"]}
    taken: dict[str, list[float]] = {name: [] for name in stores}
    for number in range(rounds + 1):
        answers = {name: store(*request(number)) for name, store in stores.items()}
        if len({count for _, count in answers.values()}) > 1:
            raise RuntimeError(f"the stores disagree on {request(number)}: {answers}")
        for name, (seconds, _) in answers.items():
            taken[name].append(seconds)
        if number >= 5 and sum(map(sum, taken.values())) > 5:
            break
    ms = {name: round(median(times[1:]) * 1e3, 3) for name, times in taken.items()}
    return ms | ({"ratio": round(ms["peer"] / ms["ours"], 2)} if "peer" in ms else {})


if __name__ == "__main__":
    print(json.dumps(run(), indent=2))
