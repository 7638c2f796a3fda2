//! `POST /v1/tick`.

use axum::{extract::State, http::HeaderMap};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use vera_proto::{Named, Opener, Skip};

use super::views::{Audit, Whose, present};
use crate::{
    Shared,
    error::ApiError,
    extract::{Json, Query, Time},
    flows::tick::Tick,
};

const MOST_TRIGGERS: usize = 50_000;

#[derive(Deserialize, ToSchema)]
pub struct TickRequest {
    now: Time,
    #[schema(max_items = 50_000)]
    available_triggers: Option<Vec<String>>,
}

#[derive(Default, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(default, deny_unknown_fields)]
pub struct Options {
    /// Add `skipped`, and each action's evidence.
    explain: bool,
    /// Store nothing and use nothing up.
    dry_run: bool,
}

#[derive(Serialize, ToSchema)]
pub struct TickResponse {
    actions: Vec<Action>,
    #[serde(skip_serializing_if = "Option::is_none")]
    skipped: Option<Vec<Skipped>>,
}

#[derive(Serialize, ToSchema)]
struct Action {
    #[serde(flatten)]
    whose: Whose,
    /// "vera" to the owner, "merchant_on_behalf" to a customer.
    send_as: &'static str,
    trigger_id: String,
    template_name: String,
    template_params: Vec<String>,
    body: String,
    cta: String,
    suppression_key: String,
    rationale: String,
    /// For a follow-up, the conversation in which they said "later".
    #[serde(skip_serializing_if = "Option::is_none")]
    follows: Option<String>,
    #[serde(flatten)]
    #[schema(ignore)]
    audit: Option<Audit>,
}

#[derive(Serialize, ToSchema)]
struct Skipped {
    trigger_id: String,
    reason: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    detail: Option<String>,
}

/// Send what is worth sending now
///
/// At most 20 actions, most urgent first. With `explain`, each also has the fields of `Audit`.
#[utoipa::path(
    post,
    path = "/v1/tick",
    params(Options, ("Idempotency-Key" = Option<String>, Header, description = "A repeat gets the first answer again")),
    request_body = TickRequest,
    responses((status = 200, body = TickResponse)),
)]
pub async fn tick(
    State(gateway): State<Shared>,
    Query(options): Query<Options>,
    headers: HeaderMap,
    Json(request): Json<TickRequest>,
) -> Result<axum::Json<TickResponse>, ApiError> {
    let trigger_ids = request.available_triggers.unwrap_or_default();
    if trigger_ids.len() > MOST_TRIGGERS {
        return Err(ApiError::invalid(format!("available_triggers: lists more than {MOST_TRIGGERS}")));
    }
    let key = headers.get("idempotency-key").map(|key| String::from_utf8_lossy(key.as_bytes()).into_owned());
    let tick = Tick {
        now: request.now.0,
        trigger_ids,
        dry_run: options.dry_run,
        idempotency_key: key.unwrap_or_default(),
        ..Tick::default()
    };
    let outcome = gateway.tick(tick).await?;
    Ok(axum::Json(TickResponse {
        actions: outcome.sent.into_iter().map(|opener| action(opener, options.explain)).collect(),
        skipped: options.explain.then(|| outcome.skipped.into_iter().map(skipped).collect()),
    }))
}

fn action(opener: Opener, explain: bool) -> Action {
    let (conversation, turn) = (opener.conversation.unwrap_or_default(), opener.turn.unwrap_or_default());
    let (whose, audit) = (Whose::from(conversation.reference), explain.then(|| Audit::from(&turn)));
    let draft = turn.draft.unwrap_or_default();
    let (cta, template) = (draft.cta().name(), draft.template.unwrap_or_default());
    Action {
        send_as: if whose.customer_id.is_some() { "merchant_on_behalf" } else { "vera" },
        whose,
        trigger_id: conversation.trigger_id,
        template_name: template.name,
        template_params: template.params,
        body: draft.body,
        cta,
        suppression_key: conversation.suppression_key,
        rationale: draft.rationale,
        follows: present(conversation.follows),
        audit,
    }
}

fn skipped(skip: Skip) -> Skipped {
    Skipped { reason: skip.reason().name(), trigger_id: skip.trigger_id, detail: present(skip.detail) }
}
