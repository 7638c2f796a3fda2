//! The answering side of a hop.

use std::{
    convert::Infallible,
    sync::{Arc, LazyLock},
    time::Duration,
};

use axum::routing::get;
use futures_util::StreamExt;
use http::{HeaderMap, Request, Response};
use prometheus_client::metrics::gauge::Gauge;
use tokio::net::TcpListener;
use tonic::{Code, Status, body::Body, service::Routes, transport::server::TcpIncoming};
use tower::{BoxError, ServiceExt, service_fn};
use tracing::Instrument;

use super::{Call, LABELS, Server, code_of, gather, method_of};
use crate::{
    Shutdown, deadline,
    metrics::{self, Gauges, Histograms, LATENCY_BUCKETS},
    telemetry, web,
};

/// For a caller that sets no deadline.
const LONGEST_CALL: Duration = Duration::from_mins(10);

static DURATIONS: LazyLock<Histograms<2>> = LazyLock::new(|| {
    Histograms::new("rpc_server_call_duration_seconds", "gRPC calls, as the server saw them", LABELS, LATENCY_BUCKETS)
});
static IN_FLIGHT: LazyLock<Gauges<1>> =
    LazyLock::new(|| Gauges::new("rpc_server_calls_in_flight", "gRPC calls being answered", ["rpc_service"]));

/// Serves one service with health, reflection and `/metrics`. Only the service itself asks for the token.
pub async fn serve<S: Server>(
    service: S,
    listener: TcpListener,
    token: Option<String>,
    shutdown: Shutdown,
) -> Result<(), BoxError> {
    let (health, health_service) = tonic_health::server::health_reporter();
    health.set_serving::<S>().await;
    let reflection = || {
        tonic_reflection::server::Builder::configure()
            .register_encoded_file_descriptor_set(vera_proto::DESCRIPTORS)
            .register_encoded_file_descriptor_set(tonic_health::pb::FILE_DESCRIPTOR_SET)
            .with_service_name(S::NAME)
            .with_service_name("grpc.health.v1.Health")
    };
    let token = Arc::new(token);
    let guarded = service_fn(move |request: Request<axum::body::Body>| {
        let admitted = token.as_deref().is_none_or(|token| web::bears(request.headers(), token));
        let service = service.clone();
        async move {
            let refusal = || Status::unauthenticated("the service token is missing or wrong").into_http();
            Ok::<_, Infallible>(if admitted { handle(service, request.map(Body::new)).await } else { refusal() })
        }
    });
    // An autoscaler reads the gauge of a replica that has had no call yet.
    IN_FLIGHT.with([S::NAME.into()]);
    let router = Routes::new(health_service)
        .add_service(reflection().build_v1()?)
        .add_service(reflection().build_v1alpha()?)
        .into_axum_router()
        .route_service(&format!("/{}/{{*method}}", S::NAME), guarded)
        .route("/metrics", get(metrics::page));
    let stopping = async {
        shutdown.begun().await;
        health.set_not_serving::<S>().await;
    };
    let server = tonic::transport::Server::builder().accept_http1(true).add_routes(router.into());
    let incoming = TcpIncoming::from(listener).map(|socket| gather::writes(socket?, &shutdown));
    Ok(server.serve_with_incoming_shutdown(incoming, stopping).await?)
}

async fn handle<S: Server>(service: S, request: Request<Body>) -> Response<Body> {
    let call = Call::start("server", method_of(&request));
    telemetry::adopt(&call.span, request.headers());
    let _busy = Busy::new(IN_FLIGHT.with([S::NAME.into()]));
    let budget = timeout(request.headers()).unwrap_or(LONGEST_CALL);
    let answer = deadline::within(budget, service.oneshot(request).instrument(call.span.clone())).await;
    let Ok(response) = answer.unwrap_or_else(|_| Ok(Status::deadline_exceeded("ran out of time").into_http()));
    finish(call, code_of(&response));
    response
}

/// A caller in this process shares its deadline and its trace through the task.
pub(super) async fn answer_directly<T>(
    method: &'static str,
    work: impl Future<Output = Result<T, Status>>,
) -> Result<T, Status> {
    // Waiting requests then pass through one service after another together, while its code is in the processor's cache.
    tokio::task::yield_now().await;
    let call = Call::start("internal", method.into());
    let answer = work.instrument(call.span.clone()).await;
    finish(call, answer.as_ref().map_or_else(Status::code, |_| Code::Ok));
    answer
}

fn finish(call: Call, code: Code) {
    let our_fault = [Code::Unknown, Code::DeadlineExceeded, Code::Internal, Code::Unavailable, Code::DataLoss];
    call.finish(code, our_fault.contains(&code), &DURATIONS);
}

fn timeout(headers: &HeaderMap) -> Option<Duration> {
    let value = headers.get("grpc-timeout")?.to_str().ok()?;
    let (amount, unit) = value.split_at_checked(value.len().checked_sub(1)?)?;
    let unit = match unit {
        "H" => Duration::from_hours(1),
        "M" => Duration::from_mins(1),
        "S" => Duration::from_secs(1),
        "m" => Duration::from_millis(1),
        "u" => Duration::from_micros(1),
        _ => Duration::from_nanos(1),
    };
    unit.checked_mul(amount.parse().ok()?)
}

/// Counts a call until it ends or is dropped.
struct Busy(Gauge<f64, std::sync::atomic::AtomicU64>);

impl Busy {
    fn new(gauge: Gauge<f64, std::sync::atomic::AtomicU64>) -> Self {
        gauge.inc();
        Self(gauge)
    }
}

impl Drop for Busy {
    fn drop(&mut self) {
        self.0.dec();
    }
}
