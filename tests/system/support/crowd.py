"""Clients that open a connection and then dawdle."""

import contextlib
import socket
import threading
from collections import Counter
from pathlib import Path

ESTABLISHED = "01"


class Crowd:
    def __init__(self, port: int) -> None:
        self._port = port
        self._habits: dict[socket.socket, str] = {}
        self._dripping: list[socket.socket] = []
        self._closing = threading.Event()
        self._dripper = threading.Thread(target=self._drip, daemon=True)
        self._dripper.start()

    def add(self, habit: str, count: int, opening: bytes, drips: bool = False) -> None:
        """Each sends `opening`, and a letter each second if it `drips`. None ever reads."""
        for _ in range(count):
            client = socket.socket()
            # Small segments and buffers, so that a reply backs up soon.
            client.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1024)
            client.setsockopt(socket.IPPROTO_TCP, socket.TCP_MAXSEG, 536)
            client.connect(("127.0.0.1", self._port))
            client.sendall(opening)
            self._habits[client] = habit
            if drips:
                self._dripping.append(client)

    def held(self) -> Counter[str]:
        """How many of each habit the server still has open. Asking the sockets would be reading."""
        rows = [line.split() for line in Path("/proc/net/tcp").read_text().splitlines()[1:]]
        ours = [row for row in rows if port_of(row[1]) == self._port and row[3] == ESTABLISHED]
        peers = {port_of(row[2]) for row in ours}
        return Counter(habit for client, habit in self._habits.items() if client.getsockname()[1] in peers)

    def _drip(self) -> None:
        while not self._closing.wait(1):
            for client in list(self._dripping):
                with contextlib.suppress(OSError):
                    client.send(b"a", socket.MSG_DONTWAIT)

    def close(self) -> None:
        self._closing.set()
        self._dripper.join()
        for client in self._habits:
            client.close()


def port_of(address: str) -> int:
    return int(address.partition(":")[2], 16)
