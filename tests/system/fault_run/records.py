"""What the run writes down for the judge."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

Json = dict[str, Any]


@dataclass(frozen=True)
class Write:
    """A request that a change calls for. No two in a run are alike."""

    provider: str
    method: str
    path: str
    body: Any = None

    def matches(self, entry: Json) -> bool:
        line = (entry["service"].partition("/")[0], entry["method"], entry["path"].partition("?")[0])
        return line == (self.provider, self.method, self.path) and holds(entry["body"], self.body)


@dataclass
class Change:
    action: str
    writes: list[Write]
    #: The id in each answer to an apply of its plan.
    task_ids: list[str] = field(default_factory=list)
    #: When its task was first seen to have ended.
    ended_at: datetime | None = None
    #: Whether the provider had the result, if the task had succeeded by then.
    was_shown: bool | None = None


@dataclass(frozen=True)
class Deletion:
    """The console's word that a cluster, or a fleet in it, is gone. The ids are the provider's."""

    cluster: str
    fleet: str | None
    seen_at: datetime


@dataclass
class Records:
    changes: list[Change]
    deletions: list[Deletion]
    #: From the sandbox.
    ledger: list[Json]
    #: From the console: its own tasks, and the audit log.
    tasks: list[Json]
    audit: list[Json]


def holds(whole: Any, part: Any) -> bool:
    """Whether `whole` has all that `part` has. None asks for nothing."""
    if isinstance(part, dict):
        return isinstance(whole, dict) and all(holds(whole.get(key), it) for key, it in part.items())
    if isinstance(part, list):
        return isinstance(whole, list) and all(any(holds(one, it) for one in whole) for it in part)
    return part is None or bool(whole == part)
