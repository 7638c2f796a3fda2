//! A reply: context.Load, guardrail.Screen, composer.Respond, guardrail.Check, context.Commit.

use std::sync::LazyLock;

use vera_domain::{
    opt_out,
    text::{self, SHORTEST_SCAM},
};
use vera_proto::{
    Action, Cases, CommitReplyRequest, Conversation, Inbound, Intent, LoadReplyRequest, Move, Named, Queue, Recipient,
    RespondRequest, ScreenRequest, Screening, Suspect, TaskKind, TaskRequest, Turn,
};
use vera_runtime::metrics::Counters;

use super::{Review, before_commit, versions};
use crate::{Gateway, error::ApiError};

/// Each try loses only to another reply of the same conversation, or to another customer taking the slot.
const TRIES: usize = 32;
/// How long the caller is told to wait when we have no answer that we can stand behind.
const HANDOFF_WAIT: u32 = 4 * 3600;

static REPLIES: LazyLock<Counters<2>> =
    LazyLock::new(|| Counters::new("vera_replies", "Inbound messages, by what they meant", ["intent", "action"]));

pub struct Reply {
    pub now: i64,
    pub conversation_id: String,
    /// Either id may be empty.
    pub claimed: Recipient,
    pub from_customer: bool,
    pub text: String,
    /// Equal for a retry of this message.
    pub retry_key: u64,
    /// It came by WhatsApp, and the answer goes back that way.
    pub deliver: bool,
}

impl Gateway {
    pub async fn reply(&self, reply: Reply) -> Result<Turn, ApiError> {
        let load = LoadReplyRequest {
            now: reply.now,
            conversation_id: reply.conversation_id,
            claimed: Some(reply.claimed),
            from_customer: reply.from_customer,
            inbound: Some(Inbound { text: reply.text }),
            retry_key: reply.retry_key,
        };
        for _ in 0..TRIES {
            let loaded = self.services.context.load_reply(load.clone()).await?.into_inner();
            if let Some(turn) = loaded.answered {
                return Ok(turn);
            }
            let conversation = loaded.conversation.unwrap_or_default();
            let commit = before_commit(self.decide(loaded.cases.unwrap_or_default(), conversation.clone())).await?;
            let (connections, deliver) = (&self.settings.connections, reply.deliver);
            let announce = connections.announces() && commit.task.is_some();
            let commit = CommitReplyRequest { retry_key: reply.retry_key, deliver, announce, ..commit };
            if let Some(turn) = self.services.context.commit_reply(commit).await?.into_inner().turn {
                connections.wake(Queue::Answers, deliver);
                connections.wake(Queue::TaskEvents, announce);
                REPLIES.add([turn.intent().name().into(), turn.action().name().into()], 1);
                self.note_sent(&conversation, &turn);
                return Ok(turn);
            }
        }
        Err(ApiError::unavailable("too many replies are arriving in this conversation at once"))
    }

    /// The next move for the one case in `cases`, ready to commit. It stores nothing.
    pub async fn decide(
        &self,
        mut cases: Cases,
        mut conversation: Conversation,
    ) -> Result<CommitReplyRequest, ApiError> {
        cases.llm_paused = self.spend.is_capped();
        let inbound = cases.items.first().and_then(|case| case.inbound.clone()).unwrap_or_default();
        let (next, review) = if opt_out::is_opt_out(&inbound.text) {
            // It holds even while the composer and the guardrail are down.
            let rationale = "They asked for no more messages, so none will be sent until they write START.".into();
            let (intent, action) = (Intent::OptOut.into(), Action::End.into());
            (Move { intent, action, rationale, ..Move::default() }, Review::default())
        } else {
            self.answer(&cases, &inbound.text).await?
        };

        let (mut draft, verdict) = review.passed.unzip();
        let dialogue = draft.as_mut().map_or(next.dialogue, |draft| draft.dialogue.take());
        let turn = Turn {
            at: cases.now,
            inbound: Some(inbound),
            intent: next.intent,
            action: next.action,
            wait_seconds: next.wait_seconds,
            rationale: next.rationale,
            draft,
            verdict,
            blocked: review.blocked,
            contexts: cases.items.first().map(|case| versions(&cases, case)).unwrap_or_default(),
            ..Turn::default()
        };
        conversation.thread = cases.items.pop().and_then(|case| case.thread);
        let (conversation, turn) = (Some(conversation), Some(turn));
        Ok(CommitReplyRequest {
            conversation,
            turn,
            dialogue,
            language: next.language,
            task: next.task,
            ..Default::default()
        })
    }

    async fn answer(&self, cases: &Cases, text: &str) -> Result<(Move, Review), ApiError> {
        let mut screenings = Vec::new();
        if could_be_a_scam(text) {
            let request = ScreenRequest { suspects: vec![Suspect { text: text.to_owned(), ..Suspect::default() }] };
            screenings = self.services.guardrail.screen(request).await?.into_inner().screenings;
        }
        let stands = |next: &Move, review: &Review| next.action() != Action::Send || review.passed.is_some();
        let (first, first_review) = self.respond(cases, &screenings, false).await?;
        if stands(&first, &first_review) {
            return Ok((first, first_review));
        }
        let (mut second, mut review) = self.respond(cases, &screenings, true).await?;
        review.blocked.splice(..0, first_review.blocked);
        if !stands(&second, &review) {
            hand_off(&mut second);
        }
        Ok((second, review))
    }

    async fn respond(&self, cases: &Cases, screenings: &[Screening], plain: bool) -> Result<(Move, Review), ApiError> {
        let request = RespondRequest { cases: Some(cases.clone()), screenings: screenings.to_vec(), plain };
        let mut responded = self.services.composer.respond(request).await?.into_inner();
        self.note_llm_use(responded.llm);
        let mut next = responded.moves.pop().ok_or_else(|| ApiError::unavailable("the composer made no move"))?;
        let review = self.review(cases, vec![(std::mem::take(&mut next.drafts), false)]).await?.pop();
        Ok((next, review.unwrap_or_default()))
    }
}

/// Most replies are a few plain words, which leave no room for a pretext and a demand, or for a link or a number.
fn could_be_a_scam(text: &str) -> bool {
    text::words(text).nth(SHORTEST_SCAM - 1).is_some()
        || text.contains(|sign: char| sign.is_numeric() || "/@".contains(sign))
}

/// Nothing unchecked is sent, so a person has to answer instead.
fn hand_off(next: &mut Move) {
    next.set_action(Action::Wait);
    next.wait_seconds = HANDOFF_WAIT;
    next.rationale = "No answer passed the guardrail, so a person has been asked to reply.".into();
    next.dialogue = None;
    let urgent = next.task.as_ref().is_some_and(|task| task.urgent);
    let detail = "Vera had no answer that passed the guardrail. Please reply.".into();
    next.task = Some(TaskRequest { kind: TaskKind::Handoff.into(), detail, urgent, ..TaskRequest::default() });
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_few_plain_words_go_unscreened() {
        let screened =
            ["Your account is blocked, verify now", "see bit.ly/x", "pay me@okbank", "call 98765", "खाता ४५"];
        assert_eq!(screened.map(could_be_a_scam), [true; 5]);
        assert_eq!(["haan kar do", "No.", "👍", ""].map(could_be_a_scam), [false; 4]);
    }
}
