"""Fixtures that start processes and databases. Every process ends with its test."""

import contextlib
import os
import subprocess
import urllib.parse
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

import pytest
from support.sandbox import Sandbox
from support.server import Server

PROVIDER_PREFIXES = ("OS_", "CLOUDFLEET_", "ALIBABA", "ALICLOUD_", "SELECTEL_", "KUBECONFIG", "PG")


def pytest_configure() -> None:
    for name in list(os.environ):
        if name.startswith(PROVIDER_PREFIXES) or name.lower().endswith("_proxy"):
            del os.environ[name]


def required(variable: str) -> str:
    if value := os.environ.get(variable):
        return value
    reason = f"{variable} is not set; ./dev test sets it"
    if os.environ.get("CI"):
        pytest.fail(reason)
    pytest.skip(reason)


@pytest.fixture(scope="session")
def binary() -> Path:
    return Path(required("QUARTERDECK_BIN")).resolve()


@pytest.fixture
def postgres() -> str:
    """The URL of a new, empty database."""
    server, name = required("QUARTERDECK_TEST_POSTGRES"), f"system_{os.urandom(6).hex()}"
    subprocess.run([required("QUARTERDECK_TEST_CREATEDB"), "--maintenance-db", server, name], check=True)
    return urllib.parse.urlsplit(server)._replace(path=f"/{name}").geturl()


@pytest.fixture
def cleanup() -> Iterator[contextlib.ExitStack]:
    with contextlib.ExitStack() as stack:
        yield stack


@pytest.fixture
def start_sandbox(binary: Path, tmp_path: Path, cleanup: contextlib.ExitStack) -> Callable[..., Sandbox]:
    """`start_sandbox("--clusters", "10")` runs one in the test's directory."""

    def start(*flags: str) -> Sandbox:
        sandbox = Sandbox(binary, tmp_path, *flags)
        cleanup.callback(sandbox.close)
        return sandbox

    return start


@pytest.fixture
def start_server(binary: Path, tmp_path: Path, cleanup: contextlib.ExitStack) -> Callable[..., Server]:
    """`start_server(sandbox.config(database=postgres))` runs one in the test's directory."""

    def start(config: Mapping[str, Any], env: Mapping[str, str] | None = None) -> Server:
        server = Server(binary, tmp_path, config, env)
        cleanup.callback(server.kill)
        return server

    return start
