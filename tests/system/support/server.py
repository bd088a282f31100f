"""`quarterdeck serve` on a loopback port of its own, which it keeps across restarts."""

import os
import signal
import subprocess
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import tomli_w

from support.api import Api
from support.process import Process, bare_environment, free_port


class Server:
    process: Process

    def __init__(
        self, binary: Path, directory: Path, config: Mapping[str, Any], env: Mapping[str, str] | None = None
    ) -> None:
        """Writes the config into `directory` and starts. Servers in one directory share its SQLite file."""
        self.binary, self.directory, self._env = binary, directory, env
        self.port = free_port()
        self.origin = f"http://127.0.0.1:{self.port}"
        self.config_file = directory / f"server-{self.port}.toml"
        self.write_config(config)
        self.start()

    def write_config(self, config: Mapping[str, Any]) -> None:
        self.config_file.write_text(tomli_w.dumps({**config, "listen": f"127.0.0.1:{self.port}"}))

    def start(self) -> None:
        command = [str(self.binary), "serve", "--config", str(self.config_file)]
        self.process = Process(command, self.config_file.with_suffix(".log"), self._env)
        self.process.wait_for("Quarterdeck is at")

    def stop(self) -> int:
        return self.process.stop()

    def kill(self) -> None:
        self.process.kill()

    def pause(self) -> None:
        self.process.signal(signal.SIGSTOP)

    def wake(self) -> None:
        self.process.signal(signal.SIGCONT)

    def run(self, *args: str) -> str:
        """Runs another command with this server's config, and gives what it printed."""
        command = [str(self.binary), *args, "--config", str(self.config_file)]
        env = bare_environment(self.directory)
        done = subprocess.run(
            command, cwd=self.directory, env=env, capture_output=True, text=True, timeout=60
        )
        assert done.returncode == 0, f"{args} ended with {done.returncode}:\n{done.stderr}"
        return done.stdout.strip()

    def make_token(self, role: str = "admin") -> str:
        return self.run("token", "create", "--name", f"test-{os.urandom(4).hex()}", "--role", role)

    def api(self, token: str | None = None) -> Api:
        """A client with that token, or with a new one of an admin."""
        return Api(self.origin, token or self.make_token())
