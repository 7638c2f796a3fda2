//! The routes, and the layers around them.

mod contexts;
mod conversations;
mod erasure;
mod experiments;
mod guardrails;
mod honeypot;
pub mod identifiers;
mod openapi;
mod reply;
mod service;
pub mod tasks;
mod tick;
mod views;
mod whatsapp;

use axum::{
    Router,
    http::StatusCode,
    middleware::{from_fn, from_fn_with_state},
    routing::{get, post},
};
use vera_runtime::metrics;

use crate::{
    Shared, console,
    error::ApiError,
    layers::{access, admission, observe},
};

pub fn router(gateway: Shared) -> Router {
    let mut timed = Router::new()
        .route("/v1/context", post(contexts::push))
        .route("/v1/tick", post(tick::tick))
        .route("/v1/reply", post(reply::reply))
        .route("/v1/teardown", post(service::teardown));
    // These must answer under overload, or may outlast a request's deadline.
    let mut untimed = Router::new().route("/v1/metadata", get(service::metadata));
    if !gateway.settings.challenge {
        timed = timed
            .route("/v1/guardrails/check", post(guardrails::check))
            .route("/v1/conversations/{id}", get(conversations::read))
            .route("/v1/conversations/{id}/takeover", post(conversations::take_over))
            .route("/v1/conversations/{id}/messages", post(conversations::say))
            .route("/v1/feedback", post(conversations::feedback))
            .route("/api/v1/honeypot/engage", post(honeypot::engage))
            .route("/api/v1/honeypot/batch", post(honeypot::batch))
            .route("/api/v1/honeypot/session/{id}", get(honeypot::session))
            .route("/api/v1/honeypot/session/{id}/review", post(honeypot::review))
            .route("/api/v1/identifiers", get(identifiers::list))
            .route("/api/v1/identifiers/lookup", post(identifiers::look_up))
            .route("/v1/experiments", get(experiments::report))
            .route("/v1/tasks", get(tasks::list))
            .route("/v1/tasks/{id}/close", post(tasks::close));
        untimed = untimed
            .route("/v1/erase", post(erasure::erase))
            .route("/api/v1/health", get(honeypot::health))
            .route("/api/v1/identifiers/export", get(identifiers::export))
            .route("/openapi.json", get(openapi::document))
            .route("/metrics", get(metrics::page));
    }
    timed
        .route_layer(from_fn_with_state(gateway.clone(), admission::admit_known))
        .merge(untimed.route_layer(from_fn_with_state(gateway.clone(), access::require)))
        // Every route above this line is protected.
        .route("/v1/healthz", get(service::healthz))
        .merge(whatsapp::router(&gateway))
        // It guards its own pages, since a browser has a cookie in place of the key.
        .merge(console::router(&gateway))
        .fallback(async || ApiError::new(StatusCode::NOT_FOUND, "not_found", "there is no such route"))
        .method_not_allowed_fallback(async || {
            ApiError::new(StatusCode::METHOD_NOT_ALLOWED, "method_not_allowed", "this route takes another method")
        })
        .layer(from_fn(observe::record))
        .with_state(gateway)
}
