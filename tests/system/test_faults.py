"""The fault run. QUARTERDECK_TEST_CHANGES=1000 makes it the full one, and QUARTERDECK_TEST_SEED varies it."""

import json
import os
from collections import Counter
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import asdict

import pytest
from fault_run.judge import judge
from fault_run.provider_faults import EFFECTS, give_ack_a_role, struck
from fault_run.providers import PROVIDERS
from fault_run.run import Outcome, run
from support.database_relay import relay_apart
from support.sandbox import Sandbox
from support.server import Server

SEED = int(os.environ.get("QUARTERDECK_TEST_SEED", "1"))
CHANGES = int(os.environ.get("QUARTERDECK_TEST_CHANGES", "100"))


@pytest.mark.parametrize("database", ["postgres", "sqlite"])
def test_promises_hold_under_faults(
    database: str,
    request: pytest.FixtureRequest,
    start_sandbox: Callable[..., Sandbox],
    start_server: Callable[..., Server],
    cleanup: ExitStack,
) -> None:
    # The estate's own clusters stand by, and must not be touched.
    sandbox = start_sandbox("--clusters", "10", *(f"--provider={it.provider}" for it in PROVIDERS))
    sandbox.command("magnum", "set_quota", project="science", limit=10_000)
    config, relay = sandbox.config(), None
    for connection in config["connections"].values():
        connection["refresh"] = "2s"
    give_ack_a_role(sandbox, config["connections"]["asia"])
    if database == "postgres":
        relay = cleanup.enter_context(relay_apart(request.getfixturevalue("postgres")))
        config["database"] = relay.url()
    quiet = {"QUARTERDECK_LOG": "info,quarterdeck_api::access=off"}
    servers = [start_server(config, quiet) for _ in range(3 if relay else 1)]
    servers[0].api().wait_for_sync()

    outcome = run(sandbox, servers, relay, SEED, CHANGES)

    records_file = sandbox.directory / "records.json"
    records_file.write_text(json.dumps(asdict(outcome.records), default=str))
    print(f"Seed {SEED}, on {database}. The records are in {records_file}.\n{summary(outcome)}")
    faults = judge(outcome.records)
    assert not faults, "\n".join(faults)
    check_that_it_proves_something(outcome)


def check_that_it_proves_something(outcome: Outcome) -> None:
    records = outcome.records
    assert set(EFFECTS) <= struck(records.ledger).keys()
    assert {*EFFECTS, "expired token"} <= outcome.read_faults.keys()
    assert {"no server", "no answer"} <= outcome.setbacks.keys(), "no caller met the kill or the pause"
    assert "cut_database" not in outcome.outages or outcome.setbacks["database"], "no caller met the cut"
    assert outcome.deeds["extra clicks"] and records.deletions

    succeeded = [task for task in records.tasks if task["state"] == "succeeded"]
    assert len(succeeded) >= 0.6 * len(records.changes)
    assert {task["connection"] for task in succeeded} == {it.connection for it in PROVIDERS}
    assert {task["kind"].split(".")[1] for task in succeeded} == {
        "create",
        "edit",
        "scale",
        "upgrade",
        "delete",
    }


def summary(outcome: Outcome) -> str:
    records = outcome.records
    counts = {
        "Kinds": Counter(task["kind"] for task in records.tasks),
        "Connections": Counter(task["connection"] for task in records.tasks),
        "Ends": Counter(
            f"{it['state']} {(it['error'] or {}).get('code', '')}".strip() for it in records.tasks
        ),
        "Faults on writes": struck(records.ledger),
        "Faults on the latest reads": outcome.read_faults,
        "Outages": outcome.outages,
        "Calls repeated": outcome.setbacks,
        "People": outcome.deeds,
    }
    lines = [
        f"{len(records.changes)} changes, {len(records.ledger)} writes, {len(records.deletions)} deletions"
    ]
    for title, count in counts.items():
        lines.append(f"{title}: {', '.join(f'{number} {name}' for name, number in count.most_common())}")
    return "\n".join(lines)
