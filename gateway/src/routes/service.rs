//! The routes about the bot itself: health, identity and teardown.

use std::time::Duration;

use axum::{Json, extract::State, http::StatusCode};
use serde::Serialize;
use utoipa::ToSchema;
use vera_proto::Nothing;
use vera_runtime::deadline;

use crate::{Shared, error::ApiError, extract::Time, flows, workers::spend::LlmHealth};

const HEALTH_BUDGET: Duration = Duration::from_secs(2);

#[derive(Serialize, ToSchema)]
pub struct Health {
    status: &'static str,
    uptime_seconds: u64,
    contexts_loaded: ContextCounts,
    /// Present once a model has been used.
    #[serde(skip_serializing_if = "Option::is_none")]
    llm: Option<LlmHealth>,
}

#[derive(Serialize, ToSchema)]
struct ContextCounts {
    category: i64,
    merchant: i64,
    customer: i64,
    trigger: i64,
}

#[derive(Serialize, ToSchema)]
pub struct Metadata {
    team_name: String,
    team_members: Vec<String>,
    model: String,
    approach: &'static str,
    contact_email: String,
    version: &'static str,
    submitted_at: Time,
}

#[derive(Serialize, ToSchema)]
pub struct Done {
    /// Always "ok".
    status: &'static str,
}

pub const DONE: Json<Done> = Json(Done { status: "ok" });

/// Liveness, and how many contexts are held
///
/// It needs no key, and is never shed. It is 503 while the store cannot be reached.
#[utoipa::path(get, path = "/v1/healthz", security(()), responses((status = 200, body = Health)))]
pub async fn healthz(State(gateway): State<Shared>) -> Result<Json<Health>, ApiError> {
    let counts = deadline::within(HEALTH_BUDGET, gateway.services.context.count_contexts(Nothing {})).await;
    // Anyone may ask, so the cause goes to the log alone.
    let counts = counts.ok().and_then(|counts| counts.map_err(ApiError::from).ok());
    let counts = counts.ok_or_else(|| ApiError::unavailable("the store cannot be reached"))?.into_inner();
    Ok(Json(Health {
        status: "ok",
        uptime_seconds: gateway.started.elapsed().as_secs(),
        contexts_loaded: ContextCounts {
            category: counts.categories,
            merchant: counts.merchants,
            customer: counts.customers,
            trigger: counts.triggers,
        },
        llm: gateway.spend.health(),
    }))
}

/// Who runs this bot
#[utoipa::path(get, path = "/v1/metadata", responses((status = 200, body = Metadata)))]
pub async fn metadata(State(gateway): State<Shared>) -> Json<Metadata> {
    let identity = gateway.settings.identity.clone();
    Json(Metadata {
        team_name: identity.team_name,
        team_members: identity.team_members,
        model: identity.model_name.unwrap_or_else(|| "none".into()),
        approach: "Playbooks over a sheet of typed facts, an optional LLM, and a grounding check on every send",
        contact_email: identity.contact_email.unwrap_or_default(),
        version: env!("CARGO_PKG_VERSION"),
        submitted_at: Time(identity.submitted_at.unwrap_or(gateway.started_at).as_second()),
    })
}

/// Wipe all state, opt-outs included
///
/// Refused while WhatsApp is connected.
#[utoipa::path(post, path = "/v1/teardown", responses((status = 200, body = Done)))]
pub async fn teardown(State(gateway): State<Shared>) -> Result<Json<Done>, ApiError> {
    if gateway.settings.connections.delivers() {
        let cause = "WhatsApp is connected, and a teardown would erase real opt-outs";
        return Err(ApiError::new(StatusCode::CONFLICT, "conflict", cause));
    }
    flows::detached(&gateway, gateway.settings.deadline(), async |gateway| {
        gateway.tally.clear();
        gateway.services.context.teardown(Nothing {}).await?;
        tracing::info!("all state was wiped");
        Ok(DONE)
    })
    .await
}
