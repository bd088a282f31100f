"""An HTTP relay in front of a simulated provider, which can answer one path in the provider's place."""

import contextlib
import threading
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx

#: These describe one hop, and not the reply.
OWN_HEADERS = ("connection", "content-length", "transfer-encoding")


@dataclass
class Reply:
    """Without a `content-length`, its body ends when the connection closes."""

    chunks: Iterable[bytes]
    headers: dict[str, str] = field(default_factory=dict)
    status: int = 200


class Relay(ThreadingHTTPServer):
    def __init__(self, target: str, path: str) -> None:
        """While `answer` is set, it answers each path that ends in `path`. `url` stands for `target`."""
        super().__init__(("127.0.0.1", 0), Exchange)
        self.answer: Callable[[], Reply] | None = None
        self.target, self.spoiled_path = httpx.URL(target), path
        self.url = str(self.target.copy_with(scheme="http", port=self.server_port))
        # The sandbox makes a new authority in each run.
        self.client = httpx.Client(verify=False, trust_env=False, timeout=60)
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def close(self) -> None:
        self.shutdown()
        self.server_close()
        self.client.close()


class Exchange(BaseHTTPRequestHandler):
    server: Relay

    def do_GET(self) -> None:
        answer = self.server.answer
        is_spoiled = self.path.partition("?")[0].endswith(self.server.spoiled_path)
        # The caller hangs up on a reply that it will not take, and the sandbox may have stopped.
        with contextlib.suppress(OSError, httpx.TransportError):
            reply = answer() if answer and is_spoiled else self.pass_on()
            self.send_response_only(reply.status)
            for name, value in {"content-type": "application/json", **reply.headers}.items():
                self.send_header(name, value)
            self.end_headers()
            for chunk in reply.chunks:
                self.wfile.write(chunk)

    do_POST = do_GET

    def pass_on(self) -> Reply:
        url = self.server.target.copy_with(raw_path=self.path.encode())
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        # `Host` goes on as it came, since ACK's signature covers it.
        reply = self.server.client.request(self.command, url, headers=self.headers.items(), content=body)
        headers = {name: value for name, value in reply.headers.items() if name not in OWN_HEADERS}
        return Reply([reply.content], headers, reply.status_code)
