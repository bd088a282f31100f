"""What is measured. Ids, times and addresses are drawn from all over the history."""

import random
from dataclasses import dataclass
from typing import Any

from harness import Api

Call = tuple[str, dict[str, str]]


@dataclass
class Case:
    name: str
    # Taken in turn.
    calls: list[Call]
    goal_ms: int = 100
    # Whether each reply must have rows or bars, so that no goal is met by finding nothing.
    finds: bool = True


def listing(**query: str) -> Call:
    return "/tasks", query


def searches(name: str, *texts: str, finds: bool = True) -> Case:
    return Case(name, [listing(q=text) for text in texts], finds=finds)


def histograms(name: str, *queries: dict[str, str]) -> Case:
    return Case(name, [("/tasks/histogram", {**query, "zone": "Europe/Berlin"}) for query in queries], 500)


def cases(api: Api) -> list[Case]:
    draw = random.Random(1)
    bars = [bar for bar in api.get("/tasks/histogram")["bars"] if bar["total"] > 1]

    def before_each_bar(**query: str) -> list[Any]:
        return [api.get("/tasks", to=bar["to"], limit="1", **query) for bar in bars]

    def spread(**query: str) -> list[Any]:
        return [task for page in before_each_bar(**query) for task in page["items"]]

    tasks, failures = spread(), spread(state="failed")
    imported = [
        task for task in api.get("/tasks", origin="provider", limit="500")["items"] if task["provider_id"]
    ]
    requests = [id_ for task in failures if (id_ := task["error"]["request_id"])]
    tickets = [task["ticket"] for task in spread(q="OPS", origin="console") if task["ticket"]]
    clusters = sorted({task["cluster"] for task in tasks})
    names = sorted({task["cluster_name"] for task in tasks})
    nodes = [node for cluster in clusters for node in api.get(f"/clusters/{cluster}/nodes")["items"]]
    addresses = [node["address"] for node in nodes if node["address"]]
    connections = sorted({task["connection"] for task in tasks})
    kinds = api.get("/tasks/kinds")["items"]
    for some in (tasks, failures, imported, requests, tickets, addresses):
        draw.shuffle(some)
    combined = [{"connection": name, "kind": "fleet", "state": "failed"} for name in connections]

    return [
        Case("First page", [listing()]),
        Case("Deep page", [listing(cursor=page["next"]) for page in before_each_bar() if page["next"]]),
        searches("Our id", *(task["id"] for task in tasks)),
        searches("Provider's id", *(task["provider_id"] for task in imported)),
        searches("Request id", *requests),
        searches("Rare word (a ticket)", *tickets),
        searches("Common word", "scale", "worker", "quota"),
        searches("Word common only in old history", "grigory"),
        searches("Absent word", "zebra", "квазар", finds=False),
        searches("Cyrillic", "Превышена", "ольга", "ошибка"),
        searches("Two words", "valid host", "amara quota", "scale timed"),
        searches("Whole error line", *(task["error"]["message"][:200] for task in failures)),
        searches("Cluster's name", *names),
        searches("Node's address", *addresses),
        searches("Two characters", "配额"),
        searches("Two characters, absent", "斑马", finds=False),
        Case("By cluster", [listing(cluster=cluster) for cluster in clusters]),
        Case("By connection", [listing(connection=name) for name in connections]),
        Case("By label", [listing(label="env=prod"), listing(label="env=staging")]),
        Case("By a label that nothing has", [listing(label="env=none")], finds=False),
        Case("By kind", [listing(kind=kind) for kind in [*kinds, "fleet", "cluster"]], finds=False),
        Case(
            "By state or origin",
            [listing(state="failed"), listing(origin="console"), listing(origin="provider")],
        ),
        Case("By time", [("/tasks", {"from": bar["from"], "to": bar["to"]}) for bar in bars]),
        Case("Three filters", [listing(**some) for some in combined], finds=False),
        Case("A word and filters", [listing(q="scale", **some) for some in combined], finds=False),
        Case("Quick search", [("/search", {"q": name}) for name in names], finds=False),
        Case("Overview", [("/overview", {})], finds=False),
        Case("Faults, as walls read them", [("/faults", {})]),
        Case("A task's context", [(f"/tasks/{task['id']}/context", {}) for task in failures], finds=False),
        histograms("Histogram", {}),
        histograms("Histogram, filtered", {"kind": "fleet"}, {"cluster": clusters[0]}, {"state": "failed"}),
        histograms(
            "Histogram, words", {"q": "quota"}, {"q": "Превышена"}, {"q": "valid host"}, {"q": "grigory"}
        ),
        histograms("Histogram, by connection", *({"connection": name} for name in connections)),
        histograms("Histogram, by label", {"label": "env=prod"}, {"label": "env=staging"}),
        histograms("Histogram, commonest word", {"q": "scale"}),
        histograms("Histogram, two characters", {"q": "配额"}),
    ]
