"""Run one service in the foreground: launcher.py keystone|magnum STATE. Called by `up`."""

import base64
import contextlib
import json
import logging
import os
import sqlite3
import sys
import threading
import time
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from werkzeug.serving import make_server


def loopback_only(event: str, args: tuple[Any, ...]) -> None:
    """Audit hook: whatever a default setting says, connect to nothing but this machine."""
    if event == "socket.connect" and isinstance(args[1], tuple) and args[1][0] != "127.0.0.1":
        raise PermissionError(f"the lab does not connect to {args[1][0]}")


def keystone_app(state: Path, lab: dict[str, Any]) -> WSGIApplication:
    import keystone.server
    from keystone.cmd.bootstrap import Bootstrapper
    from keystone.common.sql import upgrades
    from keystone.server.flask import core

    files = [str(state / "keystone.conf")]
    if not (state / "keys").exists():
        (state / "keys").mkdir()
        for index in "01":
            (state / "keys" / index).write_bytes(base64.urlsafe_b64encode(os.urandom(32)))
        # Keystone can load its backends once per process, so bootstrap in a child.
        if (child := os.fork()) == 0:
            keystone.server.configure(config_files=files)
            upgrades.offline_sync_database_to_version()
            first = Bootstrapper()
            first.admin_username = first.project_name = first.admin_role_name = "admin"
            first.admin_password = lab["passwords"]["admin"]
            first.service_name, first.region_id = "keystone", lab["region"]
            first.public_url = first.internal_url = first.admin_url = lab["keystone"]
            first.bootstrap()
            os._exit(0)
        if os.waitpid(child, 0)[1]:
            sys.exit("Keystone's bootstrap failed")

    app: WSGIApplication = core.initialize_application(name="public", config_files=files)
    turn = threading.Lock()

    def one_at_a_time(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        with turn:  # SQLite takes one writer
            return app(environ, start_response)

    return one_at_a_time


def prepare_magnum_database(state: Path) -> None:
    from magnum.db.sqlalchemy import api, models
    from oslo_db.sqlalchemy import enginefacade

    with contextlib.closing(sqlite3.connect(state / "magnum.db")) as db:
        db.execute("PRAGMA journal_mode=WAL")
    # Magnum's migrations are written for MySQL; its models give the same tables.
    models.Base.metadata.create_all(enginefacade.writer.get_engine())

    turn, write_session = threading.RLock(), api._session_for_write

    @contextlib.contextmanager
    def one_writer() -> Iterator[object]:
        with turn, write_session() as session:
            yield session

    api._session_for_write = one_writer


def register_driver(state: Path) -> None:
    """Publish the stand-in driver as an ordinary entry point."""
    info = state / "plugins" / "magnum_lab-1.dist-info"
    info.mkdir(parents=True, exist_ok=True)
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: magnum-lab\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[magnum.drivers]\nlab = standin:LabDriver\n")
    sys.path.append(str(info.parent))


def magnum_app(state: Path, lab: dict[str, Any]) -> WSGIApplication:
    register_driver(state)
    from magnum.common import service

    service.prepare_service(["magnum", "--config-file", str(state / "magnum.conf")])
    prepare_magnum_database(state)

    from magnum.api import app
    from magnum.common import context, rpc_service
    from magnum.conductor.handlers import (
        ca_conductor,
        cluster_conductor,
        conductor_listener,
        credential_conductor,
        federation_conductor,
        nodegroup_conductor,
    )

    sys.dont_write_bytecode = True  # leave this folder untouched
    import standin

    sys.dont_write_bytecode = False
    standin.install(lab["delay"], lab["api_address"])

    modules = (
        ca_conductor,
        cluster_conductor,
        conductor_listener,
        credential_conductor,
        federation_conductor,
        nodegroup_conductor,
    )
    handlers = [module.Handler() for module in modules] + [standin.StatusPoller()]
    conductor = rpc_service.Service.create("magnum-conductor", "lab", handlers, "magnum-conductor")
    conductor.create_periodic_tasks()  # the heartbeat behind /v1/mservices
    conductor.start()

    def poll() -> None:
        # Sent through the conductor's only worker, so it never races an operation.
        client = rpc_service.API(context.make_admin_context(all_tenants=True), "magnum-conductor")
        while True:
            time.sleep(0.25)
            try:
                client._call("poll_statuses")
            except Exception:
                logging.exception("status poll failed")

    threading.Thread(target=poll, daemon=True).start()
    application: WSGIApplication = app.load_app()
    return application


def main() -> None:
    role, state = sys.argv[1], Path(sys.argv[2])
    del sys.argv[1:]  # Keystone parses the command line too
    sys.addaudithook(loopback_only)
    lab = json.loads((state / "lab.json").read_text())
    build, offset = {"keystone": (keystone_app, 0), "magnum": (magnum_app, 1)}[role]
    try:
        make_server("127.0.0.1", lab["port"] + offset, build(state, lab), threaded=True).serve_forever()
    except BaseException:
        logging.exception("%s stopped", role)
    os._exit(1)  # the conductor's threads would keep a failed process alive


if __name__ == "__main__":
    main()
