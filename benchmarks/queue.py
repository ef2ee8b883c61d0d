"""Handoffs as a work queue, beside procrastinate on one PostgreSQL with synced commits.

Two processes send the items one by one, and then take and finish them. The contenders take turns,
and the peer runs in its default way and two faster ones. Rates are items a second, and times are
milliseconds.
"""

import argparse
import json
import random
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import partial
from statistics import median, quantiles
from typing import Any, NamedTuple

from stigmem_openclaw import OpenClawStigmemAdapter
from stigmem_openclaw.facts import relations
from stigmem_openclaw.facts.current import retraction
from stigmem_openclaw.facts.jobs import Outcome
from stigmem_openclaw.facts.model import Draft, Value
from stigmem_openclaw.stores.sql_transaction import SqlFactTransaction
from tests.support.postgres import Postgres

from .features import ME
from .places import file_url, fill, opened, settle
from .texts import prose
from .timing import Worker, interleaved, peer_python, worker

PEER = ("procrastinate==3.10.0", "psycopg[binary]")
# The peer's kind of task, and how many jobs each of its workers runs at once. Ours are plain calls,
# one at a time, as in its default.
DEFAULT = "peer, plain task"
PEERS = {DEFAULT: ("plain", 1), "peer, async task": ("async", 1), "peer, async, 8": ("async", 8)}
PROCESSES, FEW = 2, 100
STEPS = ("send", "take and finish", "whole cycle")


class Contender(NamedTuple):
    url: str
    processes: list[Worker]
    settings: tuple[int, ...] = ()


def run(
    items: int = 2_000, wakes: int = 100, idle: int = 10, backlog: int = 100_000, rounds: int = 3
) -> dict[str, Any]:
    """A size of 0 leaves that part out. `idle` is in seconds."""
    with Postgres(durable=True) as server, tempfile.TemporaryDirectory() as folder:
        stores: dict[str, Callable[[], str]] = {
            "postgres": server.new_database,
            "embedded": lambda: file_url(tempfile.mkdtemp(dir=folder)),
        }
        report = {"rates": _rates(stores, items, rounds)} if items else {}
        parts = {"wake": (_wake, wakes), "idle": (_idle, idle), "backlog": (_backlog, backlog)}
        for name, (measure, size) in parts.items():
            if size:
                report[name] = {store: measure(new, size) for store, new in stores.items()}
        return report


@contextmanager
def _processes(python: str, side: str, url: str, count: int) -> Iterator[list[Worker]]:
    with ExitStack() as stack:
        start = partial(worker, python, "queue_peer.py", side, url)
        started = [stack.enter_context(start()) for _ in range(count)]
        started[0]("set_up")
        yield started


def _rates(stores: dict[str, Callable[[], str]], items: int, rounds: int) -> dict[str, Any]:
    python, texts = peer_python("procrastinate", *PEER), [prose(100, n) for n in range(items)]
    with ExitStack() as stack:

        def started(python: str, side: str, url: str, *settings: int) -> Contender:
            processes = stack.enter_context(_processes(python, side, url, PROCESSES))
            return Contender(url, processes, settings)

        ours = {name: started(sys.executable, "ours", new()) for name, new in stores.items()}
        peers = {
            name: started(python, side, stores["postgres"](), count)
            for name, (side, count) in PEERS.items()
        }
        taken = [
            {name: _cycle(contender, some) for name, contender in (ours | peers).items()}
            for some in (texts[:FEW], *[texts] * rounds)
        ][1:]
    rates = {
        name: {step: round(items / median(turn[name][step] for turn in taken)) for step in STEPS}
        for name in taken[0]
    }
    best = {step: max(rates[name][step] for name in peers) for step in STEPS}
    return rates | {
        name: {step: round(rates["postgres"][step] / peer[step], 2) for step in STEPS}
        for name, peer in (("ratio", best), ("ratio to its default", rates[DEFAULT]))
    }


def _cycle(contender: Contender, texts: Sequence[str]) -> dict[str, float]:
    """Return the seconds that each step took."""

    def together(request: Callable[[int], tuple[object, ...]]) -> tuple[float, list[Any]]:
        start = time.perf_counter()
        with ThreadPoolExecutor(PROCESSES) as threads:
            calls = [threads.submit(p, *request(n)) for n, p in enumerate(contender.processes)]
        return time.perf_counter() - start, [call.result() for call in calls]

    sending, _ = together(lambda number: ("send", texts[number::PROCESSES]))
    settle(contender.url)
    taking, counts = together(lambda _: ("drain", *contender.settings))
    if sum(counts) != len(texts):
        raise RuntimeError(f"{sum(counts)} of {len(texts)} items were finished")
    return dict(zip(STEPS, (sending, taking, sending + taking), strict=True))


def _wake(new_url: Callable[[], str], count: int) -> dict[str, float]:
    """From the return of a send to that of a claim, which waits in another process."""
    url, delays, chance = new_url(), [], random.Random(0)
    with (
        _processes(sys.executable, "ours", url, 1) as (waiter,),
        opened(url) as sender,
        ThreadPoolExecutor(1) as thread,
    ):
        for number in range(count + 1):
            woken = thread.submit(waiter, "wake")
            # At any point in the cycle of a worker that polls.
            time.sleep(chance.uniform(0.05, 0.15))
            sender.emit_handoff(ME, ME, prose(100, number), [])
            sent = time.monotonic()
            delays.append((woken.result() - sent) * 1e3)
    cuts = quantiles(delays[1:], n=20, method="inclusive")
    return {"median": round(cuts[9], 1), "95th percentile": round(cuts[18], 1)}


def _idle(new_url: Callable[[], str], seconds: int) -> dict[str, float]:
    with _processes(sys.executable, "ours", new_url(), 1) as (waiter,):
        waiter("idle", 0.5)
        return {"percent of a core": round(100 * waiter("idle", seconds), 2)}


def _backlog(new_url: Callable[[], str], size: int) -> dict[str, dict[str, float]]:
    """What a claim, and then completing it, costs by what else the store holds."""
    few, waiting, finished = new_url(), new_url(), new_url()
    fill({finished: size}, _add_finished)
    fill({few: FEW, waiting: size, finished: FEW}, _add_waiting)
    urls = {f"{FEW} waiting": few, f"{size:,} waiting": waiting, f"{size:,} finished": finished}
    calls: dict[str, Callable[[int], object]] = {}
    with ExitStack() as stack:
        for name, url in urls.items():
            settle(url)
            turn = _turn(stack.enter_context(opened(url)))
            calls |= {f"{step}, {name}": call for step, call in turn.items()}
        ms = interleaved(calls, min(size, FEW) // 2)
    return {step: {name: ms[f"{step}, {name}"] for name in urls} for step in turn}


def _turn(adapter: OpenClawStigmemAdapter) -> dict[str, Callable[[int], object]]:
    held: list[Any] = []
    return {
        "claim": lambda _: held.append(adapter.claim()),
        "complete": lambda _: adapter.complete(held.pop()),
    }


def _add_waiting(tx: SqlFactTransaction, numbers: range) -> None:
    tx.append(draft for number in numbers for draft in _handoff("waiting", number))


def _add_finished(tx: SqlFactTransaction, numbers: range) -> None:
    sent = tx.append(draft for number in numbers for draft in _handoff("finished", number))
    tx.append(
        draft
        for head in sent[1::2]
        for draft in (Outcome("done", ME).as_draft(head, ME), retraction(head, ME))
    )


def _handoff(kind: str, number: int) -> list[Draft]:
    draft = partial(Draft, entity=f"handoff:{kind}{number}", source=ME)
    return [
        draft(relation=relations.SUMMARY, value=Value("text", prose(100, number))),
        draft(relation=relations.HANDOFF_TO, value=Value("ref", ME)),
    ]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, epilog=run.__doc__)
    for option in ("items", "wakes", "idle", "backlog", "rounds"):
        parser.add_argument(f"--{option}", type=int, default=argparse.SUPPRESS)
    print(json.dumps(run(**vars(parser.parse_args())), indent=2))
