"""Where a server is, and the rules that keep its key safe on the way there."""

import ipaddress
from typing import Self
from urllib.parse import urlsplit

from attrs import field, frozen

from .errors import OpenClawConfigError

DEFAULT_TIMEOUT = 10.0


@frozen
class Endpoint:
    url: str
    key: str | None = field(repr=False)
    timeout: float
    loopback: bool

    @classmethod
    def parse(
        cls,
        url: str,
        key: str | None,
        *,
        timeout: float = DEFAULT_TIMEOUT,
        allow_insecure_http: bool = False,
    ) -> Self:
        key = (key or "").strip() or None
        try:
            parts = urlsplit(url.strip())
            host, _ = parts.hostname, parts.port
        except ValueError:
            raise OpenClawConfigError("the URL has a malformed host or port") from None
        if parts.scheme not in ("http", "https") or not host:
            raise OpenClawConfigError("the URL must start with http:// or https:// and name a host")
        if "@" in parts.netloc or parts.query or parts.fragment:
            raise OpenClawConfigError("the URL must not carry a password, query or fragment")
        if key and not (key.isascii() and key.isprintable()):
            raise OpenClawConfigError("the key has a character that an HTTP header cannot carry")
        loopback = is_loopback(host)
        if key and parts.scheme == "http" and not loopback and not allow_insecure_http:
            raise OpenClawConfigError(
                f"plain http would send the key to {host} in clear text: use https, or opt in "
                "with allow_insecure_http=True or STIGMEM_ALLOW_INSECURE_HTTP=true"
            )
        return cls(
            f"{parts.scheme}://{parts.netloc.lower()}{parts.path.rstrip('/')}",
            key,
            checked_timeout(timeout),
            loopback,
        )


def checked_timeout(timeout: object) -> float:
    if not isinstance(timeout, int | float) or not 0 < timeout <= 3_600:
        raise OpenClawConfigError("the timeout must be above 0 and at most 3,600 seconds")
    return timeout


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
