"""A load balancer with no sticky sessions, and a caller behind it who tries again until answered."""

import random
import time
from collections import Counter
from typing import Any

import httpx
from support.api import Api, all_pages, body_of
from support.wait import wait_until

#: Long enough for a busy server, and shorter than a pause.
TIMEOUT = 3
REST = 3


class Balancer:
    def __init__(self, origins: list[str], token: str) -> None:
        self._apis = [Api(origin, token, timeout=TIMEOUT) for origin in origins]
        self._resting_until = dict.fromkeys(self._apis, 0.0)
        #: Why calls had to be repeated.
        self.setbacks: Counter[str] = Counter()

    def call(self, method: str, path: str, **request: Any) -> httpx.Response:
        """The first answer that repeating the call would not change."""
        return wait_until(f"an answer to {method} {path}", lambda: self._try(method, path, request), 120, 0.3)

    def get(self, path: str, **query: Any) -> Any:
        return body_of(self.call("GET", path, params=query))

    def all(self, path: str, **query: Any) -> list[Any]:
        return all_pages(self.get, path, query)

    def _try(self, method: str, path: str, request: dict[str, Any]) -> httpx.Response | None:
        well = [api for api in self._apis if self._resting_until[api] < time.monotonic()]
        api = random.choice(well or self._apis)
        try:
            reply = api.http.request(method, path, **request)
        except httpx.TransportError as error:
            self._resting_until[api] = time.monotonic() + REST
            self.setbacks["no answer" if isinstance(error, httpx.TimeoutException) else "no server"] += 1
            return None
        if reply.status_code in (502, 503):
            self.setbacks[reply.json()["code"]] += 1
            return None
        assert reply.status_code < 500, f"{method} {path} answered {reply.status_code}: {reply.text}"
        return reply
