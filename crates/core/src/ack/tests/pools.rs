use super::*;
use crate::plan::Goal;

fn autoscaling(desired: Option<i64>) -> Value {
    let scaling = json!({"enable": true, "min_instances": 1, "max_instances": 5});
    json!({"pool": {"auto_scaling": scaling, "scaling_group": {"desired_size": desired}}})
}

#[test]
fn a_label_edit_has_labels_alone_and_quotes_no_size() {
    let input = json!({"kubernetes_config": {"labels": [{"key": "b", "value": "2"}, {"key": "c"}]}});
    let action = "fleet.edit";
    let edit = draft(action, input.clone(), json!({}), json!({}));
    assert_eq!(calls(&edit), json!([["ModifyClusterNodePool", input]]));
    assert_eq!(edit.steps[0].options, json!({"update_nodes": false}));
    assert_says(&edit, "Only later nodes");
    let entry = |entry, present| Wanted::Entry { path: labels::LABELS.to_owned(), entry, present };
    let wanted = vec![
        entry(json!({"key": "c", "value": null}), true),
        entry(json!({"key": "a", "effect": null}), false),
    ];
    assert_eq!(edit.steps[0].evidence.goal, Goal::Settled(wanted));
    assert_eq!(edit, draft(action, input, json!({}), autoscaling(None)));
}

#[test]
fn a_taint_evicts_only_if_it_goes_on_the_nodes() {
    let input = json!({"kubernetes_config": {"taints": [{"key": "gpu", "effect": "NoExecute"}]}});
    for update_nodes in [true, false] {
        let edit = draft("fleet.edit", input.clone(), json!({"update_nodes": update_nodes}), json!({}));
        assert_eq!(edit.consequences.iter().any(|line| line.contains("evicts")), update_nodes);
    }
}

#[test]
fn autoscaling_goes_off_before_a_size_is_set() {
    let input = json!({"auto_scaling": {"enable": false}, "scaling_group": {"desired_size": 0}});
    let edit = draft("fleet.edit", input, json!({}), autoscaling(None));
    let expected = json!([
        ["ModifyClusterNodePool", {"auto_scaling": {"enable": false}}],
        ["ModifyClusterNodePool", {"scaling_group": {"desired_size": 0}}],
    ]);
    assert_eq!(calls(&edit), expected);
    assert_says(&edit, "by 3 nodes without draining");
}

#[test]
fn an_edit_says_what_it_does_to_the_size() {
    let off = || json!({"enable": false});
    for (scaling, desired, words, shrinks) in [
        (json!({"max_instances": 2}), None, "by 1 node without draining", true),
        (json!({"min_instances": 5}), None, "Starts 2 nodes", false),
        (json!({"max_instances": 9}), None, "within the bounds", false),
        (off(), Some(3), "stored desired size, 3", false),
        (off(), None, "should keep its nodes", false),
    ] {
        let edit = draft("fleet.edit", json!({"auto_scaling": scaling}), json!({}), autoscaling(desired));
        assert_eq!(calls(&edit), json!([["ModifyClusterNodePool", {"auto_scaling": scaling}]]));
        assert_says(&edit, words);
        assert_eq!(edit.instead.is_some(), shrinks, "{scaling}");
    }
}

#[test]
fn autoscaling_does_not_go_off_into_a_size_that_nobody_gave() {
    let off = json!({"auto_scaling": {"enable": false}});
    for (stored, words) in [(1, "by 2 nodes without draining"), (4, "Starts 1 node")] {
        let refusal =
            attempt("fleet.edit", off.clone(), json!({}), &facts("fleet.edit", autoscaling(Some(stored))));
        assert!(
            matches!(&refusal, Err(Refusal::Invalid(errors)) if errors[0].path == pool_settings::DESIRED),
            "{refusal:?}"
        );
        let sized = with(off.clone(), json!({"scaling_group": {"desired_size": stored}}));
        assert_says(&draft("fleet.edit", sized, json!({}), autoscaling(Some(stored))), words);
    }
}

#[test]
fn a_label_that_goes_on_the_nodes_may_take_a_stored_taint_along() {
    let tainted = json!({"pool": {"kubernetes_config": {"taints": [{"key": "gpu", "effect": "NoExecute"}]}}});
    let input = json!({"kubernetes_config": {"labels": []}});
    assert_says(&draft("fleet.edit", input, json!({"update_nodes": true}), tainted), "does not tolerate gpu");
}

#[test]
fn switching_management_on_tells_of_acks_defaults() {
    let input = json!({"management": {"enable": true, "auto_upgrade": false}});
    let edit = draft("fleet.edit", input.clone(), json!({}), json!({}));
    assert_eq!(edit.steps[0].body, input);
    assert_says(&edit, "ACK will repair and patch the nodes");
}

#[test]
fn scaling_is_absolute_and_going_down_offers_removal() {
    let down = draft("fleet.scale", json!({"size": 0}), json!({}), json!({}));
    assert_eq!(calls(&down), json!([["ModifyClusterNodePool", {"scaling_group": {"desired_size": 0}}]]));
    assert_eq!(down.instead.as_deref(), Some("fleet.remove_nodes"));
    assert_says(&down, "without draining");
    assert_says(&down, "(PrePaid) instances are not released");
    assert_eq!(draft("fleet.scale", json!({"size": 5}), json!({}), json!({})).instead, None);

    // A scale-out that failed leaves the desired size above the real one. Either can be asked for.
    for size in [3, 5] {
        let stuck = json!({"pool": {"scaling_group": {"desired_size": 5}}});
        assert_eq!(draft("fleet.scale", json!({"size": size}), json!({}), stuck).steps.len(), 1);
    }
}

#[test]
fn a_pool_that_reports_the_version_is_upgraded_only_on_request() {
    let level = || json!({"pool": {"version": format!("v{OLD}")}});
    assert_eq!(draft("fleet.upgrade", json!({}), json!({}), level()).steps, []);
    let again = draft("fleet.upgrade", json!({}), json!({"again": true, "node_names": ["node-2"]}), level());
    assert_eq!(
        (&again.steps[0].body["kubernetes_version"], &again.steps[0].body["node_names"]),
        (&json!(OLD), &json!(["node-2"]))
    );
}

#[test]
fn removal_drains_and_keeps_the_instance_unless_told_otherwise() {
    let one = draft("node.remove", Value::Null, Value::Null, json!({}));
    let query = json!({"instance_ids": ["i-2"], "drain_node": true, "release_node": false});
    assert_eq!((calls(&one), &one.confirm), (json!([["RemoveNodePoolNodes", query]]), &None));
    assert_says(&one, "still billed");

    let options = json!({"drain_node": false, "release_node": true});
    let some =
        draft("fleet.remove_nodes", json!({"instance_ids": ["i-3", "node-1", "i-1"]}), options, json!({}));
    assert_eq!(
        some.steps[0].body,
        json!({"instance_ids": ["i-1", "i-3"], "drain_node": false, "release_node": true})
    );
    assert_eq!(some.confirm.as_deref(), Some("web"));
    assert_says(&some, "with their disks: node-1.");
    assert_says(&some, "still billed: node-3.");
}

#[test]
fn only_a_pool_with_nodes_is_deleted_by_force() {
    let mut facts = facts("fleet.delete", json!({}));
    let full = attempt("fleet.delete", json!({}), json!({}), &facts).unwrap();
    assert_eq!((&full.steps[0].body, full.confirm.as_deref()), (&json!({"force": true}), Some("web")));
    assert_says(&full, "3 nodes without draining");

    let pool = &mut facts.cluster.as_mut().unwrap().children[0];
    (pool.summary.size, pool.children) = (Some(0), vec![]);
    assert_eq!(
        attempt("fleet.delete", json!({}), json!({}), &facts).unwrap().steps[0].body,
        json!({"force": false})
    );
}
