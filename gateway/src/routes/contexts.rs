//! `POST /v1/context`.

use axum::{
    Json,
    extract::State,
    http::StatusCode,
    response::{IntoResponse, Response},
};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use utoipa::ToSchema;
use vera_proto::{PushRequest, Queue, Scope};

use crate::{
    Shared,
    error::ApiError,
    extract::{self, Body, Id, Time},
};

const PAYLOAD_LIMIT: usize = 500 << 10;

#[derive(Deserialize, ToSchema)]
pub struct Push<'a> {
    #[schema(pattern = "^(category|merchant|customer|trigger)$")]
    scope: String,
    context_id: Id,
    version: i64,
    /// Up to 500 KB, nested up to 127 deep. It is kept whole, and whatever is readable is used.
    #[serde(borrow)]
    #[schema(value_type = Object)]
    payload: &'a RawValue,
    delivered_at: Option<Time>,
}

#[derive(Serialize, ToSchema)]
struct Accepted {
    accepted: bool,
    ack_id: String,
    #[schema(value_type = String, format = DateTime)]
    stored_at: Timestamp,
}

#[derive(Serialize, ToSchema)]
struct Refused {
    accepted: bool,
    /// `stale_version`, `invalid_scope`, `invalid_request` or `payload_too_large`.
    reason: &'static str,
    details: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    current_version: Option<i64>,
}

/// Store a context
///
/// A higher version replaces the stored one. The same version with the same payload gets the first answer again.
#[utoipa::path(post, path = "/v1/context", request_body = Push, responses(
    (status = 200, body = Accepted),
    (status = 400, body = Refused, description = "Malformed"),
    (status = 409, body = Refused, description = "A lower version, or the same version with another payload"),
    (status = 413, body = Refused, description = "Over 500 KB"),
))]
pub async fn push(State(gateway): State<Shared>, body: Result<Body, ApiError>) -> Response {
    match store(&gateway, body).await {
        Ok(response) => response,
        Err(ApiError { status: status @ (StatusCode::BAD_REQUEST | StatusCode::PAYLOAD_TOO_LARGE), code, message }) => {
            refuse(status, code, message, None)
        }
        Err(error) => error.into_response(),
    }
}

async fn store(gateway: &Shared, body: Result<Body, ApiError>) -> Result<Response, ApiError> {
    let Body(body) = body?;
    let push: Push = extract::parse(&body)?;
    let scope = match push.scope.as_str() {
        "category" => Scope::Category,
        "merchant" => Scope::Merchant,
        "customer" => Scope::Customer,
        "trigger" => Scope::Trigger,
        _ => {
            let cause = "scope: must be category, merchant, customer or trigger";
            return Err(ApiError::new(StatusCode::BAD_REQUEST, "invalid_scope", cause));
        }
    };
    let payload = body.slice_ref(push.payload.get().as_bytes());
    if payload.len() > PAYLOAD_LIMIT {
        return Err(ApiError::too_large(format!(
            "payload: is {} KB, over the limit of 500 KB",
            payload.len().div_ceil(1024)
        )));
    }
    let (id, delivered_at) = (push.context_id.0, push.delivered_at.map(|time| time.0));
    let connections = &gateway.settings.connections;
    let (note_phone, schedule) = (connections.delivers(), scope == Scope::Trigger && connections.schedules());
    let request =
        PushRequest { scope: scope.into(), id, version: push.version, payload, delivered_at, note_phone, schedule };
    let stored = gateway.services.context.push(request).await?.into_inner();
    connections.wake(Queue::Triggers, schedule);
    if !stored.accepted {
        let cause = format!("version: must be above {} to change this context", stored.version);
        return Ok(refuse(StatusCode::CONFLICT, "stale_version", cause, Some(stored.version)));
    }
    let ack_id = format!("ack_{:016x}", stored.digest ^ stored.stored_at.unsigned_abs());
    let stored_at = Timestamp::from_millisecond(stored.stored_at / 1000).unwrap_or_default();
    Ok(Json(Accepted { accepted: true, ack_id, stored_at }).into_response())
}

fn refuse(status: StatusCode, reason: &'static str, details: String, current_version: Option<i64>) -> Response {
    (status, Json(Refused { accepted: false, reason, details, current_version })).into_response()
}
