"""Every host that can be set up, by the name that `install` takes."""

from importlib import import_module
from typing import Any, Protocol

from .coding import host

NAMES = ("openclaw", *host.NAMES)


class HostInstaller(Protocol):
    def install(self, yes: bool) -> list[str]: ...

    def uninstall(self) -> list[str]: ...

    def status(self) -> dict[str, Any] | None: ...


def installer_for(name: str) -> HostInstaller:
    """A coding agent's module describes its set-up. OpenClaw's has the three functions itself."""
    module = import_module(f"{host.package_of(name)}.install")
    installer: HostInstaller = module.INSTALLER if name in host.NAMES else module
    return installer
