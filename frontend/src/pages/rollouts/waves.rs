//! Which wave each cluster of a draft goes in.

use quarterdeck_core::api::RolloutCluster;
use quarterdeck_core::label::write_label;

/// The wave of each cluster that can go, from 1; 0 leaves it out.
pub type Places = Vec<u32>;

/// `how` is one of the presets, or a label. A cluster that was left out stays out.
pub fn arranged(how: &str, able: &[RolloutCluster], before: &[u32]) -> Places {
    let last = before.iter().copied().max().unwrap_or(0);
    let (mut is_first, mut connection, mut connections) = (true, String::new(), 0);
    let place = |(index, cluster): (usize, &RolloutCluster)| {
        let was = before.get(index).copied();
        match how {
            _ if was == Some(0) => 0,
            "all" => 1,
            "first" => {
                if std::mem::take(&mut is_first) {
                    1
                } else {
                    2
                }
            }
            "connection" => {
                // The server lists them by connection.
                connections += u32::from(connection != cluster.connection);
                connection.clone_from(&cluster.connection);
                connections
            }
            _ if cluster.labels.iter().any(|(name, value)| write_label(name, value) == how) => last + 1,
            _ => was.unwrap_or(1),
        }
    };
    able.iter().enumerate().map(place).collect()
}

/// In order, without the empty ones.
pub fn waves<'a>(able: &'a [RolloutCluster], places: &[u32]) -> Vec<Vec<&'a RolloutCluster>> {
    let of = |wave| {
        able.iter().zip(places).filter(|(_, place)| **place == wave).map(|(it, _)| it).collect::<Vec<_>>()
    };
    (1..=places.iter().copied().max().unwrap_or(0)).map(of).filter(|wave| !wave.is_empty()).collect()
}

pub fn wave_lines(able: &[RolloutCluster], places: &[u32]) -> Vec<String> {
    let name = |it: &RolloutCluster| format!("{} ({})", it.name, it.connection);
    let line = |(number, wave): (u32, Vec<&RolloutCluster>)| {
        format!("Wave {number}: {}.", wave.into_iter().map(name).collect::<Vec<_>>().join(", "))
    };
    (1..).zip(waves(able, places)).map(line).collect()
}
