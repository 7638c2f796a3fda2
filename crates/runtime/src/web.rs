//! HTTP plumbing: the outgoing client, the accept loop and bearer tokens.

use std::{net::IpAddr, time::Duration};

use axum::Router;
use http::{HeaderMap, header::AUTHORIZATION};
use hyper::server::conn::http1;
use hyper_util::{
    rt::{TokioIo, TokioTimer},
    server::graceful::GracefulShutdown,
    service::TowerToHyperService,
};
use subtle::ConstantTimeEq;
use tokio::net::TcpListener;

use crate::Shutdown;

/// How long a connection may sit idle or take over a request's headers. Above the 60 s at which load balancers and
/// health probes reuse a connection.
const HEADER_TIMEOUT: Duration = Duration::from_secs(75);

/// The start of every outgoing client. It follows no redirects, which could carry a key to another host.
pub fn client() -> reqwest::ClientBuilder {
    install_tls();
    reqwest::Client::builder().redirect(reqwest::redirect::Policy::none()).connect_timeout(Duration::from_secs(5))
}

#[expect(deprecated, reason = "ring builds in seconds, with only a C compiler")]
pub fn install_tls() {
    // An error means that it is already installed.
    let _ = rustls::crypto::ring::default_provider().install_default();
}

/// Serves until shutdown begins, then lets the open requests finish.
pub async fn serve(listener: TcpListener, router: Router, shutdown: Shutdown) {
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new()).header_read_timeout(HEADER_TIMEOUT).max_buf_size(64 << 10);
    let connections = GracefulShutdown::new();
    loop {
        let accepted = tokio::select! {
            accepted = listener.accept() => accepted,
            () = shutdown.begun() => break,
        };
        match accepted.and_then(|(stream, _)| stream.set_nodelay(true).map(|()| stream)) {
            Ok(stream) => {
                let connection = http.serve_connection(TokioIo::new(stream), TowerToHyperService::new(router.clone()));
                shutdown.spawn(connections.watch(connection));
            }
            Err(error) => {
                tracing::warn!(%error, "could not accept a connection");
                shutdown.pause(Duration::from_millis(50)).await;
            }
        }
    }
    drop(listener);
    connections.shutdown().await;
}

/// Whether `Authorization` carries this bearer token.
pub fn bears(headers: &HeaderMap, token: &str) -> bool {
    let given = headers.get(AUTHORIZATION).and_then(|value| value.to_str().ok()?.split_once(' '));
    given.is_some_and(|(scheme, given)| scheme.eq_ignore_ascii_case("bearer") && same_secret(given.trim(), token))
}

/// Whether the host of a URL is this machine.
pub fn is_loopback(host: &str) -> bool {
    let address = host.trim_matches(['[', ']']).parse::<IpAddr>();
    host.eq_ignore_ascii_case("localhost") || address.is_ok_and(|address| address.is_loopback())
}

/// Compares in constant time.
pub fn same_secret(given: &str, expected: &str) -> bool {
    given.as_bytes().ct_eq(expected.as_bytes()).into()
}

/// Says what is wrong with a secret that is empty, or could not travel in a header.
pub fn unusable(flag: &str, secret: &str) -> Option<String> {
    let usable = !secret.is_empty() && secret.bytes().all(|byte| byte.is_ascii_graphic());
    (!usable).then(|| format!("{flag} must be one or more ASCII characters, with no spaces"))
}
