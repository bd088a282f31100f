"""Finds the fleet that a test scales."""

from typing import Any

from support.api import Api
from support.wait import wait_until


def workers_of(api: Api, cluster: str) -> Any:
    """The worker group of a cluster that Magnum's `add_cluster` made, once it has been read."""
    return wait_until(f"{cluster}'s workers", lambda: api.all("/fleets", q=f"{cluster} default-worker"))[0]


def plan_growth(api: Api, fleet: Any) -> Any:
    return api.plan("fleet.scale", fleet["id"], {"size": fleet["size"] + 1})
