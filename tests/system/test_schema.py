"""Schemathesis holds the API to its own OpenAPI document.

For a longer search, set QUARTERDECK_SCHEMA_EXAMPLES (for each operation) and QUARTERDECK_SCHEMA_SEED.
"""

import os
import subprocess
import sys
from typing import Any

import tomli_w
from support.api import Api
from support.wait import wait_until
from support.workers import plan_growth, workers_of

EXAMPLES = int(os.environ.get("QUARTERDECK_SCHEMA_EXAMPLES", "8"))
SEED = int(os.environ.get("QUARTERDECK_SCHEMA_SEED", "1"))
LEFT_OUT = [
    # Its reply never ends.
    "GET /api/v1/events",
    # Schemathesis reuses the ids that it has seen, and would revoke its own token.
    "DELETE /api/v1/tokens/{id}",
]


def real_values(api: Api) -> dict[str, list[str]]:
    """Makes one of each thing that a new estate lacks, and gives the ids by the route that takes them."""
    api.wait_for_sync()
    listed = ["clusters", "fleets", "connections", "faults"]
    found = {name: wait_until(name, lambda name=name: api.all(f"/{name}")) for name in listed}
    fleet = workers_of(api, "growing")
    cluster, plans = fleet["cluster"], [plan_growth(api, fleet) for _ in range(2)]
    task = api.apply(plans[0])
    api.post("/people", {"name": "ada", "role": "operator"})
    api.post("/screens", {"name": "lobby"})
    found |= {
        "plans": plans,
        "tasks": [task, *api.get("/tasks")["items"]],
        "notes": [api.post(f"/tasks/{task['id']}/notes", {"text": "Looked at."})],
        "guards": [api.post("/guards", {"kind": "lock", "cluster": cluster})],
        "rollouts": [api.post("/rollouts", {"clusters": [cluster], "version": "1.35"})],
        "people": api.all("/people"),
        "screens": api.all("/screens"),
        "items": wait_until("templates", lambda: api.all("/items", kind="template", parent="science")),
        "webhooks": [{"id": "chat"}],
    }
    return {name: [it["id"] for it in items] for name, items in found.items()}


def settings(api: Api) -> dict[str, Any]:
    routes = real_values(api)
    verbs = ["cluster.edit", "cluster.upgrade", "cluster.delete", "fleet.create", "fleet.edit", "fleet.scale"]
    words = {"targets": routes["clusters"] + routes["fleets"], "actions": verbs, "minors": ["1.34", "1.35"]}

    def mostly(name: str) -> dict[str, Any]:
        return {"dictionary": name, "probability": 0.8}

    return {
        "seed": SEED,
        "headers": {"Authorization": f"Bearer {api.token}"},
        "continue-on-failure": True,
        "request-timeout": 60,
        "suppress-health-check": ["all"],
        "warnings": False,
        "generation": {"max-examples": EXAMPLES, "database": "none", "no-shrink": True},
        # A schema cannot say that a cursor must be ours, or that a name must be free.
        "checks": {"positive_data_acceptance": {"enabled": False}},
        "dictionaries": {name: {"values": values} for name, values in (routes | words).items()},
        "parameters": {
            "action": mostly("actions"),
            "target": mostly("targets"),
            "cluster": mostly("clusters"),
            "connection": mostly("connections"),
            "parent": mostly("connections"),
            "body.action": mostly("actions"),
            "body.target": mostly("targets"),
            "body.cluster": mostly("clusters"),
            "body.clusters[*]": mostly("clusters"),
            "body.version": mostly("minors"),
        },
        "operations": [
            *({"include-name": name, "enabled": False} for name in LEFT_OUT),
            *(
                {"include-path-regex": f"^/api/v1/{name}/\\{{id", "parameters": {"path.id": mostly(name)}}
                for name in routes
            ),
        ],
    }


def test_the_api_keeps_to_its_document(start_sandbox, start_server, tmp_path):
    sandbox = start_sandbox("--clusters", "14", "--tasks", "100")
    sandbox.command("magnum", "add_cluster", name="growing")
    hook = {"url": (tmp_path / "control-url").read_text().strip() + "/hook", "format": "slack"}
    server = start_server(sandbox.config(webhooks={"chat": hook}))
    api = server.api()
    (tmp_path / "schemathesis.toml").write_text(tomli_w.dumps(settings(api)))

    document = f"{server.origin}/api/v1/openapi.json"
    command = [sys.executable, "-m", "schemathesis.cli", "run", document, "--phases", "coverage,fuzzing"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)

    assert done.returncode == 0, done.stdout + done.stderr
    # Otherwise the run may have seen nothing but 401.
    assert api.all("/clusters")
    assert "panicked" not in server.process.output()


def test_a_list_is_not_taken_for_an_object(start_server):
    api = start_server({}).api()
    assert api.http.post("/people", json=["ada", "admin", None]).status_code in (400, 422)
