//! The HTTP layer: who is calling, which route they mean, and how the answer is worded.
//!
//! Handlers authorise, call the engine or the store, and answer. This crate names no provider, cannot
//! reach one, and does not know where the console's files come from.

pub mod accounts;
mod assets;
mod departure;
mod door;
mod extract;
mod gallery;
mod guard;
mod live;
mod pairing;
mod passwords;
mod problem;
mod request;
mod roll;
mod routes;
pub mod screens;
mod site;
pub mod sso;
mod together;

use std::sync::Arc;

pub use assets::Asset;
use axum::extract::DefaultBodyLimit;
use axum::{Router, middleware};
pub use door::Door;
pub use problem::ApiError;
use quarterdeck_core::api::{MAX_BODY, Overview, Trouble};
use quarterdeck_engine::Engine;
use quarterdeck_store::Store;
pub use site::{Site, is_private};
use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;
use tower_http::catch_panic::CatchPanicLayer;
use tower_http::compression::CompressionLayer;

use crate::together::Together;

#[derive(Clone)]
struct App {
    engine: Arc<Engine>,
    site: Arc<Site>,
    pulse: live::Pulse,
    gallery: Arc<gallery::Gallery>,
    roll: Arc<roll::Roll>,
    overviews: Arc<Together<Overview>>,
    faults: Arc<Together<Vec<Trouble>>>,
    stop: CancellationToken,
}

impl App {
    fn store(&self) -> &Store {
        self.engine.store()
    }
}

/// Answers requests until `stop`, and then finishes those under way.
pub async fn serve(door: Door, engine: Arc<Engine>, site: Site, stop: CancellationToken) {
    let _checker =
        site.sso.clone().map(|sso| AbortOnDropHandle::new(tokio::spawn(sso.keep_checking(engine.clone()))));
    let (pulse, _watcher) = live::watch_store(engine.clone());
    let (gallery, _painter) = gallery::Gallery::open(engine.clone());
    let (roll, _keeper) = roll::Roll::open(engine.store().clone());
    let app = App {
        engine,
        site: Arc::new(site),
        pulse,
        gallery,
        roll,
        overviews: Arc::default(),
        faults: Arc::default(),
        stop: stop.clone(),
    };
    let router: Router = routes::router()
        .fallback(assets::serve_asset)
        .method_not_allowed_fallback(problem::wrong_method)
        .layer(DefaultBodyLimit::max(MAX_BODY))
        .layer(middleware::from_fn_with_state(app.clone(), guard::admit))
        .layer(CatchPanicLayer::custom(problem::panicked))
        .layer(middleware::from_fn_with_state(app.clone(), request::surround))
        .layer(CompressionLayer::new())
        .with_state(app);
    door.serve(router, stop).await;
}
