"""A settings file that belongs to the user: read as it is, and replaced whole or not at all."""

import json
import os
import stat
from collections.abc import MutableMapping, Sequence
from pathlib import Path
from typing import Any, NoReturn, TypeVar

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

    def check_writable(self) -> None:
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
        self.data = self._parse()

    @property
    def changed(self) -> bool:
        return self.data != self._parse()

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

    def save(self) -> None:
        body = self._original.removeprefix(_BOM)
        if self._is_toml:
            import tomlkit

            _follow(document := tomlkit.parse(body), self.data)
            body = tomlkit.dumps(document)
        else:
            body = jsonc.edited(body if body.strip() else "{}\n", self.data)
        self.text = _BOM * self._original.startswith(_BOM) + body
        super().save()

    def _parse(self) -> dict[str, Any]:
        if not (body := self._original.removeprefix(_BOM)).strip():
            return {}
        try:
            if self._is_toml:
                import tomllib

                return tomllib.loads(body)
            data = jsonc.loads(body) if self._comments else json.loads(body)
            json.dumps(data, allow_nan=False)
        except (RecursionError, ValueError) as error:
            self.refuse(f"it is not valid {'TOML' if self._is_toml else 'JSON'} ({error})")
        if not isinstance(data, dict):
            self.refuse("it must hold a JSON object")
        return data


def _follow(table: MutableMapping[str, Any], wanted: dict[str, Any]) -> None:
    """Change only those values of a TOML table that differ."""
    for key in table.keys() - wanted.keys():
        del table[key]
    for key, value in wanted.items():
        if key in table and table[key] == value:
            continue
        if isinstance(value, dict) and isinstance(table.get(key), MutableMapping):
            _follow(table[key], value)
        else:
            table[key] = value
