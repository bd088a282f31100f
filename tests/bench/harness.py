"""Starts the sandbox and the server, and talks to the API."""

import contextlib
import http.client
import json
import os
import subprocess
import time
import urllib.parse
from collections.abc import Iterator
from pathlib import Path
from typing import Any


@contextlib.contextmanager
def running(binary: Path, directory: Path, ready: str, *args: str) -> Iterator[tuple[int, str]]:
    """Runs a command until the block ends. Gives its process id, and what it printed after `ready`."""
    log = directory / f"{args[0]}.log"
    with (
        log.open("w") as errors,
        subprocess.Popen(
            [binary, *args], cwd=directory, env={}, stdout=subprocess.PIPE, stderr=errors, text=True
        ) as process,
    ):
        try:
            line = next((line for line in process.stdout or [] if line.startswith(ready)), None)
            if line is None:
                raise SystemExit(f"quarterdeck {args[0]} did not start:\n{log.read_text()}")
            yield process.pid, line.removeprefix(ready).strip()
        finally:
            process.terminate()


def make_token(binary: Path, directory: Path, *limits: str) -> str:
    name = f"bench-{os.urandom(4).hex()}"
    command = [str(binary), "token", "create", "--name", name, "--role", "support", *limits]
    return subprocess.check_output(command, cwd=directory, env={}, text=True).strip()


def resident_mb(pid: int) -> float:
    return int(subprocess.check_output(["ps", "-o", "rss=", "-p", str(pid)])) / 1024


class Api:
    def __init__(self, origin: str, token: str) -> None:
        self.address = urllib.parse.urlsplit(origin).netloc
        self.headers = {"Authorization": f"Bearer {token}"}

    def open(self, path: str, **query: str) -> http.client.HTTPResponse:
        connection = http.client.HTTPConnection(self.address, timeout=120)
        target = f"/api/v1{path}?{urllib.parse.urlencode(query)}"
        connection.request("GET", target, headers={**self.headers, "Connection": "close"})
        reply = connection.getresponse()
        if reply.status != 200:
            raise SystemExit(f"{target} answered {reply.status}: {reply.read().decode()}")
        return reply

    def timed(self, path: str, **query: str) -> tuple[float, Any]:
        """The milliseconds from connecting to the reply's last byte, and the reply."""
        began = time.perf_counter()
        body = self.open(path, **query).read()
        return (time.perf_counter() - began) * 1000, json.loads(body)

    def get(self, path: str, **query: str) -> Any:
        return self.timed(path, **query)[1]
