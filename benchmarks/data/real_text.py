"""Read folders of installed packages as a corpus, in two parts that share no package."""

import gzip
import hashlib
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

PARTS = ("tuning", "held-out")
DOCUMENTS = {"", ".md", ".mdx", ".rst", ".txt", ".html", ".pod"}
SOURCES = {".py", ".pyi", ".js", ".mjs", ".cjs", ".ts", ".sh", ".pm", ".rs", ".go", ".css"}
SETTINGS = {".json", ".yaml", ".yml", ".toml", ".ini", ".cfg", ".conf", ".example"}
LARGEST_FILE = 1_000_000
PACKAGE_FOLDERS = ("node_modules", "site-packages", "dist-packages")


def texts(
    folders: Iterable[Path], part: str | None, package_bytes: int
) -> Iterator[tuple[Path, str]]:
    """Yield each distinct text file of `part`, up to `package_bytes` of each package.

    Documents come first, so that a large package's share is not all generated code.
    """
    files = [
        (path, _package(path, folder))
        for folder in folders
        for path in folder.rglob("*")
        if _suffix(path) in DOCUMENTS | SOURCES | SETTINGS
    ]
    files.sort(key=lambda file: (_suffix(file[0]) not in DOCUMENTS, _digest(file[0].name), file))
    taken: Counter[str] = Counter()
    seen: set[bytes] = set()
    for path, package in files:
        if part not in (None, PARTS[_digest(package)[0] % 2]) or taken[package] >= package_bytes:
            continue
        if (text := _read(path)) and (digest := _digest(text)) not in seen:
            seen.add(digest)
            taken[package] += len(text.encode())
            yield path, text


def _package(path: Path, folder: Path) -> str:
    """Name the package of a file: the same for every version, and for a whole npm scope."""
    name, *inner = path.relative_to(folder).parts
    for parent, child in zip([name, *inner], inner, strict=False):
        if parent in PACKAGE_FOLDERS:
            name = child
    return name.lower().partition("-")[0] if name.endswith("-info") else name.lower()


def _suffix(path: Path) -> str:
    return Path(path.name.removesuffix(".gz")).suffix


def _digest(text: str) -> bytes:
    return hashlib.sha256(text.encode(errors="replace")).digest()


def _read(path: Path) -> str:
    """Return the text of a file, or nothing if it is binary, too large or unreadable."""
    try:
        with (gzip.open if path.suffix == ".gz" else open)(path, "rb") as file:
            data = file.read(LARGEST_FILE + 1)
        return data.decode() if len(data) <= LARGEST_FILE and b"\0" not in data else ""
    except (OSError, EOFError, UnicodeDecodeError):
        return ""
