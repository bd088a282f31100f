"""Drives the simulated ACK with Alibaba's Python SDK, and prints each action that succeeded.

Usage: drive_ack.py SETUP, where SETUP is JSON with the sandbox's addresses and made-up keys.
Tasks must take no time, pages must hold two items, and the estate must be empty.
"""

import inspect
import json
import sys
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from typing import Any

from alibabacloud_cs20151215 import models
from alibabacloud_cs20151215.client import Client
from alibabacloud_tea_openapi import exceptions, utils_models
from darabonba.runtime import RuntimeOptions

SETUP = json.loads(sys.argv[1])
REGION = "cn-hangzhou"
METHODS = {name.replace("_", ""): name for name in dir(Client)}
GROUP = {"instance_types": ["ecs.g7.xlarge"], "vswitch_ids": ["vsw-a"], "instance_charge_type": "PostPaid"}


def connect(key_id: str, secret: str, token: str | None = None) -> Any:
    """With keys given, the SDK looks for no others."""
    assert key_id and secret and SETUP["endpoint"].startswith("127.0.0.1:")
    config = utils_models.Config(
        access_key_id=key_id,
        access_key_secret=secret,
        security_token=token,
        endpoint=SETUP["endpoint"],
        protocol="http",
        region_id=REGION,
    )
    return Client(config)


ACCOUNT = connect(SETUP["id"], SETUP["secret"])


def control(path: str, body: object = None, method: str | None = None) -> Any:
    data = None if body is None else json.dumps(body).encode()
    with urllib.request.urlopen(
        urllib.request.Request(SETUP["control"] + path, data, method=method)
    ) as reply:
        return json.load(reply)


def command(name: str, /, **arguments: object) -> Any:
    return control("/ack", {"command": name, **arguments})


def filled(value: Any) -> Any:
    """The models drop nulls and invent empty lists, so those are not compared."""
    if isinstance(value, dict):
        return {key: inner for key in value if (inner := filled(value[key])) not in (None, [], {})}
    return [filled(item) for item in value] if isinstance(value, list) else value


def parsed(model: Any) -> Any:
    """What a model holds, once each plain field is seen to have its declared type."""
    if isinstance(model, list):
        return [parsed(item) for item in model]
    if not hasattr(model, "to_map"):
        return model
    for name, declared in inspect.get_annotations(type(model).__init__).items():
        value = getattr(model, name)
        if declared in ("str", "int", "bool") and value is not None:
            assert type(value).__name__ == declared, f"{type(model).__name__}.{name} is {value!r}"
        parsed(value)
    return model.to_map()


def call(action: str, /, *path: str, client: Any = ACCOUNT, **fields: object) -> Any:
    """Fails if the reply holds anything that the SDK's model of it does not."""
    method = getattr(client, METHODS[action.lower()])
    takes_request = "request" in inspect.signature(method).parameters
    request = [getattr(models, f"{action}Request")().from_map(fields)] if takes_request else []
    control("/requests", method="DELETE")
    reply = parsed(getattr(method(*path, *request), "body", None))
    sent = json.loads(control("/requests")[0]["reply"] or "null")
    assert filled(reply) == filled(sent), f"{action}: {sent} was read as {reply}"
    print(action)
    return reply


@contextmanager
def refused(code: str) -> Iterator[None]:
    try:
        yield
    except exceptions.ClientException as error:
        assert error.code == code, error
    else:
        raise AssertionError(f"expected {code}")


def clusters() -> str:
    assert REGION in [region["regionId"] for region in call("DescribeRegions")["regions"]]
    kind = {"Region": REGION, "ClusterType": "ManagedKubernetes"}
    version = call("DescribeKubernetesVersionMetadata", **kind)[-1]["version"]
    wanted: dict[str, Any] = {
        "name": "生产-web",
        "region_id": REGION,
        "kubernetes_version": version,
        "vpcid": "vpc-a",
        "addons": [{"name": "terway-eniip"}],
        "endpoint_public_access": True,
        "deletion_protection": True,
        "client_token": "once",
        "nodepools": [{"nodepool_info": {"name": "first"}, "scaling_group": GROUP | {"desired_size": 1}}],
    }
    cluster: str = call("CreateCluster", **wanted)["cluster_id"]
    assert call("CreateCluster", **wanted)["cluster_id"] == cluster
    [listed] = call("DescribeClustersForRegion", REGION, name="生产")["clusters"]
    assert (listed["cluster_id"], listed["state"], listed["size"]) == (cluster, "running", 1)
    assert call("DescribeClustersForRegion", REGION, name="a b*c~d+e")["clusters"] == []

    call("ModifyCluster", cluster, cluster_name="web", maintenance_window={"enable": True, "duration": "3h"})
    [entry] = call(
        "DescribeKubernetesVersionMetadata", **kind, KubernetesVersion=version, QueryUpgradableVersion=True
    )
    [newer] = entry["upgradable_versions"]
    call("UpgradeCluster", cluster, next_version=newer, master_only=True)
    detail = call("DescribeClusterDetail", cluster)
    assert (detail["name"], detail["current_version"]) == ("web", newer)
    assert detail["maintenance_window"]["duration"] == "3h"

    for minutes, lifetime in [(15, timedelta(minutes=15)), (None, timedelta(days=1095))]:
        before = datetime.now(UTC).replace(microsecond=0)
        issued = call("DescribeClusterUserKubeconfig", cluster, TemporaryDurationMinutes=minutes)
        assert before <= datetime.fromisoformat(issued["expiration"]) - lifetime <= datetime.now(UTC)
        assert json.loads(detail["master_url"])["api_server_endpoint"] in issued["config"]
    return cluster


def tags(cluster: str) -> None:
    about: dict[str, Any] = {"region_id": REGION, "resource_type": "CLUSTER", "resource_ids": [cluster]}

    def listed(**more: object) -> list[str]:
        page = call("ListTagResources", **about | more)
        rest = listed(**more | {"next_token": page["next_token"]}) if page["next_token"] else []
        return [tag["tag_key"] for tag in page["tag_resources"]["tag_resource"]] + rest

    team = {"key": "团队 name", "value": "data eng+交易"}
    call("TagResources", **about, tags=[team, {"key": "env", "value": "prod"}])
    assert listed() == ["ack.aliyun.com", "团队 name", "env"]
    assert listed(tags=[team]) == ["团队 name"]
    call("UntagResources", **about, tag_keys=["团队 name"])
    assert listed() == ["ack.aliyun.com", "env"]
    call("ModifyClusterTags", cluster, body=[{"key": "only", "value": "this"}])
    assert listed() == ["ack.aliyun.com", "only"]


def pools(cluster: str) -> str:
    group = GROUP | {"desired_size": 2, "login_password": "Made-up-1"}
    created = call("CreateClusterNodePool", cluster, nodepool_info={"name": "计算"}, scaling_group=group)
    pool: str = created["nodepool_id"]
    call("ScaleClusterNodePool", cluster, pool, count=3)
    labels = [{"key": "role", "value": "a b"}]
    call("ModifyClusterNodePool", cluster, pool, kubernetes_config={"labels": labels})
    [listed] = call("DescribeClusterNodePools", cluster, NodepoolName="计算")["nodepools"]
    assert (listed["status"]["total_nodes"], listed["kubernetes_config"]["labels"]) == (5, labels)
    assert listed["scaling_group"]["login_password"] == "******"

    page = call("DescribeClusterNodes", cluster, nodepool_id=pool, pageNumber="2", pageSize="100")
    assert page["page"] == {"page_number": 2, "page_size": 2, "total_count": 5}
    names, ids = ([node[key] for node in page["nodes"]] for key in ("node_name", "instance_id"))
    repair = call(
        "RepairClusterNodePool", cluster, pool, nodes=names, operations=[{"operation_id": "restart.kubelet"}]
    )
    assert [item["data"] for item in call("DescribeTaskInfo", repair["task_id"])["task_result"]] == ids
    call("RemoveNodePoolNodes", cluster, pool, instance_ids=ids, drain_node=True, release_node=True)
    assert command("released", cluster=cluster) == ids

    first = call("DescribeClusterNodePools", cluster)["nodepools"][0]["nodepool_info"]["nodepool_id"]
    version = call("DescribeClusterDetail", cluster)["current_version"]
    call("UpgradeClusterNodepool", cluster, first, kubernetes_version=version)
    assert call("DescribeClusterNodePoolDetail", cluster, first)["node_components"][0]["version"] == version
    with refused("ErrorNodePoolNotEmpty"):
        call("DeleteClusterNodepool", cluster, first, force=False)
    call("DeleteClusterNodepool", cluster, first, force=True)
    with refused("ErrorNodePoolNotFound"):
        call("DescribeClusterNodePoolDetail", cluster, first)
    return pool


def rollout(cluster: str, pool: str) -> None:
    command("hold_operations")
    kubelet = {"maxPods": 64, "evictionHard": {"memory.available": "300Mi"}}
    policy = {"max_parallelism": 1}
    begun = call("ModifyNodePoolNodeConfig", cluster, pool, kubelet_config=kubelet, rolling_policy=policy)
    task = begun["task_id"]
    for action, during, after in [
        ("PauseTask", "pausing", "paused"),
        ("ResumeTask", "resuming", "running"),
        ("CancelTask", "cancelling", "canceled"),
    ]:
        call(action, task)
        assert call("DescribeTaskInfo", task)["state"] == during
        command("step")
        assert call("DescribeTaskInfo", task)["state"] == after
    command("release_operations")
    results = call("DescribeTaskInfo", task)["task_result"]
    assert [item["status"] for item in results] == ["success", "success", "initial"]
    node_config = call("DescribeClusterNodePoolDetail", cluster, pool)["node_config"]
    assert filled(node_config["kubelet_configuration"]) == kubelet

    command("fail_next", message="库存不足")
    call("ScaleClusterNodePool", cluster, pool, count=1)
    failed, canceled = call("DescribeClusterTasks", cluster)["tasks"]
    assert (failed["error"]["message"], canceled["task_id"]) == ("库存不足", task)
    events = call("DescribeClusterEvents", cluster, task_id=task)["events"]
    assert [event["data"]["reason"] for event in events] == ["Canceled", "Started"]


def policies(cluster: str) -> None:
    name = command("add_policy", cluster=cluster, policy="ACKAllowedRepos", parameters="repos: [a]")["id"]
    change: dict[str, Any] = {"action": "deny", "namespaces": ["a", "b"], "parameters": {"repos": ["b"]}}
    call("ModifyPolicyInstance", cluster, "ACKAllowedRepos", instance_name=name, **change)
    [instance] = call("DescribePolicyInstances", cluster)
    assert (instance["policy_action"], instance["policy_scope"]) == ("deny", "a,b")
    assert json.loads(instance["policy_parameters"]) == change["parameters"]


def gateway(cluster: str) -> None:
    # STS has an SDK of its own, on the same runtime. This is the call that it makes.
    assume_role = utils_models.Params(
        action="AssumeRole",
        version="2015-04-01",
        protocol="HTTP",
        pathname="/",
        method="POST",
        auth_type="AK",
        style="RPC",
        req_body_type="formData",
        body_type="json",
    )
    request = utils_models.OpenApiRequest(query={"RoleArn": SETUP["role"], "RoleSessionName": "sdk"})
    issued = ACCOUNT.call_api(assume_role, request, RuntimeOptions())["body"]["Credentials"]
    keys = [issued[key] for key in ("AccessKeyId", "AccessKeySecret", "SecurityToken")]
    call("DescribeClusterDetail", cluster, client=connect(*keys))
    command("revoke_tokens")
    for code, client in [
        ("InvalidSecurityToken.Expired", connect(*keys)),
        ("InvalidSecurityToken.MismatchWithAccessKey", connect(*keys[:2])),
        ("SignatureDoesNotMatch", connect(SETUP["id"], "wrong")),
        ("InvalidAccessKeyId.NotFound", connect("UNKNOWN", SETUP["secret"])),
    ]:
        with refused(code):
            call("DescribeClusterDetail", cluster, client=client)
    with refused("InvalidApi.Offline"):
        call("DescribeClustersV1")

    command("throttle", calls=1, retry_after_ms=1500)
    try:
        call("DescribeClusterDetail", cluster)
    except exceptions.ThrottlingException as error:
        assert (error.status_code, error.retry_after) == (400, 1500)
    else:
        raise AssertionError("expected to be throttled")


def deletion(cluster: str) -> None:
    resources = call("DescribeClusterResources", cluster, with_addon_resources=True)
    ids = {resource["resource_type"]: resource["instance_id"] for resource in resources}
    with refused("ErrorDeletionProtection"):
        call("DeleteCluster", cluster)
    call("ModifyCluster", cluster, deletion_protection=False)
    options = [{"resource_type": "ALB", "delete_mode": "delete"}]
    call(
        "DeleteCluster",
        cluster,
        retain_all_resources=False,
        retain_resources=[ids["SLB"]],
        delete_options=options,
    )
    released = command("released", cluster=cluster)
    kinds = {kind for kind in ids if ids[kind] in released}
    assert kinds == {"ALB", "ALIYUN::ECS::SecurityGroup", "ALIYUN::VPC::NatGateway"}
    with refused("ErrorClusterNotFound"):
        call("DescribeClusterDetail", cluster)


def main() -> None:
    cluster = clusters()
    tags(cluster)
    rollout(cluster, pools(cluster))
    policies(cluster)
    gateway(cluster)
    deletion(cluster)


if __name__ == "__main__":
    main()
