"""One person's work on one cluster: a few changes, applied as impatient people and scripts apply them."""

import random
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

from support.api import ENDED, body_of
from support.sandbox import Sandbox
from support.wait import wait_until

from fault_run.balancer import Balancer
from fault_run.provider_faults import ProviderFaults
from fault_run.providers import PROVIDERS, Ask
from fault_run.records import Change, Json, holds

#: Longer than the console's longest wait for a sign, with outages on top.
PATIENCE = 300
STATUS_KEYS = ("status", "state", "ready")


@dataclass
class Stage:
    """What the stories share."""

    seed: int
    sandbox: Sandbox
    console: Balancer
    faults: ProviderFaults
    changes: list[Change] = field(default_factory=list)
    #: What people did besides applying.
    deeds: Counter[str] = field(default_factory=Counter)


class Story:
    def __init__(self, stage: Stage, number: int) -> None:
        self._stage, self._console = stage, stage.console
        self._random = random.Random(f"{stage.seed} story {number}")
        self._cluster = PROVIDERS[number % len(PROVIDERS)](stage.sandbox, f"story-{number}")
        self._number = 1
        self.acts = self._choose_acts(is_given=number // len(PROVIDERS) % 3 != 0)

    def _choose_acts(self, is_given: bool) -> list[list[str]]:
        """The changes of one act are applied together, so that the second queues behind the first."""
        acts = [] if is_given else [["cluster.create"], ["fleet.create"]]
        edits = self._random.sample(self._cluster.edits, self._random.choice((1, 2, 2)))
        acts += [edits] if self._random.random() < 0.6 else [[edit] for edit in edits]
        acts += [[action] for action in ("fleet.delete", "cluster.delete") if self._random.random() < 0.6]
        if acts[0] != ["cluster.create"]:
            self._stage.sandbox.command(self._cluster.provider, "add_cluster", name=self._cluster.name)
            self._learn_ids()
            self._cluster.add_fleet()
        return acts

    def play(self, act: list[str]) -> None:
        self._learn_ids()
        planned = [plan for action in act if (plan := self._plan(action))]
        applied = [(ask, self._apply(ask, plan)) for ask, plan in planned]
        if len(applied) > 1 and self._random.random() < 0.2:
            self._steer(applied[1][1], "cancel")
        with ThreadPoolExecutor() as pool:
            list(pool.map(lambda pair: self._follow(pair[0], pair[1], is_last=pair is applied[-1]), applied))

    def _learn_ids(self) -> None:
        """From the provider, since a create whose task ended as unknown may have been carried out."""
        cluster = self._cluster
        if not cluster.id and (document := cluster.read()):
            cluster.id = document[cluster.id_key]
        if cluster.id and not cluster.fleet_id and (document := cluster.read_fleet()):
            cluster.fleet_id = cluster.id_of_fleet(document)

    def _target(self, action: str) -> str | None:
        """The console's id for it. None if an earlier change did not make it."""
        cluster = self._cluster
        if action == "cluster.create":
            return self._listed("/connections", "name", cluster.connection)
        if not cluster.id:
            return None
        cluster_id = self._listed("/clusters", "provider_id", cluster.id, q=cluster.name)
        if action == "fleet.create" or action.startswith("cluster."):
            return cluster_id
        if not cluster.fleet_id:
            return None
        return self._listed(f"/clusters/{cluster_id}/fleets", "provider_id", cluster.fleet_id)

    def _listed(self, path: str, key: str, value: str, **query: str) -> str:
        def look() -> str | None:
            return next((it["id"] for it in self._console.all(path, **query) if it[key] == value), None)

        return wait_until(f"{value} in {path}", look, PATIENCE, every=1)

    def _plan(self, action: str) -> tuple[Ask, Json] | None:
        self._number += 1
        if not (target := self._target(action)):
            return None
        ask = self._cluster.ask(action, self._number)
        body = {"action": action, "target": target, "input": ask.input, "options": ask.options}
        reply = self._console.call("POST", "/plans", json=body)
        if reply.status_code == 409:
            self._stage.deeds[f"plans refused ({reply.json()['detail']})"] += 1
            return None
        return ask, body_of(reply)

    def _apply(self, ask: Ask, plan: Json) -> Change:
        def click(_: int) -> str:
            body = {"confirm": plan["confirm"], "secrets": ask.secrets}
            return str(body_of(self._console.call("POST", f"/plans/{plan['id']}/apply", json=body))["id"])

        self._stage.faults.lie_in_wait(self._random.choice(ask.writes), self._random)
        clicks = self._random.choice((1, 1, 2, 3))
        self._stage.deeds["extra clicks"] += clicks - 1
        with ThreadPoolExecutor() as pool:
            change = Change(ask.action, ask.writes, list(pool.map(click, range(clicks))))
        self._stage.changes.append(change)
        return change

    def _follow(self, ask: Ask, change: Change, is_last: bool) -> None:
        def look() -> Any:
            task = self._console.get(f"/tasks/{change.task_ids[0]}")
            if task["state"] == "paused":
                self._steer(change, self._random.choice(("resume", "resume", "cancel")))
            return task if task["state"] in ENDED else None

        task = wait_until(f"the end of {change}", look, PATIENCE, every=1)
        change.ended_at = datetime.now(UTC)
        if task["state"] == "succeeded":
            change.was_shown = self._is_shown(ask, is_last)

    def _is_shown(self, ask: Ask, is_last: bool) -> bool:
        found = self._cluster.read_fleet() if ask.action.startswith("fleet.") else self._cluster.read()
        if ask.result is None:
            return found is None
        # The next change in the queue may have made it busy again.
        return holds(found, {key: it for key, it in ask.result.items() if is_last or key not in STATUS_KEYS})

    def _steer(self, change: Change, verb: str) -> None:
        body = {"only_unsent": True} if verb == "cancel" else {}
        reply = self._console.call("POST", f"/tasks/{change.task_ids[0]}/{verb}", json=body)
        # It may have moved on, or an earlier try may have got through.
        assert reply.status_code in (200, 409), reply.text
        self._stage.deeds[verb] += reply.is_success
