//! The warnings before a kubeconfig, and its download.

use leptos::prelude::*;
use quarterdeck_core::api::{ClusterDetail, Problem};

use super::diff::consequences;
use crate::api::Request;
use crate::query::Query;
use crate::ui::{Buttons, Form, Notice, Shape, Tone, all, loaded, nothing, overlay};
use crate::{browser, router};

pub fn dialog(id: String) -> AnyView {
    let cluster = Query::<ClusterDetail>::once(move || format!("/clusters/{id}"));
    let body = loaded(cluster.source, move || cluster.get().map_or_else(nothing, |detail| form(&detail)));
    overlay(Shape::Centred, "Download a kubeconfig".into(), body)
}

fn form(detail: &ClusterDetail) -> AnyView {
    let (resource, form) = (&detail.cluster.resource, Form::unchecked());
    if let Some(reason) = &detail.kubeconfig.unavailable {
        let notice = Notice::new(Tone::Warn, "There can be no kubeconfig now").say(Some(reason));
        return view! { <div class="form-body">{notice.view()}</div> }.into_any();
    }
    let about = format!("For {}, through the connection {}.", resource.name, resource.connection);
    let body = all([
        view! { <p>{about}</p> }.into_any(),
        consequences(detail.kubeconfig.notices.clone(), Tone::Warn),
    ]);
    let request = Request::post(format!("/clusters/{}/kubeconfig", resource.id));
    form.view(body, Buttons::new("Download").cancel(), move || {
        form.send(request.clone(), |reply| {
            browser::save_file(reply.file_name.as_deref().unwrap_or("kubeconfig.yaml"), &reply.text)
                .map_err(|_| Problem {
                    detail: "The browser did not save the file.".to_owned(),
                    ..Problem::default()
                })?;
            router::finish_overlay();
            Ok(())
        });
    })
}
