//! gRPC plumbing: the same traced, timed and deadline-bound hop, in one process or over the network.

mod clients;
mod gather;
mod link;
mod replicas;
mod server;

use std::time::Instant;

pub use clients::{ComposerClient, ContextClient, GuardrailClient};
use http::{Request, Response};
pub use link::Link;
pub use server::serve;
use tonic::{Code, Status, body::Body};
use tracing::{Span, field::Empty};

use crate::metrics::{Histograms, Label};

/// The largest message: a full tick, with every context at its size limit.
pub const MESSAGE_LIMIT: usize = 64 << 20;

/// The bounds of a generated tonic server.
pub trait Server:
    tower::Service<Request<Body>, Response = Response<Body>, Error = std::convert::Infallible, Future: Send>
    + tonic::server::NamedService
    + Clone
    + Send
    + Sync
    + 'static
{
}

impl<S> Server for S where
    S: tower::Service<Request<Body>, Response = Response<Body>, Error = std::convert::Infallible, Future: Send>
        + tonic::server::NamedService
        + Clone
        + Send
        + Sync
        + 'static
{
}

/// One side of one call. The OpenTelemetry names for RPC live here alone.
struct Call {
    method: Label,
    span: Span,
    started: Instant,
}

impl Call {
    fn start(kind: &'static str, method: Label) -> Self {
        let span = tracing::info_span!(
            "rpc",
            otel.name = &*method,
            otel.kind = kind,
            otel.status_code = Empty,
            rpc.system.name = "grpc",
            rpc.method = &*method,
            rpc.response.status_code = Empty,
        );
        Self { method, span, started: Instant::now() }
    }

    fn finish(self, code: Code, failed: bool, durations: &Histograms<2>) {
        self.span.record("rpc.response.status_code", code_name(code));
        if failed {
            self.span.record("otel.status_code", "error");
        }
        // A caller can make up any method name, and must not make up labels.
        let method = if code == Code::Unimplemented { "other".into() } else { self.method };
        self.span.in_scope(|| durations.time([method, code_name(code).into()], self.started.elapsed()));
    }
}

const LABELS: [&str; 2] = ["rpc_method", "rpc_response_status_code"];

fn method_of(request: &Request<Body>) -> Label {
    request.uri().path().trim_start_matches('/').to_owned().into()
}

/// A unary call that fails has its status in the headers.
fn code_of(response: &Response<Body>) -> Code {
    response.headers().get(Status::GRPC_STATUS).map_or(Code::Ok, |code| Code::from_bytes(code.as_bytes()))
}

fn code_name(code: Code) -> &'static str {
    match code {
        Code::Ok => "OK",
        Code::Cancelled => "CANCELLED",
        Code::Unknown => "UNKNOWN",
        Code::InvalidArgument => "INVALID_ARGUMENT",
        Code::DeadlineExceeded => "DEADLINE_EXCEEDED",
        Code::NotFound => "NOT_FOUND",
        Code::AlreadyExists => "ALREADY_EXISTS",
        Code::PermissionDenied => "PERMISSION_DENIED",
        Code::ResourceExhausted => "RESOURCE_EXHAUSTED",
        Code::FailedPrecondition => "FAILED_PRECONDITION",
        Code::Aborted => "ABORTED",
        Code::OutOfRange => "OUT_OF_RANGE",
        Code::Unimplemented => "UNIMPLEMENTED",
        Code::Internal => "INTERNAL",
        Code::Unavailable => "UNAVAILABLE",
        Code::DataLoss => "DATA_LOSS",
        Code::Unauthenticated => "UNAUTHENTICATED",
    }
}
