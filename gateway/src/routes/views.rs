//! The JSON forms of the records that several routes show.

use serde::Serialize;
use utoipa::ToSchema;
use vera_proto::{ConversationRef, Named, Turn, Verdict};

/// Whose conversation it is.
#[derive(Serialize, ToSchema)]
pub struct Whose {
    conversation_id: String,
    merchant_id: String,
    /// Null when the recipient is the owner.
    pub customer_id: Option<String>,
}

/// Why a message says what it says.
#[derive(Serialize, ToSchema)]
pub struct Audit {
    /// The facts that the composer chose from, most relevant first.
    evidence: Vec<Fact>,
    /// The guardrail's warnings on the message.
    flags: Vec<Flag>,
    /// The guardrail's findings on drafts that it blocked.
    blocked: Vec<Flag>,
    author: Option<Author>,
    contexts: Vec<ContextVersion>,
}

#[derive(Serialize, ToSchema)]
struct Fact {
    subject: String,
    value: String,
    source: String,
}

#[derive(Serialize, ToSchema)]
pub struct Flag {
    r#type: String,
    /// "warning" or "error".
    severity: String,
    snippet: String,
    detail: String,
}

#[derive(Serialize, ToSchema)]
struct Author {
    llm: bool,
    version: String,
    arm: String,
}

#[derive(Serialize, ToSchema)]
struct ContextVersion {
    scope: String,
    id: String,
    version: i64,
}

impl From<Option<ConversationRef>> for Whose {
    fn from(reference: Option<ConversationRef>) -> Self {
        let reference = reference.unwrap_or_default();
        let recipient = reference.recipient.unwrap_or_default();
        Self {
            conversation_id: reference.id,
            merchant_id: recipient.merchant_id,
            customer_id: present(recipient.customer_id),
        }
    }
}

impl From<&Turn> for Audit {
    fn from(turn: &Turn) -> Self {
        let draft = turn.draft.clone().unwrap_or_default();
        let fact = |vera_proto::Fact { subject, value, source }| Fact { subject, value, source };
        let version = |used: &vera_proto::ContextVersion| ContextVersion {
            scope: used.scope().name(),
            id: used.id.clone(),
            version: used.version,
        };
        Self {
            evidence: draft.evidence.into_iter().map(fact).collect(),
            flags: turn.verdict.iter().flat_map(flags).collect(),
            blocked: turn.blocked.iter().flat_map(flags).collect(),
            author: draft.author.map(|author| Author { llm: author.llm, version: author.version, arm: author.arm }),
            contexts: turn.contexts.iter().map(version).collect(),
        }
    }
}

pub fn flags(verdict: &Verdict) -> impl Iterator<Item = Flag> {
    verdict.flags.iter().map(|flag| Flag {
        r#type: flag.r#type.clone(),
        severity: flag.severity().name(),
        snippet: flag.snippet.clone(),
        detail: flag.detail.clone(),
    })
}

/// Protos write an absent text as an empty one; JSON writes null.
pub fn present(text: String) -> Option<String> {
    Some(text).filter(|text| !text.is_empty())
}
