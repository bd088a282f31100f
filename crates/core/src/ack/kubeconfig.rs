//! Kubeconfigs. Each is given a lifetime, since one without lasts about three years.

use serde_json::{Value, json};

use super::{said, word};
use crate::action::{Action, Availability, Style};
use crate::document::text;
use crate::facts::Facts;
use crate::form::{Control, Field, Submission};
use crate::plan::{Draft, Goal, Step};
use crate::resource::Kind;

const USUAL_MINUTES: i64 = 60;

pub const GRANT: Action =
    Action::new("cluster.kubeconfig", Kind::Cluster, "Get a custom kubeconfig", Style::Grant)
        .fields(fields)
        .availability(|facts| notices(facts).map_or_else(Availability::Never, |_| Availability::Now))
        .plan(plan);

pub fn notices(facts: &Facts) -> Result<Vec<String>, String> {
    match facts.target().map_or("", |cluster| cluster.status()) {
        "initial" => Err("The cluster has no Kubernetes API yet.".to_owned()),
        "failed" | "deleting" | "deleted" => Err("The cluster has no Kubernetes API.".to_owned()),
        _ => Ok(told(USUAL_MINUTES, !is_public(facts))),
    }
}

/// The API server's public and private addresses. `master_url` is text that holds JSON.
pub fn endpoints(cluster: &Value) -> [Option<String>; 2] {
    let urls: Value = word(&cluster["master_url"]).parse().unwrap_or_default();
    ["api_server_endpoint", "intranet_api_server_endpoint"].map(|key| text(&urls[key]))
}

fn is_public(facts: &Facts) -> bool {
    matches!(endpoints(facts.current("")), [Some(_), _])
}

fn fields(facts: &Facts) -> Vec<Field> {
    let private = Field::new("/PrivateIpAddress", "Private address", Control::Boolean)
        .help("For use from inside the cluster's VPC.")
        .initial(false);
    vec![
        Field::new(
            "/TemporaryDurationMinutes",
            "Lifetime (minutes)",
            Control::Integer { min: 15, max: 4320 },
        )
        .help("From 15 minutes to 3 days (4320).")
        .initial(USUAL_MINUTES),
        Field { api_only: !is_public(facts), ..private },
    ]
}

fn plan(Submission { input, .. }: &Submission, facts: &Facts) -> Draft {
    let minutes = input["TemporaryDurationMinutes"].as_i64().unwrap_or(USUAL_MINUTES);
    let private = input["PrivateIpAddress"] == true || !is_public(facts);
    let query = json!({"TemporaryDurationMinutes": minutes, "PrivateIpAddress": private});
    let step =
        Step::new("Get the kubeconfig", "DescribeClusterUserKubeconfig", facts, query, Goal::Settled(vec![]));
    let title = format!("Download a kubeconfig of {} for {minutes} minutes", facts.target_name());
    Draft::new(title, vec![], told(minutes, private), step)
}

fn told(minutes: i64, private: bool) -> Vec<String> {
    said(&[
        (true, &format!("It works for {minutes} minutes, even if your access here ends sooner.")),
        (true, "It acts as this connection's RAM identity, with the RBAC rights that it has in the cluster."),
        (private, "It has the API server's private address, so it works only from the cluster's VPC."),
        (true, "Quarterdeck keeps no copy, and records who took it."),
    ])
}
