//! The calling side of a hop.

use std::{
    sync::{Arc, LazyLock},
    task::{Context, Poll},
};

use futures_util::future::BoxFuture;
use http::{Request, Response};
use tonic::{Code, Status, body::Body};
use tracing::Instrument;

use super::{Call, LABELS, code_of, method_of, replicas::Replicas};
use crate::{
    Shutdown,
    metrics::{Histograms, LATENCY_BUCKETS},
};

static DURATIONS: LazyLock<Histograms<2>> = LazyLock::new(|| {
    Histograms::new("rpc_client_call_duration_seconds", "gRPC calls, as the caller saw them", LABELS, LATENCY_BUCKETS)
});

type Answer = BoxFuture<'static, Result<Response<Body>, Status>>;

/// The transport under a generated tonic client.
#[derive(Clone)]
pub struct Link(Arc<Replicas>);

impl Link {
    /// To every replica that `address` (`host:port`) resolves to, now and later.
    pub async fn to(address: &str, token: Option<&str>, shutdown: &Shutdown) -> Self {
        Self(Replicas::watch(address, token, shutdown).await)
    }
}

impl tower::Service<Request<Body>> for Link {
    type Response = Response<Body>;
    type Error = Status;
    type Future = Answer;

    fn poll_ready(&mut self, _: &mut Context) -> Poll<Result<(), Status>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, request: Request<Body>) -> Answer {
        let call = Call::start("client", method_of(&request));
        let answer = self.0.clone().call(request).instrument(call.span.clone());
        Box::pin(async move {
            let answer = answer.await;
            let code = answer.as_ref().map_or_else(Status::code, code_of);
            call.finish(code, code != Code::Ok, &DURATIONS);
            answer
        })
    }
}
