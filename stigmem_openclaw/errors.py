"""Every error that the library raises.

OpenClawError
├─ OpenClawConfigError      a setting is missing or unsafe
├─ OpenClawInputError       an argument is malformed or past a limit
│  └─ OpenClawTargetError   a recipient is not an allowed agent
├─ OpenClawNotFoundError    an id names nothing
├─ OpenClawSharingError     a promotion breaks a sharing rule
├─ OpenClawStoreError       the database or a node failed
├─ OpenClawBootError        boot or recall could not read the store
└─ OpenClawWriteError       a writer refused, or could not finish
   └─ OpenClawLeaseError    the work has passed to another worker, or has ended
"""

from typing import ClassVar


class OpenClawError(Exception):
    """The base of them all. `kind` is the name that vectors and JSON output use."""

    kind: ClassVar[str] = "error"


class OpenClawConfigError(OpenClawError, RuntimeError, ValueError):
    """A setting is missing, malformed or unsafe."""

    kind = "config"


class OpenClawInputError(OpenClawError, ValueError):
    """An argument is malformed or past a limit. Nothing was written."""

    kind = "input"


class OpenClawTargetError(OpenClawInputError):
    """A recipient is not allowed, or an item is addressed to another agent."""

    kind = "target"


class OpenClawNotFoundError(OpenClawError, LookupError):
    """An id or a name stands for nothing."""

    kind = "not_found"


class OpenClawSharingError(OpenClawError, RuntimeError):
    """A promotion breaks a sharing rule, or the space has no access to shared memory."""

    kind = "sharing"


class OpenClawStoreError(OpenClawError, RuntimeError):
    """The database or a node failed. `status`, `code` and `retry_after` are from a node's reply.

    `is_passing` says that it was busy or out of reach, so that the same call may work later.
    """

    kind = "store"

    def __init__(
        self,
        message: str,
        *,
        status: int | None = None,
        code: str | None = None,
        retry_after: float | None = None,
        is_passing: bool = False,
    ) -> None:
        super().__init__(message)
        self.status = status
        self.code = code
        self.retry_after = retry_after
        self.is_passing = is_passing


class OpenClawBootError(OpenClawError, RuntimeError):
    """Boot or recall could not read the store."""

    kind = "boot"


class OpenClawWriteError(OpenClawError, RuntimeError):
    """A writer refused, or could not finish. `entity` and `relation` say what it was writing."""

    kind = "write"

    def __init__(self, message: str, *, entity: str = "", relation: str | None = None) -> None:
        super().__init__(message)
        self.entity = entity
        self.relation = relation


class OpenClawLeaseError(OpenClawWriteError):
    """The lease has passed to another worker, or the work was cancelled or has ended."""

    kind = "lease"
