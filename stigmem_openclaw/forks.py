"""State that must not cross a fork: locks, threads and connections."""

import os
import sys
import threading
from collections.abc import Callable
from importlib import import_module
from typing import Generic, TypeVar

T = TypeVar("T")


class PerProcess(Generic[T]):
    """A value that each process makes for itself, the first time that it asks.

    A child inherits locks that nobody will release, thread pools without their threads, and
    sockets on which its parent still reads. `discard` is given each such inherited value.
    """

    def __init__(self, make: Callable[[], T], discard: Callable[[T], object] | None = None) -> None:
        self._make, self._discard = make, discard
        self._values = {os.getpid(): make()}

    def made_here(self) -> T | None:
        """Return this process's own value if it has one, and make none."""
        return self._values.get(os.getpid())

    def get(self) -> T:
        """Return this process's own value."""
        pid = os.getpid()
        if pid not in self._values:
            # No lock can be trusted here. Of racing threads, `setdefault` and `pop` let one win.
            for other in self._values.keys() - {pid}:
                inherited = self._values.pop(other, None)
                if inherited is not None and self._discard:
                    self._discard(inherited)
            self._values.setdefault(pid, self._make())
        return self._values[pid]


def import_before_forking(*lazy_modules: str) -> None:
    """Keep a fork from catching another thread in the middle of importing one of our modules.

    The child would inherit that module's lock, and wait on it for ever. Importing a module waits
    for whoever is at it, so this covers those that have begun, and the `lazy_modules` that may.
    """

    def finish_imports() -> None:
        if threading.active_count() > 1:
            begun = [name for name in list(sys.modules) if name.startswith(f"{__package__}.")]
            for name in (*begun, *(f"{__package__}.{module}" for module in lazy_modules)):
                import_module(name)

    if hasattr(os, "register_at_fork"):
        os.register_at_fork(before=finish_imports)
