"""Several servers on one PostgreSQL. The first to start holds the leases, so it does the work."""

import json
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta
from typing import Any

import pytest
from support.api import Api
from support.database_relay import Relay
from support.sandbox import Sandbox
from support.server import Server
from support.wait import wait_until

TAKEOVER = timedelta(seconds=15)
KEY = "k" * 64
#: Only the statement that claims a step has this text.
CLAIM = b'"claimed"'

StartServer = Callable[..., Server]


@pytest.fixture
def sandbox(start_sandbox: Callable[..., Sandbox]) -> Sandbox:
    """Cloudfleet, because its edits replace the whole object: a late one would undo a newer one."""
    sandbox = start_sandbox("--provider=cloudfleet", "--clusters", "0")
    for name in ("web", "spare"):
        sandbox.command("cloudfleet", "add_cluster", name=name)
    sandbox.command("cloudfleet", "add_fleet", cluster="web", id="work")
    return sandbox


def named(api: Api, path: str, name: str) -> str:
    return str(wait_until(name, lambda: [it for it in api.all(path) if it["name"] == name])[0]["id"])


def plan_limit(api: Api, cpu: int) -> Any:
    return api.plan("fleet.edit", named(api, "/fleets", "work"), {"limits": {"cpu": cpu}})


def plan_fleet_with_key(api: Api) -> Any:
    fleet = {"id": "new", "hetzner": {"enabled": True, "apiKey": KEY}}
    return api.plan("fleet.create", named(api, "/clusters", "spare"), fleet)


def limits_sent(sandbox: Sandbox) -> list[int]:
    return [write["body"]["limits"]["cpu"] for write in sandbox.writes()]


def arrivals(requests: list[dict[str, Any]], after: datetime) -> list[datetime]:
    return [at for it in requests if (at := datetime.fromisoformat(it["arrived_at"])) > after]


def test_no_call_needs_the_same_server_as_the_last(
    sandbox: Sandbox, start_server: StartServer, postgres: str
) -> None:
    public_url = "http://deck.example"
    servers = [start_server(sandbox.config(database=postgres, public_url=public_url)) for _ in range(3)]
    first, second, third = browsers = [Api(server.origin, None) for server in servers]
    for browser in browsers:
        browser.http.headers["Origin"] = public_url
    secret = servers[0].run("admin", "recover", "--name", "ada").partition("#")[2].split()[0]
    first.post("/session/redeem", {"secret": secret, "password": "a long enough password"})
    second.http.cookies = third.http.cookies = first.http.cookies

    plan = plan_limit(second, 61)
    with second.http.stream("GET", "/events") as stream:
        edit = third.apply(plan)
        deadline = time.monotonic() + 30
        for line in stream.iter_lines():
            assert time.monotonic() < deadline, "no event told of a task on another server"
            if line.startswith("data:") and json.loads(line[5:]) == {"collection": "tasks"}:
                break
        else:
            pytest.fail("the stream ended")
    assert first.apply(plan)["id"] == edit["id"]

    # The server that gets the secret neither made the plan nor holds the lease.
    plan, secrets = plan_fleet_with_key(second), {"/hetzner/apiKey": KEY}
    create = third.apply(plan, secrets=secrets)
    assert second.apply(plan, secrets=secrets)["id"] == create["id"]

    assert [first.ended(task)["state"] for task in (edit, create)] == ["succeeded", "succeeded"]
    assert sorted(write["method"] for write in sandbox.writes()) == ["POST", "PUT"]
    assert sandbox.command("cloudfleet", "hetzner_key", cluster="spare", fleet="new") == KEY

    third.http.delete("/session").raise_for_status()
    assert first.http.get("/clusters").status_code == 401


def test_provider_load_does_not_grow_with_servers(
    start_sandbox: Callable[..., Sandbox], start_server: StartServer, postgres: str
) -> None:
    sandbox = start_sandbox("--provider=selectel", "--provider=cloudfleet", "--clusters", "60")
    config, budget, seconds = sandbox.config(database=postgres), 5, 8
    # Selectel's sweep needs more than its budget. Cloudfleet's has room, so only `refresh` limits it.
    config["connections"]["shop"] |= {"requests_per_second": budget, "refresh": "1s"}
    config["connections"]["edge"] |= {"kubernetes_access": False, "refresh": "2s"}
    servers = [start_server(config) for _ in range(3)]
    token = servers[0].make_token()
    viewers = [server.api(token) for server in servers]
    viewers[0].wait_for_sync()

    began = datetime.now(UTC)
    while datetime.now(UTC) < began + timedelta(seconds=seconds):
        for viewer in viewers:
            viewer.get(f"/clusters/{viewer.all('/clusters')[0]['id']}/fleets")
        time.sleep(0.2)
    requests = sandbox.requests()
    elapsed = (datetime.now(UTC) - began).total_seconds()

    selectel = [it for it in requests if it["service"].startswith("selectel")]
    cloudfleet = [it for it in requests if it["service"] == "cloudfleet"]
    listings = [it for it in cloudfleet if it["path"] == "/v1/clusters"]
    # The budget allows up to a second's worth at once, and a request may have left before the count began.
    assert budget < len(arrivals(selectel, began)) <= budget * (elapsed + 2)
    assert 0 < len(arrivals(listings, began)) <= elapsed / 2 + 2
    # Each server logs in for itself, so one token means that the others have asked for nothing.
    assert len({it["headers"]["authorization"] for it in cloudfleet}) == 1


def test_another_server_takes_over_from_a_killed_one(
    sandbox: Sandbox, start_server: StartServer, postgres: str
) -> None:
    worker = start_server(sandbox.config(database=postgres))
    worker_api = worker.api()
    worker_api.wait_for_sync()
    api = start_server(sandbox.config(database=postgres)).api(worker_api.token)
    sandbox.command("cloudfleet", "set_cluster", cluster="spare", field="status", value="updating")
    waiting = worker_api.apply(plan_fleet_with_key(worker_api), secrets={"/hetzner/apiKey": KEY})
    sandbox.inject("act_then_hang", method="PUT", times=1)
    in_flight = worker_api.apply(plan_limit(worker_api, 61))
    wait_until("the write", sandbox.writes)

    worker.kill()
    killed_at = datetime.now(UTC)
    sandbox.command("cloudfleet", "set_cluster", cluster="spare", field="status", value="deployed")

    # The other has had no reason to log in until now.
    logins = wait_until("a login", lambda: arrivals(logins_of(sandbox), killed_at), every=0.5)
    assert logins[0] - killed_at < TAKEOVER
    assert api.ended(in_flight)["state"] == "succeeded"
    assert api.ended(waiting)["error"]["code"] == "secret_lost"
    assert api.ended(api.apply(plan_limit(api, 62)))["state"] == "succeeded"
    assert limits_sent(sandbox) == [61, 62]


def logins_of(sandbox: Sandbox) -> list[dict[str, Any]]:
    return [it for it in sandbox.requests() if it["service"] == "cloudfleet/login"]


@pytest.mark.parametrize(
    ("moment", "ends", "sent"),
    [
        ("awaiting_replies", "succeeded", [61, 62]),
        ("inside_the_claim", "succeeded", [61, 62]),
        ("between_claim_and_send", "unknown", [62]),
    ],
)
def test_a_paused_server_wakes_and_undoes_nothing(
    moment: str,
    ends: str,
    sent: list[int],
    sandbox: Sandbox,
    start_server: StartServer,
    postgres: str,
    cleanup: ExitStack,
) -> None:
    relay = Relay(postgres)
    cleanup.callback(relay.close)
    config = sandbox.config(database=postgres)
    config["connections"]["edge"]["refresh"] = "1s"
    worker = start_server(config | {"database": relay.url()})
    worker.api().wait_for_sync()
    api = start_server(config).api()
    paused_at: list[datetime] = []

    def pause() -> None:
        worker.pause()
        paused_at.append(datetime.now(UTC))

    plan = plan_limit(worker.api(api.token), 61)
    if moment == "awaiting_replies":
        sandbox.inject("act_then_hang", method="PUT", times=1)
        older = api.apply(plan)
        wait_until("the write", sandbox.writes)
        # It will also wake with a read in hand that has grown old.
        sandbox.inject("act_then_hang", method="GET", path_contains="/fleets")
        wait_until("a read", lambda: any(it["method"] == "GET" and it["fault"] for it in sandbox.requests()))
        pause()
        sandbox.clear_faults()
    else:
        relay.trap((CLAIM,) if moment == "inside_the_claim" else (CLAIM, b"COMMIT"), pause)
        older = api.apply(plan)
        wait_until("the claim", lambda: paused_at)

    logins = wait_until("a login", lambda: arrivals(logins_of(sandbox), paused_at[0]), every=0.5)
    assert logins[0] - paused_at[0] < TAKEOVER
    assert api.ended(older)["state"] == ends
    newer = api.apply(plan_limit(api, 62))
    assert api.ended(newer)["state"] == "succeeded"

    worker.wake()
    woken, fleet = worker.api(api.token), named(api, "/fleets", "work")
    # Long enough for it to finish what it had in hand, and to look at the queue again.
    deadline = time.monotonic() + 3
    while time.monotonic() < deadline:
        assert woken.get(f"/fleets/{fleet}")["document"]["limits"]["cpu"] == 62
        time.sleep(0.05)
    assert limits_sent(sandbox) == sent
    assert [woken.ended(task)["state"] for task in (older, newer)] == [ends, "succeeded"]


def test_a_server_recovers_from_a_database_that_went_silent(
    sandbox: Sandbox, start_server: StartServer, postgres: str, cleanup: ExitStack
) -> None:
    """As after a failover that closes no connection: the replies to some statements never come."""
    relay = Relay(postgres)
    cleanup.callback(relay.close)
    api = start_server(sandbox.config(database=relay.url())).api()
    api.wait_for_sync()
    plan = plan_limit(api, 61)
    silent = threading.Event()
    relay.trap((b"COMMIT",), lambda: (relay.go_silent(), silent.set())[1])
    assert silent.wait(30)

    def applied() -> Any:
        reply = api.http.post(f"/plans/{plan['id']}/apply", json={}, timeout=60)
        return reply.is_success and reply.json()

    assert api.ended(wait_until("a write", applied, 150), 120)["state"] == "succeeded"
    assert limits_sent(sandbox) == [61]


@pytest.mark.parametrize("moment", ["storing_the_claim", "awaiting_the_provider"])
def test_a_send_outlasts_a_short_loss_of_the_database(
    moment: str, sandbox: Sandbox, start_server: StartServer, postgres: str, cleanup: ExitStack
) -> None:
    """The sender holds a secret and no lease, so it gets no later turn at the task to mend its record."""
    relay = Relay(postgres)
    cleanup.callback(relay.close)
    api = start_server(sandbox.config(database=postgres)).api()
    api.wait_for_sync()
    sender = start_server(sandbox.config(database=relay.url()))
    sender_api, struck = sender.api(api.token), threading.Event()
    plan = plan_fleet_with_key(sender_api)
    if moment == "storing_the_claim":
        relay.trap((CLAIM, b"COMMIT"), lambda: (relay.drop_replies(), struck.set())[1])
    else:
        sandbox.inject("act_then_hang", method="POST", path_contains="/fleets", times=1)

    task = sender_api.apply(plan, secrets={"/hetzner/apiKey": KEY})
    wait_until("the claim", lambda: api.get(f"/tasks/{task['id']}")["state"] == "running")
    wait_until(moment, struck.is_set if moment == "storing_the_claim" else sandbox.writes)
    relay.cut()
    sandbox.clear_faults()
    wait_until("the loss", lambda: b"cannot store how a send went" in sender.process.log.read_bytes())
    relay.mend()

    ended = api.ended(task)
    assert ended["state"] == "succeeded"
    assert "The provider accepted the request." in [event["message"] for event in ended["events"]]
    assert [write["method"] for write in sandbox.writes()] == ["POST"]
