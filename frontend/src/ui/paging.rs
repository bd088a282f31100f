//! A table over one page of a list, with the page's cursor in the address.

use leptos::prelude::*;
use quarterdeck_core::api::Page;

use super::{Cell, Column, Empty, Row, Table, cell, loaded, when};
use crate::query::{Query, Source};
use crate::route::adjust;
use crate::router;

pub const PAGE_SIZE: usize = 50;

/// The API's path for the page that the address asks for, with its values for these `filters`.
pub fn list_path(path: &str, filters: &[&str]) -> String {
    let path = router::forward(path, &[filters, &["cursor"]].concat());
    format!("{path}{}limit={PAGE_SIZE}", if path.contains('?') { '&' } else { '?' })
}

pub fn paged_table<T: Send + Sync + 'static>(
    label: &str,
    query: Query<Page<T>>,
    key: fn(&T) -> &str,
    columns: &'static [Column<T>],
    empty: impl Fn() -> Empty + Send + Sync + 'static,
) -> AnyView {
    let read = move || {
        query.map(|page| {
            Page {
                items: page.items.iter().map(|item| Row::of(key(item), item, columns)).collect(),
                total: page.total,
                total_capped: page.total_capped,
                scanned_to: page.scanned_to,
                next: page.next.clone(),
            }
            .into()
        })
    };
    paged(Table::new(label, columns), query.source, Box::new(read), Signal::derive(empty))
}

type Read = Box<dyn Fn() -> Option<Page<Row>> + Send + Sync>;

/// The same, where the columns are not known beforehand.
pub fn paged(table: Table, source: Source, read: Read, empty: Signal<Empty>) -> AnyView {
    let page = Memo::new(move |_| read().unwrap_or(Page::whole(vec![])));
    let content = loaded(source, move || {
        let rows = Signal::derive(move || page.with(|page| page.items.clone()));
        let has_footer = move || {
            page.with(|page| !page.items.is_empty() || page.next.is_some())
                || !router::param("cursor").is_empty()
        };
        view! { {table.clone().view(rows, empty)}{when(has_footer, move || footer(page, source))} }.into_any()
    });
    view! { <div class="card">{content}</div> }.into_any()
}

fn footer(page: Memo<Page<Row>>, source: Source) -> AnyView {
    // Cursors lead only forwards, so the way back is remembered, with the number of entries before each
    // page. After a reload it is not known.
    let visited = StoredValue::new(vec![(String::new(), 0)]);
    let shown = move || page.with(|page| page.items.iter().filter(|row| !row.is_aside()).count());
    let position = move || {
        let cursor = router::param("cursor");
        visited.with_value(|visited| visited.iter().position(|(known, _)| *known == cursor))
    };
    let before = move || position().and_then(|at| visited.with_value(|visited| Some(visited.get(at)?.1)));
    let scanned_to = move || page.with(|page| page.next.as_ref().and(page.scanned_to));
    let turn_to = |cursor: &str| {
        router::go(&adjust(&[("cursor", cursor)]));
        window().scroll_to_with_x_and_y(0.0, 0.0);
    };
    let back = move |_| {
        let before =
            position().and_then(|at| visited.with_value(|visited| visited.get(at.checked_sub(1)?).cloned()));
        turn_to(&before.unwrap_or_default().0);
    };
    let next = move || page.with(|page| page.next.clone());
    let forward = move |_| {
        let Some(next) = next().filter(|_| !source.is_behind()) else { return };
        if let Some((at, before)) = position().zip(before()) {
            visited.update_value(|visited| _ = visited.splice(at + 1.., [(next.clone(), before + shown())]));
        }
        turn_to(&next);
    };
    let buttons = move || {
        view! {
            <nav class="actions" aria-label="Pages">
                <button type="button" class="button" aria-disabled=move || (position() == Some(0)).to_string()
                    on:click=back>
                    {move || if position().is_some() { "Previous" } else { "First page" }}
                </button>
                <button type="button" class="button" aria-disabled=move || next().is_none().to_string()
                    on:click=forward>
                    {move || if scanned_to().is_some() { "Search further back" } else { "Next" }}
                </button>
            </nav>
        }
        .into_any()
    };
    let status = move || match scanned_to() {
        Some(at) => Cell::Line(vec![
            Cell::Text(format!("{} on this page. Searched back to", shown())),
            Cell::Exact(at),
        ]),
        None => Cell::Text(page.with(|page| range(page, shown(), before()))),
    };
    view! {
        <div class="table-footer">
            <span role="status">{cell(status)}</span>
            {when(move || next().is_some() || position() != Some(0), buttons)}
        </div>
    }
    .into_any()
}

fn range<T>(page: &Page<T>, shown: usize, before: Option<usize>) -> String {
    // Later pages of a search may find more than its first had counted.
    let seen = before.unwrap_or(0) + shown;
    let more = page.total_capped && (page.next.is_some() || before.is_none());
    let total = format!("{}{}", page.total.max(seen as i64), if more { "+" } else { "" });
    match before {
        Some(0) if page.next.is_none() => format!("{shown} in all"),
        Some(before) if shown > 0 => format!("{}–{} of {total}", before + 1, before + shown),
        _ => format!("{shown} of {total}"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn says_no_more_than_it_knows() {
        let page =
            Page { total: 1000, total_capped: true, next: Some("c".into()), ..Page::whole(vec![(); 50]) };
        assert_eq!(range(&page, 50, Some(50)), "51–100 of 1000+");
        assert_eq!(range(&page, 50, None), "50 of 1000+");
        assert_eq!(range(&Page { total: 63, next: None, ..page }, 44, Some(50)), "51–94 of 94");
        assert_eq!(range(&Page::whole(vec![(); 3]), 3, Some(0)), "3 in all");
    }
}
