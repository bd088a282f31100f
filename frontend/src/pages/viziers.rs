//! Pixie's Viziers: across all clusters, and as one cluster's tab.

use leptos::prelude::*;
use quarterdeck_core::api::{Check, CheckResult, ClusterDetail, Page, Sort, Vizier, Viziers};
use quarterdeck_core::resource::Phase;

use super::lists::{self, ESTATE, RESOURCE_FILTERS};
use super::{resource, tasks};
use crate::change::{shelf_actions, vizier_actions};
use crate::query::Query;
use crate::route::Route;
use crate::ui::{
    Cell, Column, EACH_KEY, Empty, Head, Icon, Notice, Row, Status, Table, Tone, all, card, cell,
    choice_filter, code_block, fact_list, loaded, nothing, notices, page, paged_table, search_filter,
    toolbar, watch, when,
};

type Of = Column<Vizier>;

const NAME: Of = Of::new("Vizier", |it| {
    Cell::link(&Route::item(&it.resource.id), &format!("{}/{}", it.namespace, it.resource.name))
});
const STATUS: Of = Of::new("Status", |it| resource::status(&it.resource));
const PHASE: Of = Of::new("Pixie's phase", |it| Cell::maybe(&it.resource.provider_status)).wide();
const RECONCILIATION: Of = Of::new("Reconciliation", |it| Cell::maybe(&it.reconciliation)).minor();
const VERSION: Of = Of::new("Version", |it| Cell::maybe(&it.resource.version)).minor();

const EVERYWHERE: &[Of] = &[
    Of::new("Cluster", |it| Cell::link(&Route::pixie(&it.cluster), &it.cluster_name)).sort(Sort::Cluster),
    STATUS.first_sort(Sort::Phase),
    PHASE,
    RECONCILIATION,
    VERSION.sort(Sort::Version),
    Of::new("Reason and remedy", |it| match &it.explanation {
        Some(words) => Cell::Styled("stack wrapping", vec![Cell::text(words), Cell::note(&it.remedy)]),
        None if it.frozen => Cell::dim("No operator is running, so this may be out of date."),
        None => Cell::Blank,
    })
    .minor(),
];

const IN_CLUSTER: &[Of] = &[
    NAME,
    STATUS,
    PHASE,
    RECONCILIATION,
    VERSION,
    Of::new("", |it| Cell::Actions(it.resource.name.clone(), vizier_actions(it))),
];

pub fn view() -> AnyView {
    let viziers = Query::<Page<Vizier>>::live(ESTATE, || lists::resource_path("/viziers", Sort::Phase));
    let empty = || {
        let how = "Install one from a cluster's Pixie tab. Clusters at a provider are looked into only when their \
                   connection says kubernetes_access = true.";
        lists::unless_filtered(RESOURCE_FILTERS, Empty::new(Icon::Telemetry, "No Viziers seen so far", how))
    };
    let phases = lists::options(&[
        (lists::TROUBLED, "Needs attention"),
        (lists::BUSY, "In progress"),
        ("ready", "Ready"),
    ]);
    let filters = toolbar(vec![
        search_filter("Search Viziers", "Search by cluster or version", EACH_KEY),
        lists::connection_filter(lists::connections(), Signal::default()),
        lists::label_filter(),
        choice_filter("Status", "phase", "Any status", phases.into()),
    ]);
    page(
        || Head::new("Viziers", "The part of Pixie that runs in a cluster and collects its telemetry."),
        vec![filters, paged_table("Viziers", viziers, |it| &it.resource.id, EVERYWHERE, empty)],
    )
}

pub fn of_cluster(id: &str, cluster: Query<ClusterDetail>) -> AnyView {
    let (id, path) = (id.to_owned(), format!("/clusters/{id}/viziers"));
    let viziers = Query::<Viziers>::live(ESTATE, move || path.clone());
    loaded(viziers.source, move || {
        let (id, work) = (id.clone(), tasks::open_in_cluster(&id));
        all([
            notices(move || viziers.map(|it| warnings(it, cluster))),
            when(
                move || viziers.map(|it| it.synced_at.is_some() || it.error.is_none()),
                move || table(id.clone(), viziers),
            ),
            work,
            watch(move || viziers.map(|it| it.checks.clone()), checks),
        ])
    })
}

fn warnings(Viziers { page, error, .. }: &Viziers, cluster: Query<ClusterDetail>) -> Vec<Notice> {
    let trouble = |it: &Vizier| {
        let tone = if it.resource.phase == Phase::Failed { Tone::Bad } else { Tone::Warn };
        let code = it
            .resource
            .reason
            .clone()
            .map(|code| Cell::Line(vec![Cell::dim("Pixie's code"), Cell::Code(code)]));
        let notice = Notice::new(tone, it.explanation.as_ref()?).say(it.remedy.as_deref());
        Some(code.into_iter().fold(notice, Notice::line))
    };
    let current = || page.items.iter().filter(|it| !it.resource.stale && it.resource.deleted_at.is_none());
    let frozen = current().any(|it| it.frozen && it.resource.provider_status.is_some()).then(|| {
        Notice::new(Tone::Warn, "Pixie's operator is not running")
            .say(Some("Only it updates the status, which may so be out of date."))
    });
    let untold =
        error.iter().filter(|fault| !cluster.map(|it| resource::is_told(&it.cluster.resource, fault)));
    untold.map(resource::unreached).chain(current().filter_map(trouble)).chain(frozen).collect()
}

fn table(cluster: String, viziers: Query<Viziers>) -> AnyView {
    let rows = Signal::derive(move || {
        viziers.map(|it| it.page.items.iter().map(|one| Row::of(&one.resource.id, one, IN_CLUSTER)).collect())
    });
    let empty = Signal::derive(move || match viziers.get() {
        Some(read) if read.synced_at.is_some() => {
            let (title, text) = match read.error {
                Some(_) => ("No Vizier when it was last read", "There may be one by now."),
                None => (
                    "Pixie is not installed",
                    "A Vizier collects this cluster's telemetry, with no change to its applications.",
                ),
            };
            Empty::new(Icon::Telemetry, title, text)
                .offer(shelf_actions(&read.actions, &cluster).into_iter().next())
        }
        _ => Empty::new(Icon::Clock, "Not read yet", "This cluster's Kubernetes has yet to be read."),
    });
    let age = cell(move || resource::read_ago(viziers.map(|it| it.synced_at)));
    card("Vizier", age, Table::new("Vizier", IN_CLUSTER).view(rows, empty))
}

fn checks(checks: Vec<Check>) -> AnyView {
    let fact = |check: &Check| {
        let (tone, icon) = match check.result {
            CheckResult::Passed => (Tone::Good, Icon::Done),
            CheckResult::Warning => (Tone::Warn, Icon::Warning),
            CheckResult::Failed => (Tone::Bad, Icon::Failed),
            CheckResult::Unknown => (Tone::Neutral, Icon::Unknown),
        };
        let badge = Cell::Status(Status::new(tone, icon, check.result.as_str()));
        (check.title.clone(), Cell::Styled("verdict", vec![badge, Cell::text(&check.detail)]))
    };
    let commands = checks.iter().filter_map(|check| check.commands.clone()).map(|lines| {
        let how = "Run these with Helm and kubectl, with this cluster as kubectl's current context. They make no Vizier.";
        let code = code_block("the commands", lines.into_any());
        card("Install the operator", nothing(), view! { <div class="prose commands"><p>{how}</p>{code}</div> }.into_any())
    });
    let list = (!checks.is_empty())
        .then(|| card("What Pixie needs", nothing(), fact_list(checks.iter().map(fact).collect())));
    all(list.into_iter().chain(commands))
}
