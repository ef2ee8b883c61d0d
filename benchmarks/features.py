"""Each feature as a library call, a tool call and a command, given a new text to work on."""

from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any, NamedTuple

ME = "agent:openclaw"


class Case(NamedTuple):
    """One use of a feature, in the form that each interface takes."""

    call: Callable[[Any], Any]
    tool: str
    arguments: dict[str, Any]
    command: list[str]


def boot(adapter: Any, text: str) -> Case:
    return Case(
        lambda a: a.boot("user:owner"), "boot", {"decisions": 0}, ["boot", "--decisions", "0"]
    )


def boot_with_decisions(adapter: Any, text: str) -> Case:
    return Case(lambda a: a.boot("user:owner", decisions=10), "boot", {}, ["boot"])


def boot_as_of(adapter: Any, text: str) -> Case:
    moment = datetime.now(UTC).isoformat()
    return Case(
        lambda a: a.boot("user:owner", as_of=moment, decisions=10),
        "boot",
        {"asOf": moment},
        ["boot", "--as-of", moment],
    )


def history(adapter: Any, text: str) -> Case:
    return Case(
        lambda a: a.history("user:owner"),
        "history",
        {"entity": "user:owner"},
        ["history", "user:owner"],
    )


def log(adapter: Any, text: str) -> Case:
    return Case(lambda a: a.log(limit=20), "log", {}, ["log", "--limit", "20"])


def recall(adapter: Any, text: str) -> Case:
    query = "What about " + text[:50]
    return Case(
        lambda a: a.recall_context(query, limit=20), "recall", {"query": query}, ["recall", query]
    )


def prefer(adapter: Any, text: str) -> Case:
    value = "as in " + text[:40]
    return Case(
        lambda a: a.set_preference("user:owner", "style", value),
        "set_preference",
        {"name": "style", "value": value},
        ["prefer", "user:owner", "style", value],
    )


def decide(adapter: Any, text: str) -> Case:
    return Case(
        lambda a: a.emit_decision("decision:new", text),
        "decide",
        {"entity": "decision:new", "summary": text},
        ["decide", "decision:new", text],
    )


def hand_off(adapter: Any, text: str) -> Case:
    return Case(
        lambda a: a.emit_handoff(ME, ME, text, []),
        "hand_off",
        {"summary": text},
        ["handoff", ME, text],
    )


def escalate(adapter: Any, text: str) -> Case:
    return Case(
        lambda a: a.emit_escalation(ME, text),
        "escalate",
        {"to": ME, "goal": text},
        ["escalate", ME, text],
    )


def acknowledge(adapter: Any, text: str) -> Case:
    entity = adapter.emit_handoff(ME, ME, text, []).entity
    return Case(lambda a: a.acknowledge(entity), "acknowledge", {"entity": entity}, ["ack", entity])


def claim(adapter: Any, text: str) -> Case:
    adapter.emit_handoff(ME, ME, text, [], priority="high")
    return Case(lambda a: a.claim(), "claim", {}, ["claim"])


def complete(adapter: Any, text: str) -> Case:
    token = adapter.claim(adapter.emit_handoff(ME, ME, text, []).entity).token
    return Case(
        lambda a: a.complete(token, text),
        "complete",
        {"token": token, "result": text},
        ["complete", token, text],
    )


def sent(adapter: Any, text: str) -> Case:
    return Case(lambda a: a.sent(limit=20), "sent", {}, ["sent", "--limit", "20"])


def retract(adapter: Any, text: str) -> Case:
    (id_,) = adapter.emit_decision("decision:old", text).fact_ids
    return Case(lambda a: a.retract(id_), "forget", {"id": id_}, ["retract", id_])


def capture(adapter: Any, text: str) -> Case:
    return Case(
        lambda a: a.memory.capture(text),
        "capture_research_finding",
        {"content": text},
        ["capture", text],
    )


def search(adapter: Any, text: str) -> Case:
    query = "What about " + text[:50]
    return Case(
        lambda a: a.memory.search(query),
        "search_working_memory",
        {"query": query},
        ["search", query],
    )


def show(adapter: Any, text: str) -> Case:
    id_ = adapter.memory.capture(text).id
    return Case(
        lambda a: a.memory.get(id_), "retrieve_artifact", {"artifactId": id_}, ["show", id_]
    )


def set_status(adapter: Any, text: str) -> Case:
    id_ = adapter.memory.capture(text).id
    return Case(
        lambda a: a.memory.set_status(id_, "validated"),
        "update_artifact_status",
        {"artifactId": id_, "newStatus": "validated"},
        ["set-status", id_, "validated"],
    )


def promote(adapter: Any, text: str) -> Case:
    id_ = adapter.memory.capture(text, status="validated").id
    return Case(
        lambda a: a.memory.promote(id_, confirm=True),
        "promote_to_shared_memory",
        {"artifactId": id_, "confirm": True},
        ["promote", id_, "--confirm"],
    )


def search_shared(adapter: Any, text: str) -> Case:
    query = "What about " + text[:50]
    return Case(
        lambda a: a.memory.search_shared(query),
        "query_shared_memory",
        {"query": query},
        ["search", "--shared", query],
    )


def forget(adapter: Any, text: str) -> Case:
    id_ = adapter.memory.capture(text).id
    return Case(lambda a: a.memory.forget(id_), "forget", {"id": id_}, ["forget", id_])


FEATURES = {
    feature.__name__.replace("_", " "): feature
    for feature in (
        *(boot, boot_with_decisions, boot_as_of, recall, prefer, decide, history, log),
        *(hand_off, escalate, acknowledge, claim, complete, sent, retract),
        *(capture, search, show, set_status, promote, search_shared, forget),
    )
}
