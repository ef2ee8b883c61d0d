"""Score redaction on the blind samples, and time it beside detect-secrets.

Run with `python -m benchmarks.redaction`. Only totals are printed, so that the samples stay unseen.

`python -m benchmarks.redaction FOLDER...` prints what redaction changes in real text instead, with
the removed part between ⟦ and ⟧, for a reader to judge. It shows any real secret in those folders.
"""

import argparse
import json
import random
import re
import statistics
import subprocess
import sys
import sysconfig
import tempfile
import time
import timeit
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from stigmem_openclaw.text.redaction import REDACTED, redact

from .data import real_text
from .data.secrets_blind import samples
from .timing import ROOT, peer_python

SEEDS = range(5)
ROUNDS = 3
CORPUS_BYTES = 1_000_000
HOSTILE_LENGTH = 500_000
SENTENCE = "I moved the weekly planning meeting to Thursday and told the team."
SURVIVING_RUN = 8
CONTEXT = 70
# A provider's label or a webhook's address, where a generated part follows.
PUBLIC_PREFIX = re.compile(r"^(?:https://[^/@]+/(?:[a-z]+/)*|(?:[a-z]+\d{0,2}[_-]){1,3})(?=.{20})")
# Exact repeats are cheap to skip, so some units alternate names or carry a counter in place of #.
HOSTILE_UNITS = (
    *("a", "\\", "eyJ-", "key=", "pw:", "password ", "://a:", "-----BEGIN PRIVATE KEY-----\n"),
    *("pw key ", "pw of ", "key#=", "pw# ", "PW=a1b2 ", "mysql -p"),
    *("pw a#](", "{pw:a.b#.c,", "// pw\nab#cdef ", "PASS: test#x\n", "[pw ["),
)

# Each line is scanned once by the default detectors, with the filter that verifies a finding
# against its provider removed.
PEER = """
import sys, time
from detect_secrets.core.scan import scan_file
from detect_secrets.settings import default_settings

with default_settings() as settings:
    settings.disable_filters(
        "detect_secrets.filters.common.is_ignored_due_to_verification_policies"
    )
    start = time.process_time()
    found = list(scan_file(sys.argv[1]))
    print(time.process_time() - start, len(found))
"""
START_UP = f"""
import enum, functools, re, time, stigmem_openclaw.text
start = time.process_time()
from stigmem_openclaw.text.redaction import redact
redact({SENTENCE!r})
print(time.process_time() - start)
"""


def run() -> dict[str, Any]:
    """Return accuracy and speed figures."""
    return {**accuracy(), **speed()}


def accuracy() -> dict[str, Any]:
    """Count the secrets that are gone and the harmless texts that changed."""
    secrets = [pair for seed in SEEDS for pair in samples(seed)[0]]
    harmless = [text for seed in SEEDS for text in samples(seed)[1]]
    removed = sum(_is_removed(PUBLIC_PREFIX.sub("", secret), text) for text, secret in secrets)
    return {
        "seeds": len(SEEDS),
        "secrets": len(secrets),
        "removed": removed,
        "removed_share": round(removed / len(secrets), 4),
        "removed_with_prefix": sum(_is_removed(secret, text) for text, secret in secrets),
        "harmless": len(harmless),
        "harmless_altered": sum(redact(text) != text for text in harmless),
    }


def speed() -> dict[str, Any]:
    """Measure processor time, which other work on the machine disturbs least."""
    corpus = _corpus()
    ours = min(_seconds(corpus) for _ in range(ROUNDS))
    peer = _peer_seconds(corpus)
    megabytes = len(corpus.encode()) / 1e6
    sentence = timeit.repeat(lambda: redact(SENTENCE), timer=time.process_time, number=5000)
    hostile = {unit: round(_seconds(_hostile(unit)), 2) for unit in HOSTILE_UNITS}
    return {
        "mb_per_s": round(megabytes / ours, 1),
        "detect_secrets_mb_per_s": round(megabytes / peer, 2),
        "throughput_ratio": round(peer / ours, 1),
        "sentence_us": round(min(sentence) / 5000 * 1e6, 1),
        "start_up_ms": round(_start_up_seconds() * 1e3, 1),
        "worst_hostile_500_kb_s": max(hostile.values()),
        "hostile_500_kb_s": hostile,
    }


def review(texts: Iterable[tuple[Path, str]], sample: int | None, seed: int) -> dict[str, Any]:
    """Print the distinct changes to `texts`, or a random sample of them, and return the totals."""
    files = size = count = 0
    distinct: dict[str, Path] = {}
    for path, text in texts:
        files += 1
        size += len(text.encode())
        for change in _changes(text):
            count += 1
            distinct.setdefault(change, path)
    shown = list(distinct)
    if sample is not None:
        shown = random.Random(seed).sample(shown, min(sample, len(shown)))
    for number, change in enumerate(shown, 1):
        print(f"{number}. {distinct[change]}\n   {change!r}")
    return {"files": files, "mb": round(size / 1e6, 1), "changes": count, "distinct": len(distinct)}


def _changes(text: str) -> Iterator[str]:
    """Yield each removed part in its context, found by lining up what was kept with `text`."""
    # A marker can bring quotes of its own, so those beside one are left out of the comparison.
    quotes = "\\\"'"
    first, *others = redact(text).split(REDACTED)
    start = len(first.rstrip(quotes))
    for number, piece in enumerate(others, 1):
        kept = piece.strip(quotes)
        end = text.rindex(kept) if number == len(others) else text.index(kept, start)
        removed = text[start:end]
        if removed.strip(quotes) != REDACTED:
            shown = removed if len(removed) <= CONTEXT else removed[:CONTEXT] + "…"
            before = text[max(start - CONTEXT, 0) : start]
            yield f"{before}⟦{shown}⟧{text[end : end + CONTEXT // 2]}"
        start = end + len(kept)


def _is_removed(secret: str, text: str) -> bool:
    """Say whether no run of the secret is left in the redacted text."""
    redacted = redact(text)
    starts = range(max(len(secret) - SURVIVING_RUN, 0) + 1)
    return not any(secret[at : at + SURVIVING_RUN] in redacted for at in starts)


def _hostile(unit: str) -> str:
    copies = range(HOSTILE_LENGTH // len(unit) + 1)
    return "".join(unit.replace("#", str(number)) for number in copies)[:HOSTILE_LENGTH]


def _corpus() -> str:
    """Return standard-library code and documentation strings, with one token at the end."""
    sources = sorted(Path(sysconfig.get_path("stdlib")).glob("*.py"))
    share = CORPUS_BYTES // 100
    text = "\n".join(path.read_text(encoding="utf-8")[:share] for path in sources)
    # detect-secrets reads a file a second time if the first pass finds nothing.
    return f"{text[:CORPUS_BYTES]}\nghp_{'a1B2c3' * 6}\n"


def _seconds(text: str) -> float:
    start = time.process_time()
    redact(text)
    return time.process_time() - start


def _start_up_seconds() -> float:
    """Time the import and the first call with cached bytecode, as an installed package has."""
    with tempfile.TemporaryDirectory() as cache:
        command = (sys.executable, "-E", "-X", f"pycache_prefix={cache}", "-c", START_UP)
        return statistics.median(float(_output(*command)) for _ in range(5))


def _peer_seconds(corpus: str) -> float:
    python = peer_python("detect-secrets", "detect-secrets==1.5.0")
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, "corpus.txt")
        path.write_text(corpus, encoding="utf-8")
        return min(float(_output(python, "-c", PEER, str(path)).split()[0]) for _ in range(ROUNDS))


def _output(*command: str) -> str:
    return subprocess.check_output(command, cwd=ROOT, text=True).strip()


def main() -> None:
    """Review the folders named on the command line, or else run the benchmark."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="*", type=Path, help="folders that hold packages")
    parser.add_argument("--part", choices=real_text.PARTS, help="read only half of the packages")
    parser.add_argument("--package-mb", type=float, default=5, help="most to read of a package")
    parser.add_argument("--sample", type=int, help="print only this many changes, at random")
    parser.add_argument("--seed", type=int, default=0, help="seed of the sample")
    options = parser.parse_args()
    texts = real_text.texts(options.folders, options.part, int(options.package_mb * 1e6))
    result = review(texts, options.sample, options.seed) if options.folders else run()
    print(json.dumps(result, indent=2))


if __name__ == "__main__":
    main()
