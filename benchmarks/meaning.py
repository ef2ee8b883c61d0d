"""Measure search with the default model, beside mem0.

Run with `python -m benchmarks.meaning LOCOMO_PATH`. Times are means, in milliseconds: writes are
embedded in batches, which a median would leave out.
"""

import argparse
import json
import multiprocessing
import re
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import mean, quantiles

from stigmem_openclaw import variables
from stigmem_openclaw.meaning import installed

from . import search
from .search import Record, adapter_on
from .timing import ROOT, peer_python, worker

PARAPHRASES = ROOT / "benchmarks" / "data" / "paraphrases.json"
LARGE = 100_000


def run(path: str | Path, paraphrased: Path = PARAPHRASES, size: int = LARGE) -> Record:
    conversations = json.loads(Path(path).read_text(encoding="utf-8"))
    with (
        tempfile.TemporaryDirectory() as scratch,
        worker(peer_python("mem0", *search.MEM0), "mem0_peer.py", scratch) as peer,
    ):
        folder = Path(scratch)
        by_words = paraphrases(paraphrased, folder / "words.db")
        with default_model():
            return {
                "paraphrases_by_words": by_words,
                "paraphrases": paraphrases(paraphrased, folder / "meaning.db"),
                "notes": search.notes(folder),
                **search.locomo(conversations, folder, peer, mean),
                "scale": scale(conversations, folder / "scale.db", size) if size else None,
            }


@contextmanager
def default_model() -> Iterator[Path]:
    """Have every adapter use the default model for a while. Gives the folder that holds it."""
    with variables.overridden({"STIGMEM_OPENCLAW_MODEL_HOME": str(ROOT / ".cache/model")}):
        yield (installed.find() or installed.install()).folder.parent


def paraphrases(labelled: Path, database: Path) -> Record:
    """Count the notes found when asked for in other words, and by an exact name."""
    data = json.loads(labelled.read_text(encoding="utf-8"))
    with adapter_on(database) as adapter:
        memory = adapter.memory
        ids = {memory.capture(note["text"]).id: note["id"] for note in data["notes"]}

        def right(kind: str, limit: int) -> str:
            found = sum(
                any(
                    ids[hit.id] in q["evidence"]
                    for hit in memory.search(q["question"], limit=limit)
                )
                for q in data[kind]
            )
            return f"{found} of {len(data[kind])}"

        quiet = sum(not memory.search(question) for question in data["unrelated"])
        return {
            "in_the_top_ten": right("questions", 10),
            "first": right("questions", 1),
            "exact_name_first": right("exact", 1),
            "unrelated_without_a_hit": f"{quiet} of {len(data['unrelated'])}",
        }


def scale(conversations: list[Record], database: Path, size: int) -> Record:
    """Fill a space with so many turns and as many artifacts, and search each in a new process."""
    turns = [turn for conversation in conversations for turn in conversation["turns"]]
    asked = [q["question"] for conversation in conversations for q in conversation["questions"]]
    with adapter_on(database) as adapter:
        search.seed(adapter, turns, range(size))
        adapter.catch_up()
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as processes:
        return {
            call: processes.apply(_searches, (database, call, asked[::6]))
            for call in ("search", "search_turns")
        }


def _searches(database: Path, call: str, asked: list[str]) -> Record:
    taken = []
    with adapter_on(database) as adapter:
        for question in asked:
            start = time.perf_counter()
            getattr(adapter.memory, call)(question)
            taken.append((time.perf_counter() - start) * 1e3)
    # Unlike getrusage, this does not count what the parent process had.
    (peak,) = re.findall(r"VmHWM:\s+(\d+)", Path("/proc/self/status").read_text())
    return {
        "first_ms": round(taken[0]),
        "ms": round(mean(taken[1:]), 1),
        "ms_95th_percentile": round(quantiles(taken[1:], n=20)[-1], 1),
        "peak_mb": round(int(peak) / 1024),
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("path", metavar="LOCOMO_PATH")
    parser.add_argument("--paraphrases", type=Path, default=PARAPHRASES, metavar="FILE")
    parser.add_argument("--size", type=int, default=LARGE, help="of the large store; 0 for none")
    args = parser.parse_args()
    print(json.dumps(run(args.path, args.paraphrases, args.size), indent=2))
