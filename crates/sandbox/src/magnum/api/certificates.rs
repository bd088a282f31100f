//! A cluster's CA, which only the cluster's creator may see or use.

use serde_json::{Value, json};

use super::input::{self, Input};
use super::{Answer, Cloud, Context, Reach, Refusal};
use crate::magnum::authority::Authority;
use crate::magnum::model::links;
use crate::wire::Reply;

pub fn show(cloud: &mut Cloud, context: &Context, cluster: &str) -> Answer {
    let (mut body, authority) = open(cloud, context, cluster, "certificate:get")?;
    body["pem"] = json!(authority.pem());
    Ok(Reply::json(200, &body))
}

pub fn sign(cloud: &mut Cloud, context: &Context) -> Answer {
    let input = Input::read(context.call, "certificate", "cluster_uuid csr pem ca_cert_type", "links")?;
    let cluster = input::required("cluster_uuid", input.text("cluster_uuid")?)?;
    let (mut body, authority) = open(cloud, context, &cluster, "certificate:create")
        .map_err(|refusal| if refusal.status == 404 { refusal.with_status(400) } else { refusal })?;
    let csr: String =
        input.get("csr")?.ok_or_else(|| Refusal::new(500, "Cannot load 'csr' in the base class"))?;
    let pem = authority.sign(&csr).map_err(|error| match error {
        // Magnum adds a Subject Key Identifier of its own, and trips over the caller's.
        rcgen::Error::UnsupportedExtension => Refusal::new(500, "This extension has already been set."),
        _ => Refusal::bad(format!("Received invalid csr b'{csr}'.")),
    })?;
    (body["csr"], body["pem"]) = (json!(csr), json!(pem));
    Ok(Reply::json(201, &body))
}

/// The start of a reply, and the cluster's CA.
fn open<'c>(
    cloud: &'c mut Cloud,
    context: &Context,
    name: &str,
    rule: &str,
) -> Result<(Value, &'c Authority), Refusal> {
    let (key, _) = context.cluster(cloud, name, Reach::OwnProject)?;
    context.allow(rule)?;
    let own = cloud.clusters.get_mut(&key).filter(|cluster| cluster.row.user_id == context.caller.user_id);
    let cluster = own.ok_or_else(|| Refusal::policy(rule))?;
    let authority = match cluster.authority.take() {
        Some(authority) => authority,
        None => {
            Box::new(Authority::new(&cluster.row.name).map_err(|error| Refusal::new(500, error.to_string()))?)
        }
    };
    let uuid = &cluster.row.uuid;
    let body = json!({"cluster_uuid": uuid, "links": links(&cloud.url, &format!("certificates/{uuid}"))});
    Ok((body, cluster.authority.insert(authority)))
}
