//! The one way to change anything: a form drawn from a field table, a review of its plan, then progress.

mod choices;
mod controls;
mod diff;
mod download;
mod draft;
mod entry;
mod flow;
mod group;
mod kubeconfig;
mod map;
mod offers;
mod progress;
mod purpose;
mod report;
mod review;
mod rows;
mod sheet;
mod slot;
mod standing;
mod steering;
mod timeline;

pub use diff::{changes, conflicts, consequences};
pub use flow::Flow;
use leptos::prelude::*;
pub use offers::{
    CREATE_CLUSTER, cluster_actions, connection_actions, create_cluster, fleet_actions, item_actions, known,
    node_actions, shelf_actions, try_again, vizier_actions,
};
pub use purpose::{Purpose, at_most};
use quarterdeck_core::resource::Kind;
pub use report::{Followed, read_task};

use crate::parts::{self, Part, part};
use crate::route::Overlay;
use crate::router;
use crate::ui::{self, Shape, nothing};

const PROGRESS: &str = "task.progress";
/// The plain download, which is no action. A provider may have a `cluster.kubeconfig` with a form beside it.
const KUBECONFIG: &str = "kubeconfig";

/// The overlays that can open over any page.
pub fn overlay(Overlay { name, on, .. }: Overlay) -> AnyView {
    let part: Part = match name.as_str() {
        _ if on.is_empty() => return nothing(),
        PROGRESS => part!(history, progress::panel),
        KUBECONFIG => part!(history, kubeconfig::dialog),
        _ if offers::known(&name).is_some() => part!(forms, panel),
        _ => return nothing(),
    };
    parts::overlay(part, on)
}

/// The action that the address names, from its form on.
fn panel(target: String) -> AnyView {
    let Overlay { name, like, region, .. } = router::overlay();
    let steers = offers::known(&name).is_some_and(|action| action.target == Kind::Task);
    let region = RwSignal::new(region);
    let flow = Flow::new(name, target.into(), region.into(), like);
    let choose = Callback::new(move |name| region.set(name));
    let placement = ui::when(
        move || !flow.is_reviewing() && flow.context.map(|context| context.regions.len() > 1),
        move || view! { <div class="form-body placement">{flow.region_choice(choose)}</div> }.into_any(),
    );
    let steps = match steers {
        true => flow.view(steering::back, || steering::back("")),
        false => flow.view(|task| router::replace(&Overlay::link(PROGRESS, task)), router::close_overlay),
    };
    ui::overlay(Shape::Panel, flow.title(), ui::all([placement, steps]))
}
