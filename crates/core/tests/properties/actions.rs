//! No input and no document makes an action panic, and every plan is one that can be stored and sent.

use fastrand::Rng;
use quarterdeck_core::action::Action;
use quarterdeck_core::difference::{Footing, differences};
use quarterdeck_core::document::put;
use quarterdeck_core::form::{Control, Field, Submission};
use quarterdeck_core::ladder::{Health, laggards};
use quarterdeck_core::pixie;
use quarterdeck_core::plan::{Draft, Refusal, Sighting, compare, drop_blanks, keep_edited, plan};
use quarterdeck_core::provider::{Provider, providers};
use quarterdeck_core::resource::Kind;
use quarterdeck_core::version::Minor;
use serde_json::{Value, json};

use crate::noise::{self, disturb, pick};
use crate::{estate, failing_seeds};

/// It passes for a password, a token and a start-up script alike.
const SECRET: &str = "aHVudGVyMmh1bnRlcjI=";

/// Those made inside a cluster are the same everywhere, so they go with the provider that has none of its own.
fn actions() -> impl Iterator<Item = (&'static Provider, &'static Action, Value)> {
    providers().iter().flat_map(|provider| {
        let estate = estate::load(provider);
        let all = provider.all_actions().filter(move |it| it.is_inside() == provider.actions.is_empty());
        all.map(move |action| {
            let mut estate = estate.clone();
            if action.name == "task.resume" {
                estate["summary"]["status"] = "paused".into();
            }
            (*provider, action, estate)
        })
    })
}

fn sample(action: &Action, estate: &Value) -> Submission {
    Submission { input: estate["inputs"].get(action.name).cloned().unwrap_or(json!({})), options: json!({}) }
}

/// Otherwise the noise would hardly ever reach a planner.
#[test]
fn each_sample_is_planned_unless_its_action_only_explains_itself() {
    let unplanned = actions().filter_map(|(provider, action, estate)| {
        let outcome =
            match plan(action, &sample(action, &estate), None, &estate::facts(provider, action, &estate)) {
                Ok(planned) if !planned.draft.steps.is_empty() => return None,
                Err(Refusal::Unavailable(_)) => "unavailable".to_owned(),
                other => format!("{other:?}"),
            };
        Some(format!("{} {}: {outcome}", provider.name, action.name))
    });
    let explained = ["magnum cluster.edit", "cloudfleet cluster.upgrade", "cloudfleet fleet.scale"];
    assert_eq!(Vec::from_iter(unplanned), explained.map(|action| format!("{action}: unavailable")));
}

#[test]
fn any_input_is_refused_or_planned() {
    let failures = actions().flat_map(|(provider, action, estate)| {
        let seeds = failing_seeds(12, |rng| attempt(rng, provider, action, &estate));
        seeds.into_iter().map(move |seed| format!("{} {}, seed {seed}", provider.name, action.name))
    });
    assert_eq!(Vec::from_iter(failures), [""; 0]);
}

#[test]
fn any_document_is_described_and_compared() {
    for provider in providers() {
        let estate = estate::load(provider);
        assert_eq!(failing_seeds(6, |rng| look(rng, provider, &estate)), [0; 0], "{}", provider.name);
    }
}

fn disturbed(rng: &mut Rng, estate: &Value, most: u8) -> Value {
    let mut estate = estate.clone();
    for _ in 0..rng.u8(..=most) {
        let part = pick(rng, &["documents", "documents", "documents", "summary", "catalogs", "traits"]);
        disturb(rng, &mut estate[part]);
    }
    estate
}

fn attempt(rng: &mut Rng, provider: &Provider, action: &Action, estate: &Value) {
    let facts = estate::facts(provider, action, &disturbed(rng, estate, 8));
    let (fields, mut submission) = ((action.fields)(&facts), sample(action, estate));
    if rng.u8(..10) == 0 {
        submission.input = json!({});
    }
    for _ in 0..rng.u8(..4) {
        match rng.choice(&fields) {
            Some(field) if rng.u8(..3) > 0 => submission.set(field, filling(rng, field)),
            _ if rng.u8(..8) == 0 => disturb(rng, &mut submission.options),
            _ => disturb(rng, &mut submission.input),
        }
    }
    for field in fields.iter().filter(|field| field.secret && rng.u8(..4) == 0) {
        submission.set(field, SECRET.into());
    }

    // These see input that has not been checked.
    (action.notes)(&facts);
    (action.prefers)(&facts);
    (action.cautions)(&submission, &facts);
    keep_edited(action, &mut submission, None, &facts);
    drop_blanks(action, &mut submission, &facts);
    (action.seeks)(&submission, &facts);

    let Ok(planned) = plan(action, &submission, None, &facts) else { return };
    let draft = planned.draft;
    let written = serde_json::to_string(&draft).unwrap();
    assert!(!written.contains(SECRET), "{written}");
    assert_eq!(serde_json::from_str::<Draft>(&written).unwrap(), draft);
    assert_eq!(compare(action.style, &draft, &draft, &facts), [], "{submission:?}");

    // It is planned again before it is sent, and followed afterwards, whatever has happened meanwhile.
    let later = estate::facts(provider, action, &disturbed(rng, estate, 20));
    compare(action.style, &draft, &(action.plan)(&submission, &later), &later);
    for step in &draft.steps {
        let mut progress = step.evidence.begin(facts.root(), &[]);
        let sighting =
            step.evidence.locate(&progress, later.root().map_or(Sighting::Absent, Sighting::Present));
        step.evidence.judge(&mut progress, sighting, None);
    }
}

/// Something that the field's control could give.
fn filling(rng: &mut Rng, field: &Field) -> Value {
    match &field.control {
        _ if rng.u8(..8) == 0 => pick(rng, &[Value::Null, field.initial.clone(), field.fallback.clone()]),
        Control::Boolean => rng.bool().into(),
        Control::Integer { min, max } => noise::integer(rng).clamp(*min, *max).into(),
        Control::Number => noise::integer(rng).into(),
        Control::One { choices, .. } if !choices.is_empty() => pick(rng, choices).value.into(),
        Control::Many { choices, .. } if !choices.is_empty() => {
            choices.iter().filter(|_| rng.bool()).map(|choice| choice.value.clone()).collect()
        }
        Control::Many { .. } => (0..rng.u8(..3)).map(|_| noise::text(rng)).collect(),
        Control::Map | Control::Flags | Control::Json => {
            (0..rng.u8(..3)).map(|_| (noise::key(rng), noise::value(rng, 0))).collect()
        }
        Control::Rows { fields, .. } => (0..rng.u8(..3)).map(|_| row(rng, fields)).collect(),
        _ => noise::text_like(rng, &[field.initial.as_str().or(field.fallback.as_str()).unwrap_or("web")])
            .into(),
    }
}

fn row(rng: &mut Rng, fields: &[Field]) -> Value {
    let mut row = json!({});
    for field in fields {
        if field.required || rng.usize(..fields.len()) == 0 {
            put(&mut row, &field.path, filling(rng, field));
        }
    }
    row
}

fn look(rng: &mut Rng, provider: &Provider, estate: &Value) {
    let changed = disturbed(rng, estate, 30);
    let kinds = Kind::ALL.iter().filter(|kind| estate["documents"].get(kind.as_str()).is_some());
    for kind in kinds {
        let (before, mut after) = (estate::reading(*kind, estate), estate::reading(*kind, &changed));
        provider.sections(&after);
        provider.shelf(*kind).inspect(|shelf| _ = (shelf.cells)(&after));
        let footing = pick(rng, &[Footing::Equal, Footing::OtherRoles, Footing::Listing]);
        for (_, change) in differences(provider, &before.document, &after, footing) {
            assert_eq!((&change.from, &change.to), (before.at(&change.path), after.at(&change.path)));
        }
        (provider.copy)(&mut after.document);
    }
    let facts = estate::facts(provider, provider.action("vizier.create").unwrap(), &changed);
    let target = Minor(1, pick(rng, &[0, 32, 33, 35, u32::MAX]));
    _ = (provider.ladder.climb(target, &facts), (provider.kubeconfig)(&facts));
    _ = (Health::of(&facts), laggards(&facts), pixie::checks(&facts));
}
