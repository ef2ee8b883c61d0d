"""A settings file that belongs to the user: read as it is, and replaced whole or not at all."""

import json
import os
import re
import stat
import tomllib
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NoReturn, TypeVar

import tomli_w

from ...errors import OpenClawConfigError
from ...files import Replacement
from . import jsonc

T = TypeVar("T", dict[str, Any], list[Any])
_BOM = "\ufeff"


class TextFile:
    """Change `text`, then `save`. A missing file reads as empty, and an empty text deletes it."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._target = Path(os.path.realpath(path))
        try:
            self._original = self._target.read_bytes().decode() if self._target.exists() else ""
        except OSError as error:
            self.refuse(f"it cannot be read ({error.strerror})")
        except UnicodeError:
            self.refuse("it is not UTF-8")
        self.text = self._original

    @property
    def changed(self) -> bool:
        return self.text != self._original

    def prepare(self) -> None:
        """Do all that could refuse a change, before any file is saved."""
        folder = next(folder for folder in self._target.parents if folder.exists())
        existing = [path for path in (self._target, folder) if path.exists()]
        if not all(os.access(path, os.W_OK) for path in existing):
            self.refuse("it is read-only")

    def save(self) -> None:
        """Write through a link, and keep the permissions. A new file is its owner's alone."""
        if not self.text and self._target == self.path.parent.resolve() / self.path.name:
            self._target.unlink()
            return
        self._target.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with Replacement(self._target) as new:
            new.file.write(self.text.encode())
            new.commit(
                stat.S_IMODE(self._target.stat().st_mode) if self._target.exists() else 0o600
            )

    def refuse(self, cause: str) -> NoReturn:
        raise OpenClawConfigError(f"{self.path} was left as it is: {cause}") from None


class SettingsFile(TextFile):
    """JSON, or TOML if its name says so. Change `data`, then `save`; comments and layout stay.

    JSON may have comments only if its host reads them.
    """

    def __init__(self, path: Path, *, comments: bool = False) -> None:
        super().__init__(path)
        self._is_toml, self._comments = path.suffix == ".toml", comments
        self.data = self._parse(self._original)

    @property
    def changed(self) -> bool:
        return self.data != self._parse(self._original)

    def at(self, keys: Sequence[str], empty: T) -> T:
        """Return the value under some keys, which must be of the type of `empty` unless absent."""
        found = self.at(keys[:-1], {}).get(keys[-1]) if keys else self.data
        if found is not None and not isinstance(found, type(empty)):
            kind = "an object" if isinstance(empty, dict) else "a list"
            self.refuse(f'"{keys[-1]}" must be {kind}')
        return empty if found is None else found

    def put(self, keys: Sequence[str], value: Any) -> None:
        """Set the value under some keys. An empty one is taken out, with each parent left empty."""
        parent = self.at(keys[:-1], {})
        if value in ({}, [], None):
            if parent.pop(keys[-1], None) is None:
                return
        else:
            parent[keys[-1]] = value
        if keys[:-1]:
            self.put(keys[:-1], parent)

    def prepare(self) -> None:
        body = self._original.removeprefix(_BOM)
        if self._is_toml:
            body = _edited_toml(body, self._parse(self._original), self.data)
        else:
            body = jsonc.edited(body if body.strip() else "{}\n", self.data)
        self.text = _BOM * self._original.startswith(_BOM) + body
        if self._is_toml and not _says(body, self.data):
            self.refuse("write each of its MCP servers as a table, such as [mcp_servers.NAME]")
        super().prepare()

    def _parse(self, text: str) -> dict[str, Any]:
        if not (body := text.removeprefix(_BOM)).strip():
            return {}
        try:
            if self._is_toml:
                return tomllib.loads(body)
            data = jsonc.loads(body) if self._comments else json.loads(body)
            json.dumps(data, allow_nan=False)
        except (RecursionError, ValueError) as error:
            self.refuse(f"it is not valid {'TOML' if self._is_toml else 'JSON'} ({error})")
        if not isinstance(data, dict):
            self.refuse("it must hold a JSON object")
        return data


def _edited_toml(text: str, old: dict[str, Any], new: dict[str, Any]) -> str:
    """Write each changed table of the second level anew, at the end, where it captures no key."""
    newline = "\r\n" if "\r\n" in text else "\n"
    for group in {**old, **new}:
        before, after = old.get(group, {}), new.get(group, {})
        for name in {**before, **after} if before != after else ():
            if before.get(name) == after.get(name):
                continue
            keys = rf"""{re.escape(group)}\s*\.\s*["']?{re.escape(name)}["']?"""
            table = rf"(?m)(?:^\r?\n)?^[ \t]*\[\s*{keys}\s*[.\]].*\n?(?:(?![ \t]*\[).*\n?)*"
            text = re.sub(table, _comments_of, text)
            if name in after:
                added = tomli_w.dumps({group: {name: after[name]}}).replace("\n", newline)
                text += newline * (bool(text) + (text[-1:] not in "\n")) + added
    return text


def _comments_of(table: re.Match[str]) -> str:
    """A comment at the end of a table is mostly about the next, and so is a blank line."""
    lines = table[0].lstrip("\r\n").splitlines(keepends=True)
    last = max(at for at, line in enumerate(lines) if line.strip()[:1] not in ("", "#"))
    return "".join(line for at, line in enumerate(lines) if at > last or line.strip()[:1] == "#")


def _says(toml: str, data: dict[str, Any]) -> bool:
    with suppress(ValueError):
        return {
            key: value for key, value in tomllib.loads(toml).items() if key in data or value
        } == data
    return False
