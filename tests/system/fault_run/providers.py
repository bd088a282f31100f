"""For each provider: how to ask for each kind of change, the request that it calls for, and its result."""

from dataclasses import dataclass, field
from typing import Any

from support.sandbox import Sandbox

from fault_run.records import Json, Write


@dataclass
class Ask:
    action: str
    input: Json
    writes: list[Write]
    #: A part of the provider's own document once the work is over. None for a deletion.
    result: Json | None
    options: Json = field(default_factory=dict)
    secrets: Json = field(default_factory=dict)


class Cluster:
    """A cluster with one fleet of ours. Each method that gives an `Ask` is named after its action."""

    provider: str
    connection: str
    #: What can be asked between making the fleet and deleting it.
    edits: tuple[str, ...]
    clusters_path = "/v1/clusters"
    fleets_word: str
    id_key = "id"

    def __init__(self, sandbox: Sandbox, name: str) -> None:
        self.sandbox, self.name = sandbox, name
        #: The provider's ids, once they are known.
        self.id = self.fleet_id = ""

    def add_fleet(self) -> None:
        """Makes the fleet behind the console's back."""
        raise NotImplementedError

    def read_fleet(self) -> Json | None:
        raise NotImplementedError

    def id_of_fleet(self, document: Json) -> str:
        return str(document[self.id_key])

    def read(self) -> Json | None:
        return self.find("cluster")

    def find(self, command: str, **which: str) -> Json | None:
        found: Json | None = self.sandbox.find(self.provider, command, cluster=self.id or self.name, **which)
        return found

    def command(self, command: str, **arguments: Any) -> Any:
        return self.sandbox.command(self.provider, command, cluster=self.id, **arguments)

    def ask(self, action: str, number: int) -> Ask:
        """`number` is above 1, and differs for each change to the cluster."""
        ask: Ask = getattr(self, action.replace(".", "_"))(number)
        return ask

    def write(self, method: str, path: str, body: Any = None) -> list[Write]:
        return [Write(self.provider, method, path, body)]

    @property
    def path(self) -> str:
        return f"{self.clusters_path}/{self.id}"

    @property
    def fleets_path(self) -> str:
        return f"{self.path}/{self.fleets_word}"

    @property
    def fleet_path(self) -> str:
        return f"{self.fleets_path}/{self.fleet_id}"

    def cluster_delete(self, _: int) -> Ask:
        return Ask("cluster.delete", {}, self.write("DELETE", self.path), None)

    def fleet_delete(self, _: int) -> Ask:
        return Ask("fleet.delete", {}, self.write("DELETE", self.fleet_path), None)


class Magnum(Cluster):
    provider, connection, fleets_word, id_key = "magnum", "science", "nodegroups", "uuid"
    edits = ("fleet.scale", "fleet.edit", "cluster.upgrade")

    def add_fleet(self) -> None:
        self.command("add_group", name="work", node_count=1)

    def read_fleet(self) -> Json | None:
        return self.find("group", group="work")

    def cluster_create(self, _: int) -> Ask:
        body = {"name": self.name, "cluster_template_id": "k8s-v1.31.4"}
        writes = self.write("POST", self.clusters_path, {"name": self.name})
        return Ask("cluster.create", body, writes, {"status": "CREATE_COMPLETE"})

    def cluster_upgrade(self, _: int) -> Ask:
        template = self.sandbox.command("magnum", "template", template="k8s-v1.32.1")["uuid"]
        body = {"cluster_template": template}
        result = {"cluster_template_id": template, "status": "UPDATE_COMPLETE"}
        return Ask("cluster.upgrade", body, self.write("POST", f"{self.path}/actions/upgrade", body), result)

    def fleet_create(self, _: int) -> Ask:
        body = {"name": "work", "node_count": 1}
        writes = self.write("POST", self.fleets_path, body)
        return Ask("fleet.create", body, writes, {"status": "CREATE_COMPLETE"})

    def fleet_scale(self, size: int) -> Ask:
        writes = self.write(
            "POST", f"{self.path}/actions/resize", {"node_count": size, "nodegroup": self.fleet_id}
        )
        return Ask("fleet.scale", {"size": size}, writes, {"node_count": size, "status": "UPDATE_COMPLETE"})

    def fleet_edit(self, number: int) -> Ask:
        patch = {"max_node_count": 50 + number}
        writes = self.write("PATCH", self.fleet_path, [{"path": "/max_node_count", "value": 50 + number}])
        return Ask("fleet.edit", patch, writes, patch)


class Selectel(Cluster):
    provider, connection, fleets_word = "selectel", "shop", "nodegroups"
    edits = ("fleet.scale", "fleet.edit", "cluster.edit", "cluster.upgrade")

    def add_fleet(self) -> None:
        self.command("add_group", count=1)

    def read_fleet(self) -> Json | None:
        groups = self.sandbox.find(self.provider, "groups", cluster=self.id) or []
        return next((group | {"count": len(group["nodes"])} for group in groups), None)

    def cluster_create(self, _: int) -> Ask:
        body = {"name": self.name, "kube_version": "1.32.7", "region": "ru-3"}
        writes = self.write("POST", self.clusters_path, {"cluster": body})
        return Ask("cluster.create", body, writes, {"status": "ACTIVE"})

    def cluster_edit(self, number: int) -> Ask:
        patch = {"maintenance_window_start": f"04:{number:02}:00"}
        return Ask("cluster.edit", patch, self.write("PUT", self.path, {"cluster": patch}), patch)

    def cluster_upgrade(self, _: int) -> Ask:
        writes = self.write("POST", f"{self.path}/upgrade-patch-version")
        return Ask("cluster.upgrade", {"level": "patch"}, writes, {"kube_version": "1.32.10"})

    def fleet_create(self, _: int) -> Ask:
        body = {"count": 1, "availability_zone": "ru-3a", "cpus": 4, "ram_mb": 8192}
        body |= {"volume_gb": 40, "volume_type": "fast.ru-3a"}
        writes = self.write("POST", self.fleets_path, {"nodegroup": body})
        return Ask("fleet.create", body, writes, {"status": "ACTIVE"})

    def fleet_scale(self, size: int) -> Ask:
        writes = self.write("POST", f"{self.fleet_path}/resize", {"nodegroup": {"desired": size}})
        return Ask("fleet.scale", {"size": size}, writes, {"count": size, "status": "ACTIVE"})

    def fleet_edit(self, number: int) -> Ask:
        patch = {"labels": {"edit": f"n{number}"}}
        return Ask("fleet.edit", patch, self.write("PUT", self.fleet_path, {"nodegroup": patch}), patch)


class Cloudfleet(Cluster):
    provider, connection, fleets_word = "cloudfleet", "edge", "fleets"
    edits = ("fleet.edit", "cluster.edit")

    def add_fleet(self) -> None:
        self.command("add_fleet", id="work")

    def read_fleet(self) -> Json | None:
        return self.find("fleet", fleet="work")

    def cluster_create(self, _: int) -> Ask:
        body = {"name": self.name, "region": "europe-central-1a", "tier": "pro"}
        writes = self.write("POST", self.clusters_path, body)
        return Ask("cluster.create", body, writes, {"status": "deployed"})

    def cluster_edit(self, number: int) -> Ask:
        patch = {"name": f"{self.name}-{number}"}
        return Ask("cluster.edit", patch, self.write("PUT", self.path, patch), patch | {"status": "deployed"})

    def fleet_create(self, _: int) -> Ask:
        key = self.name.replace("-", "").ljust(64, "k")
        body = {"id": "work", "hetzner": {"enabled": True, "apiKey": key}}
        writes = self.write("POST", self.fleets_path, body)
        return Ask("fleet.create", body, writes, {"ready": True}, secrets={"/hetzner/apiKey": key})

    def fleet_edit(self, number: int) -> Ask:
        patch: Json = {"limits": {"cpu": 50 + number}}
        return Ask("fleet.edit", patch, self.write("PUT", self.fleet_path, patch), patch | {"ready": True})


class Ack(Cluster):
    provider, connection, fleets_word, id_key = "ack", "asia", "nodepools", "cluster_id"
    edits = ("fleet.scale", "fleet.edit", "cluster.edit", "cluster.upgrade")
    clusters_path = "/clusters"

    def add_fleet(self) -> None:
        self.command("add_pool", name="work", count=1)

    def read_fleet(self) -> Json | None:
        return self.find("pool", pool="work")

    def id_of_fleet(self, document: Json) -> str:
        return str(document["nodepool_info"]["nodepool_id"])

    def cluster_create(self, _: int) -> Ask:
        body = {
            "name": self.name,
            "region_id": "cn-hangzhou",
            "kubernetes_version": "1.32.7-aliyun.1",
            "vpcid": "vpc-1",
            "vswitch_ids": ["vsw-1"],
            "service_cidr": "172.21.0.0/20",
            "container_cidr": "172.20.0.0/16",
            "addons": [{"name": "flannel"}],
        }
        writes = self.write("POST", self.clusters_path, body)
        return Ask("cluster.create", body, writes, {"state": "running"})

    def cluster_edit(self, number: int) -> Ask:
        name = f"{self.name}-{number}"
        writes = self.write("PUT", f"/api/v2{self.path}", {"cluster_name": name})
        return Ask("cluster.edit", {"name": name}, writes, {"name": name})

    def cluster_upgrade(self, _: int) -> Ask:
        """Two steps, if there is a fleet."""
        body = {"next_version": "1.33.3-aliyun.1"}
        writes = self.write("POST", f"/api/v2{self.path}/upgrade", body)
        writes += self.write("POST", f"{self.fleet_path}/upgrade") if self.fleet_id else []
        return Ask(
            "cluster.upgrade", body, writes, {"current_version": "1.33.3-aliyun.1", "state": "running"}
        )

    def fleet_create(self, _: int) -> Ask:
        machines = {"instance_types": ["ecs.g7.xlarge"], "vswitch_ids": ["vsw-1"], "desired_size": 1}
        body = {
            "nodepool_info": {"name": "work"},
            "scaling_group": machines | {"instance_charge_type": "PostPaid"},
        }
        writes = self.write("POST", self.fleets_path, body)
        return Ask("fleet.create", body, writes, {"status": {"state": "active"}})

    def fleet_scale(self, size: int) -> Ask:
        patch: Json = {"scaling_group": {"desired_size": size}}
        writes = self.write("PUT", self.fleet_path, patch)
        return Ask("fleet.scale", {"size": size}, writes, patch | {"status": {"state": "active"}})

    def fleet_edit(self, number: int) -> Ask:
        patch = {"kubernetes_config": {"labels": [{"key": "edit", "value": f"n{number}"}]}}
        return Ask("fleet.edit", patch, self.write("PUT", self.fleet_path, patch), patch)

    def fleet_delete(self, _: int) -> Ask:
        return Ask("fleet.delete", {}, self.write("DELETE", self.fleet_path), None, options={"force": True})


PROVIDERS: tuple[type[Cluster], ...] = (Magnum, Selectel, Cloudfleet, Ack)
