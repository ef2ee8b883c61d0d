"""JSON over HTTP with one deadline for a request and all of its retries."""

import json
import math
import threading
import time
from collections.abc import Mapping
from email.utils import parsedate_to_datetime
from typing import Any

import httpx
from attrs import field, frozen

from . import clock
from .endpoint import Endpoint
from .errors import OpenClawConfigError, OpenClawStoreError
from .forks import PerProcess
from .retries import attempts

MAX_REPLY_BYTES = 256 * 1024 * 1024
_STRAIN_SECONDS = 300
_PASSING = (httpx.TimeoutException, httpx.NetworkError, httpx.RemoteProtocolError)


@frozen
class Reply:
    """A reply of any status. `problem` says why its body is not JSON, if it is not.

    `text` is the body as it came, and None unless the request succeeded.
    """

    request: str
    status: int
    body: Any
    problem: str | None = None
    retry_after: float | None = None
    text: str | None = field(default=None, repr=False)

    @property
    def code(self) -> str | None:
        detail = self._detail
        return str(detail["code"]) if isinstance(detail, dict) and "code" in detail else None

    @property
    def is_passing(self) -> bool:
        return self.status == 429 or self.status >= 500

    @property
    def _detail(self) -> Any:
        return self.body.get("detail", self.body) if isinstance(self.body, dict) else self.body

    def object(self) -> dict[str, Any]:
        """Return the JSON object of a successful reply, or raise what went wrong."""
        if 200 <= self.status < 300 and isinstance(self.body, dict):
            return self.body
        raise self.error()

    def error(self) -> OpenClawStoreError:
        cause = self.problem or json.dumps(self._detail)[:400]
        wait = f" (retry after {self.retry_after:.0f} s)" if self.retry_after else ""
        return OpenClawStoreError(
            f"{self.request} got HTTP {self.status}: {cause}{wait}",
            status=self.status,
            code=self.code,
            retry_after=self.retry_after,
            is_passing=self.is_passing,
        )


class Transport:
    """A client for one server, which many threads may share. It follows no redirect."""

    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        self._local = threading.local()
        self._failed_at = -math.inf
        self._client = PerProcess(lambda: _http_client(endpoint))

    @property
    def is_strained(self) -> bool:
        """Whether the server has lately answered 500."""
        return time.monotonic() - self._failed_at < _STRAIN_SECONDS

    def close(self) -> None:
        self._client.get().close()

    def request(
        self,
        method: str,
        path: str,
        *,
        params: Mapping[str, str | int | float] | None = None,
        body: object = None,
        headers: Mapping[str, str] | None = None,
        retry: bool = True,
    ) -> Reply:
        """Send a request; with `retry`, repeat it after 429, 5xx or a dropped connection."""
        url = self._endpoint.url + path
        seconds = self._endpoint.timeout
        self._local.deadline = time.monotonic() + seconds
        outcome: Reply | OpenClawStoreError
        for attempt in attempts(seconds if retry else 0, longest_pause=max(2, seconds / 10)):
            try:
                outcome = self._send(method, url, params=params, json=body, headers=headers)
            except (httpx.HTTPError, httpx.InvalidURL) as error:
                cause = self._scrub(f"{type(error).__name__}: {error}")
                outcome = OpenClawStoreError(
                    f"{method} {url} failed: {cause}", is_passing=isinstance(error, _PASSING)
                )
                if not outcome.is_passing:
                    break
                continue
            if not outcome.is_passing:
                break
            if outcome.status == 500:
                self._failed_at = time.monotonic()
            attempt.pause_at_least(outcome.retry_after)
        if isinstance(outcome, OpenClawStoreError):
            raise outcome
        return outcome

    def _send(self, method: str, url: str, **options: Any) -> Reply:
        client = self._client.get()
        if client.is_closed:
            raise OpenClawStoreError("the adapter is closed")
        content = bytearray()
        with client.stream(
            method, url, timeout=self._time_left(), extensions={"trace": self._watch}, **options
        ) as response:
            for chunk in response.iter_bytes():
                content += chunk
                self._time_left()
                if len(content) > MAX_REPLY_BYTES:
                    raise OpenClawStoreError(f"{method} {url} sent over {MAX_REPLY_BYTES:,} bytes")
        text = content.decode(errors="replace")
        body, problem = None, None
        try:
            body = json.loads(text if response.is_success else self._scrub(text))
        except (ValueError, RecursionError):
            kind = response.headers.get("content-type", "no content type")
            problem = f"the reply is not JSON ({kind}): {self._scrub(text)[:120]!r}"
        if 300 <= response.status_code < 400:
            problem = "a redirect, which is never followed; set the URL to the final address"
        wait, whole = _retry_after(response), text if response.is_success else None
        return Reply(f"{method} {url}", response.status_code, body, problem, wait, whole)

    def _time_left(self) -> float:
        left: float = self._local.deadline - time.monotonic()
        if left <= 0:
            raise httpx.ReadTimeout(f"no whole reply within {self._endpoint.timeout:g} s")
        return left

    def _watch(self, event: str, info: Mapping[str, Any]) -> None:
        """Hold each new connection to the deadline: httpx restarts its timer on every byte."""
        if event.endswith(("connect_tcp.complete", "start_tls.complete")):
            stream = info["return_value"]
            read = stream.read
            stream.read = lambda size, timeout=None: read(size, self._time_left())

    def _scrub(self, text: str) -> str:
        return text.replace(self._endpoint.key, "[key]") if self._endpoint.key else text


def _http_client(endpoint: Endpoint) -> httpx.Client:
    try:
        return httpx.Client(
            headers={"Authorization": f"Bearer {endpoint.key}"} if endpoint.key else {},
            # Loading certificates takes longer than a request, and plain http has no use for them.
            verify=endpoint.url.startswith("https:"),
            trust_env=not endpoint.loopback,
        )
    except (ImportError, OSError, ValueError, httpx.InvalidURL) as error:
        raise OpenClawConfigError(
            f"cannot use the proxy or certificate variables (*_PROXY, SSL_CERT_*): {error}"
        ) from None


def _retry_after(response: httpx.Response) -> float | None:
    header = response.headers.get("retry-after")
    if header is None:
        return None
    try:
        if header.replace(".", "", 1).isdigit():
            return float(header)
        return max(0, (clock.parse(parsedate_to_datetime(header)) - clock.now()).total_seconds())
    except ValueError:
        return None
