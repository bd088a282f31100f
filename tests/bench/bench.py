"""Times the task history through a real server, and exits with 1 if a goal is missed."""

import argparse
import contextlib
import itertools
import math
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from cases import Case, cases
from harness import Api, make_token, resident_mb, running

SAMPLES = 40
EXPORT_GOAL_MB = 50
# What each exported task has once.
EXPORTS = {"/tasks.csv": b"\r\n", "/tasks.json": b'"started_at"'}


def report(name: str, figure: float, goal: int, unit: str, remark: str) -> bool:
    verdict = "ok" if figure < goal else "MISSED"
    print(f"  {name:34}{figure:7.1f} {unit}  {verdict:6} (under {goal})  {remark}", flush=True)
    return figure < goal


def measure(api: Api, case: Case) -> bool:
    if not case.calls:
        raise SystemExit(f"the history has nothing for this case: {case.name}")
    times, stopped = [], 0
    for path, query in itertools.islice(itertools.cycle(case.calls), SAMPLES):
        took, reply = api.timed(path, **query)
        if case.finds and not (reply.get("items") or reply.get("bars")):
            raise SystemExit(f"{case.name}: {path} found nothing for {query}")
        times.append(took)
        stopped += reply.get("scanned_to") is not None
    times.sort()
    remark = f"median {times[SAMPLES // 2]:.1f}" + (f", {stopped} stopped short" if stopped else "")
    return report(case.name, times[math.ceil(SAMPLES * 0.95) - 1], case.goal_ms, "ms", remark)


def measure_export(api: Api, pid: int, path: str, tasks: int) -> bool:
    mark, began = EXPORTS[path], time.monotonic()
    before = most = resident_mb(pid)
    reply, rows, tail = api.open(path), 0, b""
    while chunk := reply.read(4 << 20):
        rows += (tail + chunk).count(mark)
        tail = chunk[1 - len(mark) :]
        most = max(most, resident_mb(pid))
    if rows < tasks:
        raise SystemExit(f"{path} had only {rows} of {tasks} tasks")
    remark = f"{rows} tasks in {time.monotonic() - began:.0f} s"
    return report(f"Added memory, {path}", most - before, EXPORT_GOAL_MB, "MB", remark)


@contextlib.contextmanager
def server(binary: Path, directory: Path) -> Iterator[tuple[Api, int]]:
    token = make_token(binary, directory)
    with running(binary, directory, "Quarterdeck is at", "serve", "--listen", "127.0.0.1:0") as (pid, origin):
        api = Api(origin, token)
        # The first sync imports the providers' own tasks.
        time.sleep(15)
        yield api, pid


def bench(options: argparse.Namespace, directory: Path, *database: str) -> bool:
    directory.mkdir(parents=True, exist_ok=True)
    tasks = 0 if (directory / "quarterdeck.toml").exists() else options.tasks
    binary, began, met = options.binary.resolve(), time.monotonic(), []
    with running(binary, directory, "Serve it", "sandbox", "--dir", ".", "--tasks", str(tasks), *database):
        print(f"{directory.name}: {tasks} tasks added in {time.monotonic() - began:.0f} s", flush=True)
        if "queries" not in options.skip:
            with server(binary, directory) as (api, _):
                met += [measure(api, case) for case in cases(api)]
        for path in EXPORTS if "exports" not in options.skip else []:
            # A server of its own, so that memory left over from other work hides none.
            with server(binary, directory) as (api, pid):
                met.append(measure_export(api, pid, path, options.tasks))
    return all(met)


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench history", description=__doc__)
    parser.add_argument("--binary", type=Path, required=True, help="a release build (./dev gives its own)")
    parser.add_argument("--postgres", metavar="URL", required=True, help="an empty database (likewise)")
    parser.add_argument("--tasks", type=int, default=1_000_000)
    parser.add_argument("--dir", type=Path, help="keep the sandboxes here, and reuse those that it has")
    parser.add_argument(
        "--skip", action="append", default=[], choices=["sqlite", "postgres", "queries", "exports"]
    )
    options = parser.parse_args()
    databases = {"sqlite": [], "postgres": ["--database", options.postgres]}
    with tempfile.TemporaryDirectory(prefix="quarterdeck-bench.") as scratch:
        home = options.dir or Path(scratch)
        met = [bench(options, home / name, *it) for name, it in databases.items() if name not in options.skip]
    sys.exit(0 if all(met) else "a goal was missed")


if __name__ == "__main__":
    main()
