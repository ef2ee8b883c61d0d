"""Serving the viewer on loopback."""

import logging
import secrets
import socket
import threading
from collections.abc import Mapping
from typing import Any, Self

from waitress import wasyncore
from waitress.server import create_server

from ...errors import OpenClawConfigError
from .app import create_app
from .pages import Viewer

_LOOPBACK = "127.0.0.1"
_LARGEST_REQUEST = 2 * 1024 * 1024
_STOP_WITHIN = 0.2


class Server:
    """A viewer that listens from the moment that it is made, and answers during `run`.

    Args:
        settings: The arguments of the adapter's constructor.
        port: The port, or 0 for any free one.

    Attributes:
        url: The first page, with the token that every request needs.

    Raises:
        OpenClawConfigError: A setting is malformed, or the port cannot be used.
    """

    def __init__(self, settings: Mapping[str, Any], port: int = 0) -> None:
        self._viewer, self._stopping = Viewer(settings), threading.Event()
        try:
            listener = socket.create_server((_LOOPBACK, port))
        except (OSError, OverflowError) as error:
            self._viewer.adapter.close()
            raise OpenClawConfigError(
                f"cannot listen on port {port}, so give another or none: {error}"
            ) from None
        port, token = listener.getsockname()[1], secrets.token_urlsafe(24)
        self.url = f"http://{_LOOPBACK}:{port}/?token={token}"
        # Waitress logs a warning whenever a request has to wait for a thread.
        logging.getLogger("waitress.queue").setLevel(logging.ERROR)
        self._sockets: dict[int, Any] = {}
        self._server = create_server(
            create_app(self._viewer, token, port),
            map=self._sockets,
            sockets=[listener],
            max_request_body_size=_LARGEST_REQUEST,
            # Waitress would otherwise put long pages and forms, with their text, in files.
            inbuf_overflow=_LARGEST_REQUEST,
            outbuf_overflow=2**30,
        )

    def run(self) -> None:
        """Answer requests until `stop` is called, or the user presses Ctrl-C."""
        while not self._stopping.is_set():
            wasyncore.loop(_STOP_WITHIN, map=self._sockets, count=1)

    def stop(self) -> None:
        """Make `run` return, from another thread."""
        self._stopping.set()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._server.task_dispatcher.shutdown()
        wasyncore.close_all(self._sockets)
        self._viewer.adapter.close()
