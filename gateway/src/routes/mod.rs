//! The routes, the layers around them, and the OpenAPI document that describes them.

mod contexts;
mod conversations;
mod experiments;
mod guardrails;
mod honeypot;
pub mod identifiers;
mod reply;
mod service;
pub mod tasks;
mod tick;
mod views;
mod whatsapp;

use axum::{
    Json, Router,
    http::StatusCode,
    middleware::{from_fn, from_fn_with_state},
    routing::{get, post},
};
use utoipa::{
    OpenApi,
    openapi::{
        self, ContentBuilder, Ref, ResponseBuilder,
        security::{Http, HttpAuthScheme, SecurityScheme},
    },
};
use vera_runtime::metrics;

use crate::{
    Shared, console,
    error::{ApiError, ErrorBody},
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
            .route("/v1/erase", post(conversations::erase))
            .route("/api/v1/health", get(honeypot::health))
            .route("/api/v1/identifiers/export", get(identifiers::export))
            .route("/openapi.json", get(async || Json(Api::openapi())))
            .route("/metrics", get(metrics::page));
    }
    timed
        .route_layer(from_fn_with_state(gateway.clone(), admission::admit))
        .merge(untimed)
        // Outside admission, so that strangers take no room. Every route above this line is protected.
        .route_layer(from_fn_with_state(gateway.clone(), access::require))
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

#[derive(OpenApi)]
#[openapi(
    info(title = "Vera", description = "Talks on WhatsApp to India's small merchants, and to their customers."),
    paths(
        contexts::push,
        tick::tick,
        reply::reply,
        service::healthz,
        service::metadata,
        service::teardown,
        guardrails::check,
        conversations::read,
        conversations::take_over,
        conversations::say,
        conversations::feedback,
        conversations::erase,
        honeypot::engage,
        honeypot::batch,
        honeypot::session,
        honeypot::review,
        honeypot::health,
        identifiers::list,
        identifiers::look_up,
        identifiers::export,
        experiments::report,
        tasks::list,
        tasks::close,
    ),
    components(schemas(ErrorBody)),
    security(("key" = [])),
    modifiers(&Common),
)]
struct Api;

/// What every operation shares: the key, and the shape of any error that it does not describe itself.
struct Common;

impl utoipa::Modify for Common {
    fn modify(&self, api: &mut openapi::OpenApi) {
        let bearer = SecurityScheme::Http(Http::new(HttpAuthScheme::Bearer));
        api.components.get_or_insert_default().add_security_scheme("key", bearer);
        let error = ContentBuilder::new().schema(Some(Ref::from_schema_name("ErrorBody"))).build();
        let error = ResponseBuilder::new()
            .description("An error that names its cause")
            .content("application/json", error)
            .build();
        for operation in api.paths.paths.values_mut().flat_map(|path| [&mut path.get, &mut path.post]).flatten() {
            operation.responses.responses.insert("default".into(), error.clone().into());
        }
    }
}
