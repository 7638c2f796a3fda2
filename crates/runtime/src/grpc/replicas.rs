//! Client-side balancing over the addresses that DNS gives for one service.

use std::{
    net::SocketAddr,
    sync::{
        Arc, Mutex, PoisonError, RwLock,
        atomic::{AtomicUsize, Ordering},
    },
    time::{Duration, Instant},
};

use http::{HeaderValue, Request, Response, header::AUTHORIZATION};
use http_body_util::{BodyExt, Full};
use hyper_util::rt::TokioIo;
use tokio::net::TcpStream;
use tonic::{
    Status,
    body::Body,
    transport::{Channel, Endpoint},
};
use tower::{BoxError, ServiceExt, service_fn};

use super::gather;
use crate::{Shutdown, deadline, telemetry};

const DNS_INTERVAL: Duration = Duration::from_secs(1);
/// How long a replica may take to accept a connection or answer a ping before we call another.
const PATIENCE: Duration = Duration::from_secs(1);
/// How long a replica that failed is passed over while there are others.
const PENALTY: Duration = Duration::from_secs(2);

pub struct Replicas {
    address: String,
    authorization: Option<HeaderValue>,
    known: RwLock<Vec<Arc<Replica>>>,
    turn: AtomicUsize,
}

struct Replica {
    address: SocketAddr,
    channel: Channel,
    failed_at: Mutex<Option<Instant>>,
}

impl Replicas {
    pub async fn watch(address: &str, token: Option<&str>, shutdown: &Shutdown) -> Arc<Self> {
        let replicas = Arc::new(Self {
            address: address.to_owned(),
            authorization: token.and_then(|token| format!("Bearer {token}").try_into().ok()),
            known: RwLock::default(),
            turn: AtomicUsize::new(0),
        });
        replicas.resolve().await;
        let (watched, stop) = (replicas.clone(), shutdown.clone());
        shutdown.spawn(async move {
            while stop.pause(DNS_INTERVAL).await {
                watched.resolve().await;
            }
        });
        replicas
    }

    /// Keeps the old set when DNS fails.
    async fn resolve(&self) {
        let Ok(Ok(addresses)) = tokio::time::timeout(PATIENCE * 2, tokio::net::lookup_host(&self.address)).await else {
            return tracing::warn!(address = self.address, "could not resolve a service");
        };
        let mut known = self.known.write().unwrap_or_else(PoisonError::into_inner);
        let kept = |address| known.iter().find(|replica| replica.address == address).cloned();
        *known = addresses.filter_map(|address| kept(address).or_else(|| Replica::connect(address))).collect();
    }

    /// Calls the least busy replica, and others if it cannot be reached. Every RPC is safe to repeat.
    pub async fn call(self: Arc<Self>, request: Request<Body>) -> Result<Response<Body>, Status> {
        let (mut head, body) = request.into_parts();
        let body = body.collect().await?.to_bytes();
        head.headers.extend(self.authorization.clone().map(|token| (AUTHORIZATION, token)));
        telemetry::propagate(&mut head.headers);
        // One more than there are replicas, since the first call on a connection that has gone stale fails.
        let attempts = self.known.read().unwrap_or_else(PoisonError::into_inner).len() + 1;
        for replica in std::iter::from_fn(|| self.pick()).take(attempts) {
            if let Some(Ok(left)) = deadline::remaining().map(|left| format!("{}m", left.as_millis()).try_into()) {
                head.headers.insert("grpc-timeout", left);
            }
            match replica.call(Request::from_parts(head.clone(), Body::new(Full::new(body.clone())))).await {
                Ok(response) => return Ok(response),
                Err(_) if deadline::remaining().is_some_and(|left| left.as_millis() < 2) => {
                    return Err(Status::deadline_exceeded(format!("{} did not answer in time", self.address)));
                }
                Err(error) => {
                    tracing::debug!(address = %replica.address, %error, "a replica failed");
                    *replica.failed_at.lock().unwrap_or_else(PoisonError::into_inner) = Some(Instant::now());
                }
            }
        }
        Err(Status::unavailable(format!("{} cannot be reached", self.address)))
    }

    fn pick(&self) -> Option<Arc<Replica>> {
        let known = self.known.read().unwrap_or_else(PoisonError::into_inner);
        let start = self.turn.fetch_add(1, Ordering::Relaxed).checked_rem(known.len())?;
        let in_turn = known.iter().cycle().skip(start).take(known.len());
        // Each call in flight holds a reference, so the count is the replica's load.
        in_turn.min_by_key(|replica| (replica.recent_failure(), Arc::strong_count(replica))).cloned()
    }
}

impl Replica {
    fn connect(address: SocketAddr) -> Option<Arc<Self>> {
        let endpoint = Endpoint::from_shared(format!("http://{address}")).ok()?;
        let endpoint = endpoint.connect_timeout(PATIENCE).http2_keep_alive_interval(PATIENCE);
        // No shutdown waits for a caller's connection: each call has waited for its answer.
        let connect = service_fn(move |_| async move {
            gather::writes(TcpStream::connect(address).await?, &Shutdown::default()).map(TokioIo::new)
        });
        let channel = endpoint.keep_alive_timeout(PATIENCE * 2).connect_with_connector_lazy(connect);
        Some(Arc::new(Self { address, channel, failed_at: Mutex::new(None) }))
    }

    fn recent_failure(&self) -> Option<Instant> {
        self.failed_at.lock().unwrap_or_else(PoisonError::into_inner).filter(|at| at.elapsed() < PENALTY)
    }

    /// Reads the whole answer, so that a replica that dies halfway through it counts as failed.
    async fn call(&self, request: Request<Body>) -> Result<Response<Body>, BoxError> {
        let (head, body) = self.channel.clone().oneshot(request).await?.into_parts();
        Ok(Response::from_parts(head, Body::new(body.collect().await?)))
    }
}
