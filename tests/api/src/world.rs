//! A sandbox, a private database, and servers that can be stopped or crashed.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use quarterdeck_api::sso::{Sso, regrade_all};
use quarterdeck_api::{Door, Site, accounts};
use quarterdeck_core::access::Role;
use quarterdeck_core::api::NewToken;
use quarterdeck_engine::{Engine, Policy, Timing};
use quarterdeck_providers::{Connection, Environment};
use quarterdeck_sandbox::{Options, Sandbox};
use quarterdeck_store::testing::{Backend, fresh};
use quarterdeck_store::{Location, Store};
use tokio::runtime::Runtime;
use tokio::task::JoinHandle;
use tokio_util::sync::CancellationToken;

use crate::Client;

/// A table for the config file, on one of the sandbox's clouds. `more` is further lines.
pub fn connection(name: &str, cloud: &str, more: &str) -> String {
    let refresh = if more.contains("refresh") { "" } else { "refresh = '1s'" };
    format!(
        "[{name}]\nprovider = 'magnum'\nclouds_yaml = 'clouds.yaml'\ncloud = '{cloud}'\n\
         requests_per_second = 500\n{refresh}\n{more}\n"
    )
}

/// Starts with one connection, `lab`, and one cluster, `web`, which has a group `gpu` of 3 nodes.
pub struct World {
    pub sandbox: Sandbox,
    pub store: Store,
    pub location: Location,
    /// The connections, timing, policy and single sign-on of the next server to be started.
    pub connections: String,
    pub timing: Timing,
    pub policy: Policy,
    pub sso: Option<Arc<Sso>>,
    pub dir: tempfile::TempDir,
    /// An admin's.
    pub token: String,
    /// The sandbox's count of changes behind our back when the first server started.
    meddlings: OnceLock<usize>,
    /// Whether the providers have other users than our servers.
    pub is_shared: bool,
}

impl World {
    pub async fn new() -> Self {
        Self::on(Backend::Sqlite).await.unwrap()
    }

    /// `None` if that database is not to be had.
    pub async fn on(backend: Backend) -> Option<Self> {
        let dir = tempfile::tempdir().unwrap();
        let location = fresh(backend, dir.path()).await?;
        let options = Options { delay: Duration::from_millis(600), page_limit: 2, ..Options::default() };
        let sandbox = Sandbox::start(options).await.unwrap();
        sandbox.write_files(dir.path()).unwrap();
        sandbox.magnum().add_cluster("web");
        sandbox.magnum().add_group("web", "gpu", 3).unwrap();

        let store = Store::open(&location).await.unwrap();
        let token = admin_token(&store).await;
        let timing = Timing {
            poll: Duration::from_millis(100),
            quiet: Duration::from_secs(6),
            alert_round: Duration::from_millis(200),
            lease: Duration::from_secs(2),
            ..Timing::default()
        };
        Some(Self {
            sandbox,
            store,
            location,
            connections: connection("lab", "lab-password", ""),
            timing,
            policy: Policy::default(),
            sso: None,
            dir,
            token,
            meddlings: OnceLock::new(),
            is_shared: false,
        })
    }

    /// Starts a server on a runtime of its own, so that dropping it is as sudden as a crash.
    pub async fn serve(&self) -> Server {
        self.meddlings.get_or_init(|| self.sandbox.meddlings());
        self.serve_from(self.location.clone(), &self.token).await
    }

    /// Someone else's console, with a database of its own: what is done there is done behind our back.
    pub async fn outsider(&mut self) -> Server {
        self.is_shared = true;
        let location = Location::Sqlite(self.dir.path().join("outsider.db"));
        let token = admin_token(&Store::open(&location).await.unwrap()).await;
        self.serve_from(location, &token).await
    }

    async fn serve_from(&self, location: Location, token: &str) -> Server {
        let environment = Environment::empty(self.dir.path());
        let tables = toml::de::DeTable::parse(&self.connections).unwrap().into_inner();
        let connections = tables.into_iter().map(|(name, table)| {
            Connection::from_config(name.get_ref(), table, self.dir.path(), &environment).unwrap()
        });
        let (connections, timing) = (connections.collect(), self.timing);

        let runtime =
            tokio::runtime::Builder::new_multi_thread().worker_threads(2).enable_all().build().unwrap();
        let (stop, (ready, started)) = (CancellationToken::new(), tokio::sync::oneshot::channel());
        let (stopping, policy, sso) = (stop.clone(), self.policy.clone(), self.sso.clone());
        let done = runtime.spawn(async move {
            let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
            let origin = format!("http://{}", listener.local_addr().unwrap());
            let (store, policy) =
                (Store::open(&location).await.unwrap(), Policy { origin: origin.clone(), ..policy });
            let engine = Engine::new(store, connections, timing, policy).await.unwrap();
            regrade_all(&engine, sso.as_deref()).await.unwrap();
            let site = Site { sso, ..Site::at(origin.parse().unwrap()) };
            let serving =
                quarterdeck_api::serve(Door::plain(listener), engine.clone(), site, stopping.clone());
            ready.send(origin).unwrap();
            tokio::join!(serving, engine.run(stopping));
        });
        let api = Client::anonymous(&started.await.unwrap()).with_token(token);
        Server { api, runtime: Some(runtime), stop, done }
    }

    /// The method and the last part of the path of each write that the provider has received.
    pub fn writes(&self) -> Vec<String> {
        let last = |path: &str| path.rsplit('/').find(|part| part.len() < 30).unwrap_or_default().to_owned();
        self.sandbox.writes().iter().map(|write| format!("{} {}", write.method, last(&write.path))).collect()
    }
}

async fn admin_token(store: &Store) -> String {
    let request =
        NewToken { name: "admin".into(), role: Role::Admin, connections: None, expires_in_days: None };
    accounts::create_token(store, &accounts::command_line(), None, request, &[]).await.unwrap().secret
}

/// So that no test can make a request of ACK that goes unchecked, or a change that is also told as observed.
impl Drop for World {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            crate::ack_conforms(&self.sandbox);
            if !self.is_shared && self.meddlings.get() == Some(&self.sandbox.meddlings()) {
                crate::unprompted::observed_nothing(&self.location);
            }
        }
    }
}

/// Stands for its admin client.
pub struct Server {
    api: Client,
    runtime: Option<Runtime>,
    stop: CancellationToken,
    done: JoinHandle<()>,
}

impl Server {
    pub async fn shut_down(mut self) {
        self.stop.cancel();
        (&mut self.done).await.unwrap();
    }

    pub async fn crash(mut self) {
        let runtime = self.runtime.take();
        tokio::task::spawn_blocking(move || drop(runtime)).await.unwrap();
    }
}

impl std::ops::Deref for Server {
    type Target = Client;

    fn deref(&self) -> &Client {
        &self.api
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.runtime.take().into_iter().for_each(Runtime::shutdown_background);
    }
}
