"""The fault run's judge finds each kind of broken promise in records that were doctored to have it."""

from collections.abc import Callable
from datetime import datetime
from typing import Any

import pytest
from fault_run.judge import judge
from fault_run.records import Change, Deletion, Json, Records, Write

FLEET = "/v1/clusters/c1/fleets/f1"


def at(second: int) -> str:
    return f"2030-01-01T00:00:{second:02}Z"


def moment(second: int) -> datetime:
    return datetime.fromisoformat(at(second))


def entry(method: str, body: Any, second: int, status: int | None = 200, handled: int | None = 200) -> Json:
    request = {"service": "selectel/ru-3", "method": method, "path": FLEET, "body": body}
    return request | {"arrived_at": at(second), "status": status, "handled": handled}


def honest() -> Records:
    """An edit that was throttled and then lost its reply, and a deletion."""
    body = {"size": 3, "other": True}
    return Records(
        changes=[
            Change(
                "fleet.edit", [Write("selectel", "PUT", FLEET, {"size": 3})], ["t1", "t1"], moment(9), True
            ),
            Change("fleet.delete", [Write("selectel", "DELETE", FLEET)], ["t2"], moment(19), True),
        ],
        deletions=[Deletion("c1", "f1", moment(18))],
        ledger=[entry("PUT", body, 2, 429, None), entry("PUT", body, 3, None), entry("DELETE", None, 12)],
        tasks=[{"id": "t1", "state": "succeeded"}, {"id": "t2", "state": "succeeded"}],
        audit=[
            {"task": "t1", "action": "fleet.edit", "at": at(1)},
            {"task": "t2", "action": "fleet.delete", "at": at(11)},
        ],
    )


DOCTORINGS: list[tuple[str, Callable[[Records], object]]] = [
    ("sent twice", lambda it: it.ledger.append(entry("PUT", {"size": 3}, 4))),
    ("sent twice", lambda it: it.ledger[0].update(status=503)),
    ("sent twice", lambda it: it.ledger[0].update(status=None)),
    ("two tasks", lambda it: it.changes[0].task_ids.append("t3")),
    ("unasked", lambda it: it.ledger.append(entry("PUT", {"size": 4}, 4))),
    ("unasked", lambda it: it.ledger.append(it.ledger[1] | {"service": "magnum"})),
    ("unasked", lambda it: it.tasks.append({"id": "t3", "state": "succeeded"})),
    ("not audited", lambda it: it.audit.pop()),
    ("not audited", lambda it: it.audit[0].update(at=at(3))),
    ("sent after its end", lambda it: it.ledger[1].update(arrived_at=at(10))),
    ("false success", lambda it: it.ledger[1].update(status=202, handled=None)),
    ("false success", lambda it: it.ledger.pop(1)),
    ("false success", lambda it: setattr(it.changes[0], "was_shown", False)),
    ("false success", lambda it: it.changes[0].writes.append(Write("selectel", "POST", FLEET))),
    ("false failure", lambda it: it.tasks[0].update(state="failed")),
    ("false withdrawal", lambda it: it.tasks[0].update(state="cancelled")),
    ("false deletion", lambda it: it.deletions.append(Deletion("c1", None, moment(18)))),
    ("false deletion", lambda it: it.deletions.append(Deletion("c2", "f1", moment(18)))),
    ("false deletion", lambda it: it.deletions.append(Deletion("c1", "f1", moment(11)))),
    ("unsettled", lambda it: it.tasks[0].update(state="running")),
    ("unsettled", lambda it: it.tasks[0].update(state="paused")),
    ("unsettled", lambda it: it.tasks.pop()),
]


def test_honest_records_pass() -> None:
    records = honest()
    assert judge(records) == []
    records.tasks[0].update(state="unknown", error={"code": "unconfirmed"})
    assert judge(records) == []


@pytest.mark.parametrize(("rule", "doctor"), DOCTORINGS)
def test_doctored_records_fail(rule: str, doctor: Callable[[Records], object]) -> None:
    records = honest()
    doctor(records)
    assert [fault.partition(":")[0] for fault in judge(records)] == [rule]
