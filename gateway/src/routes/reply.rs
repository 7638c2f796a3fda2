//! `POST /v1/reply`.

use axum::extract::State;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use vera_proto::{Action, Named, Recipient, Turn};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::{
    Shared,
    error::ApiError,
    extract::{self, Id, Json, Time},
    flows::{self, reply::Reply},
};

/// WhatsApp's longest message is 4,096 characters.
const LONGEST_MESSAGE: usize = 20_000;

#[derive(Deserialize, ToSchema)]
pub struct ReplyRequest {
    /// It may be new to us.
    conversation_id: Id,
    #[serde(default, deserialize_with = "extract::optional_id")]
    merchant_id: Option<Id>,
    #[serde(default, deserialize_with = "extract::optional_id")]
    customer_id: Option<Id>,
    from_role: Role,
    #[schema(max_length = 20_000)]
    message: String,
    received_at: Time,
    turn_number: i64,
}

#[derive(Deserialize, PartialEq, ToSchema)]
#[serde(rename_all = "lowercase")]
enum Role {
    Merchant,
    Customer,
}

/// Our move.
#[derive(Serialize, ToSchema)]
pub struct Move {
    /// "send", "wait" or "end".
    action: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    body: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    cta: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    wait_seconds: Option<u32>,
    rationale: String,
}

/// Answer an inbound message
///
/// The same conversation, turn number and message is a retry, and gets the same answer.
#[utoipa::path(post, path = "/v1/reply", request_body = ReplyRequest, responses((status = 200, body = Move)))]
pub async fn reply(
    State(gateway): State<Shared>,
    Json(request): Json<ReplyRequest>,
) -> Result<axum::Json<Move>, ApiError> {
    extract::limit_text("message", &request.message, LONGEST_MESSAGE)?;
    let id = |id: Option<Id>| id.unwrap_or_default().0;
    let reply = Reply {
        now: request.received_at.0,
        conversation_id: request.conversation_id.0,
        claimed: Recipient { merchant_id: id(request.merchant_id), customer_id: id(request.customer_id) },
        from_customer: request.from_role == Role::Customer,
        retry_key: xxh3_64_with_seed(request.message.as_bytes(), request.turn_number.cast_unsigned()),
        text: request.message,
        // The caller has the answer, and passes it on.
        deliver: false,
    };
    let turn =
        flows::detached(&gateway, gateway.settings.deadline(), async |gateway| gateway.reply(reply).await).await?;
    Ok(axum::Json(turn.into()))
}

impl From<Turn> for Move {
    fn from(turn: Turn) -> Self {
        let (action, cta) = (turn.action(), turn.draft.as_ref().map(|draft| draft.cta().name()));
        let (body, rationale) = turn.draft.map_or((None, turn.rationale), |draft| (Some(draft.body), draft.rationale));
        Self {
            action: action.name(),
            body,
            cta,
            wait_seconds: (action == Action::Wait).then_some(turn.wait_seconds),
            rationale,
        }
    }
}
