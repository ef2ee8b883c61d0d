"""Our LangGraph store beside LangGraph's PostgresStore, in one database with synced commits.

Each runs in a process of its own, with its defaults. The peer has no embedding model, so it
indexes no text and takes no query. Times are median milliseconds.
"""

import json
import sys
from collections.abc import Callable, Mapping
from statistics import median
from typing import Any

from tests.support.postgres import Postgres

from .places import batches, settle
from .texts import prose
from .timing import Worker, peer_python, worker

PEER = ("langgraph-checkpoint-postgres==3.3.1", "psycopg[binary]")
BIG, SMALL = ("docs", "all"), ("users", "u1")
SMALL_SIZE = 20

Request = tuple[str, dict[str, Any]]


def run(sizes: tuple[int, ...] = (100, 100_000), rounds: int = 50) -> dict[str, Any]:
    """`sizes` are those of the big namespace."""
    with Postgres(durable=True) as server:
        return {str(size): _measure(server.new_database(), size, rounds) for size in sizes}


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
