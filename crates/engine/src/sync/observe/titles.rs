//! What observed tasks are called. A title says what was seen, and never who did it.

use quarterdeck_core::provider::Provider;
use quarterdeck_core::resource::{Kind, Phase};
use quarterdeck_core::task::Change;
use quarterdeck_core::text::{count, plain};

use super::findings::Verb;
use super::{Transition, nodes};

pub(super) fn of_one(
    provider: &Provider,
    transition: &Transition<'_>,
    verb: Verb,
    changes: &[Change],
) -> String {
    let (kind, summary) = (transition.after.kind, &transition.after.summary);
    let name = &summary.name;
    let noun = if kind == Kind::Fleet { provider.fleet_word } else { kind.noun() };
    match verb {
        Verb::Create => format!("Create {noun} {name}"),
        Verb::Delete => format!("Delete {noun} {name}"),
        Verb::Edit | Verb::Address => format!("Edit {noun} {name}"),
        Verb::Upgrade => {
            let is_new = |version: &&String| changes.iter().any(|change| change.to == **version);
            let to = summary.version.as_ref().filter(is_new).map(|version| format!(" to {version}"));
            format!("Upgrade {name}{}", to.unwrap_or_default())
        }
        Verb::Scale => match (nodes::size(changes), nodes::tally(changes)) {
            (Some((from, to)), _) => format!("Scale {name} from {from} to {to}"),
            (None, [0, 0]) => format!("Scale {name}, and back"),
            (None, [came, 0]) => format!("Add {} to {name}", count(came, "node")),
            (None, [0, went]) => format!("Remove {} from {name}", count(went, "node")),
            (None, [_, went]) => format!("Replace {} in {name}", count(went, "node")),
        },
        Verb::Fields => format!("{} on {name}", novelty(changes)),
        Verb::Health => match changes {
            [one] if one.path == quarterdeck_core::pixie::RECONCILIATION => {
                format!("The operator gave up deploying Vizier {name}")
            }
            [phase] if kind == Kind::Vizier => format!("Vizier {name} became {}", plain(&phase.to)),
            _ if transition.before.as_ref().is_some_and(|old| old.summary.phase != summary.phase) => {
                format!(
                    "{name} became {}",
                    if summary.phase == Phase::Ready { "ready again" } else { summary.phase.as_str() }
                )
            }
            [node] => format!("{} became {}", node.label, plain(&node.to)),
            nodes => format!("{} nodes of {name} changed health", nodes.len()),
        },
    }
}

/// `changes` are those of all the steps.
pub(super) fn of_many(transition: &Transition<'_>, verb: Verb, changes: &[Change], steps: u32) -> String {
    let name = &transition.after.summary.name;
    match verb {
        Verb::Scale => {
            let sizes =
                changes.iter().flat_map(|change| [change.from.as_i64(), change.to.as_i64()]).flatten();
            let range = sizes.clone().min().zip(sizes.max());
            let range = range.map(|(least, most)| format!(", between {least} and {most}"));
            format!("{name} resized {steps} times{}", range.unwrap_or_default())
        }
        Verb::Health => {
            format!("{name} changed health {steps} times, and was left {}", transition.after.summary.phase)
        }
        Verb::Fields => format!("{} {steps} times", novelty(changes)),
        _ => format!("{} of {name} changed {steps} times", labels(changes)),
    }
}

/// One of many steps, as an event.
pub(super) fn step(title: &str, verb: Verb, changes: &[Change]) -> String {
    let values =
        |it: &Change| format!("{}: {:.100} to {:.100}.", it.label, it.from.to_string(), it.to.to_string());
    let details = match verb {
        Verb::Edit | Verb::Fields => changes.iter().take(5).map(values).collect(),
        _ => nodes::sentences(changes),
    };
    [vec![format!("{title}.")], details].concat().join(" ")
}

fn novelty(changes: &[Change]) -> String {
    let fate = if changes.iter().all(|change| change.to.is_null()) { "went away" } else { "appeared" };
    format!("Field {} {fate}", labels(changes))
}

fn labels(changes: &[Change]) -> String {
    match changes {
        [] => String::new(),
        [one] => one.label.clone(),
        [one, more @ ..] => format!("{} and {} more", one.label, more.len()),
    }
}
