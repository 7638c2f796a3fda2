//! The honeypot: context.Load, guardrail.Screen, composer.Decoy, guardrail.CheckDecoy, context.Commit.

use std::sync::LazyLock;

use tonic::Code;
use vera_proto::{
    CheckDecoyRequest, DecoyRequest, HoneypotSession, HoneypotTurn, Language, LoadHoneypotRequest, Named,
    ScreenRequest, Screening, Suspect,
};
use vera_runtime::{
    clock,
    metrics::{Counters, Histograms},
};

use super::before_commit;
use crate::{Gateway, error::ApiError};

/// Each try loses only to another message of the same session.
const TRIES: usize = 32;
/// Bounds a session's record against a sender who floods it with identifiers.
const MOST_IDENTIFIERS: usize = 500;
/// A shorter message, such as a bare UPI id, does not change the session's language.
const WORDS_TO_SWITCH: usize = 5;

static DETECTIONS: LazyLock<Counters<2>> =
    LazyLock::new(|| Counters::new("scamshield_scam_detection", "Messages screened", ["language", "result"]));
static EXTRACTED: LazyLock<Counters<1>> =
    LazyLock::new(|| Counters::new("scamshield_intelligence_extracted", "Identifiers new to a session", ["type"]));
static ACCURACY: LazyLock<Histograms<0>> = LazyLock::new(|| {
    Histograms::new("scamshield_detection_accuracy", "1 for a verdict that a review upheld, else 0", [], &[0.0])
});

pub struct Engagement {
    pub session: HoneypotSession,
    /// False when the session had no turns left, so that only the message's identifiers were kept.
    pub took_turn: bool,
}

impl Gateway {
    /// An id that is not known starts a session. `language` overrides the detected one.
    pub async fn engage(
        &self,
        id: Option<&str>,
        message: &str,
        language: Option<Language>,
    ) -> Result<Engagement, ApiError> {
        for _ in 0..TRIES {
            let mut session = self.load_or_start(id).await?;
            let (known, took_turn) = (session.identifiers().len(), session.turns.len() < HoneypotSession::MAX_TURNS);
            before_commit(self.take_turn(&mut session, message, language)).await?;
            if self.services.context.commit_honeypot(session.clone()).await?.into_inner().stored {
                session.finding.iter().for_each(count_detection);
                for identifier in session.identifiers().iter().skip(known) {
                    EXTRACTED.add([identifier.kind().name().into()], 1);
                }
                return Ok(Engagement { session, took_turn });
            }
        }
        Err(crowded())
    }

    /// Records a person's word on whether a session is a scam.
    pub async fn review_honeypot(&self, id: &str, scam: bool) -> Result<HoneypotSession, ApiError> {
        for _ in 0..TRIES {
            let mut session = self.load_honeypot(id).await?;
            let first_review = session.reviewed_as_scam.replace(scam).is_none();
            if self.services.context.commit_honeypot(session.clone()).await?.into_inner().stored {
                if first_review {
                    ACCURACY.observe([], f64::from(session.is_scam() == scam));
                }
                return Ok(session);
            }
        }
        Err(crowded())
    }

    pub async fn load_honeypot(&self, id: &str) -> Result<HoneypotSession, tonic::Status> {
        Ok(self.services.context.load_honeypot(LoadHoneypotRequest { id: id.to_owned() }).await?.into_inner())
    }

    /// Screens each text with extraction, and stores nothing.
    pub async fn examine(&self, suspects: Vec<Suspect>) -> Result<Vec<Screening>, ApiError> {
        let suspects = suspects.into_iter().map(|suspect| Suspect { extract: true, ..suspect }).collect();
        Ok(self.services.guardrail.screen(ScreenRequest { suspects }).await?.into_inner().screenings)
    }

    async fn load_or_start(&self, id: Option<&str>) -> Result<HoneypotSession, ApiError> {
        let Some(id) = id else { return Ok(HoneypotSession { id: new_id(), ..HoneypotSession::default() }) };
        match self.load_honeypot(id).await {
            Err(status) if status.code() == Code::NotFound => {
                Ok(HoneypotSession { id: id.into(), ..Default::default() })
            }
            loaded => Ok(loaded?),
        }
    }

    async fn take_turn(
        &self,
        session: &mut HoneypotSession,
        message: &str,
        language: Option<Language>,
    ) -> Result<(), ApiError> {
        let earlier = session.turns.iter().map(|turn| turn.message.clone()).collect();
        let suspect = Suspect { text: message.to_owned(), earlier, ..Suspect::default() };
        let screening = self.examine(vec![suspect]).await?.pop();
        let screening = screening.ok_or_else(|| ApiError::unavailable("the guardrail gave no finding"))?;

        let finding = session.finding.get_or_insert_default();
        let may_switch = session.turns.is_empty() || message.split_whitespace().nth(WORDS_TO_SWITCH - 1).is_some();
        let told = Some(screening.language()).filter(|told| may_switch && *told != Language::Unspecified);
        if let Some(language) = language.or(told) {
            finding.set_language(language);
        }
        let gave = absorb(finding, screening);
        if session.turns.len() >= HoneypotSession::MAX_TURNS {
            return Ok(());
        }
        let at = clock::now().as_second();
        session.turns.push(HoneypotTurn { at, message: message.to_owned(), gave, ..HoneypotTurn::default() });
        if session.is_scam() && session.reviewed_as_scam != Some(false) {
            self.answer_scammer(session).await?;
        }
        Ok(())
    }

    /// Leaves the last turn unanswered when no draft passes.
    async fn answer_scammer(&self, session: &mut HoneypotSession) -> Result<(), ApiError> {
        let request = DecoyRequest { session: Some(session.clone()), llm_paused: self.spend.is_capped() };
        let decoy = self.services.composer.decoy(request).await?.into_inner();
        self.note_llm_use(decoy.llm);
        let request = CheckDecoyRequest { drafts: decoy.drafts.clone(), turns: session.turns.clone() };
        let verdicts = self.services.guardrail.check_decoy(request).await?.into_inner().drafts;
        let passed = decoy.drafts.into_iter().zip(verdicts).find(|(_, verdict)| verdict.passed);
        if let Some(((reply, _), turn)) = passed.zip(session.turns.last_mut()) {
            (turn.reply, turn.strategy, session.persona) = (reply, decoy.strategy, decoy.persona);
        }
        Ok(())
    }
}

pub fn count_detection(finding: &Screening) {
    DETECTIONS.add([language_code(finding).into(), if finding.scam { "scam" } else { "legitimate" }.into()], 1);
}

/// English when nothing tells.
pub fn language_code(finding: &Screening) -> &'static str {
    match finding.language() {
        Language::Hindi => "hi",
        Language::Hinglish => "hinglish",
        Language::English | Language::Unspecified => "en",
    }
}

/// Adds one message's finding to the session's, and gives the kinds of identifier that were new.
/// Once a scam, a session stays one, and of the type that it began as.
fn absorb(finding: &mut Screening, latest: Screening) -> Vec<i32> {
    if !finding.scam {
        (finding.scam, finding.scam_type) = (latest.scam, latest.scam_type);
    }
    finding.confidence = finding.confidence.max(latest.confidence);
    for sign in latest.signs {
        if !finding.signs.contains(&sign) {
            finding.signs.push(sign);
        }
    }
    let mut gave = Vec::new();
    for identifier in latest.identifiers {
        let room = finding.identifiers.len() < MOST_IDENTIFIERS;
        match finding.identifiers.iter_mut().find(|known| known.value == identifier.value) {
            Some(known) => known.confidence = known.confidence.max(identifier.confidence),
            None if room => {
                gave.push(identifier.kind);
                finding.identifiers.push(identifier);
            }
            None => {}
        }
    }
    gave
}

/// A version 4 UUID.
fn new_id() -> String {
    let hex = format!("{:032x}", fastrand::u128(..) & !(0xf << 76 | 0x3 << 62) | (0x4 << 76 | 0x2 << 62));
    [&hex[..8], &hex[8..12], &hex[12..16], &hex[16..20], &hex[20..]].join("-")
}

fn crowded() -> ApiError {
    ApiError::unavailable("too many messages are arriving in this session at once")
}
