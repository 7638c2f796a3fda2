//! The route that Meta calls. Its signature guards it, in place of the API key.

use std::sync::{Arc, LazyLock};

use axum::{
    Extension, Router,
    extract::{Request, State},
    http::{HeaderMap, StatusCode},
    middleware::{Next, from_fn},
    routing::get,
};
use serde::Deserialize;
use tokio::sync::Semaphore;
use utoipa::IntoParams;
use vera_proto::{Named, Queue};
use vera_runtime::{clock, metrics::Counters, web};

use crate::{
    Shared,
    connections::signature,
    error::ApiError,
    extract::{self, Body, Query},
    layers::admission,
    whatsapp::{WhatsApp, webhook},
};

static HEARD: LazyLock<Counters<1>> = LazyLock::new(|| {
    Counters::new("vera_whatsapp_events", "Messages and statuses in webhooks, with repeats", ["kind"])
});

#[derive(Default, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(default)]
pub struct Handshake {
    /// Must be "subscribe".
    #[serde(rename = "hub.mode")]
    mode: String,
    #[serde(rename = "hub.verify_token")]
    verify_token: String,
    #[serde(rename = "hub.challenge")]
    challenge: String,
}

/// No route at all unless WhatsApp is connected.
pub fn router(gateway: &Shared) -> Router<Shared> {
    let Some(whatsapp) = gateway.settings.connections.whatsapp.clone() else { return Router::new() };
    // A body is read before its sender is known, so this route has room of its own: strangers cannot crowd out the API.
    let room = Arc::new((Semaphore::new(gateway.settings.max_requests.get().into()), gateway.clone()));
    let admit = move |request: Request, next: Next| {
        let room = room.clone();
        async move { admission::seat(&room.0, &room.1, request, next).await }
    };
    Router::new()
        .route("/v1/whatsapp", get(verify).post(receive))
        .route_layer(from_fn(admit))
        .layer(Extension(whatsapp))
}

/// Answer Meta's check of the webhook
///
/// Served only while WhatsApp is connected. The verify token stands in for the key.
#[utoipa::path(
    get,
    path = "/v1/whatsapp",
    security(()),
    params(Handshake),
    responses((status = 200, description = "The challenge", body = String, content_type = "text/plain")),
)]
pub async fn verify(
    Extension(whatsapp): Extension<Arc<WhatsApp>>,
    Query(asked): Query<Handshake>,
) -> Result<String, ApiError> {
    if asked.mode == "subscribe" && web::same_secret(&asked.verify_token, &whatsapp.verify_token) {
        return Ok(asked.challenge);
    }
    Err(ApiError::new(StatusCode::FORBIDDEN, "forbidden", "the verify token is wrong"))
}

/// Receive messages and delivery statuses from Meta
///
/// Served only while WhatsApp is connected. Answers 200 only once everything is stored, since Meta sends again after
/// any other answer.
#[utoipa::path(
    post,
    path = "/v1/whatsapp",
    security(()),
    params(("X-Hub-Signature-256" = String, Header, description = "`sha256=` and the body's HMAC under the app secret")),
    request_body(content = Object, description = "A webhook of the WhatsApp Cloud API"),
    responses((status = 200, description = "Stored")),
)]
pub async fn receive(
    State(gateway): State<Shared>,
    Extension(whatsapp): Extension<Arc<WhatsApp>>,
    headers: HeaderMap,
    Body(body): Body,
) -> Result<(), ApiError> {
    let given = headers.get("x-hub-signature-256").and_then(|given| given.to_str().ok()).unwrap_or_default();
    if !signature(&whatsapp.app_secret, &[&body]).is_some_and(|expected| web::same_secret(given, &expected)) {
        HEARD.add(["bad_signature".into()], 1);
        return Err(ApiError::new(StatusCode::FORBIDDEN, "forbidden", "X-Hub-Signature-256 does not match the body"));
    }
    let events = webhook::read(&extract::parse(&body)?, &whatsapp.phone_id, clock::now().as_second());
    let messages = events.messages.len();
    HEARD.add(["message".into()], messages as u64);
    HEARD.add(["preference".into()], events.preferences.len() as u64);
    events.reports.iter().for_each(|report| HEARD.add([report.status().name().into()], 1));
    let stored = gateway.services.context.record_events(events).await;
    gateway.settings.connections.wake(Queue::Inbox, messages > 0);
    Ok(stored.map(drop)?)
}
