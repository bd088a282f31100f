//! One module for each page. A page reads as its query, columns, actions and empty state.

mod access;
mod account;
mod alerts;
mod approvals;
mod attention;
mod audit;
mod cluster;
mod clusters;
mod connection;
mod connections;
mod departure;
mod faults;
mod fleet;
mod fleets;
mod guards;
mod item;
mod items;
mod labels;
mod lists;
mod new_cluster;
mod nodes;
mod overview;
mod people;
mod resource;
mod rollouts;
mod screens;
mod selection;
mod task;
mod tasks;
mod tokens;
mod versions;
mod viziers;

pub use items::tabs as shelf_tabs;
use leptos::prelude::*;

use crate::parts::{self, Part, part};
use crate::route::Route;
use crate::ui::{Action, Empty, Head, Icon, Look, page};

/// The overview and the list of clusters come with the first download. Any other page belongs to a part.
pub fn view(route: Route) -> AnyView {
    let (part, id): (Part, _) = match route {
        Route::Overview => return overview::view(),
        Route::Clusters => return clusters::view(),
        Route::Welcome | Route::Missing => return missing(),
        Route::NewCluster => (part!(forms, |_| new_cluster::view()), None),
        Route::Cluster(id, _) => (part!(estate, cluster::view), Some(id)),
        Route::Fleets => (part!(estate, |_| fleets::view()), None),
        Route::Fleet(id, _) => (part!(estate, fleet::view), Some(id)),
        Route::Viziers => (part!(estate, |_| viziers::view()), None),
        Route::Connections => (part!(estate, |_| connections::view()), None),
        Route::Connection(called, _) => (part!(estate, connection::view), Some(called)),
        Route::Item(id, _) => (part!(estate, item::view), Some(id)),
        Route::Faults => (part!(estate, |_| faults::view()), None),
        Route::Tasks => (part!(search, |_| tasks::view()), None),
        Route::Task(id) => (part!(history, task::view), Some(id)),
        Route::Approvals => (part!(team, |_| approvals::view()), None),
        Route::Guards => (part!(team, |_| guards::view()), None),
        Route::Versions => (part!(team, |_| versions::view()), None),
        Route::Rollouts => (part!(team, |_| rollouts::view()), None),
        Route::Rollout(id) => (part!(team, rollouts::one), Some(id)),
        Route::Alerts => (part!(accounts, |_| alerts::view()), None),
        Route::People => (part!(accounts, |_| people::view()), None),
        Route::Tokens => (part!(accounts, |_| tokens::view()), None),
        Route::Screens => (part!(accounts, |_| screens::view()), None),
        Route::Audit => (part!(accounts, |_| audit::view()), None),
        Route::Account => (part!(accounts, |_| account::view()), None),
    };
    parts::page(part, id.unwrap_or_default())
}

fn missing() -> AnyView {
    let home = Action::new("Go to the overview", Route::Overview.href(), Look::Button);
    let empty = Empty::new(
        Icon::Search,
        "There is no page at this address",
        "The link may be mistyped or cut short.",
    );
    page(|| Head::new("Not found", ""), vec![empty.offer(Some(home)).view()])
}
