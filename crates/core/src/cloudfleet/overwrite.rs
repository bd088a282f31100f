//! An update is a PUT that resets whatever it omits, and refuses what is read-only. So its body is the
//! resource as it was just read, without the keys known to be refused, and with all others carried through.

use serde_json::{Value, json};

use crate::document::{is_below, is_empty, list, merge, take};
use crate::facts::{Choice, Facts};
use crate::form::{Control, Field, Submission};
use crate::plan::{Draft, Edit, Step};
use crate::text::pointer;

/// What we know of a kind of document.
pub struct Shape {
    /// Read-only, or fixed at creation.
    refused: &'static [&'static str],
    /// In these, `*` stands for any row of a list.
    writable: &'static [&'static str],
}

pub const CLUSTER: Shape = Shape {
    refused: &[
        "/id",
        "/region",
        "/networking",
        "/status",
        "/ready",
        "/endpoint",
        "/endpoint_public",
        "/certificate_authority",
        "/version_current",
        "/kubernetes_version",
        "/created_at",
        "/updated_at",
    ],
    writable: &[
        "/name",
        "/tier",
        "/version_channel",
        "/release_channel",
        "/features/gpu_sharing_strategy",
        "/features/gpu_max_shared_clients_per_gpu",
        "/features/cilium_socket_lb_host_namespace_only",
    ],
};

pub const FLEET: Shape = Shape {
    refused: &["/id", "/ready", "/status_message", "/created_at", "/updated_at"],
    writable: &[
        "/hetzner/enabled",
        "/hetzner/apiKey",
        "/aws/enabled",
        "/aws/controllerRoleArn",
        "/gcp/enabled",
        "/gcp/project",
        "/limits/cpu",
        "/scalingProfile",
        "/constraints/karpenter.sh~1capacity-type",
        "/constraints/kubernetes.io~1arch",
        "/constraints/cfke.io~1instance-family",
        "/constraints/topology.kubernetes.io~1region",
        "/taints/*/key",
        "/taints/*/value",
        "/taints/*/effect",
    ],
};

impl Shape {
    /// The PUT that applies `patch` to `document`. `options` are those of an edit.
    pub fn body(&self, mut document: Value, patch: &Value, options: &Value) -> Value {
        for path in self.refused.iter().copied().chain(left_out(options)) {
            take(&mut document, path);
        }
        merge(&mut document, patch);
        // With no CPU limit there is no `limits`, and a cloud that is taken away leaves no empty block.
        if let Some(body) = document.as_object_mut() {
            body.retain(|key, value| patch.get(key).is_none() || !is_empty(value));
        }
        document
    }

    /// Where `document` has keys that we do not know, at any depth. Each comes before those inside it.
    pub fn unknown(&self, document: &Value) -> Vec<String> {
        let mut found = Vec::new();
        self.search(document, "", "", &mut found);
        found
    }

    /// `pattern` is `path` with `*` for each index.
    fn search(&self, value: &Value, path: &str, pattern: &str, found: &mut Vec<String>) {
        let leads_on = |pattern: &str| self.writable.iter().any(|known| is_below(known, pattern));
        for (index, row) in list(value).iter().enumerate().filter(|_| leads_on(pattern)) {
            self.search(row, &format!("{path}/{index}"), &format!("{pattern}/*"), found);
        }
        for (key, inner) in value.as_object().into_iter().flatten() {
            let (path, pattern) = (pointer(path, key), pointer(pattern, key));
            if self.refused.iter().chain(self.writable).any(|known| *known == pattern) {
                continue;
            }
            if !leads_on(&pattern) {
                found.push(path.clone());
            }
            self.search(inner, &path, &pattern, found);
        }
    }

    /// The option to leave unknown keys out, if the target has any.
    pub(super) fn leave_out_field(&self, facts: &Facts) -> Option<Field> {
        let choices: Vec<Choice> =
            self.unknown(facts.current("")).iter().map(|path| Choice::new(path, path)).collect();
        (!choices.is_empty()).then(|| {
            Field::new("/leave_out", "Leave out", Control::Many { choices, open: false })
                .heading("Fields that Quarterdeck does not know")
                .help("They are sent back as they are. Choose one only if Cloudfleet has refused it: it may be reset.")
                .option()
        })
    }
}

fn left_out(options: &Value) -> impl Iterator<Item = &str> {
    list(&options["leave_out"]).iter().filter_map(Value::as_str)
}

/// The plan of an edit whose one write is `step`.
pub(super) fn draft(mut edit: Edit, title: String, step: Step, submission: &Submission) -> Draft {
    let paths: Vec<&str> = left_out(&submission.options).collect();
    if paths.is_empty() {
        return edit.draft(title, vec![step]);
    }
    edit.consequences.push(format!(
        "Leaves out {}. Cloudfleet may reset what is left out to its default.",
        paths.join(", ")
    ));
    edit.draft(title, vec![step.options(json!({"leave_out": paths}))])
}
