"""What the lab pretends: a cluster driver, and the lists Nova, Glance and Neutron would give."""

import contextlib
import time
import uuid
from types import SimpleNamespace
from typing import ClassVar

from magnum.common import clients, exception
from magnum.common.context import RequestContext as Context
from magnum.drivers.common import driver
from magnum.objects import Cluster, ClusterTemplate, NodeGroup
from magnum.service import periodic
from openstack import exceptions as sdk_errors
from openstack.image.v2.image import Image
from oslo_service import loopingcall

FLAVORS = ["m1.small", "m1.medium", "m1.large"]
IMAGES = ["ubuntu-kube"]
KEYPAIRS = ["lab-key"]
FAILURE = "Quota exceeded for cores: requested 8, but already used 20 of 20 cores"
BUSY = ["CREATE_IN_PROGRESS", "UPDATE_IN_PROGRESS", "DELETE_IN_PROGRESS"]

settings = SimpleNamespace(delay=None, api_address=None)
due: dict[str, float] = {}  # cluster uuid -> when its running operation ends


def named(*names: str) -> list[SimpleNamespace]:
    return [SimpleNamespace(id=name, name=name, disk=40) for name in names]


class OtherServices:
    """Answers the look-ups made by Magnum's own, unchanged validators."""

    def flavors(self) -> list[SimpleNamespace]:
        return named(*FLAVORS)

    def get_keypair(self, name: str) -> None:
        if name not in KEYPAIRS:
            raise sdk_errors.NotFoundException(name)

    def find_image(self, name: str, ignore_missing: bool = False) -> Image:
        if name not in IMAGES:
            raise sdk_errors.NotFoundException(name)
        return Image(id=name, name=name, os_distro="ubuntu")

    def networks(self, is_router_external: bool = False) -> list[SimpleNamespace]:
        return named("public") if is_router_external else named("public", "private")

    def subnets(self) -> list[SimpleNamespace]:
        return named("private-subnet")


def install(delay: float, api_address: str) -> None:
    settings.delay, settings.api_address = delay, api_address
    for service in ("nova", "glance", "neutron"):
        setattr(clients.OpenStackClients, service, lambda self: OtherServices())


def begin(cluster: Cluster) -> None:
    due[cluster.uuid] = time.monotonic() + settings.delay


def finish(item: Cluster | NodeGroup, failed: bool) -> None:
    """Move a cluster or node group from X_IN_PROGRESS to X_FAILED or X_COMPLETE."""
    action = item.status.split("_")[0]
    item.status = f"{action}_FAILED" if failed else f"{action}_COMPLETE"
    item.status_reason = FAILURE if failed else None


class LabDriver(driver.Driver):  # type: ignore[misc]  # Magnum has no type information
    """Builds nothing; each operation ends after the configured delay."""

    provides: ClassVar = [{"server_type": "vm", "os": "ubuntu", "coe": "kubernetes"}]

    def create_cluster(self, context: Context, cluster: Cluster, cluster_create_timeout: int) -> None:
        cluster.stack_id = str(uuid.uuid4())
        begin(cluster)

    def update_cluster(
        self, context: Context, cluster: Cluster, scale_manager: object = None, rollback: bool = False
    ) -> None:
        begin(cluster)

    def resize_cluster(
        self,
        context: Context,
        cluster: Cluster,
        resize_manager: object,
        node_count: int,
        nodes_to_remove: list[str],
        nodegroup: NodeGroup | None = None,
    ) -> None:
        begin(cluster)

    def upgrade_cluster(
        self,
        context: Context,
        cluster: Cluster,
        cluster_template: ClusterTemplate,
        max_batch_size: int,
        nodegroup: NodeGroup,
        scale_manager: object = None,
        rollback: bool = False,
    ) -> None:
        tag = {k: v for k, v in cluster_template.labels.items() if k == "kube_tag"}
        if nodegroup.is_default:
            cluster.cluster_template_id = cluster_template.uuid
            cluster.labels = {**cluster.labels, **tag}
        for group in cluster.nodegroups:
            if group.uuid == nodegroup.uuid or (group.is_default and nodegroup.is_default):
                group.labels = {**group.labels, **tag}
                group.save()
        begin(cluster)

    def delete_cluster(self, context: Context, cluster: Cluster) -> None:
        begin(cluster)

    def create_nodegroup(self, context: Context, cluster: Cluster, nodegroup: NodeGroup) -> None:
        nodegroup.stack_id = str(uuid.uuid4())
        begin(cluster)

    def update_nodegroup(self, context: Context, cluster: Cluster, nodegroup: NodeGroup) -> None:
        begin(cluster)

    def delete_nodegroup(self, context: Context, cluster: Cluster, nodegroup: NodeGroup) -> None:
        nodegroup.save()
        begin(cluster)

    def rotate_ca_certificate(self, context: Context, cluster: Cluster) -> None:
        begin(cluster)

    def rotate_credential(self, context: Context, cluster: Cluster) -> None:
        cluster.user_id = context.user_id  # the caller becomes the owner
        cluster.status = "UPDATE_IN_PROGRESS"
        cluster.save()
        begin(cluster)

    def create_federation(self, context: Context, federation: object) -> None:
        raise exception.NotSupported(operation="federation")

    update_federation = delete_federation = create_federation

    def update_cluster_status(self, context: Context, cluster: Cluster, use_admin_ctx: bool = False) -> None:
        if cluster.status == "DELETE_IN_PROGRESS":
            finish(cluster, failed=False)  # Magnum then removes the rows itself
            return
        doomed = "fail" in cluster.name
        failed = doomed
        for group in cluster.nodegroups:
            if group.status == "DELETE_IN_PROGRESS":
                group.destroy()
                continue
            if group.status in BUSY:
                finish(group, doomed or "fail" in group.name)
            if group.status.endswith("_FAILED"):
                failed = True
            else:
                # 192.0.2.0/24 is reserved for documentation.
                group.node_addresses = [
                    f"192.0.2.{(group.id * 16 + n) % 254 + 1}" for n in range(group.node_count)
                ]
            group.save()
        finish(cluster, failed)
        if not doomed:
            well = "sick" not in cluster.name
            cluster.api_address = settings.api_address
            cluster.coe_version = cluster.labels.get("kube_tag")
            cluster.health_status = "HEALTHY" if well else "UNHEALTHY"
            cluster.health_status_reason = {"api": "ok", f"{cluster.name}-node-0.Ready": str(well)}
        cluster.save()


class StatusPoller:
    """Runs Magnum's own status job as soon as an operation is due, not every ten seconds."""

    def poll_statuses(self, context: Context) -> None:
        for cluster in Cluster.list(context, filters={"status": BUSY}):
            if "stuck" in cluster.name and cluster.status == "CREATE_IN_PROGRESS":
                continue
            if time.monotonic() >= due.get(cluster.uuid, 0):
                due.pop(cluster.uuid, None)
                with contextlib.suppress(loopingcall.LoopingCallDone):
                    periodic.ClusterUpdateJob(context, cluster).update_status()
