//! Shows a long table sooner, by leaving the rows below the window for the second frame.

use std::time::Duration;

use leptos::prelude::*;

use super::{Cell, Row};

/// The least height of a row and of what is above a table, in pixels (see `style/table.css` and `style/shell.css`).
const ROW: f64 = 44.0;
const ABOVE: f64 = 130.0;

pub fn visible_first(rows: Signal<Vec<Row>>) -> Signal<Vec<Row>> {
    let height = window().inner_height().ok().and_then(|height| height.as_f64()).unwrap_or(f64::MAX);
    let fitting = ((height - ABOVE) / ROW).ceil().max(1.0) as usize;
    if rows.with_untracked(Vec::len) <= fitting || window().scroll_y() != Ok(0.0) {
        return rows;
    }
    let is_painted = RwSignal::new(false);
    // A timer that is set during a frame runs once that frame is painted.
    request_animation_frame(move || set_timeout(move || _ = is_painted.try_set(true), Duration::ZERO));
    Memo::new(move |_| {
        rows.with(|rows| if is_painted.get() { rows.clone() } else { foremost(rows, fitting) })
    })
    .into()
}

/// The first rows, and each column's longest, so that the columns stay where they are when the rest come.
fn foremost(rows: &[Row], fitting: usize) -> Vec<Row> {
    let columns = 0..rows.first().map_or(0, |row| row.cells.len());
    let longest = |column| (0..rows.len()).rev().max_by_key(|at| rows[*at].cells.get(column).map(letters));
    let longest: Vec<usize> = columns.filter_map(longest).collect();
    let kept = rows.iter().enumerate().filter(|(at, _)| *at < fitting || longest.contains(at));
    kept.map(|(_, row)| row.clone()).collect()
}

/// Roughly how wide it is.
fn letters(cell: &Cell) -> usize {
    match cell {
        Cell::Text(text) | Cell::Dim(text) | Cell::Code(text) | Cell::Tag(text) | Cell::Id(text) => {
            text.len()
        }
        Cell::Link { text, .. } => text.len(),
        Cell::Status(status) => status.word.len(),
        Cell::Line(cells) | Cell::Styled(_, cells) => cells.iter().map(letters).sum(),
        Cell::Stack(cells) | Cell::List(cells) => cells.iter().map(letters).max().unwrap_or(0),
        Cell::Actions(_, actions) => actions.len(),
        _ => 0,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_rows_that_set_a_columns_width_come_with_the_first() {
        let row = |(key, status): (&str, &str)| Row {
            key: key.to_owned(),
            cells: vec![Cell::text(key), Cell::Line(vec![Cell::text(status)])],
        };
        let rows = [("a", "ok"), ("b", "ok"), ("c", "failed"), ("d", "failed"), ("ee", "ok"), ("f", "ok")];
        let keys: Vec<String> = foremost(&rows.map(row), 1).into_iter().map(|row| row.key).collect();
        assert_eq!(keys, ["a", "c", "ee"]);
    }
}
