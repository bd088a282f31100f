"""Holds what the console said against what the providers received. It reads records, and nothing else."""

from collections.abc import Iterator
from datetime import datetime

from fault_run.records import Change, Deletion, Json, Records


def judge(records: Records) -> list[str]:
    """Each broken promise, as `RULE: evidence`."""
    faults = [
        *unasked(records),
        *(f"false deletion: {it}" for it in records.deletions if not was_deleted(it, records.ledger)),
    ]
    tasks = {task["id"]: task for task in records.tasks}
    for change in records.changes:
        task = tasks.get(change.task_ids[0])
        faults += [f"{rule}: {change}, {task}" for rule in broken_rules(change, task, records)]
    return faults


def unasked(records: Records) -> Iterator[str]:
    asked = [write for change in records.changes for write in change.writes]
    for entry in records.ledger:
        if not any(write.matches(entry) for write in asked):
            yield f"unasked: {entry['service']} {entry['method']} {entry['path']} {entry['body']}"
    known = {task_id for change in records.changes for task_id in change.task_ids}
    yield from (f"unasked: {task}" for task in records.tasks if task["id"] not in known)


def broken_rules(change: Change, task: Json | None, records: Records) -> Iterator[str]:
    if len(set(change.task_ids)) > 1:
        yield "two tasks"
    steps = [[entry for entry in records.ledger if write.matches(entry)] for write in change.writes]
    # A request may be repeated only after a refusal.
    if any(not was_refused(entry) for attempts in steps for entry in attempts[:-1]):
        yield "sent twice"

    arrivals = [arrival(entry) for attempts in steps for entry in attempts]
    audited = [
        it for it in records.audit if (it["task"], it["action"]) == (change.task_ids[0], change.action)
    ]
    if len(audited) != 1 or any(at < datetime.fromisoformat(audited[0]["at"]) for at in arrivals):
        yield "not audited"
    if change.ended_at and any(at > change.ended_at for at in arrivals):
        yield "sent after its end"

    done = [any(was_done(entry) for entry in attempts) for attempts in steps]
    match task and task["state"]:
        case "succeeded":
            if not all(done) or change.was_shown is False:
                yield "false success"
        case "failed":
            # The simulated work never fails here. The earlier steps of a change may have been made.
            if done[-1]:
                yield "false failure"
        case "cancelled":
            if any(not was_refused(entry) for attempts in steps for entry in attempts):
                yield "false withdrawal"
        case "unknown" if task and task["error"]["code"] == "unconfirmed":
            pass
        case _:
            yield "unsettled"


def was_deleted(deletion: Deletion, ledger: list[Json]) -> bool:
    for entry in ledger:
        if entry["method"] == "DELETE" and was_done(entry) and arrival(entry) < deletion.seen_at:
            path = entry["path"].partition("?")[0].split("/")
            if deletion.cluster in path and path[-1] in (deletion.cluster, deletion.fleet):
                return True
    return False


def was_done(entry: Json) -> bool:
    return entry["handled"] in range(200, 300)


def was_refused(entry: Json) -> bool:
    return entry["status"] in range(400, 500)


def arrival(entry: Json) -> datetime:
    return datetime.fromisoformat(entry["arrived_at"])
