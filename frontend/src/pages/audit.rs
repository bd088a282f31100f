//! The audit log.

use leptos::prelude::*;
use quarterdeck_core::api::{AuditEntry, Collection, Page};

use super::lists;
use crate::query::Query;
use crate::route::Route;
use crate::ui::{
    AT_A_PAUSE, Cell, Column, Empty, Head, Icon, Status, list_path, page, paged_table, search_filter, toolbar,
};

type Of = Column<AuditEntry>;

const COLUMNS: &[Of] = &[
    Of::new("What", |it| {
        let link = it.task.clone().map(|id| Cell::link(&Route::Task(id), &it.summary));
        let request = it.request_id.clone().map_or(Cell::Blank, Cell::Id);
        let action = Cell::Line(vec![Cell::Code(it.action.clone()), request]);
        Cell::Stack(vec![link.unwrap_or_else(|| Cell::text(&it.summary)), action])
    }),
    Of::new("Outcome", |it| Cell::Status(Status::of_state(it.outcome))),
    Of::new("Target", |it| Cell::Stack(vec![Cell::text(&it.target), Cell::note(&it.connection)])).minor(),
    Of::new("By", |it| Cell::Stack(vec![Cell::text(&it.actor), Cell::note(&it.address)])).minor(),
    Of::new("When", |it| Cell::Exact(it.at)).minor(),
];

pub fn view() -> AnyView {
    // An entry's outcome is its task's state.
    let entries = Query::<Page<AuditEntry>>::live(&[Collection::Audit, Collection::Tasks], || {
        list_path("/audit", &["q"])
    });
    let empty = || {
        let empty = Empty::new(
            Icon::Audit,
            "Nothing recorded yet",
            "Sign-ins, changes and downloads are recorded here.",
        );
        lists::unless_filtered(&["q"], empty)
    };
    let filters = toolbar(vec![search_filter(
        "Search the audit log",
        "Search by person, action, name or id",
        AT_A_PAUSE,
    )]);
    let head =
        || Head::new("Audit log", "Every change and download is recorded before the provider hears of it.");
    page(head, vec![filters, paged_table("Audit log", entries, |it| &it.id, COLUMNS, empty)])
}
