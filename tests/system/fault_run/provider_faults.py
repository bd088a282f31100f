"""Makes the providers misbehave, and reads from the sandbox's log which faults really struck."""

import json
import random
import threading
import time
from collections import Counter
from queue import SimpleQueue
from typing import Any, NamedTuple

from support.sandbox import Sandbox

from fault_run.providers import PROVIDERS
from fault_run.records import Json, Write

EFFECTS: dict[str, Any] = {
    "hang": "hang",
    "act_then_hang": "act_then_hang",
    "drop_reply": "drop_reply",
    "truncate": "truncate",
    "throttle": "throttle",
    "fail": {"fail": {"status": 503, "body": "<h1>Service Unavailable</h1>"}},
    "delay_ms": {"delay_ms": 2000},
}
#: A write that is accepted and not carried out takes the console a minute to give up on.
SLOW_EFFECT = "ignore"
SHARE_OF_WRITES = 0.35


class Ambush(NamedTuple):
    write: Write
    effect: str
    #: A change that is withdrawn never sends its write.
    until: float


class ProviderFaults:
    def __init__(self, sandbox: Sandbox, seed: int, is_long: bool) -> None:
        self._sandbox, self._is_long = sandbox, is_long
        self._random = random.Random(f"{seed} providers")
        self._wanted = [*EFFECTS, SLOW_EFFECT] if is_long else [*EFFECTS]
        self._unstruck = set(self._wanted)
        self._ambushes: SimpleQueue[Ambush] = SimpleQueue()
        self._is_over = False
        self._spare_ack_until = 0.0

    @property
    def have_all_struck(self) -> bool:
        return not self._unstruck

    def lie_in_wait(self, write: Write, chance: random.Random) -> None:
        """May set a fault for a write that is about to be sent. Those that have yet to strike go first."""
        is_chosen, pick = chance.random() < SHARE_OF_WRITES, chance.random()
        # Cloudfleet shows no sign of a deletion under way, so an ignored one is followed for half an hour.
        names = [it for it in self._wanted if (it, write.method) != (SLOW_EFFECT, "DELETE")]
        names = [it for it in names if it in self._unstruck] or names
        if is_chosen and not self._is_over:
            ambush = Ambush(write, names[int(pick * len(names))], time.monotonic() + 60)
            self._ambushes.put(ambush)
            self._set(ambush)

    def keep_on(self, stop: threading.Event) -> None:
        """Spoils reads and ends tokens, in rounds. The end of a round releases what hangs."""
        while not stop.is_set():
            for effect in EFFECTS.values():
                provider, times = self._random.choice(PROVIDERS).provider, self._random.randint(1, 4)
                self._sandbox.inject(effect, service=provider, method="GET", times=times)
            self._revoke_tokens(self._random.choice(PROVIDERS).provider)
            # Now and then a request hangs for longer than the console waits.
            stop.wait(35 if self._is_long and self._random.random() < 0.05 else self._random.uniform(3, 6))
            self._end_round()
        self._is_over = True
        self._sandbox.clear_faults()

    def _set(self, ambush: Ambush) -> None:
        write, effect = ambush.write, EFFECTS.get(ambush.effect, ambush.effect)
        self._sandbox.inject(
            effect, service=write.provider, method=write.method, path_contains=write.path, times=1
        )

    def _end_round(self) -> None:
        ambushes = [self._ambushes.get() for _ in range(self._ambushes.qsize())]
        ledger = self._sandbox.writes()
        self._unstruck -= {entry["fault"] for entry in ledger}
        unsent = [
            it for it in ambushes if time.monotonic() < it.until and not any(map(it.write.matches, ledger))
        ]
        self._sandbox.clear_faults()
        for ambush in unsent:
            self._ambushes.put(ambush)
            self._set(ambush)

    def _revoke_tokens(self, provider: str) -> None:
        if provider == "ack":
            # The console replaces a role's refused keys only once a minute.
            if time.monotonic() < self._spare_ack_until:
                return
            self._spare_ack_until = time.monotonic() + 70
        self._sandbox.command(provider, "revoke_tokens")


def struck(requests: list[Json]) -> Counter[str]:
    faults = Counter(entry["fault"] for entry in requests if entry["fault"])
    expired = [it for it in requests if it["handled"] == 401 or "Token.Expired" in (it["reply"] or "")]
    return faults + Counter({"expired token": len(expired)})


def give_ack_a_role(sandbox: Sandbox, connection: Json) -> None:
    """ACK's plain keys never expire, so the connection is made to assume a role, whose keys soon do."""
    profile = {
        "name": "deck",
        "mode": "RamRoleArn",
        "access_key_id": connection.pop("access_key_id"),
        "access_key_secret": (sandbox.directory / connection.pop("access_key_secret")["file"])
        .read_text()
        .strip(),
        "ram_role_arn": "acs:ram::1629816800000042:role/quarterdeck",
        "ram_session_name": "deck",
    }
    (sandbox.directory / "aliyun.json").write_text(json.dumps({"profiles": [profile]}))
    connection |= {"profile": "deck", "config_file": "aliyun.json"}
    sandbox.command("ack", "set_role_lifetime", seconds=30)
