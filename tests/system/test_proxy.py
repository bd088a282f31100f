"""A browser's work over HTTPS: behind nginx, and with the server ending TLS itself."""

import contextlib
import csv
import io
import json
import os
import re
import ssl
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import httpx
import pytest
from support.api import Api
from support.certificate import make_certificate
from support.nginx import NGINX, start_nginx
from support.process import free_port
from support.sandbox import Sandbox
from support.server import Server
from support.wait import wait_until
from support.workers import plan_growth, workers_of

# Not the proxy's address, which is 127.0.0.1.
CALLER = "127.0.0.7"
ACCOUNT = {"name": "ada", "password": "a long enough password"}
TASKS = 3000


@dataclass
class Site:
    origin: str
    protocol: str
    certificate: str

    def visit(self) -> Api:
        """A browser on a connection of its own, which has not signed in."""
        trust = ssl.create_default_context(cafile=self.certificate)
        transport = httpx.HTTPTransport(verify=trust, http2=self.protocol == "HTTP/2", local_address=CALLER)
        return Api(self.origin, None, transport=transport)

    def sign_in(self) -> Api:
        browser = self.visit()
        browser.post("/session", ACCOUNT)
        return browser


@pytest.fixture(scope="module", params=["nginx HTTP/2", "own HTTP/2", "own HTTP/1.1"])
def site(request, binary: Path, tmp_path_factory) -> Iterator[Site]:
    front, protocol = request.param.split()
    if front == "nginx" and not NGINX:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("nginx is not installed")
    directory = tmp_path_factory.mktemp(front)
    tls = make_certificate(directory)
    with contextlib.ExitStack() as cleanup:
        sandbox = Sandbox(binary, directory, "--provider", "magnum", "--clusters", "6", "--tasks", str(TASKS))
        cleanup.callback(sandbox.close)
        sandbox.command("magnum", "add_cluster", name="growing")
        if front == "nginx":
            port = free_port()
            settings = {"public_url": f"https://127.0.0.1:{port}", "behind_proxy": True}
            server = Server(binary, directory, sandbox.config(**settings))
            cleanup.callback(server.kill)
            cleanup.callback(start_nginx(directory, port, server.port).kill)
        else:
            server = Server(binary, directory, sandbox.config(tls=tls))
            cleanup.callback(server.kill)
            port = server.port
        site = Site(f"https://127.0.0.1:{port}", protocol, tls["certificate"])
        server.process.wait_for("/welcome#")
        secret = re.findall(rf"{site.origin}/welcome#(\w+)", server.process.output())[0]
        browser = site.visit()
        browser.post("/session/redeem", {"secret": secret, **ACCOUNT})
        browser.wait_for_sync()
        yield site


def test_signing_in_sets_a_secure_cookie(site):
    browser = site.visit()
    assert browser.http.get("/session").status_code == 401
    reply = browser.http.post("/session", json=ACCOUNT)
    assert reply.http_version == site.protocol
    assert {"Secure", "HttpOnly"} <= set(reply.headers["set-cookie"].split("; "))
    assert "strict-transport-security" in reply.headers
    assert browser.http.get("/session").is_success
    assert browser.http.get(site.origin).headers["content-type"].startswith("text/html")


def test_a_change_is_audited_with_the_callers_address(site):
    browser = site.sign_in()
    browser.http.headers["X-Forwarded-For"] = "192.0.2.1"
    task = browser.apply(plan_growth(browser, workers_of(browser, "growing")))
    assert browser.ended(task)["state"] == "succeeded"
    entries = [it for it in browser.all("/audit") if it["action"] == "fleet.scale"]
    assert [(it["actor"], it["address"]) for it in entries] == [("ada", CALLER)]


def test_events_are_not_held_back(site):
    browser = site.sign_in()
    cluster = browser.all("/clusters")[0]["id"]
    # Buffered, pings would take many minutes to fill a block, and the read would time out.
    with browser.http.stream("GET", "/events", timeout=20) as stream:
        assert stream.http_version == site.protocol
        lines = stream.iter_lines()
        assert next(lines) == "event: ping"
        browser.post("/labels", {"clusters": [cluster], "set": {"seen": "live"}})
        changed = time.monotonic()
        for line in lines:
            assert time.monotonic() - changed < 10
            if line.startswith("data:") and json.loads(line[5:]) == {"collection": "clusters"}:
                return
    pytest.fail("the stream ended")


def test_a_walls_request_is_held_until_the_picture_changes(site):
    browser, wall = site.sign_in(), site.sign_in()
    # No cluster has this label yet, so that nothing else changes the picture.
    scope = {"label": "wall=lobby"}

    def held_in_full() -> str | None:
        seen, began = wall.get("/wall", **scope)["version"], time.monotonic()
        unchanged = wall.get("/wall", seen=seen, **scope)["picture"] is None
        return seen if unchanged and time.monotonic() - began > 5 else None

    seen = wait_until("a request that is held in full", held_in_full)
    with ThreadPoolExecutor() as pool:
        # Each request ends after 6 seconds, and a wall then asks again.
        waiting = pool.submit(
            wait_until, "a picture", lambda: wall.get("/wall", seen=seen, **scope)["picture"]
        )
        cluster = browser.all("/clusters")[0]
        browser.post("/labels", {"clusters": [cluster["id"]], "set": {"wall": "lobby"}})
        assert cluster["name"] in json.dumps(waiting.result())


def test_an_export_arrives_whole(site):
    browser = site.sign_in()
    reply = browser.http.get("/tasks.csv")
    assert reply.headers["content-disposition"] == 'attachment; filename="tasks.csv"'
    assert reply.headers["content-encoding"] == "gzip"
    ids = {row["id"] for row in csv.DictReader(io.StringIO(reply.content.decode("utf-8-sig")))}
    assert len(ids) >= TASKS
    assert browser.all("/tasks")[-1]["id"] in ids
