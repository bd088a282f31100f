//! `check`: tries everything that `serve` would, and changes nothing.

use anyhow::{Result, bail};
use futures_util::future::join_all;
use quarterdeck_api::Site;
use quarterdeck_api::sso::Sso;
use quarterdeck_core::facts::Facts;
use quarterdeck_core::provider::provider;
use quarterdeck_core::resource::{Kind, Phase, Reading};
use quarterdeck_core::text::count;
use quarterdeck_providers::{Connection, Error, Known};
use quarterdeck_store::Store;

use super::load;
use crate::cli::ConfigArg;
use crate::config::{Config, DEFAULT_FILE};
use crate::run::say;

pub async fn check(file: &ConfigArg) -> Result<()> {
    let config = load(file)?;
    if config.file.is_none() && config.connections.is_empty() {
        bail!("there is no {DEFAULT_FILE} here; `quarterdeck init` writes one");
    }
    let mut findings = vec![
        (
            "address".to_owned(),
            config.site_url(config.listen.0.port()).map(String::from).map_err(|error| error.to_string()),
        ),
        (
            "database".to_owned(),
            match Store::probe(&config.database).await {
                Ok(_) => Ok(config.database.to_string()),
                Err(error) => Err(format!("{}: {error}", config.database)),
            },
        ),
    ];
    if let Some(files) = &config.tls {
        let usable = files.read().and_then(|pem| files.settings(&pem));
        let finding = usable.map(|_| files.certificate.display().to_string());
        findings.push(("certificate".to_owned(), finding.map_err(|error| error.to_string())));
    }
    if config.connections.is_empty() {
        findings.push(("connections".to_owned(), Err("none is configured".to_owned())));
    }
    if let Some(sso) = &config.sso {
        findings.push(("single sign-on".to_owned(), try_sso(sso, &config).await));
    }
    for (name, hook) in &config.webhooks {
        let finding = hook.as_ref().map(|hook| format!("to {}; nothing was sent", hook.host()));
        findings.push((format!("webhook {name}"), finding.map_err(String::clone)));
    }
    let tried = join_all(config.connections.iter().map(try_connection)).await;
    findings.extend(tried.into_iter().flatten());

    for (what, finding) in &findings {
        match finding {
            Ok(detail) => say(format_args!("ok       {what}: {detail}")),
            Err(problem) => say(format_args!("FAILING  {what}: {problem}")),
        }
    }
    match findings.iter().filter(|(_, finding)| finding.is_err()).count() {
        0 => Ok(()),
        problems => bail!("found {}", count(problems as i64, "problem")),
    }
}

async fn try_sso(sso: &Result<Sso, String>, config: &Config) -> Result<String, String> {
    let scopes = sso.as_ref()?.scopes().await.map_err(|error| error.to_string())?;
    let site = Site::at(config.site_url(config.listen.0.port()).map_err(|error| error.to_string())?);
    Ok(format!("asks for the scopes openid {}, and returns to {}", scopes.join(" "), site.sso_callback()))
}

async fn try_connection(connection: &Connection) -> Vec<(String, Result<String, String>)> {
    let name = &connection.settings().name;
    let login = match connection.log_in().await {
        Ok(login) => login,
        Err(error) => return vec![(name.clone(), Err(explain(error)))],
    };
    let mut findings = Vec::new();
    for region in &login.regions {
        let place = format!("{name} ({region})");
        let (clusters, first) = match try_region(connection, region).await {
            Ok(read) => read,
            Err(error) => {
                findings.push((place, Err(explain(error))));
                continue;
            }
        };
        findings.push((
            place.clone(),
            Ok(format!("{} in {}", count(clusters.len() as i64, "cluster"), login.account_name)),
        ));
        // Without a provider, each cluster has a server and a credential of its own.
        let own = clusters.iter().filter(|_| !connection.issues_access());
        findings.extend(join_all(own.map(|cluster| try_cluster(connection, region, cluster))).await);
        let Some(first) = first else { continue };
        for (kind, why) in first.gaps {
            let said = format!("its first cluster is read without its {} list. {why}", kind.as_str());
            // Changes are followed by their tasks. Other items may be lacking for want of an add-on.
            let is_needed = kind == Kind::Task
                || ([Kind::Fleet, Kind::Node].contains(&kind) && first.summary.phase == Phase::Ready);
            findings.push((place.clone(), if is_needed { Err(said) } else { Ok(said) }));
        }
    }
    findings
}

async fn try_cluster(
    connection: &Connection,
    region: &str,
    cluster: &Reading,
) -> (String, Result<String, String>) {
    let read =
        connection.read_cluster(region, &cluster.provider_id, &Known::default()).await.map_err(explain);
    let finding = read.and_then(|read| {
        let Reading { summary, mut gaps, .. } = read.ok_or("it is not found")?;
        let well = || {
            format!(
                "{}, with {}",
                summary.version.unwrap_or_default(),
                count(summary.size.unwrap_or_default(), "worker")
            )
        };
        gaps.remove(&Kind::Node)
            .map_or_else(|| Ok(well()), |why| Err(format!("its nodes cannot be listed. {why}")))
    });
    (format!("{} ({})", connection.settings().name, cluster.summary.name), finding)
}

/// Makes each kind of read that sync does. Returns the clusters, and the first as read in depth.
async fn try_region(connection: &Connection, region: &str) -> Result<(Vec<Reading>, Option<Reading>), Error> {
    let clusters = connection.list_clusters(region).await?;
    let mut deep = None;
    if let Some(first) = clusters.first().filter(|_| connection.issues_access())
        && let Some(cluster) = connection.read_cluster(region, &first.provider_id, &Known::default()).await?
    {
        if let Some(task) = cluster.tasks.iter().flatten().next_back() {
            connection.read_task(region, &task.provider_id).await?;
        }
        deep = Some(cluster);
    }
    let facts = Facts { traits: connection.standing(region).await?.traits, ..Facts::default() };
    let shelves = provider(connection.settings().provider)
        .into_iter()
        .flat_map(|known| known.shelves_of(Kind::Connection));
    for shelf in shelves.filter(|shelf| (shelf.closed)(&facts).is_none()) {
        connection.list_items(region, shelf.kind, &[]).await?;
    }
    Ok((clusters, deep))
}

fn explain(error: Error) -> String {
    let request = error.request_id.map(|id| format!("The provider's request id is {id}."));
    [error.message].into_iter().chain(error.remedy).chain(request).collect::<Vec<_>>().join("\n         ")
}
