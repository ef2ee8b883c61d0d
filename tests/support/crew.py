"""Workers that are killed and paused at random, and a sender, each writing a log of its own.

Usage: python -m tests.support.crew PLAN_AS_JSON. It has no threads, so it forks the workers, and a
killed one is back at once. `tests.support.stress` runs it and checks the logs.
"""

import json
import multiprocessing
import os
import random
import signal
import sys
import time
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from stigmem_openclaw import OpenClawStigmemAdapter, clock
from stigmem_openclaw.errors import OpenClawError, OpenClawStoreError, OpenClawTargetError
from stigmem_openclaw.facts.jobs import MOST_LAPSES

SENDER, WORKER = "agent:sender", "agent:worker"
_CURSED = "Nobody finishes this in time."


class Plan(NamedTuple):
    """The `seed` fixes the choices, though not the timing. `lease` also paces the harm."""

    folder: str
    sender_url: str
    worker_url: str
    items: int
    lease: float = 0.3
    seed: int = 0
    workers: int = 8


def connect(url, agent):
    return OpenClawStigmemAdapter(url, None, agent, [WORKER], timeout=60, dkg=False)


class Log:
    """Each line is one write, so a kill leaves it whole or absent."""

    def __init__(self, plan, name):
        path = Path(plan.folder, f"{name}.jsonl")
        self._file = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND)

    def add(self, event, **details):
        line = json.dumps({"event": event, "at": time.time(), **details})
        os.write(self._file, f"{line}\n".encode())

    def call(self, verb, call, **details):
        """Log a call before it is made, and after it what the caller knows. None if it failed."""
        details |= {"verb": verb, "began": time.time()}
        self.add("tried", **details)
        try:
            answer = call()
        except OpenClawError as error:
            is_unsure = isinstance(error.__cause__, OpenClawStoreError)
            self.add("unsure" if is_unsure else "refused", error=repr(error), **details)
            return None
        if verb == "claim" and answer:
            details |= {"entity": answer.entity, "token": answer.token, "attempt": answer.attempt}
        if hasattr(answer, "until"):
            details["until"] = clock.parse(answer.until).timestamp()
        self.add("confirmed", created=getattr(answer, "created", None), **details)
        return answer


def work(plan, name):
    chance, log = random.Random(f"{plan.seed} {name}"), Log(plan, name)
    adapter = connect(plan.worker_url, WORKER)
    past = []
    for number in range(sys.maxsize):
        result = f"{name} on its turn {number}"
        if claim := log.call("claim", lambda: adapter.claim(lease=plan.lease, wait=5)):
            _handle(plan, adapter, claim, result, chance, log)
            if _CURSED in claim.summary and chance.random() < 0.3:
                past.append((time.monotonic() + 1.5 * plan.lease, claim))
        # It goes back to an item that another worker has most likely taken by now.
        if past and past[0][0] < time.monotonic():
            _, old = past.pop(0)
            renew = partial(adapter.renew, old, plan.lease)
            log.call("renew", renew, entity=old.entity, token=old.token)


def _handle(plan, adapter, claim, result, chance, log):
    def call(verb, method, *arguments, **details):
        details |= {"entity": claim.entity, "token": claim.token}
        return log.call(verb, lambda: method(claim, *arguments), **details)

    if _CURSED in claim.summary:
        if claim.attempt < MOST_LAPSES or chance.random() < 0.7:
            return
        # It finishes just as its last lease runs out.
        time.sleep(max(0, clock.parse(claim.until).timestamp() - time.time() - 0.002))
    while chance.random() < 0.15:
        time.sleep(plan.lease * chance.uniform(0, 2) if chance.random() < 0.1 else 0)
        call("renew", adapter.renew, plan.lease)
    luck = chance.random()
    if luck < 0.03:
        return
    if luck < 0.04:
        time.sleep(plan.lease * chance.uniform(0.8, 2))
    if luck > 0.9:
        call("release", adapter.release)
        if chance.random() < 0.8:
            return
    verb, end = ("failed", adapter.fail) if chance.random() < 0.1 else ("done", adapter.complete)
    for _ in range(1 + (chance.random() < 0.05)):
        call(verb, end, result, result=result)


def send(plan):
    """Send every item, cancel some, and return once the end of each is known."""
    chance, log = random.Random(plan.seed), Log(plan, "sender")
    adapter, unended, names = connect(plan.sender_url, SENDER), set(), []

    def hear():
        replies = adapter.inbox().replies
        for reply in replies:
            log.add("heard", entity=reply.entity, state=reply.state, result=reply.result)
            # It is refused if a late renewal has overtaken the last lapse.
            with suppress(OpenClawTargetError):
                adapter.acknowledge(reply.entity)
                unended.discard(reply.entity)
        return replies

    def cancel(entity):
        if log.call("cancelled", lambda: adapter.cancel(entity), entity=entity, result=None):
            unended.discard(entity)

    for number in range(plan.items):
        text = _CURSED if number % 50 == 0 else f"Item {number}."
        priority = chance.choice(("high", "medium", "medium", "low"))
        if number % 10 == 5:
            sent = adapter.emit_escalation(WORKER, text, priority)
        else:
            sent = adapter.emit_handoff(SENDER, WORKER, text, [], priority=priority)
        names.append(sent.entity)
        unended.add(sent.entity)
        if chance.random() < 0.08:
            cancel(chance.choice(names[-10:]))
        if number % 100 == 99:
            hear()
    while unended:
        if not hear():
            time.sleep(plan.lease / 10)


def harm(plan):
    """Kill and pause workers until the sender is done, or whoever started this has gone."""
    chance, log = random.Random(plan.seed), Log(plan, "harm")
    lives, parent = iter(range(sys.maxsize)), os.getppid()

    def start(target, *arguments):
        process = multiprocessing.get_context("fork").Process(
            target=target, args=[plan, *arguments]
        )
        process.start()
        return process

    def new_worker():
        return start(work, f"worker {next(lives)}")

    sender, paused = start(send), {}
    workers = [new_worker() for _ in range(plan.workers)]
    try:
        while sender.is_alive() and os.getppid() == parent:
            time.sleep(plan.lease * chance.uniform(0, 0.6))
            assert all(worker.is_alive() for worker in workers), "a worker crashed"
            for worker in [worker for worker, end in paused.items() if end < time.monotonic()]:
                os.kill(worker.pid, signal.SIGCONT)
                del paused[worker]
            victim = chance.choice(workers)
            if chance.random() < 0.6:
                victim.kill()
                victim.join()
                paused.pop(victim, None)
                workers[workers.index(victim)] = new_worker()
                log.add("killed")
            elif victim not in paused:
                os.kill(victim.pid, signal.SIGSTOP)
                paused[victim] = time.monotonic() + plan.lease * chance.uniform(0, 2)
                log.add("paused")
    finally:
        for process in (sender, *workers):
            process.kill()
            process.join()
    return sender.exitcode


if __name__ == "__main__":
    sys.exit(harm(Plan(*json.loads(sys.argv[1]))))
