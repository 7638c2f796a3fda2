//! A tick: context.Load, composer.Open, guardrail.Check, context.Commit.

use std::{collections::VecDeque, sync::LazyLock, time::Duration};

use vera_proto::{
    Action, Case, Cases, CommitTickRequest, Conversation, ConversationRef, KeyStep, LoadTickRequest, Named,
    OpenRequest, Opener, Queue, Recipient, Severity, Skip, SkipReason, Thread, Turn, UseKeyRequest, Verdict, Withheld,
};
use vera_runtime::metrics::Counters;

use super::{Review, before_commit, versions};
use crate::{Gateway, error::ApiError};

pub const MOST_ACTIONS: usize = 20;
/// After the first round has ranked them all, later rounds need only look at the next few.
const LATER_ROUND: usize = 200;
/// How often a request looks whether another with the same idempotency key has finished.
const TWIN_POLL: Duration = Duration::from_millis(25);

static SKIPPED: LazyLock<Counters<1>> =
    LazyLock::new(|| Counters::new("vera_triggers_skipped", "Listed triggers that were not sent", ["reason"]));

#[derive(Default)]
pub struct Tick {
    pub now: i64,
    pub trigger_ids: Vec<String>,
    pub dry_run: bool,
    /// Empty for none.
    pub idempotency_key: String,
    /// The scheduler has listed these triggers before, and their skips were counted then.
    pub is_retry: bool,
}

#[derive(Default)]
pub struct Outcome {
    pub sent: Vec<Opener>,
    pub skipped: Vec<Skip>,
}

/// The composer's decision on one case, and the guardrail's review of it.
struct Written {
    review: Review,
    to_owner: bool,
    held_back: String,
}

impl Gateway {
    pub async fn tick(&self, mut tick: Tick) -> Result<Outcome, ApiError> {
        if tick.dry_run || tick.idempotency_key.is_empty() {
            return self.rounds(&mut tick, Outcome::default()).await;
        }
        let (idempotency_key, holder) = (tick.idempotency_key.clone(), fastrand::u64(..));
        let lease_seconds = self.settings.deadline_seconds.get().into();
        let key = async |step: KeyStep| {
            let request =
                UseKeyRequest { idempotency_key: idempotency_key.clone(), holder, step: step.into(), lease_seconds };
            self.services.context.use_key(request).await.map(tonic::Response::into_inner)
        };
        let mut earlier = key(KeyStep::Claim).await?;
        while earlier.busy {
            tokio::time::sleep(TWIN_POLL).await;
            earlier = key(KeyStep::Claim).await?;
        }
        let outcome = Outcome { sent: earlier.openers, skipped: Vec::new() };
        if earlier.finished {
            return Ok(outcome);
        }
        let outcome = self.rounds(&mut tick, outcome).await;
        // The receipts also show a commit whose acknowledgement was lost.
        let receipts = key(if outcome.is_ok() { KeyStep::Finish } else { KeyStep::Release }).await;
        Ok(Outcome { skipped: outcome?.skipped, sent: receipts?.openers })
    }

    /// A trigger that is held back must not keep a less urgent one out, so rounds go on until the tick is full.
    async fn rounds(&self, tick: &mut Tick, mut outcome: Outcome) -> Result<Outcome, ApiError> {
        let (mut listed, mut waiting) = (std::mem::take(&mut tick.trigger_ids), VecDeque::new());
        while outcome.sent.len() < MOST_ACTIONS {
            let sent_before = outcome.sent.len();
            match self.round(tick, listed, waiting.is_empty(), &mut outcome).await {
                Ok(deferred) => deferred.into_iter().rev().for_each(|id| waiting.push_front(id)),
                Err(error) if sent_before == 0 => return Err(error),
                // What is already committed has to reach the caller.
                Err(_) => break,
            }
            if waiting.is_empty() || outcome.sent.len() >= MOST_ACTIONS {
                break;
            }
            listed = waiting.drain(..waiting.len().min(LATER_ROUND)).collect();
        }
        outcome.skipped.extend(waiting.iter().map(|id| Skip::new(id, SkipReason::Deferred)));
        if !tick.dry_run && !tick.is_retry {
            self.note_skips(tick.now, &outcome.skipped);
        }
        Ok(outcome)
    }

    /// Gives the triggers that there was no room to consider.
    async fn round(
        &self,
        tick: &Tick,
        trigger_ids: Vec<String>,
        follow_ups: bool,
        outcome: &mut Outcome,
    ) -> Result<Vec<String>, ApiError> {
        let limit = (MOST_ACTIONS - outcome.sent.len()) as u32;
        let deliver = self.settings.connections.delivers();
        let request = LoadTickRequest { now: tick.now, trigger_ids, limit, follow_ups, deliver, rehearsal: false };
        let loaded = before_commit(async { Ok(self.services.context.load_tick(request).await?.into_inner()) }).await?;
        outcome.skipped.extend(loaded.skipped);
        let cases = Cases { llm_paused: self.spend.is_capped(), ..loaded.cases.unwrap_or_default() };
        if cases.items.is_empty() {
            return Ok(loaded.deferred);
        }

        let mut commit = CommitTickRequest {
            dry_run: tick.dry_run,
            idempotency_key: tick.idempotency_key.clone(),
            first_rank: outcome.sent.len() as u32,
            deliver,
            ..CommitTickRequest::default()
        };
        let written = before_commit(self.write_openers(&cases)).await?;
        for ((case, conversation), written) in cases.items.iter().zip(loaded.conversations).zip(written) {
            if written.review.passed.is_some() {
                commit.openers.push(opener(&cases, case, conversation, written));
            } else if conversation.follows.is_empty() {
                outcome.skipped.push(unwritten(case, &conversation, written));
            } else {
                commit.dropped_follow_ups.extend(case.recipient.clone());
            }
        }
        if !commit.openers.is_empty() || !commit.dropped_follow_ups.is_empty() {
            self.commit(commit, outcome).await?;
            self.settings.connections.wake(Queue::Openers, deliver);
        }
        Ok(loaded.deferred)
    }

    /// The opener for the one case in `cases`, or why there is none. It stores nothing.
    pub async fn preview(&self, mut cases: Cases) -> Result<Result<Opener, Skip>, ApiError> {
        cases.llm_paused = self.spend.is_capped();
        let written = self.write_openers(&cases).await?.pop().zip(cases.items.first());
        let (written, case) = written.ok_or_else(|| ApiError::unavailable("the composer made no opening"))?;
        let reference = Some(ConversationRef { id: String::new(), recipient: case.recipient.clone() });
        let conversation = Conversation { reference, ..Conversation::default() };
        Ok(match written.review.passed {
            Some(_) => Ok(opener(&cases, case, conversation, written)),
            None => Err(unwritten(case, &conversation, written)),
        })
    }

    /// A case whose drafts were all blocked gets one more try, in the composer's plainest words.
    async fn write_openers(&self, cases: &Cases) -> Result<Vec<Written>, ApiError> {
        let mut written = self.write(cases, false).await?;
        let failed = |written: &Written| written.review.passed.is_none() && !written.review.blocked.is_empty();
        if written.iter().any(failed) {
            let again = cases.items.iter().zip(&written).filter(|(_, written)| failed(written));
            let again = Cases { items: again.map(|(case, _)| case.clone()).collect(), ..cases.clone() };
            for (first, second) in written.iter_mut().filter(|first| failed(first)).zip(self.write(&again, true).await?)
            {
                (first.review.passed, first.to_owner) = (second.review.passed, second.to_owner);
                first.review.blocked.extend(second.review.blocked);
            }
        }
        Ok(written)
    }

    async fn write(&self, cases: &Cases, plain: bool) -> Result<Vec<Written>, ApiError> {
        let mut opened =
            self.services.composer.open(OpenRequest { cases: Some(cases.clone()), plain }).await?.into_inner();
        self.note_llm_use(opened.llm);
        let drafts = opened.openings.iter_mut().map(|opening| (std::mem::take(&mut opening.drafts), opening.to_owner));
        let reviews = self.review(cases, drafts.collect()).await?;
        let both = opened.openings.into_iter().zip(reviews);
        Ok(both
            .map(|(opening, review)| Written { review, to_owner: opening.to_owner, held_back: opening.held_back })
            .collect())
    }

    async fn commit(&self, request: CommitTickRequest, outcome: &mut Outcome) -> Result<(), ApiError> {
        let (openers, dry_run) = (request.openers.clone(), request.dry_run);
        let committed = self.services.context.commit_tick(request).await?.into_inner();
        for (opener, refusal) in openers.into_iter().zip(committed.refusals()) {
            let Opener { conversation: Some(conversation), turn: Some(turn) } = &opener else { continue };
            if refusal != SkipReason::Unspecified {
                outcome.skipped.push(Skip::new(&conversation.trigger_id, refusal));
                continue;
            } else if !dry_run {
                self.note_sent(conversation, turn);
            }
            outcome.sent.push(opener);
        }
        Ok(())
    }

    fn note_skips(&self, now: i64, skipped: &[Skip]) {
        let mut reasons: Vec<_> = skipped.iter().map(Skip::reason).collect();
        reasons.sort();
        for same in reasons.chunk_by(PartialEq::eq) {
            let (reason, count) = (same[0], same.len());
            SKIPPED.add([reason.name().into()], count as u64);
            // These two say only that a caller lists its triggers again and again.
            if !matches!(reason, SkipReason::AlreadySent | SkipReason::Deferred) {
                self.tally.add(now, "", format!("skipped.{}", reason.name()), count as i64);
            }
        }
    }
}

fn opener(cases: &Cases, case: &Case, mut conversation: Conversation, written: Written) -> Opener {
    let (mut draft, verdict) = written.review.passed.unwrap_or_default();
    let reference = conversation.reference.get_or_insert_default();
    reference.id = format!("conv_{:024x}", fastrand::u128(..1 << 96));
    if written.to_owner {
        reference.recipient = reference.recipient.as_ref().map(Recipient::owner);
    }
    conversation.arm = draft.author.as_ref().map(|author| author.arm.clone()).unwrap_or_default();
    conversation.thread = Some(Thread { dialogue: draft.dialogue.take(), ..Thread::default() });
    let turn = Turn {
        number: 1,
        at: cases.now,
        action: Action::Send.into(),
        draft: Some(draft),
        verdict: Some(verdict),
        blocked: written.review.blocked,
        contexts: versions(cases, case),
        ..Turn::default()
    };
    Opener { conversation: Some(conversation), turn: Some(turn) }
}

fn unwritten(case: &Case, conversation: &Conversation, written: Written) -> Skip {
    let (reason, detail) = match (written.review.blocked.as_slice(), case.withheld()) {
        ([], Withheld::Unspecified) => (SkipReason::HeldBack, written.held_back),
        ([], _) => (SkipReason::NoConsent, written.held_back),
        (blocked, _) => (SkipReason::Blocked, errors(blocked)),
    };
    Skip { detail, ..Skip::new(&conversation.trigger_id, reason) }
}

fn errors(verdicts: &[Verdict]) -> String {
    let errors = verdicts.iter().flat_map(|verdict| &verdict.flags).filter(|flag| flag.severity() == Severity::Error);
    errors.map(|flag| format!("{}: {} ({})", flag.r#type, flag.detail, flag.snippet)).collect::<Vec<_>>().join("; ")
}
