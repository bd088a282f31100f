"""A client of /api/v1."""

from collections.abc import Callable
from typing import Any

import httpx

from support.wait import wait_until

ENDED = {"succeeded", "failed", "unknown", "cancelled"}


class Api:
    def __init__(self, origin: str, token: str | None, **options: Any) -> None:
        """`options` go to httpx. Use `http` itself for a call that may be refused."""
        self.token = token
        # Without a token, a write needs these two besides its cookie.
        browser = {"Origin": origin, "Content-Type": "application/json"}
        headers = {"Authorization": f"Bearer {token}"} if token else browser
        options = {"timeout": 60, "trust_env": False, **options}
        self.http = httpx.Client(base_url=f"{origin}/api/v1", headers=headers, **options)

    def get(self, path: str, **query: Any) -> Any:
        return body_of(self.http.get(path, params=query))

    def post(self, path: str, body: Any = None) -> Any:
        return body_of(self.http.post(path, json=body or {}))

    def all(self, path: str, **query: Any) -> list[Any]:
        return all_pages(self.get, path, query)

    def plan(self, action: str, target: str, input: Any = None, **rest: Any) -> Any:
        return self.post("/plans", {"action": action, "target": target, "input": input or {}, **rest})

    def apply(self, plan: Any, **rest: Any) -> Any:
        return self.post(f"/plans/{plan['id']}/apply", {"confirm": plan.get("confirm"), **rest})

    def ended(self, task: Any, seconds: float = 90) -> Any:
        """The task, once it has ended."""

        def look() -> Any:
            now = self.get(f"/tasks/{task['id']}")
            return now if now["state"] in ENDED else None

        return wait_until(f"task {task['id']} to end", look, seconds, every=0.25)

    def wait_for_sync(self) -> None:
        """Until every region of every connection has been listed."""
        wait_until("the first sync", lambda: all(it["state"] == "ok" for it in self.all("/connections")))


def all_pages(get: Callable[..., Any], path: str, query: dict[str, Any]) -> list[Any]:
    items: list[Any] = []
    while True:
        page = get(path, limit=500, **query)
        items += page["items"]
        if not page.get("next"):
            return items
        query["cursor"] = page["next"]


def body_of(reply: httpx.Response) -> Any:
    assert reply.is_success, f"{reply.request.method} {reply.url} answered {reply.status_code}: {reply.text}"
    return reply.json() if reply.content else None
