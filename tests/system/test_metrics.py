"""/metrics, as Prometheus's own parser reads it."""

import httpx
from prometheus_client.parser import text_string_to_metric_families
from prometheus_client.samples import Sample
from support.server import Server
from support.wait import wait_until
from support.workers import plan_growth, workers_of


def scrape(server: Server, token: str) -> list[Sample]:
    reply = httpx.get(f"{server.origin}/metrics", headers={"Authorization": f"Bearer {token}"}, timeout=60)
    assert reply.raise_for_status().headers["content-type"].startswith("text/plain; version=0.0.4")
    families = list(text_string_to_metric_families(reply.text))
    assert all(it.name.startswith("quarterdeck_") and it.documentation for it in families)
    assert {it.type for it in families} <= {"counter", "gauge", "histogram"}
    samples = [sample for family in families for sample in family.samples]
    # Prometheus drops a series that is given twice.
    assert len({(it.name, frozenset(it.labels.items())) for it in samples}) == len(samples)
    return samples


def test_metrics_follow_sync_requests_and_tasks(start_sandbox, start_server):
    sandbox = start_sandbox("--provider", "magnum", "--provider", "selectel", "--clusters", "12")
    sandbox.command("magnum", "add_cluster", name="growing")
    server = start_server(sandbox.config())
    api = server.api()
    api.wait_for_sync()

    def total(name: str, **labels: str) -> float:
        named = [it for it in scrape(server, api.token) if it.name == f"quarterdeck_{name}"]
        assert named, f"there is no {name}"
        return sum(it.value for it in named if labels.items() <= it.labels.items())

    assert total("clusters") == 13
    assert total("connection_up") == 3
    assert 0 < total("connection_sync_age_seconds", connection="shop") < 60
    assert total("provider_requests_total", connection="shop", outcome="ok") > 0
    assert total("provider_requests_total", connection="shop", outcome="failed") == 0
    assert total("provider_request_duration_seconds_bucket", connection="shop", le="+Inf") > 0
    assert total("provider_request_duration_seconds_sum", connection="shop") > 0

    sandbox.inject({"fail": {"status": 503, "body": "down"}}, service="selectel")
    assert total("tasks_ended_total", origin="console") == 0
    api.ended(api.apply(plan_growth(api, workers_of(api, "growing"))))
    assert total("tasks_ended_total", connection="science", origin="console", state="succeeded") == 1
    assert total("tasks_open", origin="console") == 0

    wait_until("the outage to show", lambda: total("connection_up", connection="shop") == 0)
    assert total("provider_requests_total", connection="shop", outcome="failed") > 0
    assert total("connection_up", connection="science") == 1


def test_metrics_show_only_what_the_token_may_see(start_sandbox, start_server):
    server = start_server(start_sandbox("--provider", "magnum", "--clusters", "4").config())
    server.api().wait_for_sync()
    token = server.run("token", "create", "--name", "scraper", "--role", "viewer", "--connection", "staging")
    assert {it.labels.get("connection") for it in scrape(server, token)} == {None, "staging"}
    assert httpx.get(f"{server.origin}/metrics").status_code == 401
