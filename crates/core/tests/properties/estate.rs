//! A small estate at each provider, from `estates.json`, and an input for each action that it accepts there.

use quarterdeck_core::action::Action;
use quarterdeck_core::document::{list, merge};
use quarterdeck_core::facts::{Choice, Facts};
use quarterdeck_core::provider::Provider;
use quarterdeck_core::resource::{Kind, Phase, Reading, Summary};
use quarterdeck_core::text::plain;
use serde_json::Value;

/// What every provider has, with the provider's own over it.
pub fn load(provider: &Provider) -> Value {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/properties/estates.json");
    let all: Value = std::fs::read_to_string(path).unwrap().parse().unwrap();
    let mut estate = all["any"].clone();
    merge(&mut estate, all.get(provider.name).unwrap());
    estate
}

/// `estate` may have been disturbed in any way.
pub fn facts(provider: &Provider, action: &Action, estate: &Value) -> Facts {
    let one = |kind| reading(kind, estate);
    let catalogs = estate["catalogs"].as_object().into_iter().flatten();
    let mut facts = Facts {
        traits: estate["traits"].clone(),
        catalogs: catalogs
            .map(|(name, all)| (name.clone(), list(all).iter().map(choice).collect()))
            .collect(),
        ..Facts::default()
    };
    let mut shelves = provider.shelves_of(Kind::Connection);
    if let Some(shelf) = shelves.find(|shelf| action.kind() == Some(shelf.kind)) {
        facts.shelf = Some(Reading { children: vec![one(shelf.kind)], ..one(Kind::Shelf) });
    } else if action.target != Kind::Connection {
        let fleet = Reading { children: vec![one(Kind::Node)], ..one(Kind::Fleet) };
        let other = Reading { provider_id: "other".to_owned(), ..fleet.clone() };
        let shelved = provider.shelves_of(Kind::Cluster).map(|shelf| shelf.kind);
        let held = shelved
            .chain([Kind::Ground, Kind::Kubelet])
            .filter(|kind| action.name != format!("{kind}.create"));
        let namespace = Reading { provider_id: "namespaces/pl".to_owned(), ..one(Kind::Object) };
        let children = held.map(one).chain([fleet, other, namespace]).collect();
        facts.cluster = Some(Reading { children, ..one(Kind::Cluster) });
    }
    match action.target {
        Kind::Connection | Kind::Cluster => {}
        Kind::Task => facts.task = Some(one(Kind::Task)),
        Kind::Fleet => facts.fleet_id = Some(id(Kind::Fleet)),
        kind => {
            facts.fleet_id = (kind == Kind::Node).then(|| id(Kind::Fleet));
            facts.item = Some((kind, id(kind)));
        }
    }
    facts
}

pub fn reading(kind: Kind, estate: &Value) -> Reading {
    let (given, document) = (&estate["summary"], &estate["documents"][kind.as_str()]);
    let summary = Summary {
        name: format!("{}-{kind}", plain(&given["name"])),
        phase: plain(&given["phase"]).parse().unwrap_or(Phase::Failed),
        provider_status: given["status"].as_str().map(str::to_owned),
        version: given["version"].as_str().map(str::to_owned),
        size: given["size"].as_i64(),
        ..Summary::default()
    };
    Reading::new(kind, id(kind), summary, document.clone())
}

fn id(kind: Kind) -> String {
    format!("{kind}-1")
}

fn choice(given: &Value) -> Choice {
    let value = plain(given.get("value").unwrap_or(given));
    let offered_for = list(&given["offered_for"]).iter().map(plain).collect();
    Choice { document: given["document"].clone(), offered_for, ..Choice::new(&value, &value) }
}
