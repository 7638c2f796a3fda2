//! Erasing one person's data on request.

use std::time::Duration;

use axum::extract::State;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use vera_proto::Recipient;

use crate::{
    Shared,
    error::ApiError,
    extract::{Id, Json},
    flows,
};

/// Erasing reads every trigger.
const ERASE_BUDGET: Duration = Duration::from_mins(5);

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Erasure {
    merchant_id: Id,
    /// Left out, it is the owner who is erased, with the merchant's record.
    customer_id: Option<Id>,
}

#[derive(Serialize, ToSchema)]
pub struct Erased {
    conversations: u32,
    contexts: u32,
}

/// Erase one person's data
///
/// Deletes their record, triggers, conversations and tasks. If they opted out, that alone is kept.
#[utoipa::path(post, path = "/v1/erase", request_body = Erasure, responses((status = 200, body = Erased)))]
pub async fn erase(
    State(gateway): State<Shared>,
    Json(erasure): Json<Erasure>,
) -> Result<axum::Json<Erased>, ApiError> {
    let person =
        Recipient { merchant_id: erasure.merchant_id.0, customer_id: erasure.customer_id.unwrap_or_default().0 };
    flows::detached(&gateway, ERASE_BUDGET, async |gateway| {
        let erased = gateway.services.context.erase(person).await?.into_inner();
        Ok(axum::Json(Erased { conversations: erased.conversations, contexts: erased.contexts }))
    })
    .await
}
