"""The disk fills up under a running SQLite store, and then has room again."""

import contextlib
import shutil
import sqlite3
import time

import httpx
import pytest
from support.disk import SmallDisk
from support.server import Server
from support.wait import wait_until
from support.workers import plan_growth, workers_of


@pytest.fixture
def disk(tmp_path, cleanup) -> SmallDisk:
    try:
        disk = SmallDisk(tmp_path / "disk", 32)
    except OSError as error:
        pytest.skip(f"a private mount is not permitted here: {error}")
    cleanup.callback(disk.close)
    return disk


def is_refused(reply: httpx.Response) -> bool:
    assert reply.is_success or (reply.status_code, reply.json()["code"]) == (503, "database"), reply.text
    return not reply.is_success


def test_a_full_disk_stops_changes_until_there_is_room(binary, disk, start_sandbox, tmp_path, cleanup):
    sandbox = start_sandbox("--provider", "magnum", "--clusters", "20")
    for name in ["busy-one", "idle-one"]:
        sandbox.command("magnum", "add_cluster", name=name)
    config = sandbox.config(database=str(disk.path / "store.db"))
    config["connections"] = {"science": {**config["connections"]["science"], "refresh": "1s"}}
    server = Server(disk.launcher(binary), tmp_path, config)
    cleanup.callback(server.kill)
    api, newcomer = server.api(), server.api()
    api.wait_for_sync()
    clusters = {it["id"] for it in api.all("/clusters")}

    busy, idle = workers_of(api, "busy-one"), workers_of(api, "idle-one")
    # When the disk fills, one change awaits its reply, one is queued behind it, and one is only planned.
    edit = api.plan("fleet.edit", busy["id"], {"max_node_count": 77})
    plans = [plan_growth(api, busy), edit, plan_growth(api, idle)]
    sandbox.inject("act_then_hang", method="POST", path_contains="/actions/resize")
    sent = api.apply(plans[0])
    wait_until("the first change to be sent", sandbox.writes)
    queued = api.apply(plans[1])

    disk.fill()
    # SQLite goes on writing in the room that its files already have, so use that up.
    relabel = (
        {"clusters": list(clusters), "set": {f"name-{n}": f"value-{turn}" for n in range(20)}}
        for turn in range(10_000)
    )
    assert any(is_refused(api.http.post("/labels", json=body)) for body in relabel)
    wait_until("stale clusters", lambda: all(it["stale"] for it in api.all("/clusters")))
    sandbox.clear_faults()
    sandbox.command("magnum", "add_cluster", name="made-meanwhile")

    assert {it["id"] for it in api.all("/clusters")} == clusters
    assert api.all("/connections")[0]["state"] != "ok"
    assert api.http.get("/tasks.csv").is_success
    # A token's first use is recorded, but a wall or a script must not go blind for want of that.
    assert not is_refused(newcomer.http.get("/clusters"))
    assert is_refused(api.http.post(f"/plans/{plans[2]['id']}/apply"))
    asked = len(sandbox.requests())
    assert is_refused(api.http.post(f"/clusters/{idle['cluster']}/kubeconfig"))
    assert not [it for it in sandbox.requests()[asked:] if "certificates" in it["path"]]
    # Long enough for the provider to finish the first change, which would let the second go.
    time.sleep(6)
    assert len(sandbox.writes()) == 1
    assert "disk is full" in server.process.output()

    disk.make_room()
    wait_until("the new cluster", lambda: api.all("/clusters", q="made-meanwhile"))
    wait_until("fresh clusters", lambda: not any(it["stale"] for it in api.all("/clusters")))
    assert api.ended(sent)["state"] == "succeeded"
    assert api.ended(queued)["state"] == "succeeded"
    assert api.ended(api.apply(plans[2]))["state"] == "succeeded"
    assert len(sandbox.writes()) == 3
    assert len([it for it in api.all("/audit") if it["action"].startswith("fleet.")]) == 3

    assert server.stop() == 0
    copy = shutil.copytree(disk.from_outside, tmp_path / "copy")
    with contextlib.closing(sqlite3.connect(copy / "store.db")) as store:
        assert store.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
