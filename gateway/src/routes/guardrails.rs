//! `POST /v1/guardrails/check`.

use axum::extract::State;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;
use vera_proto::CheckTextRequest;

use super::views::{self, Flag};
use crate::{
    Shared,
    error::ApiError,
    extract::{self, Json},
};

const LONGEST_TEXT: usize = 20_000;

#[derive(Deserialize, ToSchema)]
pub struct Check {
    #[schema(max_length = 20_000)]
    text: String,
    /// Any JSON.
    #[serde(default)]
    evidence: Value,
    /// The writer's own confidence.
    #[schema(minimum = 0, maximum = 1)]
    confidence: Option<f64>,
}

#[derive(Serialize, ToSchema)]
pub struct Checked {
    passed: bool,
    hallucination_score: f64,
    flags: Vec<Flag>,
}

/// Check any text against any evidence
#[utoipa::path(post, path = "/v1/guardrails/check", request_body = Check, responses((status = 200, body = Checked)))]
pub async fn check(State(gateway): State<Shared>, Json(check): Json<Check>) -> Result<axum::Json<Checked>, ApiError> {
    extract::limit_text("text", &check.text, LONGEST_TEXT)?;
    if check.confidence.is_some_and(|confidence| !(0.0..=1.0).contains(&confidence)) {
        return Err(ApiError::invalid("confidence: must be from 0 to 1"));
    }
    let (evidence, llm_paused) = (check.evidence.to_string().into(), gateway.spend.is_capped());
    let request = CheckTextRequest { text: check.text, evidence, confidence: check.confidence, llm_paused };
    let checked = gateway.services.guardrail.check_text(request).await?.into_inner();
    gateway.note_llm_use(checked.llm);
    let verdict = checked.verdict.unwrap_or_default();
    let flags = views::flags(&verdict).collect();
    Ok(axum::Json(Checked { passed: verdict.passed, hallucination_score: verdict.hallucination_score, flags }))
}
