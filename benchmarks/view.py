"""How long each of the viewer's pages takes on a large store, over HTTP, in median milliseconds.

The store has `size` each of facts, work items, artifacts and turns. Half of the work still waits,
and none has failed or expired, so the board looks through all of it for those states.
"""

import json
import tempfile
import threading
from functools import partial
from typing import Any
from urllib.parse import urlsplit

import httpx

from stigmem_openclaw.facts import relations
from stigmem_openclaw.facts.current import retraction
from stigmem_openclaw.facts.model import Draft, Value
from stigmem_openclaw.hosts.view.server import Server
from stigmem_openclaw.stores.sql_transaction import SqlFactTransaction
from tests.support.postgres import Postgres

from . import working_memory
from .places import file_url, fill, opened, settings
from .texts import prose
from .timing import interleaved

# Facts and work are spread evenly over this many users, projects and agents.
_OWNERS = 1_000


def run(size: int = 100_000, rounds: int = 5) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as folder, Postgres() as server:
        urls = {"embedded": file_url(folder), "postgres": server.new_url()}
        for url in urls.values():
            fill_store(url, size)
        return {name: measure(url, rounds) for name, url in urls.items()}


def fill_store(url: str, size: int) -> None:
    fill({url: size}, _add_shared)
    working_memory.fill_space(url, size)


def measure(url: str, rounds: int) -> dict[str, float]:
    pages = _pages(url)
    with Server(settings(url)) as viewer, httpx.Client(trust_env=False, timeout=60) as client:
        serving, start = threading.Thread(target=viewer.run), urlsplit(viewer.url)

        def get(page: str, _: int) -> None:
            address = f"http://{start.netloc}{page}{'&' if '?' in page else '?'}{start.query}"
            client.get(address).raise_for_status()

        serving.start()
        try:
            return interleaved({name: partial(get, page) for name, page in pages.items()}, rounds)
        finally:
            viewer.stop()
            serving.join()


def _pages(url: str) -> dict[str, str]:
    with opened(url) as adapter:
        decision = adapter.list_facts("decision", limit=1, offset=50)[0]
        constraint = adapter.list_facts("constraint", limit=1)[0]
        artifact = adapter.memory.search(limit=1)[0]
    query = httpx.QueryParams(q=prose(50, 0))
    return {
        "board": "/",
        "work, all": "/work",
        "work, one state, page 20": "/work?state=done&page=20",
        "work item": "/work/item?entity=handoff:n7",
        "facts": "/facts",
        "facts, page 20": "/facts?page=20",
        "facts of a user": "/facts?user=n3",
        "facts of a project": "/facts?project=n4",
        "facts at a past time": f"/facts?{httpx.QueryParams(as_of=decision.timestamp)}",
        "decision": f"/facts/fact?id={decision.id}",
        "constraint": f"/facts/fact?id={constraint.id}",
        "latest changes": "/facts/changes",
        "memory": "/memory",
        "memory, a status that none has": "/memory?status=validated",
        "memory search": f"/memory?{query}",
        "artifact": f"/memory/artifact?id={artifact.id}",
        "conversations": "/memory/conversations",
        "conversation search": f"/memory/conversations?{query}",
        "conversation": "/memory/conversation?name=c7",
        "boot": "/boot?agent=n7&user=n3&projects=n4",
        "boot of a coding agent": "/boot?agent=n7&folder=/code/shop",
    }


def _add_shared(tx: SqlFactTransaction, numbers: range) -> None:
    facts = tx.append(map(_fact, numbers))
    work = tx.append(
        d for n, fact in zip(numbers, facts, strict=True) for d in _handoff(n, fact.id)
    )
    heads = [fact for fact in work if fact.relation == relations.HANDOFF_TO]
    tx.append(retraction(head, str(head.value)) for head in heads[::2])


def _fact(number: int) -> Draft:
    """A third each of preferences, constraints and decisions."""
    entity, relation = (
        (f"user:n{number % _OWNERS}", f"{relations.PREFERENCE}setting{number}"),
        (f"project:n{number % _OWNERS}", relations.CONSTRAINT),
        (f"decision:n{number}", relations.DECISION),
    )[number % 3]
    said = Value("text", prose(80, number))
    return Draft(entity=entity, relation=relation, value=said, source="agent:x")


def _handoff(number: int, cited: str) -> list[Draft]:
    values = {
        relations.SUMMARY: Value("text", prose(100, number)),
        **({relations.CONTEXT_REF: Value("ref", cited)} if number % 3 == 2 else {}),
        relations.HANDOFF_TO: Value("ref", f"agent:n{number % _OWNERS}"),
    }
    return [
        Draft(entity=f"handoff:n{number}", relation=relation, value=value, source="agent:x")
        for relation, value in values.items()
    ]


if __name__ == "__main__":
    print(json.dumps(run(), indent=2))
