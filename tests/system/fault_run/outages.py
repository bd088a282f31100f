"""Kills and pauses servers, and takes their database away, one outage after another."""

import random
import threading
import time
from collections import Counter

from support.database_relay import Relay
from support.server import Server


class Outages:
    def __init__(self, servers: list[Server], relay: Relay | None, seed: int, is_long: bool) -> None:
        self._servers, self._relay, self._is_long = servers, relay, is_long
        self._random = random.Random(f"{seed} outages")
        self._kinds = [self.kill, self.pause, *([self.cut_database] if relay else [])]
        self._work_done = dict.fromkeys(servers, 0)
        self.counts: Counter[str] = Counter()

    @property
    def have_all_struck(self) -> bool:
        return len(self.counts) == len(self._kinds)

    def keep_on(self, stop: threading.Event) -> None:
        while True:
            for outage in self._random.sample(self._kinds, len(self._kinds)):
                # The first round is brisk, since a short run waits for it.
                if stop.wait(self._random.uniform(10, 20) if self.have_all_struck else 5):
                    return
                outage()
                self.counts[outage.__name__] += 1

    def kill(self) -> None:
        server = self._busiest()
        assert server.process.running, f"a server ended by itself: see {server.process.log}"
        server.kill()
        time.sleep(4)
        server.start()

    def pause(self) -> None:
        """For longer than its lease, and sometimes for longer than the others wait for its writes."""
        server = self._busiest()
        server.pause()
        time.sleep(35 if self._is_long and self._random.random() < 0.2 else 8)
        server.wake()

    def cut_database(self) -> None:
        assert self._relay
        self._relay.drop_replies()
        time.sleep(0.5)
        self._relay.cut()
        time.sleep(self._random.uniform(2, 20 if self._is_long else 4))
        self._relay.mend()

    def _busiest(self) -> Server:
        """The one that has ended the most tasks since the last outage."""
        before = self._work_done
        self._work_done = {
            it: it.process.log.read_bytes().count(b"task changed state") for it in self._servers
        }
        return max(self._servers, key=lambda server: self._work_done[server] - before[server])
