//! How much of a picture fits a screen, and which of the rest is shown in each turn.
//!
//! Lengths are in rem, which `style/wall/screen.css` makes 1/54 of the screen's shorter side. So 1080p
//! and 4K are laid out alike, and nothing needs measuring.

use std::ops::Range;

pub const SHORT_SIDE: f64 = 54.0;
// These follow `style/wall`. Each includes the gap after it.
const MARGINS: f64 = 2.8;
const HEAD_AND_FOOT: f64 = 13.4;
const HEADING: f64 = 2.2;
const PIN: f64 = 5.7;
const LARGE_PIN: f64 = 11.8;
const RUN: f64 = 4.0;
const SIDE: f64 = 43.0;
const TILE: (f64, f64) = (15.0, 3.9);
const GROUP: (f64, f64) = (44.0, 4.3);
/// What a tile spends beside its name, and the width of a letter of that in a wide font.
const TILE_TRIM: f64 = 3.7;
const LETTER: f64 = 0.88;
const LARGEST_SCALE: f64 = 1.9;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Demand {
    pub pins: usize,
    pub runs: usize,
    pub tiles: usize,
    pub grouped: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Layout {
    /// Whether the lists are above the grid, and not beside it.
    pub stacked: bool,
    /// Whether there is room for large faults, with more of their reasons.
    pub roomy: bool,
    pub pins: usize,
    pub runs: usize,
    pub tiles: usize,
    pub columns: usize,
    pub rows: usize,
    /// Of the tiles, which grow when there are few.
    pub scale: f64,
    /// How many letters of a name fit a tile at full size.
    pub letters: usize,
}

impl Layout {
    pub fn new(width: f64, height: f64, demand: Demand) -> Self {
        let (width, height) = (width - MARGINS, height - MARGINS - HEAD_AND_FOOT);
        let tile = if demand.grouped { GROUP } else { TILE };
        let stacked = width < SIDE + tile.0;
        let for_lists = if stacked { height * 0.65 } else { height };
        let (pins, runs) = lists(for_lists, demand);
        let roomy = list_height(demand.pins, LARGE_PIN) + list_height(demand.runs, RUN) <= for_lists;
        let taken = list_height(pins, if roomy { LARGE_PIN } else { PIN }) + list_height(runs, RUN);
        let (width, height) = match stacked {
            true => (width, height - taken - HEADING),
            false => (width - if taken > 0.0 { SIDE } else { 0.0 }, height - HEADING),
        };

        let scale = |columns: usize, rows: usize| {
            (width / columns as f64 / tile.0).min(height / rows as f64 / tile.1)
        };
        let (most_columns, most_rows) = (fitting(width, tile.0).max(1), fitting(height, tile.1).max(1));
        // Turns are filled evenly, so that the last is not nearly empty.
        let turns = demand.tiles.div_ceil(most_columns * most_rows).max(1);
        let at_once = demand.tiles.div_ceil(turns).max(1);
        let grids = (1..=most_columns).rev().map(|columns| (columns, at_once.div_ceil(columns)));
        let (columns, rows) =
            grids.max_by(|a, b| scale(a.0, a.1).total_cmp(&scale(b.0, b.1))).unwrap_or((1, 1));
        let scale = scale(columns, rows).min(LARGEST_SCALE);
        let letters = fitting(width / columns as f64 / scale - TILE_TRIM, LETTER);
        Self { stacked, roomy, pins, runs, tiles: at_once, columns, rows, scale, letters }
    }
}

/// Faults come first, but leave room for two tasks.
fn lists(height: f64, demand: Demand) -> (usize, usize) {
    let pins = demand.pins.min(fitting(height - list_height(demand.runs.min(2), RUN) - HEADING, PIN));
    (pins, demand.runs.min(fitting(height - list_height(pins, PIN) - HEADING, RUN)))
}

fn list_height(rows: usize, row: f64) -> f64 {
    if rows == 0 { 0.0 } else { HEADING + rows as f64 * row }
}

fn fitting(length: f64, each: f64) -> usize {
    (length / each) as usize
}

/// Which of `total` are shown in this turn, when there is room for `room`.
pub fn page(total: usize, room: usize, turn: usize) -> Range<usize> {
    let start = turn % total.div_ceil(room.max(1)).max(1) * room;
    start..total.min(start + room)
}

/// The same for a list whose first entries matter most: they stay, and the rest take turns below them.
pub fn pinned(total: usize, room: usize, turn: usize) -> Vec<usize> {
    if total <= room {
        return (0..total).collect();
    }
    let staying = room / 2;
    let (others, places) = (total - staying, room - staying);
    let start = page(others, places, turn).start.min(others - places);
    (0..staying).chain(staying + start..staying + start + places).collect()
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn on_any_screen_everything_has_its_turn_at_a_size_that_can_be_read() {
        let mut random = fastrand::Rng::with_seed(6);
        for _ in 0..2000 {
            let long = SHORT_SIDE * (1.0 + random.f64() * 2.6);
            let (width, height) = if random.bool() { (long, SHORT_SIDE) } else { (SHORT_SIDE, long) };
            let (pins, runs, tiles) = (random.usize(..=40), random.usize(..=20), random.usize(..=240));
            let demand = Demand { pins, runs, tiles, grouped: random.bool() };
            let layout = Layout::new(width, height, demand);
            let case = format!("{width} by {height}, {demand:?}: {layout:?}");
            assert!(layout.scale >= 1.0, "{case}");

            let room = layout.tiles;
            assert!(room <= layout.columns * layout.rows, "{case}");
            let shown: BTreeSet<usize> = (0..240).flat_map(|turn| page(tiles, room, turn)).collect();
            assert!(shown.into_iter().eq(0..tiles), "{case}");
            for (total, room) in [(pins, layout.pins), (runs, layout.runs)] {
                let shown: BTreeSet<usize> = (0..40).flat_map(|turn| pinned(total, room, turn)).collect();
                assert!(shown.into_iter().eq(0..total), "{case}");
            }
        }
    }

    #[test]
    fn the_worst_stay_while_the_rest_take_turns() {
        assert_eq!(
            [0, 1, 2].map(|turn| pinned(7, 5, turn)),
            [[0, 1, 2, 3, 4], [0, 1, 4, 5, 6], [0, 1, 2, 3, 4]]
        );
    }
}
