"""Move one whole asset into Shared Working Memory, at once or through a job."""

import json
import time
from typing import Any

from ..retries import attempts
from ..transport import Reply
from . import replies
from .client import DkgClient, path
from .errors import (
    DkgAuthError,
    DkgCuratorRejectedError,
    DkgCuratorUnconfirmedError,
    DkgRefusedError,
    DkgShareError,
    DkgSharePendingError,
    DkgUnavailableError,
)

_JOB_FIELDS = ("jobId", "existingJobId", "recoveryJobId")
_UNDECIDED = ("PROMOTE_RETRYABLE_FAILURE", "PROMOTE_POST_COMMIT_FAILURE")


def share(client: DkgClient, graph: str, asset: str) -> None:
    """Return once the node has shared the asset, or raise `DkgShareError` or `DkgAuthError`."""
    deadline = time.monotonic() + client.settings.share_timeout
    reply = _submit(client, graph, asset, deadline)
    found = reply.body if isinstance(reply.body, dict) else {}
    if job := next((found[name] for name in _JOB_FIELDS if found.get(name)), None):
        _await(client, str(job), deadline)
    elif reply.status == 401:
        replies.body(reply)
    elif not 200 <= reply.status < 300:
        raise _refusal(reply)
    elif reply.status == 207 or found.get("errors") or not found.get("promotedCount"):
        raise _failure(f"the DKG node shared nothing: {json.dumps(found)[:400]}", reply.status)


def _submit(client: DkgClient, graph: str, asset: str, deadline: float) -> Reply:
    """Ask for the share, and ask again only when the node says that it did not start."""
    routes = client.routes()
    route, fields = routes.share, {"contextGraphId": graph}
    for attempt in attempts(deadline - time.monotonic()):
        try:
            timeout = client.settings.share_timeout
            reply = client.link.send("POST", path(route, asset), fields, timeout=timeout)
        except DkgUnavailableError as error:
            raise DkgSharePendingError(f"the item may or may not be shared: {error}") from None
        if replies.lacks_route(reply) and route == routes.share:
            route = routes.share_async
        elif not _not_started(reply):
            break
        attempt.pause_at_least(reply.retry_after)
    return reply


def _not_started(reply: Reply) -> bool:
    if reply.status != 503 or not isinstance(reply.body, dict):
        return reply.status == 429
    shed = reply.retry_after is not None and reply.code in (None, "STORE_SCHEDULER_BUSY")
    return shed or reply.body.get("admissionOutcome") == "not_admitted"


def _await(client: DkgClient, job: str, deadline: float) -> None:
    state = "unknown"
    for _ in attempts(deadline - time.monotonic(), longest_pause=1):
        found = _poll(client, job)
        state = found.get("state", state)
        if state == "succeeded":
            return
        if state == "failed":
            cause = found.get("lastError") or found.get("reason")
            raise _failure(f"the DKG node's share job failed: {json.dumps(cause)[:400]}")
    raise DkgSharePendingError(
        f"share job {job} was still {state} after {client.settings.share_timeout:g} s; "
        "the node keeps trying, so the item may yet be shared",
        job_id=job,
    )


def _poll(client: DkgClient, job: str) -> dict[str, Any]:
    try:
        return replies.body(client.link.send("GET", path(client.routes().job, job)))
    except (DkgAuthError, DkgRefusedError) as error:
        message = f"share job {job} cannot be read, and may yet finish: {error}"
        raise DkgSharePendingError(message, job_id=job) from None
    except DkgUnavailableError:
        return {}


def _refusal(reply: Reply) -> DkgShareError:
    error = reply.error()
    unsure = reply.code == "PROMOTE_ADMISSION_UNAVAILABLE" and not _not_started(reply)
    if reply.code in _UNDECIDED or unsure or reply.status in (502, 504):
        return DkgSharePendingError(f"the item may yet be shared: {error}")
    return _failure(str(error), reply.status, reply.code)


def _failure(message: str, status: int | None = None, code: str | None = None) -> DkgShareError:
    """A job names its curator's answer only in the words of its last error."""
    words = (code or message.rpartition(" got HTTP ")[2]).lower()
    if "curator" not in words:
        return DkgShareError(message, status=status, code=code)
    if "reject" in words and "unconfirmed" not in words:
        return DkgCuratorRejectedError(message, status=status, code="CURATOR_REJECTED")
    return DkgCuratorUnconfirmedError(message, status=status, code="CURATOR_UNCONFIRMED")
