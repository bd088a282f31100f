"""Providers that answer without end, and clients that dawdle.

The first tests start what takes a minute to time out, and the last ones see the end of it.
"""

import contextlib
import gzip
import itertools
import json
import re
import socket
import ssl
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any

import h2.connection
import h2.events
import httpx
import pytest
import yaml
from support.certificate import make_certificate
from support.crowd import Crowd
from support.relay import Relay, Reply
from support.sandbox import Sandbox
from support.server import Server
from support.wait import wait_until
from support.workers import plan_growth, workers_of

MIB = 1 << 20
MOST_MEMORY = 512 * MIB
# For each provider: its connection, and the path of the list that the relay spoils.
SPOILED = {
    "magnum": ("science", "/clusters/detail"),
    "ack": ("asia", "/clusters"),
    "kubernetes": ("onprem", "/nodes"),
}
HEALTHY = "shop"
serial = itertools.count()


def endless() -> Reply:
    return Reply(itertools.repeat(b" " * MIB))


def huge() -> Reply:
    return Reply(itertools.repeat(b" " * MIB, 4096), {"content-length": str(4096 * MIB)})


def bomb() -> Reply:
    """Compression was not asked for, so it must be taken for nonsense and never inflated."""
    return Reply([gzip.compress(b" " * 8 * MIB) * 512], {"content-encoding": "gzip"})


def dense() -> Reply:
    """Within the limit on size, but far larger once it is parsed."""
    return Reply([b'{"clusters":[', b'{"a":0},' * (30 * MIB // 8), b"{}]}"])


def drip() -> Reply:
    return Reply(time.sleep(0.5) or b" " for _ in itertools.count())


def pages(items: int, size: int) -> Callable[[], Reply]:
    """Each has new items and promises more, in the words of all three providers."""

    def page() -> Reply:
        names = [f"item-{next(serial)}" for _ in range(items)]
        entries = [
            {"uuid": name, "cluster_id": name, "metadata": {"name": name, "uid": name}, "notes": "x" * size}
            for name in names
        ]
        more = {"next": f"?marker={names[-1]}", "metadata": {"continue": names[-1]}}
        return Reply(
            [json.dumps({"kind": "NodeList", "clusters": entries, "items": entries, **more}).encode()]
        )

    return page


class Rig:
    """A server with one connection that goes through a relay, and one that does not."""

    def __init__(self, binary: Path, directory: Path, provider: str, cleanup: contextlib.ExitStack) -> None:
        sandbox = Sandbox(
            binary, directory, "--clusters", "8", "--provider", provider, "--provider", "selectel"
        )
        cleanup.callback(sandbox.close)
        self.name, path = SPOILED[provider]
        tables = sandbox.config()["connections"]
        pace = {"refresh": "1s", "requests_per_second": 1000}
        connections = {name: {**tables[name], **pace} for name in [self.name, HEALTHY]}
        self.relay = reroute(connections[self.name], directory, path)
        cleanup.callback(self.relay.close)
        self.server = Server(binary, directory, {"connections": connections})
        cleanup.callback(self.server.kill)
        self.api = self.server.api()
        self.api.wait_for_sync()
        self.before = {it["id"] for it in self.clusters()}
        assert self.before

    def connection(self, name: str) -> Any:
        return next(it for it in self.api.all("/connections") if it["name"] == name)

    def clusters(self) -> list[Any]:
        return self.api.all("/clusters", connection=self.name)

    def expect_complaint(self, cause: str) -> None:
        said = ""

        def complains() -> bool:
            nonlocal said
            assert peak_memory(self.server) < MOST_MEMORY
            clusters = self.clusters()
            # A context fails on its own, so its cluster tells of it.
            said = str([self.connection(self.name)["error"], *(it["stale_reason"] for it in clusters)])
            return bool(re.search(cause, said)) and all(it["stale"] for it in clusters)

        try:
            wait_until(repr(cause), complains, 90)
        except AssertionError as failure:
            failure.add_note(f"The last complaint: {said}")
            raise

    def expect_no_harm(self) -> None:
        synced = self.connection(HEALTHY)["synced_at"]
        wait_until("the other connection to sync", lambda: self.connection(HEALTHY)["synced_at"] != synced)
        assert {it["id"] for it in self.clusters()} == self.before
        assert peak_memory(self.server) < MOST_MEMORY

    def expect_recovery(self) -> None:
        if self.name == "asia":
            # ACK's pages go by number, so a list that is under way would take the real ones for its end.
            self.relay.answer = lambda: Reply([b'{"code": "Stop", "message": "Start over."}'], status=400)
            self.expect_complaint("Start over")
        self.relay.answer = None
        wait_until("fresh clusters", lambda: not any(it["stale"] for it in self.clusters()), 90)
        assert {it["id"] for it in self.clusters()} == self.before


def reroute(connection: dict[str, Any], directory: Path, path: str) -> Relay:
    if connection["provider"] == "ack":
        relay = Relay(connection["endpoint"], path)
        # The bound on memory is for each list, and each region has its own.
        connection.update(endpoint=relay.url, regions=connection["regions"][:1])
    elif connection["provider"] == "kubernetes":
        file = directory / connection["kubeconfig"]
        origin = re.findall(r"https://[\d.:]+", file.read_text())[0]
        relay = Relay(origin, path)
        file.write_text(file.read_text().replace(origin, relay.url.rstrip("/")))
    else:
        file = directory / connection["clouds_yaml"]
        clouds = yaml.safe_load(file.read_text())
        relay = Relay(magnum_address(clouds["clouds"]["staging"]["auth"]), path)
        clouds["clouds"][connection["cloud"]]["container_infra_endpoint_override"] = relay.url
        file.write_text(yaml.safe_dump(clouds))
    return relay


def magnum_address(auth: dict[str, str]) -> str:
    credential = {key: auth[f"application_credential_{key}"] for key in ["id", "secret"]}
    identity = {"methods": ["application_credential"], "application_credential": credential}
    token = httpx.post(f"{auth['auth_url']}/auth/tokens", json={"auth": {"identity": identity}}).json()[
        "token"
    ]
    service = next(it for it in token["catalog"] if it["type"] == "container-infra")
    return next(it["url"] for it in service["endpoints"] if it["interface"] == "public")


def peak_memory(server: Server) -> int:
    assert server.process.running, server.process.output()
    status = Path(f"/proc/{server.process.pid}/status").read_text()
    return int(re.findall(r"VmHWM:\s*(\d+) kB", status)[0]) * 1024


@pytest.fixture(scope="module")
def lasting() -> Iterator[contextlib.ExitStack]:
    with contextlib.ExitStack() as stack:
        yield stack


@pytest.fixture(scope="module")
def besieged(binary, tmp_path_factory, lasting) -> tuple[Server, Crowd]:
    directory = tmp_path_factory.mktemp("besieged")
    sandbox = Sandbox(binary, directory, "--provider", "magnum", "--clusters", "6", "--tasks", "10000")
    lasting.callback(sandbox.close)
    sandbox.command("magnum", "add_cluster", name="growing")
    server = Server(binary, directory, sandbox.config())
    lasting.callback(server.kill)
    server.api().wait_for_sync()
    crowd = Crowd(server.port)
    lasting.callback(crowd.close)
    token = server.make_token()

    def head(call: str, rest: str = "\r\n") -> bytes:
        return f"{call} HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {token}\r\n{rest}".encode()

    body = "Content-Type: application/json\r\nContent-Length: 9999\r\n\r\n"
    crowd.add("never reads an export", 40, head("GET /api/v1/tasks.json"))
    crowd.add("never reads events", 100, head("GET /api/v1/events"))
    crowd.add("sends nothing", 100, b"")
    crowd.add("drips headers", 100, head("GET /api/v1/clusters", "X-Slow: "), drips=True)
    crowd.add("drips a body", 50, head("POST /api/v1/plans", body), drips=True)
    crowd.add("drips a body at sign-in", 50, head("POST /api/v1/session", body), drips=True)
    crowd.add("idles after a reply", 50, head("GET /healthz"))
    return server, crowd


@pytest.fixture(scope="module")
def stalled(binary, tmp_path_factory, lasting) -> tuple[Server, Crowd]:
    directory = tmp_path_factory.mktemp("stalled")
    server = Server(binary, directory, {"tls": make_certificate(directory)})
    lasting.callback(server.kill)
    crowd = Crowd(server.port)
    lasting.callback(crowd.close)
    crowd.add("sends nothing", 50, b"")
    # The start of a TLS record of 4,096 bytes that holds a ClientHello.
    crowd.add("drips a handshake", 100, bytes.fromhex("1603011000 01000ffc"), drips=True)
    return server, crowd


@pytest.fixture(scope="module")
def idling(stalled) -> Future[int]:
    """An HTTP/2 peer that asks for nothing and answers every ping. Once hung up on, it gives their number."""
    server, _ = stalled
    trust = ssl.create_default_context(cafile=server.directory / "fullchain.pem")
    trust.set_alpn_protocols(["h2"])

    def idle() -> int:
        peer, pings = h2.connection.H2Connection(), 0
        peer.initiate_connection()
        plain = socket.create_connection(("127.0.0.1", server.port))
        with trust.wrap_socket(plain, server_hostname="127.0.0.1") as stream, contextlib.suppress(OSError):
            stream.sendall(peer.data_to_send())
            while data := stream.recv(4096):
                # This library reads nothing after a GOAWAY, so it is shown none.
                events = peer.receive_data(without_goaway(data))
                pings += sum(isinstance(event, h2.events.PingReceived) for event in events)
                stream.sendall(peer.data_to_send())
        return pings

    return ThreadPoolExecutor().submit(idle)


def without_goaway(frames: bytes) -> bytes:
    kept = b""
    while frames:
        end = 9 + int.from_bytes(frames[:3])
        kept, frames = kept + (b"" if frames[3] == 7 else frames[:end]), frames[end:]
    return kept


@pytest.fixture(scope="module")
def dripping(binary, tmp_path_factory, lasting) -> list[Rig]:
    rigs = [Rig(binary, tmp_path_factory.mktemp(name), name, lasting) for name in ["magnum", "kubernetes"]]
    for rig in rigs:
        rig.relay.answer = drip
    return rigs


def test_others_are_served_among_slow_clients(besieged):
    server, crowd = besieged
    api = server.api()
    task = api.apply(plan_growth(api, workers_of(api, "growing")))
    assert api.http.get("/tasks.csv").text.count("\n") > 10000
    # They outnumber the pool, so none of them holds a connection to the database.
    assert crowd.held()["never reads an export"] == 40
    assert api.ended(task)["state"] == "succeeded"
    assert peak_memory(server) < MOST_MEMORY


def test_others_are_served_among_stalled_handshakes(stalled, idling):
    server, _ = stalled
    trust = ssl.create_default_context(cafile=server.directory / "fullchain.pem")
    # Sooner than any of them times out.
    assert httpx.get(f"https://127.0.0.1:{server.port}/readyz", verify=trust, timeout=8).is_success


def test_a_dripping_reply_does_not_keep_data_fresh(dripping):
    for rig in dripping:
        rig.expect_complaint("three refreshes|timed out|did not answer")
        rig.expect_no_harm()


@pytest.mark.parametrize(
    ("provider", "answer", "cause"),
    [
        pytest.param("magnum", endless, "larger than 32 MiB", id="endless"),
        pytest.param("magnum", huge, "larger than 32 MiB", id="huge"),
        pytest.param("magnum", bomb, "not with what its API describes", id="bomb"),
        pytest.param("magnum", dense, "large|too many", id="dense"),
        pytest.param("magnum", pages(1000, 100), "does not end", id="endless pages"),
        pytest.param("magnum", pages(1, 4 * MIB), "does not end|large", id="endless large pages"),
        pytest.param("ack", pages(50, 100), "does not end", id="ACK's endless pages"),
        pytest.param("ack", pages(50, MIB // 10), "does not end|large", id="ACK's endless large pages"),
        pytest.param("kubernetes", endless, "larger than 32 MiB", id="Kubernetes' endless"),
        pytest.param("kubernetes", bomb, "is not Kubernetes", id="Kubernetes' bomb"),
        pytest.param("kubernetes", pages(500, 100), "more than 100 pages", id="Kubernetes' endless pages"),
    ],
)
def test_a_boundless_reply_fails_only_its_connection(binary, tmp_path, cleanup, provider, answer, cause):
    rig = Rig(binary, tmp_path, provider, cleanup)
    rig.relay.answer = answer
    rig.expect_complaint(cause)
    rig.expect_no_harm()
    rig.expect_recovery()


def test_a_dripping_reply_times_out(dripping):
    for rig in dripping:
        rig.expect_complaint("timed out|did not answer")
        rig.expect_no_harm()


def test_stalled_handshakes_are_dropped(stalled):
    server, crowd = stalled
    wait_until("the handshakes to be dropped", lambda: not crowd.held(), every=1)
    assert server.process.running


def test_an_idle_peer_is_dropped_though_it_answers_pings(idling):
    assert idling.result(timeout=120) >= 2


def test_slow_clients_are_dropped_in_the_end(besieged):
    server, crowd = besieged

    def lingering() -> dict[str, int]:
        # Pings take minutes to fill a socket's buffers, and until then such a peer looks like a reader.
        return {habit: count for habit, count in crowd.held().items() if habit != "never reads events"}

    with contextlib.suppress(AssertionError):
        wait_until("the slow clients to be dropped", lambda: not lingering(), 120, every=1)
    assert lingering() == {}
    assert server.api().all("/clusters")
    assert peak_memory(server) < MOST_MEMORY
