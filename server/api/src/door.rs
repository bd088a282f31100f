//! Takes connections: TLS, HTTP/1.1 or HTTP/2, and how long a slow peer is waited for.

use std::net::SocketAddr;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::extract::ConnectInfo;
use axum::http::Request;
use axum::serve::Listener;
use hyper_util::rt::{TokioExecutor, TokioIo, TokioTimer};
use hyper_util::server::conn::auto::Builder;
use hyper_util::service::TowerToHyperService;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::{Notify, Semaphore, watch};
use tokio_io_timeout::TimeoutStream;
use tokio_rustls::TlsAcceptor;
use tokio_rustls::rustls::ServerConfig;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;
use tower::ServiceExt;

/// For a new connection's first byte, and for its TLS handshake.
const GREETING: Duration = Duration::from_secs(10);
/// For a request's headers, which is also how long an idle connection stays. Load balancers keep theirs for a minute,
/// and must be the first to close them.
const HEADERS: Duration = Duration::from_secs(65);
/// For a peer to take any of a reply, or over HTTP/2 to answer a ping.
const SILENCE: Duration = Duration::from_secs(60);

pub struct Door {
    pub listener: TcpListener,
    /// Each new connection gets the latest.
    pub tls: Option<watch::Receiver<Arc<ServerConfig>>>,
    /// Connections beyond this many wait, so that files are left for the database and the providers.
    pub capacity: usize,
}

impl Door {
    pub const MAX_CAPACITY: usize = 10_000;

    pub fn plain(listener: TcpListener) -> Self {
        Self { listener, tls: None, capacity: Self::MAX_CAPACITY }
    }

    /// Until `stop`, and then until the requests under way are answered.
    pub(crate) async fn serve(mut self, router: Router, stop: CancellationToken) {
        let (room, open) = (Arc::new(Semaphore::new(self.capacity)), TaskTracker::new());
        while let Some(Ok(place)) = stop.run_until_cancelled(room.clone().acquire_owned()).await {
            let Some((stream, peer)) = stop.run_until_cancelled(Listener::accept(&mut self.listener)).await
            else {
                break;
            };
            let tls = self.tls.as_ref().map(|latest| TlsAcceptor::from(latest.borrow().clone()));
            let visit = Visit { router: router.clone(), peer, stop: stop.clone() };
            open.spawn(async move {
                if let Err(error) = visit.greet(stream, tls).await {
                    tracing::debug!(%peer, %error, "a connection ended early");
                }
                drop(place);
            });
        }
        drop(self.listener);
        open.close();
        open.wait().await;
    }
}

struct Visit {
    router: Router,
    peer: SocketAddr,
    stop: CancellationToken,
}

type Outcome = Result<(), axum::BoxError>;

impl Visit {
    async fn greet(self, stream: TcpStream, tls: Option<TlsAcceptor>) -> Outcome {
        stream.set_nodelay(true)?;
        let Some(tls) = tls else {
            let Some(ready) =
                self.stop.run_until_cancelled(tokio::time::timeout(GREETING, stream.peek(&mut [0]))).await
            else {
                return Ok(());
            };
            ready??;
            return self.converse(stream, false).await;
        };
        let Some(secured) =
            self.stop.run_until_cancelled(tokio::time::timeout(GREETING, tls.accept(stream))).await
        else {
            return Ok(());
        };
        let stream = secured??;
        let is_http2 = stream.get_ref().1.alpn_protocol() == Some(b"h2");
        self.converse(stream, is_http2).await
    }

    async fn converse(self, stream: impl AsyncRead + AsyncWrite + Send + 'static, is_http2: bool) -> Outcome {
        let mut stream = TimeoutStream::new(stream);
        stream.set_write_timeout(Some(SILENCE));
        stream.set_read_timeout(is_http2.then_some(SILENCE));
        let mut http = Builder::new(TokioExecutor::new());
        http.http1().timer(TokioTimer::new()).header_read_timeout(HEADERS);
        http.http2().timer(TokioTimer::new()).keep_alive_interval(SILENCE / 3).keep_alive_timeout(SILENCE);
        let http = if is_http2 { http.http2_only() } else { http.http1_only() };
        let (peer, asked) = (self.peer, Arc::new(Notify::new()));
        let service = self.router.map_request({
            let asked = asked.clone();
            move |mut request: Request<_>| {
                asked.notify_one();
                request.extensions_mut().insert(ConnectInfo(peer));
                request
            }
        });
        let mut connection =
            pin!(http.serve_connection(TokioIo::new(Box::pin(stream)), TowerToHyperService::new(service)));
        // A peer that answers pings would otherwise keep its place for ever.
        let idle = async { while tokio::time::timeout(HEADERS, asked.notified()).await.is_ok() {} };
        tokio::select! {
            outcome = connection.as_mut() => return outcome,
            () = self.stop.cancelled() => {}
            () = idle, if is_http2 => {}
        }
        // Replies that are under way, such as event streams, go on.
        connection.as_mut().graceful_shutdown();
        connection.await
    }
}
