"""What can go wrong between this library and a DKG node.

OpenClawStoreError
├─ DkgUnavailableError          no usable answer: down, overloaded, or not a DKG node
│  └─ DkgAuthError              the token is missing or wrong
└─ DkgRefusedError              the node understood the request and turned it down
OpenClawSharingError
├─ DkgPublicGraphError          the context graph is not known to be private
└─ DkgShareError                the node did not share the item (an OpenClawStoreError too)
   ├─ DkgSharePendingError      the outcome is not known, and the item may still get shared
   ├─ DkgCuratorUnconfirmedError
   └─ DkgCuratorRejectedError
"""

from ..errors import OpenClawSharingError, OpenClawStoreError


class DkgUnavailableError(OpenClawStoreError):
    pass


class DkgAuthError(DkgUnavailableError):
    pass


class DkgRefusedError(OpenClawStoreError):
    pass


class DkgPublicGraphError(OpenClawSharingError):
    pass


class DkgShareError(OpenClawSharingError, OpenClawStoreError):
    pass


class DkgSharePendingError(DkgShareError):
    """`job_id` names the node's job, if it started one."""

    def __init__(self, message: str, *, job_id: str | None = None) -> None:
        super().__init__(message)
        self.job_id = job_id


class DkgCuratorUnconfirmedError(DkgShareError):
    pass


class DkgCuratorRejectedError(DkgShareError):
    pass
