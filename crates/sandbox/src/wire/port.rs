//! A free loopback port that speaks HTTP/1.1.

use std::convert::Infallible;
use std::error::Error;
use std::io;
use std::net::Ipv4Addr;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::Duration;

use http_body_util::combinators::BoxBody;
use http_body_util::{BodyExt, Full, Limited};
use hyper::body::{Body, Bytes, Frame, Incoming};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use tokio::net::TcpListener;
use tokio_rustls::TlsAcceptor;
use tokio_rustls::rustls::ServerConfig;
use tokio_rustls::rustls::crypto::aws_lc_rs;
use tokio_util::either::Either;
use tokio_util::sync::CancellationToken;

use super::{Call, Reply};
use crate::certificates;

const BODY_LIMIT: usize = 1 << 20;

/// Opened before it is served, because services name each other's addresses.
pub(crate) struct Port {
    pub url: String,
    listener: TcpListener,
    tls: Option<TlsAcceptor>,
}

impl Port {
    pub async fn open() -> io::Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
        Ok(Self { url: format!("http://{}", listener.local_addr()?), listener, tls: None })
    }

    /// One that speaks TLS, and the PEM of the authority that vouches for it.
    pub async fn open_secure() -> io::Result<(Self, String)> {
        let (authority, certificate, key) = certificates::loopback().map_err(io::Error::other)?;
        let config = ServerConfig::builder_with_provider(aws_lc_rs::default_provider().into())
            .with_safe_default_protocol_versions()
            .and_then(|builder| {
                builder.with_no_client_auth().with_single_cert(vec![certificate.der().clone()], key.into())
            })
            .map_err(io::Error::other)?;
        let Self { url, listener, .. } = Self::open().await?;
        Ok((
            Self { url: url.replacen("http", "https", 1), listener, tls: Some(Arc::new(config).into()) },
            authority,
        ))
    }

    /// Answers until `stop`. Where `answer` gives no reply, the connection is closed without a byte.
    pub fn serve<A, F>(self, stop: CancellationToken, answer: A)
    where
        A: Fn(Call) -> F + Clone + Send + Sync + 'static,
        F: Future<Output = Option<Reply>> + Send + 'static,
    {
        tokio::spawn(stop.clone().run_until_cancelled_owned(async move {
            loop {
                let Ok((stream, _)) = self.listener.accept().await else {
                    // Out of file descriptors, most likely: let some connections end.
                    tokio::time::sleep(Duration::from_millis(100)).await;
                    continue;
                };
                let answer = answer.clone();
                let service = service_fn(move |request| exchange(request, answer.clone()));
                let tls = self.tls.clone();
                let connection = async move {
                    let stream = match tls {
                        Some(tls) => Either::Left(tls.accept(stream).await.ok()?),
                        None => Either::Right(stream),
                    };
                    http1::Builder::new().serve_connection(TokioIo::new(stream), service).await.ok()
                };
                tokio::spawn(stop.clone().run_until_cancelled_owned(connection));
            }
        }));
    }
}

async fn exchange<F: Future<Output = Option<Reply>>>(
    request: hyper::Request<Incoming>,
    answer: impl Fn(Call) -> F,
) -> Result<hyper::Response<BoxBody<Bytes, Infallible>>, Box<dyn Error + Send + Sync>> {
    let (head, body) = request.into_parts();
    let body = Limited::new(body, BODY_LIMIT).collect().await.ok();
    let reply = match body {
        Some(body) => answer(Call::new(&head, body.to_bytes())).await.ok_or("the reply was dropped")?,
        None => Reply::empty(413),
    };
    let mut response = hyper::Response::builder().status(reply.status);
    for (name, value) in reply.headers {
        response = response.header(name, value);
    }
    let mut body = Bytes::from(reply.body);
    if !reply.is_cut || body.is_empty() {
        return Ok(response.body(Full::new(body).boxed())?);
    }
    response = response.header("content-length", body.len());
    body.truncate(body.len() / 2);
    Ok(response.body(Stump { data: Some(body), is_flushed: false }.boxed())?)
}

/// A body that ends short of its stated length, at which hyper closes the connection.
struct Stump {
    data: Option<Bytes>,
    is_flushed: bool,
}

impl Body for Stump {
    type Data = Bytes;
    type Error = Infallible;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, Infallible>>> {
        // hyper sends what it has only when it is made to wait.
        if self.data.is_none() && !std::mem::replace(&mut self.is_flushed, true) {
            context.waker().wake_by_ref();
            return Poll::Pending;
        }
        Poll::Ready(self.data.take().map(|data| Ok(Frame::data(data))))
    }
}
