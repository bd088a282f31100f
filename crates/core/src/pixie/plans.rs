//! Plans for installing, editing and deleting a Vizier. What depends on the operator or the nodes is a warning, since
//! it may change before the plan is sent.

use std::time::Duration;

use serde_json::{Value, json};

use super::fields;
use super::objects::{Place, REVISION, is_ours, metadata, namespace_id};
use super::rules::after;
use super::{
    ANNOTATIONS, CLOUD, DEPLOY_KEY, DEV_CLOUD, FLAGS, Ground, KEY_SECRET, LABELS, LIMITS, MEMORY_LIMIT,
    MEMORY_REQUEST, NAME, NAMESPACE, OPERATORS_KEY, PATCHES, REQUESTS, Right, TOLERATIONS, USUAL_CLOUD,
    checks, operation,
};
use crate::api::CheckResult;
use crate::document::{at, is_below, is_within, put, take, text};
use crate::facts::Facts;
use crate::form::Submission;
use crate::plan::{Draft, Edit, Goal, Step, Wanted, Watched, creation};
use crate::quantity::quantity;
use crate::resource::Kind;
use crate::text::{plain, pointer};

/// The operator gives up on a deploy after 10 minutes.
const DEPLOY: Duration = Duration::from_secs(20 * 60);
const CHECKSUM: &str = "/status/checksum";
/// What may not be read back as it was sent: we take secrets out of text, and the operator rewrites quantities and rows.
const RESPELT: [&str; 6] = [PATCHES, FLAGS, ANNOTATIONS, LIMITS, REQUESTS, TOLERATIONS];

pub fn create(submission: &Submission, facts: &Facts) -> Draft {
    let place = Place::of(&submission.input, facts);
    let Place { name, namespace, .. } = &place;
    let mut input = submission.input.clone();
    put(&mut input, NAME, name.as_str().into());
    put(&mut input, NAMESPACE, namespace.as_str().into());
    if at(&input, CLOUD).is_null() {
        put(&mut input, CLOUD, USUAL_CLOUD.into());
    }
    let (mut vizier, changes) = creation(&fields::create(facts), &Submission { input, options: Value::Null });
    crate::document::merge(&mut vizier, &json!({"apiVersion": "px.dev/v1alpha1", "kind": "Vizier"}));

    let (mut steps, mut consequences) = (vec![], vec![]);
    if place.find_namespace(facts).is_none() {
        let new = Watched::NewItem { kind: Kind::Object, name: namespace_id(namespace) };
        let step =
            Step::creating("Create the namespace", operation::CREATE_NAMESPACE, facts, Value::Null, new);
        steps.push(step.options(json!({"name": namespace})));
        consequences.push(format!("Creates the namespace {namespace}."));
    }
    if let (Some(key), Some(secret)) = (take(&mut vizier, DEPLOY_KEY), &place.secret) {
        put(&mut vizier, KEY_SECRET, secret.as_str().into());
        steps.push(store_key(&place, key, facts));
        let old = place
            .find_secret(facts)
            .map_or("", |_| ", in place of the one that an earlier install left there");
        consequences.push(format!(
            "Puts the deploy key in the Secret {secret}{old}. The Vizier only names that Secret."
        ));
    }
    let cloud = match text(at(&vizier, DEV_CLOUD)) {
        Some(namespace) => format!("in the namespace {namespace}"),
        None => format!("at {}", plain(at(&vizier, CLOUD))),
    };
    consequences.push("Pixie's operator starts a privileged collector on every node, which sees that node's traffic and processes.".to_owned());
    consequences.push(format!(
        "The Vizier presents its key to the Pixie cloud {cloud}, whose users can then query that data."
    ));

    let mut warnings = operator_warnings(
        facts,
        "The Vizier will only be stored, and this task will not succeed until an operator has deployed it.",
    );
    warnings.extend(pod_security_warning(&place, facts).into_iter().chain(node_warning(&vizier, facts)));
    let new = Watched::NewItem { kind: Kind::Vizier, name: name.clone() };
    let step = Step::creating("Create the Vizier", operation::CREATE, facts, vizier, new).caveat(
        "The Vizier is stored, but no operator has deployed it, so Pixie is not installed. See the checks on the \
         cluster's Pixie tab. If it is deployed within a day, this task will say so.",
    );
    steps.push(about(step, &place).deadline(DEPLOY));

    // Between the steps these paths would be looked for in the cluster's own document.
    let unguarded = changes.iter().map(|change| change.path.clone()).collect();
    let title = format!("Install Pixie in {}", facts.target_name());
    Draft { title, changes, consequences, warnings, unguarded, steps, ..Draft::default() }
}

pub fn edit(submission: &Submission, facts: &Facts) -> Draft {
    let place = Place::of(&submission.input, facts);
    let mut edit = Edit::new(&fields::edit(facts), submission, facts);
    // Clearing a map leaves the operator's entry.
    edit.changes
        .retain(|change| [LABELS, ANNOTATIONS].iter().all(|map| change.path != pointer(map, OPERATORS_KEY)));

    // To the operator, 0.5 and 500m are the same, so it would deploy nothing.
    edit.changes.retain(|change| {
        let [from, to] = [&change.from, &change.to].map(|value| quantity(&plain(value)));
        from.is_none() || from != to || ![LIMITS, REQUESTS].iter().any(|map| is_below(&change.path, map))
    });

    let is_free = |wanted: &Wanted| match wanted {
        Wanted::Value { path, .. } => RESPELT.iter().any(|root| is_within(path, root)),
        _ => false,
    };
    let (free, mut wanted): (Vec<_>, Vec<_>) = edit.wanted().into_iter().partition(is_free);
    if !free.is_empty() {
        wanted.push(Wanted::Moved { path: "/metadata/generation".to_owned() });
    }
    // The operator's checksum of the spec is the one sign that it has deployed an edit.
    wanted.push(Wanted::Any(vec![
        Wanted::Moved { path: CHECKSUM.to_owned() },
        Wanted::value(CHECKSUM, Value::Null),
    ]));
    let step = Step::new("Patch the Vizier", operation::EDIT, facts, edit.patch(), Goal::Settled(wanted))
        .caveat("No operator was seen to deploy the edit. See the Vizier, and the checks on the cluster's Pixie tab.");

    let mut warnings =
        operator_warnings(facts, "The edit will be stored, and not deployed until an operator runs.");
    if [MEMORY_LIMIT, MEMORY_REQUEST].iter().any(|path| edit.change(path).is_some()) {
        warnings.extend(node_warning(&after(&submission.input, facts), facts));
    }
    edit.consequences.insert(
        0,
        "The operator deploys Pixie again. Each collector that restarts loses the telemetry in its memory."
            .to_owned(),
    );
    edit.consequences.extend(
        helm_release(facts)
            .map(|it| format!("It belongs to the Helm release {it}, whose next upgrade can undo this.")),
    );
    let old_secret = edit.change(KEY_SECRET).and_then(|change| text(&change.from));
    edit.consequences
        .extend(old_secret.map(|it| format!("The Secret {it} stays, even when the Vizier is deleted.")));
    let draft = edit.draft(format!("Edit Vizier {}", place.name), vec![about(step, &place).deadline(DEPLOY)]);
    if draft.steps.is_empty() { draft } else { Draft { warnings, ..draft } }
}

pub fn delete(_: &Submission, facts: &Facts) -> Draft {
    let place = Place::of(&Value::Null, facts);
    let mut consequences = vec![
        "Pixie's operator removes all that it deployed, with the metadata's volume. All telemetry is lost."
            .to_owned(),
        format!("The namespace {}, the operator and the CRD stay.", place.namespace),
    ];
    consequences.extend(
        helm_release(facts)
            .map(|it| format!("It belongs to the Helm release {it}, whose next upgrade can bring it back.")),
    );
    let mut steps = vec![about(
        Step::new("Delete the Vizier", operation::DELETE, facts, Value::Null, Goal::Gone),
        &place,
    )];

    if let (Some(found), Some(secret)) = (place.find_secret(facts), &place.secret) {
        let users = facts
            .held(Kind::Vizier)
            .filter(|it| it.at(KEY_SECRET) == secret && *it.at(NAMESPACE) == place.namespace);
        let may_delete = Ground::of(facts).is_none_or(|ground| !ground.denied.contains(&Right::DeleteSecret));
        if is_ours(found) && users.count() == 1 && may_delete {
            let mut step = Step::new(
                "Delete the deploy key's Secret",
                operation::DELETE_SECRET,
                facts,
                Value::Null,
                Goal::Gone,
            );
            step.evidence.watched = Watched::Item { kind: Kind::Object, id: found.provider_id.clone() };
            steps.push(step.options(json!({"namespace": place.namespace, "name": secret})));
            consequences
                .push(format!("Deletes the Secret {secret}, which was made here for its deploy key."));
        } else {
            consequences.push(format!("The Secret {secret} is not deleted."));
        }
    }
    let warnings =
        operator_warnings(facts, "Whatever was deployed stays behind, and has to be removed by hand.");
    let draft = Draft::deletion("Vizier", place.name.clone(), consequences, steps[0].clone());
    Draft { title: format!("Delete Vizier {}", place.name), warnings, steps, ..draft }
}

fn about(step: Step, place: &Place) -> Step {
    step.options(json!({"namespace": place.namespace, "name": place.name}))
}

fn store_key(place: &Place, key: Value, facts: &Facts) -> Step {
    let (old, id) = (place.find_secret(facts), place.secret_id().unwrap_or_default());
    let last = old.and_then(|old| old.at(REVISION).as_str()?.parse::<u32>().ok()).unwrap_or_default();
    let revision = last.wrapping_add(1).to_string();
    let (operation, watched) = match old {
        Some(_) => (operation::REPLACE_SECRET, Watched::Item { kind: Kind::Object, id }),
        None => (operation::CREATE_SECRET, Watched::NewItem { kind: Kind::Object, name: id }),
    };
    let goal = Goal::Settled(vec![Wanted::value(REVISION, revision.as_str())]);
    let mut step =
        Step::new("Store the deploy key", operation, facts, json!({"spec": {"deployKey": key}}), goal);
    step.evidence.watched = watched;
    step.options(json!({"namespace": place.namespace, "name": place.secret, "metadata": metadata(&revision)}))
}

/// What is amiss with the operator, what follows if it is away, and the commands that install it.
fn operator_warnings(facts: &Facts, effect: &str) -> Vec<String> {
    let ground = Ground::of(facts).unwrap_or_default();
    let check = checks::operator(&ground);
    match check.result {
        CheckResult::Passed => vec![],
        _ if !ground.operator.is_away() => vec![check.detail],
        _ => {
            let commands = check
                .commands
                .filter(|_| facts.item.is_none())
                .map(|lines| format!(" These commands install it:\n{lines}"));
            vec![format!("{} {effect}{}", check.detail, commands.unwrap_or_default())]
        }
    }
}

fn node_warning(vizier: &Value, facts: &Facts) -> Option<String> {
    Some(checks::nodes(facts, vizier))
        .filter(|check| check.result != CheckResult::Passed)
        .map(|check| check.detail)
}

fn pod_security_warning(place: &Place, facts: &Facts) -> Option<String> {
    let level = text(
        &place.find_namespace(facts)?.document["metadata"]["labels"]["pod-security.kubernetes.io/enforce"],
    )?;
    (level != "privileged").then(|| {
        format!(
            "Pod Security holds {} to the {level} level, so no collector can start there.",
            place.namespace
        )
    })
}

fn helm_release(facts: &Facts) -> Option<String> {
    let metadata = facts.current("/metadata");
    let unnamed =
        || (metadata["labels"]["app.kubernetes.io/managed-by"] == "Helm").then(|| "that made it".to_owned());
    text(&metadata["annotations"]["meta.helm.sh/release-name"]).or_else(unnamed)
}
