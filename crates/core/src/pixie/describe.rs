//! What a Vizier's page says.

use super::{ANNOTATIONS, FLAGS, LABELS, NAMESPACE, PATCHES, RECONCILIATION, SELECTOR, fields, trouble};
use crate::api::{Detail, Format, Section};
use crate::describe::{self, entries, pick};
use crate::resource::Reading;

pub fn sections(vizier: &Reading) -> Vec<Section> {
    let trouble = trouble(vizier);
    let wrong = vec![
        Detail::new("Remedy", &trouble.remedy.into()),
        Detail::new("Pixie's code", &trouble.code.into()),
        Detail::new("The operator says", vizier.at("/status/message")),
    ];
    let mut deployment = pick(
        vizier,
        &[
            ("Namespace", NAMESPACE),
            ("Reconciliation", RECONCILIATION),
            ("Operator", "/status/operatorVersion"),
        ],
    );
    deployment.push(
        Detail::new("Reconciled", vizier.at("/status/lastReconciliationPhaseTime")).format(Format::Time),
    );
    let settings = fields::spec().into_iter().filter(|field| !field.control.is_map());
    let maps = [
        ("Patches", PATCHES),
        ("Collector flags", FLAGS),
        ("Pod labels", LABELS),
        ("Pod annotations", ANNOTATIONS),
        ("Node selector", SELECTOR),
        ("Resource limits", super::LIMITS),
        ("Resource requests", super::REQUESTS),
    ];
    let main = [
        ("Health", trouble.explanation.is_some(), wrong),
        ("Deployment", false, deployment),
        (
            "Settings",
            false,
            settings.map(|field| Detail::new(&field.label, vizier.at(&field.path))).collect(),
        ),
    ];
    describe::sections(
        main.into_iter().chain(maps.map(|(title, path)| (title, false, entries(vizier.at(path))))),
    )
}
