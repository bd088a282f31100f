//! The grid: a tile for each cluster or, where there are too many to read, for each group of them.

use std::collections::BTreeMap;

use quarterdeck_core::api::{Condition, Count, Tile};
use quarterdeck_core::text::count;

use super::estate::Spot;
use super::finding::{alias, clip};

/// More than this would take a screen minutes to show in turn.
const MOST_CLUSTERS: usize = 240;
const MOST_GROUPS: usize = 48;

pub(super) fn tiles(clusters: &[Spot<'_>], hide_names: bool) -> Vec<Tile> {
    if clusters.len() > MOST_CLUSTERS {
        return groups(clusters, hide_names);
    }
    let tile = |spot: &Spot<'_>| {
        let (name, place) = match hide_names {
            true => (alias("Cluster", &spot.cluster.id), String::new()),
            false => (clip(&spot.cluster.summary.name), clip(spot.connection)),
        };
        Tile { name, place, condition: spot.condition, seen_at: spot.confirmed_at, counts: vec![] }
    };
    clusters.iter().map(tile).collect()
}

/// By connection and region, or by connection alone if that makes too many.
fn groups(clusters: &[Spot<'_>], hide_names: bool) -> Vec<Tile> {
    let divide = |by_region: bool| {
        let mut groups = BTreeMap::<(&str, &str), Vec<&Spot<'_>>>::new();
        for spot in clusters {
            let region = if by_region { spot.cluster.location() } else { "" };
            groups.entry((spot.connection, region)).or_default().push(spot);
        }
        Vec::from_iter(groups)
    };
    let mut groups =
        Some(divide(true)).filter(|all| all.len() <= MOST_GROUPS).unwrap_or_else(|| divide(false));
    let rest = if groups.len() > MOST_GROUPS { groups.split_off(MOST_GROUPS - 1) } else { vec![] };

    let named =
        groups.into_iter().enumerate().map(|(index, ((connection, region), spots))| match hide_names {
            true => group(format!("Group {}", index + 1), String::new(), &spots),
            false => group(clip(connection), clip(region), &spots),
        });
    let others = (!rest.is_empty()).then(|| {
        let spots: Vec<&Spot<'_>> = rest.iter().flat_map(|(_, spots)| spots).copied().collect();
        group(count(rest.len() as i64, "more connection"), String::new(), &spots)
    });
    named.chain(others).collect()
}

fn group(name: String, place: String, spots: &[&Spot<'_>]) -> Tile {
    let counts = tally(spots.iter().map(|spot| spot.condition));
    let condition = counts.first().map_or(Condition::Unknown, |worst| worst.condition);
    Tile { name, place, condition, seen_at: spots.iter().filter_map(|spot| spot.confirmed_at).min(), counts }
}

/// Worst first.
pub(super) fn tally(conditions: impl Iterator<Item = Condition>) -> Vec<Count> {
    let mut counts = BTreeMap::new();
    conditions.for_each(|condition| *counts.entry(condition).or_default() += 1);
    counts.into_iter().map(|(condition, count)| Count { condition, count }).collect()
}
