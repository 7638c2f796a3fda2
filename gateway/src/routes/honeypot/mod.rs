//! The scam shield's routes.

mod views;

use std::{sync::LazyLock, time::Instant};

use axum::extract::State;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;
use vera_proto::{Language, Suspect};
use vera_runtime::metrics::Histograms;

use self::views::{Finding, Session};
use super::service;
use crate::{
    Shared,
    error::ApiError,
    extract::{self, Json, Path, limit_text},
    flows::honeypot::count_detection,
};

const LONGEST_MESSAGE: usize = 5000;
const LARGEST_BATCH: usize = 100;

static RESPONSE_TIME: LazyLock<Histograms<0>> = LazyLock::new(|| {
    let buckets = &[0.001, 0.01, 0.1, 0.5, 1.0, 2.0, 5.0];
    Histograms::new("scamshield_api_response_time_seconds", "Time to answer an engage request", [], buckets)
});

#[derive(Deserialize, ToSchema)]
pub struct Engage {
    #[schema(min_length = 1, max_length = 5000)]
    message: String,
    /// A UUID. Leave it out to start a session.
    session_id: Option<String>,
    language: Option<Tongue>,
}

#[derive(Clone, Copy, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
enum Tongue {
    Auto,
    En,
    Hi,
    Hinglish,
}

impl Tongue {
    fn language(self) -> Option<Language> {
        match self {
            Self::Auto => None,
            Self::En => Some(Language::English),
            Self::Hi => Some(Language::Hindi),
            Self::Hinglish => Some(Language::Hinglish),
        }
    }
}

#[derive(Deserialize, ToSchema)]
pub struct Batch {
    #[schema(value_type = Vec<Item>, min_items = 1, max_items = 100)]
    messages: Vec<Value>,
}

#[derive(Deserialize, ToSchema)]
struct Item {
    /// Given back with the result.
    #[serde(default)]
    id: Value,
    message: String,
    language: Option<Tongue>,
}

#[derive(Serialize, ToSchema)]
pub struct Results {
    /// Always "success"; each result has its own.
    status: &'static str,
    processed: usize,
    failed: usize,
    results: Vec<Outcome>,
}

#[derive(Serialize, ToSchema)]
#[serde(tag = "status", rename_all = "lowercase")]
enum Outcome {
    Success {
        id: Value,
        #[serde(flatten)]
        finding: Box<Finding>,
    },
    Error {
        id: Value,
        error: ApiError,
    },
}

#[derive(Deserialize, ToSchema)]
pub struct Review {
    /// Whether the sender really is a scammer.
    scam: bool,
}

#[derive(Serialize, ToSchema)]
pub struct ShieldHealth {
    /// Always "healthy".
    status: &'static str,
    version: &'static str,
    uptime_seconds: u64,
}

/// Screen a message, and answer it as a decoy if it is a scam
#[utoipa::path(post, path = "/api/v1/honeypot/engage", request_body = Engage, responses((status = 200, body = Session)))]
pub async fn engage(
    State(gateway): State<Shared>,
    Json(request): Json<Engage>,
) -> Result<axum::Json<Session>, ApiError> {
    let started = Instant::now();
    check_message(&request.message)?;
    let id = request.session_id.as_deref().filter(|id| !id.is_empty()).map(session_id).transpose()?;
    let engaged = gateway.engage(id.as_deref(), &request.message, request.language.and_then(Tongue::language)).await?;
    RESPONSE_TIME.time([], started.elapsed());
    Ok(axum::Json(Session::new(engaged.session, engaged.took_turn, started)))
}

/// Read a honeypot session
#[utoipa::path(
    get,
    path = "/api/v1/honeypot/session/{id}",
    params(("id" = String, Path)),
    responses((status = 200, body = Session)),
)]
pub async fn session(State(gateway): State<Shared>, Path(id): Path<String>) -> Result<axum::Json<Session>, ApiError> {
    let started = Instant::now();
    Ok(axum::Json(Session::new(gateway.load_honeypot(&session_id(&id)?).await?, true, started)))
}

/// Say whether a session really is a scam
///
/// The first review feeds the accuracy metric. A false alarm leaves the index, and is no longer answered.
#[utoipa::path(
    post,
    path = "/api/v1/honeypot/session/{id}/review",
    params(("id" = String, Path)),
    request_body = Review,
    responses((status = 200, body = Session)),
)]
pub async fn review(
    State(gateway): State<Shared>,
    Path(id): Path<String>,
    Json(review): Json<Review>,
) -> Result<axum::Json<Session>, ApiError> {
    let started = Instant::now();
    Ok(axum::Json(Session::new(gateway.review_honeypot(&session_id(&id)?, review.scam).await?, true, started)))
}

/// Screen up to 100 messages
///
/// Nothing is answered or stored. A bad item gets an error of its own.
#[utoipa::path(post, path = "/api/v1/honeypot/batch", request_body = Batch, responses((status = 200, body = Results)))]
pub async fn batch(State(gateway): State<Shared>, Json(batch): Json<Batch>) -> Result<axum::Json<Results>, ApiError> {
    if !(1..=LARGEST_BATCH).contains(&batch.messages.len()) {
        return Err(ApiError::invalid(format!("messages: must hold 1 to {LARGEST_BATCH} items")));
    }
    let items: Vec<_> = batch.messages.iter().map(read_item).collect();
    let suspects = items.iter().flatten().map(|item| Suspect { text: item.message.clone(), ..Suspect::default() });
    let mut screenings = gateway.examine(suspects.collect()).await?.into_iter();
    let failed = items.iter().filter(|item| item.is_err()).count();
    let mut results = Vec::new();
    for (item, raw) in items.into_iter().zip(&batch.messages) {
        results.push(match item {
            Err(error) => Outcome::Error { id: raw["id"].clone(), error },
            Ok(item) => {
                let mut found =
                    screenings.next().ok_or_else(|| ApiError::unavailable("the guardrail gave no finding"))?;
                found.set_language(item.language.and_then(Tongue::language).unwrap_or(found.language()));
                count_detection(&found);
                Outcome::Success { id: item.id, finding: Box::new(found.into()) }
            }
        });
    }
    Ok(axum::Json(Results { status: "success", processed: results.len() - failed, failed, results }))
}

/// Whether the scam shield can serve
#[utoipa::path(get, path = "/api/v1/health", responses((status = 200, body = ShieldHealth)))]
pub async fn health(State(gateway): State<Shared>) -> Result<axum::Json<ShieldHealth>, ApiError> {
    let uptime_seconds = gateway.started.elapsed().as_secs();
    let healthy = ShieldHealth { status: "healthy", version: env!("CARGO_PKG_VERSION"), uptime_seconds };
    service::healthz(State(gateway)).await.map(|_| axum::Json(healthy))
}

fn read_item(raw: &Value) -> Result<Item, ApiError> {
    if !raw.is_object() {
        return Err(ApiError::invalid("an item must be an object with a message"));
    }
    let item: Item = extract::parse(raw.to_string().as_bytes())?;
    check_message(&item.message).map(|()| item)
}

fn check_message(message: &str) -> Result<(), ApiError> {
    if message.trim().is_empty() {
        return Err(ApiError::invalid("message: must not be empty"));
    }
    limit_text("message", message, LONGEST_MESSAGE)
}

fn session_id(id: &str) -> Result<String, ApiError> {
    let shaped = id.split('-').map(str::len).eq([8, 4, 4, 4, 12]);
    if shaped && id.bytes().all(|byte| byte == b'-' || byte.is_ascii_hexdigit()) {
        Ok(id.to_ascii_lowercase())
    } else {
        Err(ApiError::invalid("session_id: must be a UUID"))
    }
}
