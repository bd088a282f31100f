"""`quarterdeck sandbox`, and its control API."""

import tomllib
from pathlib import Path
from typing import Any

import httpx

from support.process import Process


class Sandbox:
    def __init__(self, binary: Path, directory: Path, *flags: str) -> None:
        directory.mkdir(parents=True, exist_ok=True)
        self.directory = directory
        self._process = Process([binary, "sandbox", "--dir", ".", *flags], directory / "sandbox.log")
        self._process.wait_for("Serve it with")
        address = (directory / "control-url").read_text().strip()
        self._control = httpx.Client(base_url=address, timeout=60, trust_env=False)

    def config(self, **settings: Any) -> dict[str, Any]:
        """The config that it wrote, with these top-level settings. Its paths start at `directory`."""
        return {**tomllib.loads((self.directory / "quarterdeck.toml").read_text()), **settings}

    def control(self, method: str, path: str, body: Any = None) -> Any:
        reply = self._control.request(method, path, json=body)
        assert reply.is_success, f"{method} {path} answered {reply.status_code}: {reply.text}"
        return reply.json()

    def command(self, provider: str, command: str, **arguments: Any) -> Any:
        return self.control("POST", f"/{provider}", {"command": command, **arguments})

    def find(self, provider: str, command: str, **arguments: Any) -> Any:
        """Reads one of the provider's documents. None if there is no such thing."""
        reply = self._control.post(f"/{provider}", json={"command": command, **arguments})
        return None if reply.status_code == 404 else reply.raise_for_status().json()

    def inject(self, effect: Any, **where: Any) -> None:
        """`where` takes `service`, `method`, `path_contains` and `times`."""
        self.control("POST", "/faults", {"effect": effect, **where})

    def clear_faults(self) -> None:
        self.control("DELETE", "/faults")

    def requests(self) -> list[dict[str, Any]]:
        return list(self.control("GET", "/requests"))

    def writes(self) -> list[dict[str, Any]]:
        return list(self.control("GET", "/writes"))

    def close(self) -> None:
        self._control.close()
        self._process.kill()
