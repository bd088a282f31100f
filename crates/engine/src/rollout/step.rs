//! Plans a cluster's next upgrade from a fresh read, as the rollout's starter.

use quarterdeck_core::access::{Access, Actor, Role};
use quarterdeck_core::action::Availability;
use quarterdeck_core::facts::Facts;
use quarterdeck_core::form::Submission;
use quarterdeck_core::ladder::{Health, NO_UPGRADES, Rung, UPGRADE, laggards, too_far_behind};
use quarterdeck_core::plan::plan;
use quarterdeck_core::version::Minor;
use serde_json::Value;

use crate::change::{Intent, Target, in_time, read_catalogs};
use crate::guards::Guards;
use crate::view::Route;
use crate::{Engine, Error, Result};

pub(super) struct Outlook {
    pub version: Option<String>,
    pub guards: Guards,
    /// All that are left, and the plan for the first. `None` if there are none.
    pub next: Option<(Vec<Rung>, Intent)>,
}

impl Engine {
    pub(super) async fn outlook(&self, actor: &Actor, cluster_id: &str, target: Minor) -> Result<Outlook> {
        let Target { route, action, subject, .. } =
            match self.target(&actor.access, UPGRADE, cluster_id, None).await {
                // It has no such action.
                Err(Error::Invalid(_)) => return Err(Error::Unavailable(NO_UPGRADES.to_owned())),
                found => found?,
            };
        let (link, ladder) = (&route.link, route.link.provider.ladder);
        let facts = in_time(async {
            let mut facts = self.read_subject(link, &subject, Some(action)).await?.facts;
            read_catalogs(link, &subject.region, &[action.catalogs, ladder.catalogs].concat(), &mut facts)
                .await?;
            Ok(facts)
        })
        .await?;
        let version = facts.cluster.as_ref().and_then(|cluster| cluster.summary.version.clone());
        // It could not be told afterwards whether the upgrade did it harm. Nor is one that is unwell ever up to date.
        if let Health::Unwell(how) = Health::of(&facts) {
            return Err(Error::Unavailable(format!("{how} Mend that first.")));
        }
        let rungs = ladder.climb(target, &facts);
        if rungs.as_ref().is_ok_and(Vec::is_empty) {
            let there = Outlook { version, guards: route.guards, next: None };
            return laggards(&facts).map_or(Ok(there), |which| Err(Error::Unavailable(which)));
        }
        if let Availability::Never(reason) = (action.availability)(&facts) {
            return Err(Error::Unavailable(reason));
        }
        let rungs = rungs.map_err(Error::Unavailable)?;
        // Only the next step is judged, since some drivers take the fleets along.
        if let Some(which) = rungs.first().and_then(|rung| too_far_behind(facts.fleets(), rung.minor)) {
            return Err(Error::Unavailable(which));
        }
        if let Some(freeze) = route.guards.forbidding(UPGRADE) {
            return Err(Error::Guarded(freeze.for_the_record()));
        }

        let input = rungs.first().map(|rung| rung.input.clone()).unwrap_or_default();
        let submission = Submission { input, options: Value::Null };
        let draft = plan(action, &submission, None, &facts)?.draft;
        if draft.confirm.is_some() || draft.steps.is_empty() {
            return Err(Error::Unavailable(
                "Its upgrade needs a closer look. Make it from the cluster's own page.".to_owned(),
            ));
        }
        let intent = Intent {
            actor_id: actor.id.clone(),
            connection_id: link.id.clone(),
            action: action.name.to_owned(),
            subject,
            submission,
            secret_paths: vec![],
            draft,
            marks: route.guards.marks().map(|mark| mark.record.id.clone()).collect(),
        };
        Ok(Outlook { version, guards: route.guards, next: Some((rungs, intent)) })
    }

    /// Read afresh, through whichever connection sees it best: this changes nothing, so it needs nobody's role.
    pub(super) async fn read_member(&self, cluster_id: &str) -> Result<Facts> {
        let everything = Access::everywhere(Role::Viewer);
        let viewpoint = self.viewpoint(&everything).await?;
        let (cluster, _) = viewpoint.find(cluster_id, None).await?;
        let routes = viewpoint.routes(&cluster).await?;
        let link = &routes.first().ok_or_else(Route::none)?.link;
        let cluster = in_time(self.read_known(link, &cluster)).await?;
        Ok(Facts { cluster, ..Facts::default() })
    }
}

/// An error as a sentence about one cluster.
pub(super) fn reason(error: Error) -> String {
    match error {
        Error::Invalid(errors) => errors.into_iter().map(|error| error.message).collect::<Vec<_>>().join(" "),
        other => other.to_string(),
    }
}
