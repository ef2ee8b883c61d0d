"""A JSON file that belongs to the user: read as it is, and replaced whole or not at all."""

import json
import os
import re
import stat
from pathlib import Path
from typing import Any, NoReturn, TypeVar

from ...errors import OpenClawConfigError
from ...files import Replacement

T = TypeVar("T", dict[str, Any], list[Any])
_INDENT = re.compile(rb'\n([ \t]+)"')


class SettingsFile:
    """Change `data`, then `save`. A missing or blank file reads as an empty object."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._target = Path(os.path.realpath(path))
        try:
            self._original = self._target.read_bytes() if self._target.exists() else b""
        except OSError as error:
            self.refuse(f"it cannot be read ({error.strerror})")
        self.data = self._parse()

    @property
    def changed(self) -> bool:
        return self.data != self._parse()

    def section(self, parent: dict[str, Any], key: str, empty: T) -> T:
        """Return `parent[key]`, which must be of the type of `empty` unless it is absent."""
        found = parent.get(key)
        if found is not None and not isinstance(found, type(empty)):
            self.refuse(f'"{key}" must be {"an object" if isinstance(empty, dict) else "a list"}')
        return empty if found is None else found

    def check_writable(self) -> None:
        folder = next(folder for folder in self._target.parents if folder.exists())
        existing = [path for path in (self._target, folder) if path.exists()]
        if not all(os.access(path, os.W_OK) for path in existing):
            self.refuse("it is read-only")

    def save(self) -> None:
        """Write through a link, and keep the permissions. A new file is its owner's alone."""
        self._target.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with Replacement(self._target) as new:
            new.file.write(self._render())
            new.commit(
                stat.S_IMODE(self._target.stat().st_mode) if self._target.exists() else 0o600
            )

    def refuse(self, cause: str) -> NoReturn:
        raise OpenClawConfigError(f"{self.path} was left as it is: {cause}") from None

    def _parse(self) -> dict[str, Any]:
        if not self._original.removeprefix(b"\xef\xbb\xbf").strip():
            return {}
        try:
            data = json.loads(self._original)
            json.dumps(data, allow_nan=False)
        except (RecursionError, ValueError) as error:
            self.refuse(f"it is not valid JSON ({error})")
        if not isinstance(data, dict):
            self.refuse("it must hold a JSON object")
        return data

    def _render(self) -> bytes:
        indent = _INDENT.search(self._original)
        text = json.dumps(self.data, indent=indent[1].decode() if indent else 2, ensure_ascii=False)
        newline = "\r\n" if b"\r\n" in self._original else "\n"
        # Half an emoji, which JavaScript writes when it cuts a string, goes back as its escape.
        return f"{text}\n".replace("\n", newline).encode(errors="backslashreplace")
