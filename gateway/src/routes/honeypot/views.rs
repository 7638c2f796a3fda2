//! How findings and sessions look in JSON.

use std::time::Instant;

use serde::Serialize;
use utoipa::ToSchema;
use vera_proto::{HoneypotSession, IdentifierKind, Named, Screening};

use crate::{extract::Time, flows::honeypot::language_code};

#[derive(Serialize, ToSchema)]
#[schema(as = ScamFinding)]
pub struct Finding {
    scam_detected: bool,
    /// The probability of a scam.
    confidence: f64,
    /// "en", "hi" or "hinglish".
    language_detected: &'static str,
    /// "kyc", "prize", "digital_arrest" and so on.
    scam_type: Option<String>,
    /// What gave it away, such as "asks_secret" or "unofficial_link".
    reasons: Vec<String>,
    extracted_intelligence: Intelligence,
}

#[derive(Serialize, ToSchema)]
struct Intelligence {
    upi_ids: Vec<String>,
    bank_accounts: Vec<String>,
    ifsc_codes: Vec<String>,
    phone_numbers: Vec<String>,
    phishing_links: Vec<String>,
    /// The share of these that is expected to be right. Zero when there are none.
    extraction_confidence: f64,
}

#[derive(Serialize, ToSchema)]
#[schema(as = HoneypotSession)]
pub struct Session {
    /// Always "success".
    status: &'static str,
    session_id: String,
    #[serde(flatten)]
    finding: Finding,
    engagement: Engagement,
    conversation_history: Vec<Line>,
    metadata: Metadata,
}

#[derive(Serialize, ToSchema)]
struct Engagement {
    /// Null for an innocent sender, and once the turns are used up.
    agent_response: Option<String>,
    turn_count: usize,
    max_turns_reached: bool,
    /// "elderly", "eager" or "confused".
    persona: Option<String>,
    /// "build_trust", "express_confusion" or "probe_details".
    strategy: Option<String>,
}

#[derive(Serialize, ToSchema)]
#[schema(as = HoneypotLine)]
struct Line {
    turn: usize,
    /// "agent" for the decoy; "scammer", or "user" while no scam has been found.
    sender: &'static str,
    message: String,
    timestamp: Time,
    #[serde(skip_serializing_if = "Option::is_none")]
    persona: Option<String>,
}

#[derive(Serialize, ToSchema)]
#[schema(as = HoneypotMetadata)]
struct Metadata {
    processing_time_ms: f64,
    version: &'static str,
    /// A person's word, once the session has been reviewed.
    reviewed_as_scam: Option<bool>,
}

impl Session {
    /// `with_reply` gives the last turn's reply as the one to send.
    pub fn new(session: HoneypotSession, with_reply: bool, started: Instant) -> Self {
        let persona = Some(session.persona.clone()).filter(|persona| !persona.is_empty());
        let answered = session.turns.last().filter(|turn| with_reply && !turn.reply.is_empty());
        let engagement = Engagement {
            agent_response: answered.map(|turn| turn.reply.clone()),
            turn_count: session.turns.len(),
            max_turns_reached: session.turns.len() >= HoneypotSession::MAX_TURNS,
            persona: persona.clone(),
            strategy: answered.map(|turn| turn.strategy().name()),
        };
        let sender = if session.is_scam() { "scammer" } else { "user" };
        let lines = session.turns.into_iter().zip(1..).flat_map(|(stored, turn)| {
            let line = |sender, message, persona| Line { turn, sender, message, timestamp: Time(stored.at), persona };
            [line(sender, stored.message, None), line("agent", stored.reply, persona.clone())]
        });
        Self {
            status: "success",
            session_id: session.id,
            finding: session.finding.unwrap_or_default().into(),
            engagement,
            conversation_history: lines.filter(|line| !line.message.is_empty()).collect(),
            metadata: Metadata {
                processing_time_ms: rounded(started.elapsed().as_secs_f64() * 1000.0),
                version: env!("CARGO_PKG_VERSION"),
                reviewed_as_scam: session.reviewed_as_scam,
            },
        }
    }
}

impl From<Screening> for Finding {
    fn from(found: Screening) -> Self {
        let values = |kind| {
            let of_kind = found.identifiers.iter().filter(|identifier| identifier.kind() == kind);
            of_kind.map(|identifier| identifier.value.clone()).collect()
        };
        let total = found.identifiers.iter().fold(0.0, |total, identifier| total + identifier.confidence);
        Self {
            scam_detected: found.scam,
            confidence: rounded(found.confidence),
            language_detected: language_code(&found),
            reasons: found.signs().map(Named::name).collect(),
            extracted_intelligence: Intelligence {
                upi_ids: values(IdentifierKind::UpiId),
                bank_accounts: values(IdentifierKind::BankAccount),
                ifsc_codes: values(IdentifierKind::IfscCode),
                phone_numbers: values(IdentifierKind::PhoneNumber),
                phishing_links: values(IdentifierKind::PhishingLink),
                extraction_confidence: rounded(total / found.identifiers.len().max(1) as f64),
            },
            scam_type: found.scam.then_some(found.scam_type),
        }
    }
}

fn rounded(number: f64) -> f64 {
    (number * 10_000.0).round() / 10_000.0
}
