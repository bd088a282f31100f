//! The one way to change anything: a form drawn from a field table, a review of its plan, then progress.

mod controls;
mod diff;
mod draft;
mod flow;
mod kubeconfig;
mod map;
mod offers;
mod progress;
mod review;
mod sheet;

pub use diff::{changes, conflicts, consequences};
pub use flow::Flow;
use leptos::prelude::*;
pub use offers::{CREATE_CLUSTER, cluster_actions, create_cluster, fleet_actions, try_again};
pub use progress::{stages, task_notice};

use crate::route::Overlay;
use crate::router;
use crate::ui::{self, Shape, nothing};

const PROGRESS: &str = "task.progress";
const KUBECONFIG: &str = "cluster.kubeconfig";

/// The overlays that can open over any page.
pub fn overlay(Overlay { name, on, like }: Overlay) -> AnyView {
    match name.as_str() {
        _ if on.is_empty() => nothing(),
        PROGRESS => progress::panel(on),
        KUBECONFIG => kubeconfig::dialog(on),
        _ if is_action(&name) => {
            let flow = Flow::new(name, on.into(), Signal::default(), like);
            let body =
                flow.view(|task| router::replace(&Overlay::link(PROGRESS, task)), router::close_overlay);
            ui::overlay(Shape::Panel, flow.title(), body)
        }
        _ => nothing(),
    }
}

fn is_action(name: &str) -> bool {
    quarterdeck_core::provider::providers().iter().any(|provider| provider.action(name).is_some())
}
