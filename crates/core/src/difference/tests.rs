use serde_json::json;

use super::*;
use crate::document::merge;
use crate::provider::provider;

/// The natures, paths and labels of what `patch` changes in `before`, a fleet's document.
fn check(name: &str, footing: Footing, before: Value, patch: Value) -> Vec<String> {
    let mut after = Reading::new(Kind::Fleet, "id".into(), Default::default(), before.clone());
    merge(&mut after.document, &patch);
    let found = differences(provider(name).unwrap(), &before, &after, footing);
    found.iter().map(|(nature, change)| format!("{nature:?} {} {}", change.path, change.label)).collect()
}

#[test]
fn changes_are_labelled_from_the_forms() {
    let before = json!({"labels": {"a/b": "1"}, "taints": [], "count": 1, "novel": {"mode": "a"}});
    let patch = json!({"labels": {"a/b": null, "bare": ""}, "taints": [{"key": "k"}], "count": 0,
        "novel": {"mode": "b", "more": 1}});
    let mut found = check("selectel", Footing::Equal, before, patch);
    found.sort();
    assert_eq!(
        found,
        [
            "Novelty /novel/more novel.more",
            "Setting /labels/a~1b Label a/b",
            "Setting /labels/bare Label bare",
            "Setting /taints Taints",
            "Size /count Nodes",
            "Unknown /novel/mode novel.mode",
        ]
    );
}

#[test]
fn what_only_looks_like_a_change_is_none() {
    for (before, patch) in [
        (
            json!({"taints": [{"key": "a"}, {"key": "b"}]}),
            json!({"taints": [{"key": "b", "value": ""}, {"key": "a"}]}),
        ),
        (json!({"labels": null, "taints": null}), json!({"labels": {}, "taints": []})),
        (json!({}), json!({"preemptible": false, "novel": {"on": false, "size": 0}})),
        (json!({"labels": {"url": "a hunter2 b"}}), json!({"labels": {"url": "a [redacted] b"}})),
        (json!({"note": "[redacted]"}), json!({"note": "hunter2"})),
        (json!({"user_data": "[redacted]"}), json!({"user_data": null})),
        (
            json!({"lastProbe": "a", "synced_at": 1, "restart_count": 1}),
            json!({"lastProbe": "b", "synced_at": 2, "restart_count": 2}),
        ),
        (json!({"x": "2026-01-01T00:00:00+08:00"}), json!({"x": "2026-01-01 00:05:00"})),
        (json!({"disks": [{"id": 1, "checked_at": 1}]}), json!({"disks": [{"id": 1, "checked_at": 2}]})),
        (json!({"agent": {"status": {"load": "low"}}}), json!({"agent": {"status": {"load": "high"}}})),
        (json!({"ratio": 1}), json!({"ratio": 1.0})),
    ] {
        assert_eq!(check("selectel", Footing::Equal, before, patch.clone()), [""; 0], "{patch}");
    }
}

#[test]
fn a_label_is_never_churn_and_a_visible_change_beside_a_secret_shows() {
    let before = json!({"labels": {"status": "a", "proxy": "http://[redacted]@one"}});
    let patch = json!({"labels": {"status": "b", "proxy": "http://[redacted]@two"}});
    assert_eq!(check("selectel", Footing::Equal, before, patch).len(), 2);
}

#[test]
fn absence_says_less_when_the_reads_are_not_on_one_footing() {
    let (before, patch) = (json!({"labels": {}, "owner": "a"}), json!({"labels": {"a": "1"}, "owner": null}));
    let found = |footing| check("magnum", footing, before.clone(), patch.clone()).len();
    assert_eq!([Footing::Equal, Footing::OtherRoles, Footing::Listing].map(found), [2, 1, 0]);
}

#[test]
fn no_document_is_too_odd() {
    let odd = [json!(null), json!(7), json!("é"), json!([[]]), json!({"labels": 1, "": {"": [null]}})];
    for provider in crate::provider::providers() {
        for (kind, before) in Kind::ALL.iter().flat_map(|kind| odd.iter().map(move |one| (*kind, one))) {
            for after in
                odd.iter().map(|one| Reading::new(kind, "id".into(), Default::default(), one.clone()))
            {
                let found = differences(provider, before, &after, Footing::Equal);
                assert!(found.iter().all(|(_, it)| it.to == *after.at(&it.path) && it.from != it.to));
            }
        }
    }
}
