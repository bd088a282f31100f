//! A free loopback port that speaks HTTP/1.1.

use std::error::Error;
use std::io;
use std::net::Ipv4Addr;
use std::time::Duration;

use http_body_util::{BodyExt, Full, Limited};
use hyper::body::{Bytes, Incoming};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;

use super::{Call, Reply};

const BODY_LIMIT: usize = 1 << 20;

/// Opened before it is served, because services name each other's addresses.
pub(crate) struct Port {
    pub url: String,
    listener: TcpListener,
}

impl Port {
    pub async fn open() -> io::Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
        Ok(Self { url: format!("http://{}", listener.local_addr()?), listener })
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
                let connection = http1::Builder::new().serve_connection(TokioIo::new(stream), service);
                tokio::spawn(stop.clone().run_until_cancelled_owned(connection));
            }
        }));
    }
}

async fn exchange<F: Future<Output = Option<Reply>>>(
    request: hyper::Request<Incoming>,
    answer: impl Fn(Call) -> F,
) -> Result<hyper::Response<Full<Bytes>>, Box<dyn Error + Send + Sync>> {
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
    Ok(response.body(Full::from(reply.body))?)
}
