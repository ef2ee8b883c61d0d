"""Paths as people type them, files that appear whole or not at all, and locks between processes."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from .errors import OpenClawConfigError

if sys.platform == "win32":
    import msvcrt
else:
    import fcntl

AnyPath = str | os.PathLike[str]


def expanded(given: AnyPath) -> Path:
    """Return a path with its `~` expanded."""
    if "\0" in str(given):
        raise OpenClawConfigError(f"the path {str(given)!r} has a NUL character")
    try:
        return Path(given).expanduser()
    except RuntimeError:
        raise OpenClawConfigError(f"the ~ in {str(given)!r} names no home folder") from None


def owner_only(path: AnyPath, flags: int) -> int:
    """An `opener` for `open`: a file that it creates can be read by its owner alone."""
    return os.open(path, flags, 0o600)


class Replacement:
    """An owner-only `file` that takes the place of `path` on `commit`, and otherwise vanishes.

    On Linux it has no name until then, so not even a killed process leaves it behind.
    """

    def __init__(self, path: Path) -> None:
        self._path = path
        self._draft = path.with_name(f".stigmem-{os.urandom(8).hex()}")
        try:
            self.file: IO[bytes] = open(path.parent, "wb", opener=_unnamed)  # noqa: SIM115
        except (AttributeError, OSError):
            try:
                self.file = open(self._draft, "xb", opener=owner_only)  # noqa: SIM115
            except OSError as error:
                raise OSError(error.errno, error.strerror, str(path)) from None

    def sync(self) -> None:
        """Bring what was written to disk, which is the slow part of `commit`."""
        self.file.flush()
        _sync(self.file.fileno())

    def commit(self, mode: int = 0o600) -> None:
        """Sync the file and put it in place, with these permissions."""
        self.sync()
        if not self._draft.exists():
            with _opened("/proc/self/fd") as descriptors:
                os.link(str(self.file.fileno()), self._draft, src_dir_fd=descriptors)
        self.file.close()
        self._draft.chmod(mode)
        self._draft.replace(self._path)
        # Not every system can sync a folder.
        with suppress(OSError), _opened(self._path.parent) as folder:
            _sync(folder)

    def __enter__(self) -> "Replacement":
        return self

    def __exit__(self, *_: object) -> None:
        try:
            self.file.close()
        finally:
            self._draft.unlink(missing_ok=True)


@contextmanager
def try_lock(path: Path) -> Iterator[bool]:
    """Yield whether the lock on this file was free, and if so hold it. It ends with its process."""
    with _opened(path, os.O_RDWR | os.O_CREAT) as descriptor:
        try:
            _lock(descriptor, take=True)
        except (BlockingIOError, PermissionError):
            held = False
        else:
            held = True
        try:
            yield held
        finally:
            if held:
                # Closing is not enough: a child that was forked meanwhile has the file open too.
                _lock(descriptor, take=False)


def _lock(descriptor: int, *, take: bool) -> None:
    if sys.platform == "win32":
        msvcrt.locking(descriptor, msvcrt.LK_NBLCK if take else msvcrt.LK_UNLCK, 1)
    else:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB if take else fcntl.LOCK_UN)


def _sync(descriptor: int) -> None:
    os.fsync(descriptor)
    if sys.platform == "darwin":
        # There, fsync leaves the data in the drive's cache. Network volumes lack this call.
        with suppress(OSError):
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)


def _unnamed(folder: str, _: int) -> int:
    Path("/proc/self/fd").stat()  # The only way to give the file a name later.
    return owner_only(folder, os.O_TMPFILE | os.O_WRONLY)


@contextmanager
def _opened(path: AnyPath, flags: int = os.O_RDONLY) -> Iterator[int]:
    descriptor = owner_only(path, flags)
    try:
        yield descriptor
    finally:
        os.close(descriptor)
