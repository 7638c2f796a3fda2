//! The root span and the latency of each request. Both name the route, never the path, which can hold ids.

use std::{sync::LazyLock, time::Instant};

use axum::{
    extract::{MatchedPath, Request},
    http::Method,
    middleware::Next,
    response::Response,
};
use tracing::{Instrument, field::Empty};
use vera_runtime::{
    metrics::{Histograms, LATENCY_BUCKETS},
    telemetry,
};

static DURATIONS: LazyLock<Histograms<3>> = LazyLock::new(|| {
    let labels = ["http_request_method", "http_route", "http_response_status_code"];
    Histograms::new("http_server_request_duration_seconds", "HTTP requests", labels, LATENCY_BUCKETS)
});

pub async fn record(request: Request, next: Next) -> Response {
    let route = request.extensions().get::<MatchedPath>().map_or("other", MatchedPath::as_str).to_owned();
    let method = match *request.method() {
        Method::GET => "GET",
        Method::POST => "POST",
        Method::DELETE => "DELETE",
        _ => "_OTHER",
    };
    let span = tracing::info_span!(
        "request",
        otel.name = format!("{method} {route}"),
        otel.kind = "server",
        otel.status_code = Empty,
        http.request.method = method,
        http.route = route,
        http.response.status_code = Empty,
    );
    telemetry::adopt(&span, request.headers());
    let started = Instant::now();
    let response = next.run(request).instrument(span.clone()).await;
    let status = response.status();
    span.record("http.response.status_code", i64::from(status.as_u16()));
    if status.is_server_error() {
        span.record("otel.status_code", "error");
    }
    tracing::debug!(method, route, status = status.as_u16(), elapsed = ?started.elapsed(), "answered");
    span.in_scope(|| {
        DURATIONS.time([method.into(), route.into(), status.as_str().to_owned().into()], started.elapsed())
    });
    response
}
