"""One run of the binary, with nothing of the caller's environment."""

import random
import signal
import socket
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path

from support.wait import wait_until


class Process:
    def __init__(
        self, command: Sequence[str | Path], log: Path, env: Mapping[str, str] | None = None
    ) -> None:
        self.log = log
        # A restarted server adds to its log.
        with log.open("ab") as output:
            self._start = output.tell()
            self._child = subprocess.Popen(
                command,
                cwd=log.parent,
                env={**bare_environment(log.parent), **(env or {})},
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
            )
        self.pid = self._child.pid

    @property
    def running(self) -> bool:
        return self._child.poll() is None

    def output(self) -> str:
        """What this run has printed and logged."""
        return self.log.read_bytes()[self._start :].decode(errors="replace")

    def wait_for(self, text: str) -> None:
        try:
            wait_until(
                f"{text!r} in {self.log}", lambda: not self.running or text in self.output(), every=0.02
            )
            assert text in self.output(), f"it ended with {self._child.returncode}:\n{self.output()}"
        except BaseException:
            self.kill()
            raise

    def signal(self, number: signal.Signals) -> None:
        self._child.send_signal(number)

    def stop(self) -> int:
        """Asks it to stop, and gives its exit status."""
        self._child.terminate()
        return self._child.wait(60)

    def kill(self) -> None:
        self._child.kill()
        self._child.wait()


def bare_environment(home: Path) -> dict[str, str]:
    """No provider's variables, no proxy, and no home directory with real credentials."""
    return {"HOME": str(home)}


def free_port() -> int:
    # Below the ports that the system hands out itself, so that it stays free across a restart.
    for port in random.SystemRandom().sample(range(20000, 30000), 100):
        with socket.socket() as probe:
            try:
                probe.bind(("127.0.0.1", port))
            except OSError:
                continue
            return port
    raise RuntimeError("found no free port between 20000 and 30000")
