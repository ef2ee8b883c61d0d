"""Generated text of any length, from the words of the notes set at their own frequencies."""

import functools
import json
import random
from pathlib import Path


@functools.cache
def _words() -> list[str]:
    notes = json.loads((Path(__file__).parent / "data/notes.json").read_text(encoding="utf-8"))
    return [word for note in notes["notes"] for word in note["text"].split()]


def prose(length: int, seed: int) -> str:
    return " ".join(random.Random(seed).choices(_words(), k=length // 4))[:length].strip()
