//! What people do with a conversation: read it, take it over, rate it.

use std::collections::BTreeMap;

use axum::{extract::State, http::HeaderMap};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use vera_proto::{
    ConversationRef, Feedback, GetConversationRequest, Intent, Named, NotedTurn, Queue, Recipient,
    RecordFeedbackRequest, SayRequest, TakeOverRequest, TurnRef,
};
use vera_runtime::clock;
use xxhash_rust::xxh3::xxh3_64;

use super::{
    reply::Move,
    service::{DONE, Done},
    views::{Audit, Whose, present},
};
use crate::{
    Gateway, Shared,
    error::ApiError,
    extract::{self, Id, Json, Path, Query, Time},
};

const PAGE: u32 = 100;
/// WhatsApp's limit for free text.
const LONGEST_MESSAGE: usize = 4096;

/// Needed only when several recipients have a conversation by the same id.
#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Of {
    #[serde(default)]
    merchant_id: String,
    #[serde(default)]
    customer_id: String,
}

impl Of {
    fn conversation(self, id: String) -> Option<ConversationRef> {
        Some(ConversationRef {
            id,
            recipient: Some(Recipient { merchant_id: self.merchant_id, customer_id: self.customer_id }),
        })
    }
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Page {
    /// Give the 100 turns before this one, not the latest 100.
    before: Option<u32>,
}

#[derive(Serialize, ToSchema)]
pub struct Transcript {
    #[serde(flatten)]
    whose: Whose,
    trigger_id: Option<String>,
    follows: Option<String>,
    stage: String,
    opted_out: bool,
    taken_over: bool,
    turn_count: u32,
    turns: Vec<Turn>,
}

#[derive(Serialize, ToSchema)]
pub struct Turn {
    number: u32,
    at: Time,
    /// What they wrote, and what we took it to mean.
    message: Option<String>,
    intent: Option<String>,
    #[serde(flatten)]
    answer: Move,
    by_operator: bool,
    task_id: Option<String>,
    #[serde(flatten)]
    audit: Audit,
    scores: BTreeMap<String, f64>,
    thumbs: Option<Thumbs>,
    /// Null unless the message was queued for WhatsApp.
    delivery: Option<Delivery>,
}

#[derive(Serialize, ToSchema)]
struct Delivery {
    /// "queued", "sending", "unknown", "accepted", "sent", "failed", "delivered", "read" or "withheld".
    status: String,
    /// Why it was withheld.
    reason: Option<String>,
    /// Meta's code for the latest refusal.
    error_code: Option<u32>,
}

#[derive(Deserialize, PartialEq, Serialize, ToSchema)]
#[serde(rename_all = "lowercase")]
enum Thumbs {
    Up,
    Down,
}

#[derive(Deserialize, ToSchema)]
pub struct Takeover {
    /// False hands the conversation back.
    taken_over: bool,
}

#[derive(Deserialize, ToSchema)]
pub struct Message {
    #[schema(min_length = 1, max_length = 4096)]
    text: String,
}

#[derive(Deserialize, ToSchema)]
pub struct Rating {
    conversation_id: Id,
    /// The latest message sent, if left out.
    turn: Option<u32>,
    thumbs: Thumbs,
}

/// Read a conversation with its decisions
#[utoipa::path(get, path = "/v1/conversations/{id}", params(("id" = String, Path), Of, Page), responses((status = 200, body = Transcript)))]
pub async fn read(
    State(gateway): State<Shared>,
    Path(id): Path<String>,
    Query(of): Query<Of>,
    Query(page): Query<Page>,
) -> Result<axum::Json<Transcript>, ApiError> {
    let request =
        GetConversationRequest { conversation: of.conversation(id), before: page.before.unwrap_or(0), limit: PAGE };
    let transcript = gateway.services.context.get_conversation(request).await?.into_inner();
    let (conversation, person) = (transcript.conversation.unwrap_or_default(), transcript.person.unwrap_or_default());
    Ok(axum::Json(Transcript {
        whose: conversation.reference.into(),
        trigger_id: present(conversation.trigger_id),
        follows: present(conversation.follows),
        stage: conversation.thread.and_then(|thread| thread.dialogue).unwrap_or_default().stage().name(),
        opted_out: person.history.is_some_and(|history| history.opted_out),
        taken_over: person.taken_over,
        turn_count: conversation.turns,
        turns: transcript.turns.into_iter().map(Turn::from).collect(),
    }))
}

/// Take a conversation over, or hand it back
///
/// While a person has it, Vera sends that recipient nothing. An opt-out still binds.
#[utoipa::path(post, path = "/v1/conversations/{id}/takeover", params(("id" = String, Path), Of), request_body = Takeover, responses((status = 200, body = Done)))]
pub async fn take_over(
    State(gateway): State<Shared>,
    Path(id): Path<String>,
    Query(of): Query<Of>,
    Json(Takeover { taken_over }): Json<Takeover>,
) -> Result<axum::Json<Done>, ApiError> {
    gateway.services.context.take_over(TakeOverRequest { conversation: of.conversation(id), taken_over }).await?;
    Ok(DONE)
}

/// Write to the recipient of a conversation that has been taken over
#[utoipa::path(
    post,
    path = "/v1/conversations/{id}/messages",
    params(("id" = String, Path), Of, ("Idempotency-Key" = Option<String>, Header, description = "A repeat sends nothing more")),
    request_body = Message,
    responses((status = 200, body = Turn)),
)]
pub async fn say(
    State(gateway): State<Shared>,
    Path(id): Path<String>,
    Query(of): Query<Of>,
    headers: HeaderMap,
    Json(Message { text }): Json<Message>,
) -> Result<axum::Json<Turn>, ApiError> {
    let retry_key = headers.get("idempotency-key").map_or_else(|| fastrand::u64(..), |key| xxh3_64(key.as_bytes()));
    let turn = gateway.say(of.conversation(id), text, retry_key).await?;
    let queued = gateway.settings.connections.delivers().then(Default::default);
    Ok(axum::Json(NotedTurn { turn: Some(turn), delivery: queued, ..NotedTurn::default() }.into()))
}

impl Gateway {
    /// A person's message, from this route or from the console.
    pub async fn say(
        &self,
        conversation: Option<ConversationRef>,
        text: String,
        retry_key: u64,
    ) -> Result<vera_proto::Turn, ApiError> {
        extract::limit_text("text", &text, LONGEST_MESSAGE)?;
        if text.trim().is_empty() {
            return Err(ApiError::invalid("text: must not be empty"));
        }
        let (now, deliver) = (clock::now().as_second(), self.settings.connections.delivers());
        let turn = self.services.context.say(SayRequest { conversation, text, now, retry_key, deliver }).await?;
        self.settings.connections.wake(Queue::Answers, deliver);
        Ok(turn.into_inner())
    }
}

/// Rate a sent message
#[utoipa::path(post, path = "/v1/feedback", params(Of), request_body = Rating, responses((status = 200, body = Done)))]
pub async fn feedback(
    State(gateway): State<Shared>,
    Query(of): Query<Of>,
    Json(rating): Json<Rating>,
) -> Result<axum::Json<Done>, ApiError> {
    let turn = TurnRef { conversation: of.conversation(rating.conversation_id.0), number: rating.turn.unwrap_or(0) };
    let feedback = Feedback { thumbs_up: rating.thumbs == Thumbs::Up };
    gateway
        .services
        .context
        .record_feedback(RecordFeedbackRequest { turn: Some(turn), feedback: Some(feedback) })
        .await?;
    Ok(DONE)
}

impl From<NotedTurn> for Turn {
    fn from(noted: NotedTurn) -> Self {
        let mut turn = noted.turn.unwrap_or_default();
        Self {
            number: turn.number,
            at: Time(turn.at),
            message: turn.inbound.take().map(|inbound| inbound.text),
            intent: Some(turn.intent()).filter(|intent| *intent != Intent::Unspecified).map(Named::name),
            by_operator: turn.by_operator,
            task_id: present(turn.task_id.clone()),
            audit: Audit::from(&turn),
            scores: noted.scores.unwrap_or_default().items.into_iter().map(|score| (score.name, score.value)).collect(),
            thumbs: noted.feedback.map(|feedback| if feedback.thumbs_up { Thumbs::Up } else { Thumbs::Down }),
            delivery: noted.delivery.map(|delivery| Delivery {
                status: delivery.status().name(),
                error_code: Some(delivery.error_code).filter(|code| *code != 0),
                reason: present(delivery.reason),
            }),
            answer: turn.into(),
        }
    }
}
