//! What clusters, fleets, nodes and items show alike.

use leptos::prelude::*;
use quarterdeck_core::api::{Resource, Section};
use quarterdeck_core::resource::Phase;
use quarterdeck_core::task::Fault;
use quarterdeck_core::time::Time;

use crate::route::Route;
use crate::ui::{Action, Cell, Head, Icon, Notice, Status, Tone, all, card, fact_list, nothing, watch};
use crate::wording::provider_title;

/// The badge, and beside it how long it has been so or, for stale data, what was last seen.
pub fn status(resource: &Resource) -> Cell {
    let beside = match resource {
        Resource { deleted_at: Some(at), .. } => Cell::Since(*at),
        Resource { stale: true, phase: Phase::Unknown, provider_status, .. } => Cell::note(provider_status),
        Resource { stale: true, phase, .. } => Cell::Dim(format!("was {phase}")),
        Resource { phase: Phase::Unknown, provider_status, .. } => Cell::note(provider_status),
        Resource { phase_since, .. } => Cell::Since(*phase_since),
    };
    Cell::Line(vec![Cell::Status(Status::of_resource(resource)), beside])
}

/// When a list was last read, for beside its title.
pub fn read_ago(at: Option<Time>) -> Cell {
    at.map_or(Cell::Blank, |at| Cell::Line(vec![Cell::dim("Read"), Cell::Relative(at)]))
}

/// A provider that gives a node or an item no status is not reporting an unknown one.
pub fn has_status(resource: &Resource) -> bool {
    let Resource { phase, provider_status, stale, deleted_at, .. } = resource;
    *phase != Phase::Unknown || provider_status.is_some() || *stale || deleted_at.is_some()
}

/// What is only a record offers nothing that could never be done.
pub fn head(resource: &Resource, parents: Vec<Cell>, mut actions: Vec<Action>) -> Head {
    if resource.deleted_at.is_some() || resource.connection_removed {
        actions.retain(|action| action.unavailable.is_none());
    }
    let connection = match resource.connection_removed {
        true => Cell::Text(format!("{} (removed)", resource.connection)),
        false => Cell::link(&Route::connection(&resource.connection), &resource.connection),
    };
    let about = [Cell::dim(provider_title(&resource.provider)), connection, Cell::dim(&resource.region)];
    let about = Cell::Line([&about[..], &[Cell::Id(resource.provider_id.clone())]].concat());
    Head { parents, title: resource.name.clone(), status: status(resource), about, actions }
}

/// What a reader must know before anything else on the page.
pub fn warnings(resource: &Resource) -> Vec<Notice> {
    let when = |words: &str, time| Cell::Line(vec![Cell::text(words), Cell::Exact(time)]);
    if let Some(at) = resource.deleted_at {
        let notice =
            Notice::new(Tone::Neutral, "This no longer exists").line(when("It was found to be gone on", at));
        return vec![notice.say(Some("What follows is how it was last seen."))];
    }
    if resource.connection_removed {
        let notice =
            Notice::new(Tone::Neutral, &format!("The connection {} has been removed", resource.connection));
        let seen = resource.synced_at.map_or(Cell::Blank, |at| when("This was last seen on", at));
        return vec![notice.line(seen).say(Some("What follows is how it was then. It may still exist."))];
    }
    // All that is wrong is that it cannot be read.
    if let (Some(stale), Some(reason), Phase::Unknown) =
        (&resource.stale_reason, &resource.reason, resource.phase)
        && stale.starts_with(reason)
    {
        let seen = resource.synced_at.map_or(Cell::Blank, |at| when("What follows was read on", at));
        return vec![
            Notice::new(Tone::Neutral, "This cannot be read at present").say(Some(stale)).line(seen),
        ];
    }
    let stale = resource.stale.then(|| {
        let notice = Notice::new(Tone::Warn, "This may be out of date").say(resource.stale_reason.as_deref());
        notice
            .line(resource.synced_at.map_or(Cell::Blank, |at| when("The provider last confirmed it on", at)))
    });
    let tone = match resource.phase {
        Phase::Failed => Some(Tone::Bad),
        Phase::Degraded | Phase::Unknown => Some(Tone::Warn),
        _ => None,
    };
    let title =
        format!("The provider reports {}", resource.provider_status.as_deref().unwrap_or("no status"));
    let trouble = tone.map(|tone| {
        let title = if resource.phase == Phase::Degraded { "Degraded" } else { &title };
        Notice::new(tone, title).say(resource.reason.as_deref())
    });
    stale.into_iter().chain(trouble).collect()
}

/// Whether the cluster's own warnings say this already, as they do for a context whose API server is away.
pub fn is_told(cluster: &Resource, fault: &Fault) -> bool {
    cluster.stale_reason.as_ref().is_some_and(|reason| reason.starts_with(&fault.message))
}

/// Why a cluster's own Kubernetes API is not read. That is no fault of the cluster.
pub fn unreached(fault: &Fault) -> Notice {
    let title = match fault.code.as_str() {
        "off" => "Access to Kubernetes is off",
        "unreachable" => "Kubernetes cannot be reached from here",
        "forbidden" | "credential" => "Kubernetes is closed to this credential",
        _ => "Kubernetes cannot be read",
    };
    Notice::new(Tone::Neutral, title).fault(fault)
}

/// The provider's own groups of facts.
pub fn sections(read: impl Fn() -> Vec<Section> + Send + Sync + 'static) -> AnyView {
    let section = |section: Section| {
        let rows = section.rows.iter().map(|row| (row.label.clone(), Cell::detail(row))).collect();
        let alarm = Status::new(Tone::Bad, Icon::Warning, "needs attention");
        card(&section.title, if section.alarming { alarm.view() } else { nothing() }, fact_list(rows))
    };
    let cards = watch(read, move |sections: Vec<Section>| all(sections.into_iter().map(section)));
    view! { <div class="masonry">{cards}</div> }.into_any()
}
