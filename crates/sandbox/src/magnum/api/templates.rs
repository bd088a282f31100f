//! Cluster templates, which are public and cannot be changed here.

use super::paging::Listing;
use super::{Answer, Cloud, Context, Refusal};
use crate::magnum::catalog::{TEMPLATES, Template};
use crate::wire::Reply;

pub fn list(cloud: &Cloud, context: &Context) -> Answer {
    context.allow("clustertemplate:get_all")?;
    let listing = Listing {
        name: "clustertemplates",
        kind: "ClusterTemplate",
        filters: &[],
        items: TEMPLATES.into(),
        has_uuid: &|template: &Template, uuid| template.uuid() == uuid,
        is_listed: &|_| true,
        document: &|template| template.document(&cloud.url),
        abridge: |document| document,
    };
    listing.page(cloud, context.call)
}

pub fn show(cloud: &Cloud, context: &Context, name: &str) -> Answer {
    context.allow("clustertemplate:get")?;
    Ok(Reply::json(200, &find(name)?.document(&cloud.url)))
}

pub fn find(name: &str) -> Result<Template, Refusal> {
    Template::find(name).ok_or_else(|| Refusal::not_found("ClusterTemplate", name))
}
