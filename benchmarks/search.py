"""Measure the quality and speed of search, beside mem0.

Run with `python -m benchmarks.search LOCOMO_PATH`. LoCoMo (Maharana et al., 2024) is not part of
this repository; docs/search.md gives the layout of the file. Times are medians, in milliseconds.
"""

import argparse
import json
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import cycle, islice
from pathlib import Path
from statistics import mean, median, quantiles
from typing import Any

from stigmem_openclaw import OpenClawStigmemAdapter
from stigmem_openclaw.text.terms import STOP_WORDS

from .timing import ROOT, Worker, peer_python, worker

NOTES = ROOT / "benchmarks" / "data" / "notes.json"
MEM0 = ("mem0ai==2.2.1", "onnxruntime", "tokenizers<1", "huggingface_hub", "fastembed")
CATEGORIES = {1: "multi_hop", 2: "temporal", 3: "open_domain", 4: "single_hop"}
SIZES = (10_000, 100_000)
COMMON_WORDS = ("great time really", "thanks", "what is it")
# The two systems take turns in blocks of this many calls, so both meet the same load.
BLOCK = 25

Record = dict[str, Any]
Times = dict[str, list[float]]
Average = Callable[[list[float]], float]


def run(path: str | Path) -> Record:
    conversations = json.loads(Path(path).read_text(encoding="utf-8"))
    with (
        tempfile.TemporaryDirectory() as scratch,
        worker(peer_python("mem0", *MEM0), "mem0_peer.py", scratch) as peer,
    ):
        folder = Path(scratch)
        return {
            "notes": notes(folder),
            **locomo(conversations, folder, peer),
            "scale": scale(conversations, folder, peer),
        }


def notes(folder: Path) -> Record:
    """Score the model-labelled notes, stored as artifacts and as decisions."""
    data = json.loads(NOTES.read_text(encoding="utf-8"))
    ids = {note["text"]: note["id"] for note in data["notes"]}
    artifacts, decisions = [], []
    with adapter_on(folder / "notes.db") as adapter:
        for text, id_ in ids.items():
            adapter.memory.capture(text)
            adapter.emit_decision(f"decision:{id_}", text)
        for question in data["questions"]:
            hits = adapter.memory.search(question["question"])
            facts = adapter.recall_context(question["question"], limit=10).facts
            artifacts.append((question, [ids.get(hit.content) for hit in hits]))
            decisions.append((question, [ids.get(str(fact.value)) for fact in facts]))
    return {"artifacts": _quality(artifacts), "decisions": _quality(decisions)}


def locomo(
    conversations: list[Record], folder: Path, peer: Worker, average: Average = median
) -> Record:
    """Give each conversation a new store in each system, and ask its questions."""
    times: Times = defaultdict(list)
    ours, theirs = [], []
    for number, conversation in enumerate(conversations):
        peer("open", f"mem0-{number}", sorted(STOP_WORDS))
        with adapter_on(folder / f"locomo-{number}.db") as adapter:
            labels = _add(adapter, peer, conversation["turns"], times)
            for block in _blocks(conversation["questions"]):
                asked = [question["question"] for question in block]
                found = _search(adapter, asked, times)
                ours += zip(block, ([labels[id_] for id_ in ids] for ids in found), strict=True)
                theirs += zip(block, _peer_search(peer, asked, times), strict=True)
    return {
        "locomo": _by_category(ours),
        "locomo_mem0": _by_category(theirs),
        **_speed(times, average),
    }


def scale(conversations: list[Record], folder: Path, peer: Worker) -> Record:
    """Time one space that holds each of `SIZES` turns, and as many artifacts.

    The texts repeat, so every word stays as common as it is in a small store. mem0 joins at the
    largest size, where it takes seconds to search and so gets one question of each block.
    """
    turns = [turn for conversation in conversations for turn in conversation["turns"]]
    asked = [q["question"] for conversation in conversations for q in conversation["questions"]]
    report, held = {}, 0
    with adapter_on(folder / "scale.db") as adapter:
        for size in SIZES:
            seed(adapter, turns, range(held, size))
            held, times, rival = size, defaultdict(list), peer if size == SIZES[-1] else None
            if rival:
                rival("open", "mem0-scale", sorted(STOP_WORDS))
                rival("seed", [_spoken(turn) for turn in turns], size)
            _add(adapter, rival, [t | {"text": f"{t['text']} {size}"} for t in turns[:100]], times)
            for block in _blocks(asked[::6]):
                _search(adapter, block, times)
                if rival:
                    _peer_search(rival, block[:1], times)
            report[str(size)] = _speed(times) | {"common_words_ms": _common_words(adapter)}
    return report


def _add(
    adapter: OpenClawStigmemAdapter, peer: Worker | None, turns: list[Record], times: Times
) -> dict[str, str]:
    """Store each turn as a turn and as an artifact; return LoCoMo's id for each of ours.

    The artifacts come last. Every so many writes embed a batch, so if the two kinds alternated,
    one would pay for both.
    """
    labels, memory = {}, adapter.memory
    for block in _blocks(turns):
        for turn in block:
            with _timing(times["add_turn"]):
                new = memory.add_turn(turn["session"], turn["speaker"], turn["text"], at=turn["at"])
            labels[new.id] = turn["id"]
        if peer:
            times["mem0_add"] += peer("add", [(turn["id"], _spoken(turn)) for turn in block])
    for turn in turns:
        with _timing(times["capture"]):
            memory.capture(_spoken(turn))
    return labels


def _search(adapter: OpenClawStigmemAdapter, asked: Sequence[str], times: Times) -> list[list[str]]:
    """One kind after the other, as an adapter remembers the vector of its last query."""
    found = []
    for question in asked:
        with _timing(times["search_turns"]):
            hits = adapter.memory.search_turns(question)
        found.append([hit.id for hit in hits])
    for question in asked:
        with _timing(times["search"]):
            adapter.memory.search(question)
    return found


def _peer_search(peer: Worker, asked: Sequence[str], times: Times) -> list[list[str]]:
    answers = peer("search", asked)
    times["mem0_search"] += [seconds for seconds, _ in answers]
    return [ids for _, ids in answers]


def seed(adapter: OpenClawStigmemAdapter, turns: list[Record], numbers: range) -> None:
    memory = adapter.memory
    for number, turn in zip(numbers, islice(cycle(turns), numbers.start, None), strict=False):
        session = f"{number // len(turns)} {turn['at']}"
        memory.add_turn(session, turn["speaker"], turn["text"], at=turn["at"])
        memory.capture(f"{_spoken(turn)} {number}")


def _common_words(adapter: OpenClawStigmemAdapter) -> Record:
    report = {}
    for query in COMMON_WORDS:
        times: Times = defaultdict(list)
        _search(adapter, [query] * 5, times)
        report[query] = _speed(times)["ms"]
    return report


def _quality(results: list[tuple[Record, list[Any]]]) -> Record:
    recalls, ranks = [], []
    for question, hits in results:
        evidence = set(question["evidence"])
        recalls.append(len(evidence.intersection(hits)) / len(evidence))
        ranks.append(next((1 / rank for rank, hit in enumerate(hits, 1) if hit in evidence), 0))
    scores = {"recall_at_10": round(mean(recalls), 3), "mrr": round(mean(ranks), 3)}
    scores["first_hit_right"] = round(ranks.count(1) / len(ranks), 3)
    return {"questions": len(results), **scores}


def _by_category(results: list[tuple[Record, list[Any]]]) -> Record:
    groups = defaultdict(list)
    for result in sorted(results, key=lambda result: result[0]["category"]):
        groups[CATEGORIES[result[0]["category"]]].append(result)
    return _quality(results) | {name: _quality(group) for name, group in groups.items()}


def _speed(times: Times, average: Average = median) -> Record:
    rivals = {name: "mem0_search" if "search" in name else "mem0_add" for name in times}
    return {
        "ms": {name: round(average(taken) * 1e3, 2) for name, taken in times.items()},
        "ms_95th_percentile": {
            name: round(quantiles(taken, n=20, method="inclusive")[-1] * 1e3, 2)
            for name, taken in times.items()
        },
        "times_faster_than_mem0": {
            name: round(average(times[rival]) / average(times[name]), 1)
            for name, rival in rivals.items()
            if rival != name and rival in times
        },
    }


def _spoken(turn: Record) -> str:
    return f"{turn['speaker']}: {turn['text']}"


def _blocks(items: list[Any]) -> Iterator[list[Any]]:
    return (items[start : start + BLOCK] for start in range(0, len(items), BLOCK))


def adapter_on(path: Path) -> OpenClawStigmemAdapter:
    return OpenClawStigmemAdapter(f"sqlite:///{path}", None, "agent:benchmark")


@contextmanager
def _timing(seconds: list[float]) -> Iterator[None]:
    start = time.perf_counter()
    yield
    seconds.append(time.perf_counter() - start)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("path", metavar="LOCOMO_PATH")
    print(json.dumps(run(parser.parse_args().path), indent=2))
