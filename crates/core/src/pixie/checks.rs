//! Whether a cluster is fit for a Vizier, and how to make it so.
//!
//! The limits are from <https://docs.px.dev/installing-pixie/requirements/>.

use serde_json::Value;

use super::rules::{GIBIBYTE, amount};
use super::states::NO_CRD;
use super::{Ground, MEMORY_LIMIT, MEMORY_REQUEST, Operator};
use crate::api::Check;
use crate::api::CheckResult::{self, Failed, Passed, Unknown, Warning};
use crate::facts::Facts;
use crate::kubernetes::node::{self, capacity, gibibytes};
use crate::resource::{Kind, Reading};
use crate::text::{count, plain};
use crate::version::Version;

/// How many nodes a sentence names.
const NAMED: usize = 5;

/// What is wrong with a node, and how to tell.
type Fault<'a> = (&'a str, &'a dyn Fn(&Reading) -> bool);

/// None until the cluster's Kubernetes has been read.
pub fn checks(facts: &Facts) -> Vec<Check> {
    let Some(ground) = Ground::of(facts) else { return vec![] };
    let vizier = facts.held(Kind::Vizier).next().map_or(&Value::Null, |vizier| &vizier.document);
    let crd = match (ground.crd, ground.lacks.len()) {
        (false, _) => check("CRD", Failed, format!("{NO_CRD} It comes with the operator.")),
        (true, 0) => check("CRD", Passed, "viziers.px.dev is installed."),
        (true, some) => check(
            "CRD",
            Passed,
            format!("An older viziers.px.dev is installed, which lacks {}.", count(some as i64, "setting")),
        ),
    };
    let mut all = vec![crd, operator(&ground), namespace(&ground)];
    all.extend(ground.crd.then(|| permissions(&ground)));
    all.push(nodes(facts, vizier));
    all
}

/// What to know before filling in the form.
pub fn notes(facts: &Facts) -> Vec<String> {
    let amiss =
        checks(facts).into_iter().filter(|check| check.result != Passed && check.title != "Namespace");
    let note = |check: Check| {
        check.detail + check.commands.map_or("", |_| " The Pixie tab has the commands that install it.")
    };
    amiss.map(note).collect()
}

fn check(title: &str, result: CheckResult, detail: impl Into<String>) -> Check {
    Check { title: title.to_owned(), result, detail: detail.into(), commands: None }
}

pub fn operator(ground: &Ground) -> Check {
    let (result, detail) = match ground.operator {
        Operator::Running => (Passed, "Pixie's operator is running."),
        Operator::Starting => {
            (Warning, "Pixie's operator is installed but not running. Nothing acts on a Vizier until it is.")
        }
        Operator::Unknown => (
            Unknown,
            "This connection's credential may not list pods, so it is not known whether Pixie's operator runs.",
        ),
        Operator::Absent => (Failed, "Pixie's operator is not installed, so nothing acts on a Vizier."),
    };
    let commands = (ground.operator == Operator::Absent).then(|| install_commands(ground.olm));
    Check { commands, ..check("Operator", result, detail) }
}

/// `helm install` would make a Vizier too, with its key in the open. So only the operator's templates are applied.
fn install_commands(olm: Option<bool>) -> String {
    let (crds, with_olm) = match olm {
        Some(false) => ("", "--set deployOLM=true -s templates/00_olm.yaml "),
        _ => ("vizier_crd.yaml", ""),
    };
    let doubt = if olm.is_none() {
        "# These need the Operator Lifecycle Manager (OLM) in the cluster.\n"
    } else {
        ""
    };
    format!(
        "{doubt}helm repo add pixie-operator https://artifacts.px.dev/helm_charts/operator\n\
         helm pull pixie-operator/pixie-operator-chart --untar\n\
         kubectl apply --server-side -f pixie-operator-chart/crds/{crds}\n\
         kubectl wait --for condition=Established -f pixie-operator-chart/crds/{crds}\n\
         helm template pixie ./pixie-operator-chart {with_olm}-s templates/01_px_olm.yaml \
         -s templates/02_catalog.yaml -s templates/03_subscription.yaml | kubectl apply --server-side -f -"
    )
}

fn namespace(Ground { namespace, .. }: &Ground) -> Check {
    let name = &namespace.name;
    match namespace.exists {
        Some(true) => check("Namespace", Passed, format!("{name} exists.")),
        Some(false) => {
            check("Namespace", Warning, format!("There is no namespace {name}. The install can create it."))
        }
        None => check(
            "Namespace",
            Unknown,
            format!("This connection's credential may not read the namespace {name}."),
        ),
    }
}

fn permissions(Ground { denied, namespace, .. }: &Ground) -> Check {
    let (name, lacking) =
        (&namespace.name, Vec::from_iter(denied.iter().map(|right| right.in_words())).join(", "));
    match denied.is_empty() {
        true => check("Permissions", Passed, format!("This connection may manage Viziers in {name}.")),
        false => check(
            "Permissions",
            Failed,
            format!("In {name}, this connection's credential has no permission to: {lacking}."),
        ),
    }
}

/// `vizier` says how much memory each collector takes.
pub fn nodes(facts: &Facts, vizier: &Value) -> Check {
    let own = facts.fleets().flat_map(|fleet| &fleet.children).filter(|it| node::is_object(it));
    let all: Vec<&Reading> = facts.held(Kind::Kubelet).chain(own).collect();
    if all.is_empty() {
        return check("Nodes", Unknown, "No node has been read from Kubernetes, so none could be checked.");
    }
    let memory = amount(vizier, MEMORY_LIMIT).or(amount(vizier, MEMORY_REQUEST)).unwrap_or(2 * GIBIBYTE);
    let info = |it: &Reading, key: &str| plain(&it.document["status"]["nodeInfo"][key]);
    let is_below = |text: String, least: (u32, u32)| {
        // Such as `3.10.0-1160.el7.x86_64` and `5.15.153.1-microsoft`.
        let release = Vec::from_iter(text.split(['.', '-']).take(2)).join(".");
        Version::parse(&release).is_some_and(|version| (version.major, version.minor) < least)
    };
    // The system keeps a little, so that a node sold as 8 GiB reports less.
    let is_small = |it: &Reading| {
        capacity(&it.document, "memory").is_some_and(|has| (has / 9).saturating_mul(10) / 4 < memory)
    };
    let is_foreign = |it: &Reading| {
        info(it, "operatingSystem") == "windows"
            || !["amd64", "arm64", "null"].contains(&info(it, "architecture").as_str())
    };
    let small =
        format!("Too small, as a collector's {} is over a quarter of their memory", gibibytes(memory));
    let faults: [Fault<'_>; 4] = [
        (&small, &is_small),
        ("Too old, with a kernel before 4.14", &|it| is_below(info(it, "kernelVersion"), (4, 14))),
        ("Too old, with Kubernetes before 1.21", &|it| is_below(info(it, "kubeletVersion"), (1, 21))),
        ("Not Linux on amd64 or arm64", &is_foreign),
    ];
    let sentence = |(fault, has): Fault<'_>| {
        let names = Vec::from_iter(all.iter().filter(|it| has(it)).map(|it| it.summary.name.as_str()));
        let more = names
            .len()
            .checked_sub(NAMED + 1)
            .map(|rest| format!(" and {} more", rest + 1))
            .unwrap_or_default();
        (!names.is_empty()).then(|| format!("{fault}: {}{more}.", names[..names.len().min(NAMED)].join(", ")))
    };
    match Vec::from_iter(faults.into_iter().filter_map(sentence)).join(" ") {
        none if none.is_empty() => {
            check("Nodes", Passed, format!("Large and new enough: {}.", count(all.len() as i64, "node")))
        }
        found => check("Nodes", Warning, format!("Some nodes do not suit Pixie. {found}")),
    }
}
