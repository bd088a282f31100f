//! Runs the server, from binding its port to a clean stop.

use std::io::Write;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Error, Result, anyhow};
use quarterdeck_api::{Asset, Door, Site, accounts, screens, sso};
use quarterdeck_core::api::{NewScreen, WallScope};
use quarterdeck_engine::{Engine, Policy, Timing};
use quarterdeck_providers::Environment;
use tokio::net::TcpListener;
use tokio::signal::unix::{SignalKind, signal};
use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;

use crate::cli::ServingArgs;
use crate::config::Config;
use crate::reload::{Reloader, follow_certificate};

static CONSOLE: &[Asset] = include!(concat!(env!("OUT_DIR"), "/assets.rs"));

/// How long requests under way may take to finish once the server is told to stop.
const GRACE: Duration = Duration::from_secs(8);

/// Cancelled by SIGINT or SIGTERM.
pub fn stop_signal() -> Result<CancellationToken> {
    let (mut interrupt, mut terminate) = (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
    let stop = CancellationToken::new();
    let on_signal = stop.clone();
    tokio::spawn(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
        on_signal.cancel();
    });
    Ok(stop)
}

/// Prints a line for the person who started the command. A closed pipe is no reason to stop.
pub fn say(line: impl std::fmt::Display) {
    let _ = writeln!(std::io::stdout(), "{line}");
}

/// A demo also gets a screen that shows everything.
pub async fn run(
    mut config: Config,
    environment: Environment,
    args: ServingArgs,
    is_demo: bool,
    stop: CancellationToken,
) -> Result<()> {
    // With no file of the user's to read again, a hangup ends it, as when its terminal closes.
    let file = config.file.clone().filter(|_| !is_demo);
    let reloader = file.map(|file| Reloader::new(file, environment, &config)).transpose()?;
    config.listen = args.listen.unwrap_or(config.listen);
    config.public_url = args.public_url.or(config.public_url);
    // Before the port is opened to anyone.
    config.site_url(config.listen.0.port())?;
    let sso = config.sso.take().transpose().map_err(Error::msg)?;
    let webhooks =
        config.webhooks.drain(..).map(|(_, hook)| hook).collect::<Result<_, _>>().map_err(Error::msg)?;
    let (tls, _follower) = config.tls.clone().map(follow_certificate).transpose()?.unzip();
    let listener = TcpListener::bind(config.listen.0).await.map_err(|error| {
        anyhow!("cannot listen on {}: {error}; choose another address with --listen", config.listen.0)
    })?;
    let site = Site {
        behind_proxy: config.behind_proxy,
        simulated: config.simulated,
        notice: environment_notice(&config),
        sso: sso.map(Arc::new),
        assets: CONSOLE,
        ..Site::at(config.site_url(listener.local_addr()?.port())?)
    };
    let store = config.open_store().await?;
    let nothing_configured = config.connections.is_empty();
    let timing = Timing { retention: config.retention.map(|period| period.0), ..Timing::default() };
    let origin = site.public_url.origin().ascii_serialization();
    let policy = Policy { ends_of_life: config.ends_of_life, webhooks, origin };
    let engine = Engine::new(store.clone(), config.connections, timing, policy).await?;
    sso::regrade_all(&engine, site.sso.as_deref()).await?;

    let setup_link = accounts::setup_link(&store, &site).await?;
    tracing::info!(listen = %listener.local_addr()?, database = %config.database, "serving");
    say(format_args!("Quarterdeck is at {}", site.public_url.origin().ascii_serialization()));
    if site.simulated {
        say("Its providers are simulated: nothing real is shown or changed.");
    }
    site.notice.iter().for_each(say);
    if nothing_configured {
        say(
            "No connection is configured. `quarterdeck init` writes a config from the credentials that it finds.",
        );
    }
    if is_demo {
        let screen = NewScreen { name: "Demo wall".to_owned(), scope: WallScope::default(), code: None };
        let issued = screens::add_screen(&store, &site, &accounts::command_line(), None, screen, &[]).await?;
        issued.url.iter().for_each(|link| say(format_args!("See it as a wall screen does, at {link}")));
    }
    if let Some(link) = setup_link {
        say(format_args!("Make the first admin account within 30 minutes, at {link}"));
    }

    let _reloader =
        reloader.map(|it| AbortOnDropHandle::new(tokio::spawn(it.keep_reloading(engine.clone()))));
    let door = Door { listener, tls, capacity: capacity() };
    let serving = async {
        let _stop_with_it = stop.clone().drop_guard();
        tokio::select! {
            () = quarterdeck_api::serve(door, engine.clone(), site, stop.clone()) => {}
            () = async { stop.cancelled().await; tokio::time::sleep(GRACE).await } => {}
        }
    };
    tokio::join!(serving, engine.clone().run(stop.clone()));
    let _ = tokio::time::timeout(Duration::from_secs(1), store.close()).await;
    tracing::info!("stopped");
    Ok(())
}

/// How many connections to take: half of the files that the process may open, once it has asked for more.
fn capacity() -> usize {
    let files = rlimit::increase_nofile_limit(2 * Door::MAX_CAPACITY as u64).unwrap_or(1024);
    (files as usize / 2).min(Door::MAX_CAPACITY)
}

fn environment_notice(config: &Config) -> Option<String> {
    let names: Vec<&str> =
        config.connections.iter().map(|connection| connection.settings().name.as_str()).collect();
    (config.file.is_none() && !names.is_empty()).then(|| {
        format!(
            "There is no config file, so {} from the environment's variables is shown read-only. \
             To make changes, run `quarterdeck init` and start again.",
            names.join(", ")
        )
    })
}
