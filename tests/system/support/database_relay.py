"""A TCP relay in front of PostgreSQL, so that a test can take the database away or catch a statement."""

import contextlib
import multiprocessing
import socket
import threading
import urllib.parse
from collections.abc import Callable, Iterator
from multiprocessing.managers import BaseManager


class Relay:
    def __init__(self, database: str) -> None:
        parts = urllib.parse.urlsplit(database)
        self._target = (parts.hostname, parts.port or 5432)
        self._listener = socket.create_server(("127.0.0.1", 0))
        user, at, _ = parts.netloc.rpartition("@")
        address = f"{user}{at}127.0.0.1:{self._listener.getsockname()[1]}"
        self._url = parts._replace(netloc=address, query="sslmode=disable").geturl()
        self._sockets: set[socket.socket] = set()
        self._silent: set[socket.socket] = set()
        self._is_cut = self._drops_replies = False
        self._trap: tuple[tuple[bytes, ...], Callable[[], None]] | None = None
        threading.Thread(target=self._accept, daemon=True).start()

    def url(self) -> str:
        return self._url

    def drop_replies(self) -> None:
        """Statements still arrive, so a commit can take effect without its sender learning of it."""
        self._drops_replies = True

    def go_silent(self) -> None:
        """The open connections stay open, and pass nothing ever again. New ones work."""
        self._silent |= self._sockets

    def cut(self) -> None:
        self._is_cut = True
        for end in self._sockets.copy():
            hang_up(end)

    def mend(self) -> None:
        self._is_cut = self._drops_replies = False

    def trap(self, texts: tuple[bytes, ...], action: Callable[[], None]) -> None:
        """Runs `action` once, when a connection has sent these in order, before the last is passed on."""
        self._trap = (texts, action)

    def close(self) -> None:
        hang_up(self._listener)
        self._listener.close()
        self.cut()

    def _accept(self) -> None:
        with contextlib.suppress(OSError):
            while True:
                client, _ = self._listener.accept()
                threading.Thread(target=self._serve, args=(client,), daemon=True).start()

    def _serve(self, client: socket.socket) -> None:
        with contextlib.suppress(OSError), client, socket.create_connection(self._target) as database:
            for end in (client, database):
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            self._sockets.add(client)
            if not self._is_cut:
                replies = threading.Thread(target=self._pass_replies, args=(database, client), daemon=True)
                replies.start()
                self._pass_statements(client, database)
                replies.join()
        self._sockets.discard(client)

    def _pass_statements(self, client: socket.socket, database: socket.socket) -> None:
        matched = 0
        with contextlib.suppress(OSError):
            while data := client.recv(65536):
                if (trap := self._trap) and trap[0][matched] in data:
                    matched += 1
                    if matched == len(trap[0]):
                        self._trap, matched = None, 0
                        trap[1]()
                if client not in self._silent:
                    database.sendall(data)
        hang_up(database)

    def _pass_replies(self, database: socket.socket, client: socket.socket) -> None:
        with contextlib.suppress(OSError):
            while data := database.recv(65536):
                if not self._drops_replies and client not in self._silent:
                    client.sendall(data)
        if client not in self._silent:
            hang_up(client)


class Host(BaseManager):
    Relay: Callable[[str], Relay]


Host.register("Relay", Relay)


@contextlib.contextmanager
def relay_apart(database: str) -> Iterator[Relay]:
    """One in its own process, where the threads of a test do not hold up statements. It takes no trap."""
    with Host(ctx=multiprocessing.get_context("spawn")) as host:
        yield host.Relay(database)


def hang_up(end: socket.socket) -> None:
    with contextlib.suppress(OSError):
        end.shutdown(socket.SHUT_RDWR)
