"""A TCP proxy on loopback that counts round trips, cuts connections and goes silent."""

import select
import socket
import threading
from contextlib import suppress

_READY_FOR_QUERY = b"Z\0\0\0\5"
_LAST_OF_LOGIN = b"set_config"
_GOODBYE = b"X\0\0\0\4"


class Relay:
    """Stands before a PostgreSQL server's port.

    Attributes:
        trips: How often a client has spoken after the server, or first.
        counts_logins: Whether that includes connecting, which a pool does at times of its own.
        is_silent: While true, nothing gets through, and nothing is closed.
        has_cut: Whether the last `cut` has happened.
    """

    def __init__(self, server_port):
        self._server_port = server_port
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port = self._listener.getsockname()[1]
        self.trips, self.is_silent, self.has_cut = 0, False, False
        self.counts_logins = False
        self._cut, self._is_over = None, False
        self._links, self._forgotten = [], set()
        self._acceptor = threading.Thread(target=self._accept)

    @property
    def connections(self):
        """How many were ever made."""
        return len(self._links)

    def cut(self, trip, *, is_delivered):
        """End the connection on the nth round trip from now: before the server hears the request,
        or once it has carried that out, and before the client hears the answer.
        """
        self._cut, self.has_cut = (self.trips + trip, is_delivered), False

    def spare(self):
        """Call off a cut."""
        self._cut = None

    def forget_connections(self):
        """As a firewall does: those that exist go silent for good, and new ones work."""
        self._forgotten = set(self._links)

    def __enter__(self):
        self._acceptor.start()
        return self

    def __exit__(self, *_):
        self._is_over = True
        for thread in (self._acceptor, *self._links):
            thread.join()
        self._listener.close()

    def _accept(self):
        while not self._is_over:
            if select.select([self._listener], [], [], 0.02)[0]:
                link = threading.Thread(target=self._serve, args=[self._listener.accept()[0]])
                link.start()
                self._links.append(link)

    def _serve(self, client):
        place = ("127.0.0.1", self._server_port)
        with client, suppress(OSError), socket.create_connection(place) as server:
            for end in (client, server):
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            self._carry(client, server)

    def _carry(self, client, server):
        speaker, is_doomed, withheld = server, False, b""
        is_counted = self.counts_logins
        while not self._is_over:
            for end in select.select([client, server], [], [], 0.02)[0]:
                data = end.recv(1 << 20)
                if self.is_silent or threading.current_thread() in self._forgotten:
                    if data:
                        continue
                    return
                if not data or data == _GOODBYE:
                    return
                if is_counted and end is client and speaker is server:
                    self.trips += 1
                    if (cut := self._cut) and cut[0] == self.trips:
                        self.has_cut = is_doomed = True
                        if not cut[1]:
                            return
                speaker, is_counted = end, is_counted or _LAST_OF_LOGIN in data
                if is_doomed and end is server:
                    withheld += data
                    if withheld[-6:-1] == _READY_FOR_QUERY:
                        return
                else:
                    (server if end is client else client).sendall(data)
