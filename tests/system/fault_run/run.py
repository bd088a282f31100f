"""Plays stories side by side while the faults strike, lets every task end, and collects the records."""

import itertools
import threading
from collections import Counter
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from dataclasses import dataclass

from support.database_relay import Relay
from support.sandbox import Sandbox
from support.server import Server
from support.wait import wait_until

from fault_run.balancer import Balancer
from fault_run.deletions import DeletionWatch
from fault_run.outages import Outages
from fault_run.provider_faults import ProviderFaults, struck
from fault_run.records import Records
from fault_run.story import Stage, Story

PEOPLE = 36
#: A run of this many changes has time for the faults that take a minute to play out.
LONG = 300


@dataclass
class Outcome:
    records: Records
    #: Of the latest reads only, since the sandbox keeps no more.
    read_faults: Counter[str]
    outages: Counter[str]
    setbacks: Counter[str]
    deeds: Counter[str]


def run(sandbox: Sandbox, servers: list[Server], relay: Relay | None, seed: int, changes: int) -> Outcome:
    console = Balancer([server.origin for server in servers], servers[0].make_token())
    faults = ProviderFaults(sandbox, seed, changes >= LONG)
    outages = Outages(servers, relay, seed, changes >= LONG)
    stage, deletions = Stage(seed, sandbox, console, faults), DeletionWatch(console)
    numbers, enough = itertools.count(), threading.Event()

    def play() -> None:
        while not enough.is_set():
            story = Story(stage, next(numbers))
            for act in itertools.takewhile(lambda _: not enough.is_set(), story.acts):
                story.play(act)

    with ThreadPoolExecutor(PEOPLE + 3) as pool:
        try:
            work = [pool.submit(play) for _ in range(PEOPLE)]
            wait_until(
                "the work to begin", lambda: len(stage.changes) >= PEOPLE / 2 or any(it.done() for it in work)
            )
            work += [pool.submit(it.keep_on, enough) for it in (faults, outages, deletions)]
            while len(stage.changes) < changes or not (faults.have_all_struck and outages.have_all_struck):
                # Nothing ends this early unless it has failed.
                for failed in wait(work, 0.2, FIRST_EXCEPTION).done:
                    failed.result()
        finally:
            enough.set()
        reads = [entry for entry in sandbox.requests() if entry["method"] == "GET"]
        for one in work:
            one.result()

    assert all(server.process.running for server in servers), "a server ended by itself"
    deletions.look()
    tasks, audit = console.all("/tasks", origin="console"), console.all("/audit")
    records = Records(stage.changes, list(deletions.seen.values()), sandbox.writes(), tasks, audit)
    return Outcome(records, struck(reads), outages.counts, console.setbacks, stage.deeds)
