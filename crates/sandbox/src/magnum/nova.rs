//! As much of Nova as a console for Magnum reads: the servers behind nodes, flavors and keypairs.

use regex::Regex;
use serde_json::{Value, json};

use super::Magnum;
use super::catalog::{FLAVORS, Flavor, KEYPAIR};
use super::cloud::Cloud;
use super::model::{Cluster, Group, Server};
use crate::invent;
use crate::keystone::{self, Caller};
use crate::wire::{Call, Reply, Service};

pub struct Nova {
    pub magnum: Magnum,
    /// Without `/v2.1`.
    pub url: String,
}

type Node<'a> = (&'a Cluster, &'a Group, &'a Server);

impl Service for Nova {
    fn answer(&self, call: &Call) -> Reply {
        keystone::with_request_id(
            self.route(call).map_or_else(|refusal| refusal, |body| Reply::json(200, &body)),
        )
    }
}

impl Nova {
    fn route(&self, call: &Call) -> Result<Value, Reply> {
        let path = call.segments();
        if path == ["v2.1"] {
            let links = json!([{"rel": "self", "href": format!("{}/v2.1/", self.url)}]);
            let version = json!({"id": "v2.1", "status": "CURRENT", "min_version": "2.1", "version": "2.1", "links": links});
            return Ok(json!({"version": version}));
        }
        let caller = self.magnum.keystone.authenticate(call)?;
        if !caller.has_role("reader") {
            return Err(refusal(403, "forbidden", "Policy doesn't allow this request to be performed."));
        }
        match (call.method.as_str(), path.as_slice()) {
            ("GET", ["v2.1", "servers", "detail"]) => self.list_servers(call, &caller),
            ("GET", ["v2.1", "servers", id]) => {
                let (cloud, wanted) = (self.magnum.cloud(), id.parse().ok());
                let node = nodes(&cloud, &caller, true).find(|(.., server)| Some(server.id) == wanted);
                let missing = || refusal(404, "itemNotFound", &format!("Instance {id} could not be found."));
                Ok(json!({"server": server(node.ok_or_else(missing)?)}))
            }
            ("GET", ["v2.1", "flavors", "detail"]) => Ok(json!({"flavors": FLAVORS.each_ref().map(flavor)})),
            ("GET", ["v2.1", "os-keypairs"]) => {
                let fingerprint = "7e:eb:ab:24:ba:d1:e1:88:ae:9a:fb:66:53:df:d3:bd";
                let keypair = json!({"name": KEYPAIR, "fingerprint": fingerprint, "public_key": "ssh-ed25519 simulated"});
                Ok(json!({"keypairs": [{"keypair": keypair}]}))
            }
            _ => Err(refusal(404, "itemNotFound", "The resource could not be found.")),
        }
    }

    fn list_servers(&self, call: &Call, caller: &Caller) -> Result<Value, Reply> {
        let bad = |message: &str| refusal(400, "badRequest", message);
        let pattern = |name: &str, anchor: &str| {
            let pattern = call.parameter(name).map(|pattern| Regex::new(&format!("{anchor}(?:{pattern})")));
            pattern.transpose().map_err(|_| bad(&format!("Invalid input for query parameters {name}.")))
        };
        // Nova matches an address from its start but not to its end: 10.0.0.1 finds 10.0.0.12 too.
        let (ip, name) = (pattern("ip", "^")?, pattern("name", "")?);
        let cloud = self.magnum.cloud();
        let limit = call.parameter("limit").map(str::parse::<usize>).transpose();
        let limit =
            limit.map_err(|_| bad("Invalid input for query parameters limit."))?.filter(|limit| *limit > 0);
        let limit = limit.unwrap_or(usize::MAX).min(cloud.options.page_limit.max(1));

        let mut nodes = nodes(&cloud, caller, call.parameter("all_tenants").is_some());
        if let Some(marker) = call.parameter("marker") {
            let wanted = marker.parse().ok();
            let found = nodes.find(|(.., server)| Some(server.id) == wanted);
            found.ok_or_else(|| bad(&format!("marker [{marker}] not found")))?;
        }
        let wanted = nodes.filter(|(cluster, group, server)| {
            ip.as_ref().is_none_or(|ip| ip.is_match(&server.address.to_string()))
                && name.as_ref().is_none_or(|name| name.is_match(&server.name(&cluster.row, &group.row)))
        });
        let page: Vec<Node> = wanted.take(limit).collect();
        let mut body = json!({"servers": page.iter().copied().map(server).collect::<Value>()});
        if let Some((.., last)) = page.last().filter(|_| page.len() == limit) {
            let mut query = call.query.clone();
            query.insert("marker".into(), last.id.to_string());
            let query = url::form_urlencoded::Serializer::new(String::new()).extend_pairs(query).finish();
            body["servers_links"] =
                json!([{"rel": "next", "href": format!("{}/v2.1/servers/detail?{query}", self.url)}]);
        }
        Ok(body)
    }
}

/// Unlike Magnum, Nova lists other projects for an admin only when asked to.
fn nodes<'a>(cloud: &'a Cloud, caller: &'a Caller, all_projects: bool) -> impl Iterator<Item = Node<'a>> {
    let everywhere = all_projects && caller.has_role("admin");
    let clusters = cloud
        .clusters
        .values()
        .filter(move |cluster| everywhere || cluster.row.project_id == caller.project_id);
    let groups = clusters.flat_map(|cluster| cluster.groups.iter().map(move |group| (cluster, group)));
    groups.flat_map(|(cluster, group)| group.servers.iter().map(move |server| (cluster, group, server)))
}

fn server((cluster, group, server): Node) -> Value {
    let [.., a, b, c] = server.address.octets();
    let created = format!("{:.0}", server.created_at);
    json!({
        "id": server.id.to_string(),
        "name": server.name(&cluster.row, &group.row),
        "status": "ACTIVE",
        "tenant_id": cluster.row.project_id,
        "user_id": cluster.row.user_id,
        "flavor": {"id": group.row.flavor_id},
        "image": {"id": invent::id_for(&group.row.image_id).to_string()},
        "key_name": cluster.row.keypair,
        "metadata": {},
        "addresses": {"private": [{
            "version": 4,
            "addr": server.address.to_string(),
            "OS-EXT-IPS:type": "fixed",
            "OS-EXT-IPS-MAC:mac_addr": format!("fa:16:3e:{a:02x}:{b:02x}:{c:02x}"),
        }]},
        "OS-EXT-AZ:availability_zone": "nova",
        "OS-EXT-STS:vm_state": "active",
        "created": created,
        "updated": created,
    })
}

/// As in the lab, a flavor's id is its name.
fn flavor(Flavor { name, vcpus, ram_mb, disk_gb }: &Flavor) -> Value {
    json!({
        "id": name, "name": name, "vcpus": vcpus, "ram": ram_mb, "disk": disk_gb, "swap": "",
        "OS-FLV-EXT-DATA:ephemeral": 0, "OS-FLV-DISABLED:disabled": false, "os-flavor-access:is_public": true,
    })
}

fn refusal(status: u16, kind: &str, message: &str) -> Reply {
    Reply::json(status, &json!({kind: {"code": status, "message": message}}))
}
