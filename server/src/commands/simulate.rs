//! `demo` and `sandbox`: simulated providers, and a config that reaches them through the real adapters.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, bail};
use quarterdeck_core::task::Change;
use quarterdeck_core::text::plain;
use quarterdeck_core::time::Time;
use quarterdeck_engine::{Engine, PastTask, Policy, Timing};
use quarterdeck_providers::Environment;
use quarterdeck_sandbox::{Options, PastEvent, Sandbox};
use quarterdeck_store::Location;

use crate::cli::{DemoArgs, EstateArgs, SandboxArgs};
use crate::config::{Config, DEFAULT_FILE};
use crate::logging;
use crate::run::{run, say, stop_signal};

const DEMO_TASKS: u32 = 200;

pub async fn demo(args: DemoArgs) -> Result<()> {
    // A line for each request would soon scroll the sign-in link away.
    logging::start(args.serving.log_format, "info,quarterdeck_api::access=off");
    let (stop, dir) = (stop_signal()?, tempfile::Builder::new().prefix("quarterdeck-demo").tempdir()?);
    let starting = simulate(dir.path(), args.estate, DEMO_TASKS);
    let Some((_sandbox, file)) = stop.run_until_cancelled(starting).await.transpose()? else { return Ok(()) };
    let environment = Environment::empty(dir.path());
    run(Config::load(Some(&file), &environment)?, environment, args.serving, true, stop).await
}

pub async fn sandbox(args: SandboxArgs) -> Result<()> {
    logging::start(None, "info");
    refuse_to_overwrite(&args.dir)?;
    let stop = stop_signal()?;
    let starting = simulate(&args.dir, args.estate, 0);
    let Some((sandbox, file)) = stop.run_until_cancelled(starting).await.transpose()? else { return Ok(()) };
    say(format_args!("The sandbox is running, with its control API at {}", sandbox.control_url()));
    say(format_args!("Serve it with: quarterdeck serve --config {}", file.display()));
    stop.cancelled().await;
    Ok(())
}

/// The sandbox writes files with the names that real configs and credentials have.
fn refuse_to_overwrite(dir: &Path) -> Result<()> {
    let ours = dir.join("control-url").exists();
    let mut at_risk = [DEFAULT_FILE, "quarterdeck.db"].into_iter().chain(Sandbox::FILES.iter().copied());
    match at_risk.find(|name| !ours && dir.join(name).exists()) {
        Some(name) => bail!(
            "{} already has a {name} that the sandbox did not write; choose another --dir",
            dir.display()
        ),
        None => Ok(()),
    }
}

/// Invented tasks must not get into a real history. The sandbox may go on with the database that it had before.
async fn refuse_a_used_database(config_text: &str, file: &Path) -> Result<()> {
    let config = Config::parse(config_text, file, &Environment::empty(file.parent().unwrap_or(file)));
    let Some(config) = config.ok().filter(|config| matches!(config.database, Location::Postgres(_))) else {
        bail!("--database must be a postgres:// URL");
    };
    let store = config.open_store().await?;
    let is_empty = store.read().await?.connections().await?.is_empty();
    store.close().await;
    if !is_empty && !std::fs::read_to_string(file).is_ok_and(|before| before.starts_with(config_text)) {
        bail!("{} is already in use by Quarterdeck; give --database an empty one", config.database);
    }
    Ok(())
}

/// Starts the sandbox and returns its config file, which appears only when all is ready.
async fn simulate(dir: &Path, estate: EstateArgs, default_tasks: u32) -> Result<(Sandbox, PathBuf)> {
    let (clusters, tasks) = (estate.clusters as usize, estate.tasks.unwrap_or(default_tasks));
    let file = dir.join(DEFAULT_FILE);
    let mut text = "simulated = true\n".to_owned();
    if let Some(url) = estate.database {
        text += &format!("database = {}\n", toml::Value::from(url));
        refuse_a_used_database(&text, &file).await?;
    }
    let sandbox =
        Sandbox::start(Options { clusters, providers: estate.providers, ..Options::default() }).await?;
    let connections =
        sandbox.write_files(dir).map_err(|error| anyhow!("cannot write in {}: {error}", dir.display()))?;
    let text = format!("{text}\n{connections}");
    let tasks = sandbox.fill_feeds(tasks as usize);
    if tasks > 0 {
        let config = Config::parse(&text, &file, &Environment::empty(dir))?;
        let store = config.open_store().await?;
        let engine =
            Engine::new(store.clone(), config.connections, Timing::default(), Policy::default()).await?;
        let left_out = tasks - engine.import_history(sandbox.history(tasks).map(past_task)).await?;
        store.close().await;
        if left_out > 0 && estate.tasks.is_some() {
            tracing::warn!(left_out, "only clusters without a task feed can be given a past of any length");
        }
    }
    let mut draft = tempfile::NamedTempFile::new_in(dir)?;
    draft.write_all(text.as_bytes())?;
    draft.persist(&file)?;
    Ok((sandbox, file))
}

fn past_task(event: PastEvent) -> PastTask {
    let name = event.fleet_name.clone().unwrap_or(event.cluster_name);
    let changes: Vec<Change> = event
        .changes
        .into_iter()
        .map(|(path, from, to)| {
            Change::new(&path, &path.trim_start_matches('/').replace(['_', '/'], " "), from, to)
        })
        .collect();
    let title = match (event.kind.as_str(), changes.first()) {
        ("cluster.create", _) => format!("Create cluster {name}"),
        ("fleet.create", _) => format!("Add {name}"),
        ("cluster.upgrade", Some(change)) => format!("Upgrade {name} to {}", plain(&change.to)),
        ("fleet.scale", Some(change)) => format!("Scale {name} from {} to {}", change.from, change.to),
        _ => format!("Edit {name}"),
    };
    PastTask {
        cluster: event.cluster_id,
        fleet: event.fleet_name,
        kind: event.kind,
        title,
        started_at: Time::from_millis(event.started_at_ms),
        ended_at: Time::from_millis(event.ended_at_ms),
        error: event.error,
        request_id: event.request_id,
        actor: event.asker.as_ref().map(|asker| asker.name.to_owned()),
        reason: event.asker.as_ref().and_then(|asker| asker.reason).map(str::to_owned),
        ticket: event.asker.and_then(|asker| asker.ticket),
        changes,
    }
}
