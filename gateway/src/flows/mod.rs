//! The straight lines that a request walks: load, compose, check, commit. Only the commit writes.

pub mod honeypot;
pub mod reply;
pub mod tick;

use std::{sync::LazyLock, time::Duration};

use futures_util::FutureExt;
use tracing::Instrument;
use vera_proto::{
    Candidate, Candidates, Case, Cases, CheckRequest, ContextVersion, Conversation, Draft, Scope, Turn, Verdict,
};
use vera_runtime::{deadline, metrics::Counters, situation};

use crate::{Gateway, Shared, error::ApiError};

/// Kept back from composing, so that a commit is not cut off with its outcome unknown.
const COMMIT_RESERVE: Duration = Duration::from_millis(750);

static SENT: LazyLock<Counters<2>> =
    LazyLock::new(|| Counters::new("vera_messages_sent", "Messages sent", ["kind", "author"]));

/// What the guardrail made of one case's drafts.
#[derive(Default)]
pub struct Review {
    /// The best draft that passed.
    pub passed: Option<(Draft, Verdict)>,
    pub blocked: Vec<Verdict>,
}

impl Gateway {
    /// Takes each case's drafts, and whether they go to the owner. A draft that has no verdict has not passed.
    async fn review(&self, cases: &Cases, drafts: Vec<(Vec<Draft>, bool)>) -> Result<Vec<Review>, ApiError> {
        let mut verdicts = Vec::new();
        if drafts.iter().any(|(drafts, _)| !drafts.is_empty()) {
            let candidate = |draft: &Draft| Candidate { body: draft.body.clone(), llm: is_by_model(draft) };
            let candidates = drafts.iter().map(|(drafts, to_owner)| Candidates {
                drafts: drafts.iter().map(candidate).collect(),
                to_owner: *to_owner,
            });
            let request = CheckRequest { cases: Some(cases.clone()), candidates: candidates.collect() };
            let checked = self.services.guardrail.check(request).await?.into_inner();
            self.note_llm_use(checked.llm);
            verdicts = checked.verdicts;
        }
        verdicts.resize(drafts.len(), Default::default());
        let reviews = drafts.into_iter().zip(verdicts).map(|((drafts, _), verdicts)| {
            let mut review = Review::default();
            for (draft, verdict) in drafts.into_iter().zip(verdicts.drafts) {
                if verdict.passed {
                    review.passed = Some((draft, verdict));
                    break;
                }
                review.blocked.push(verdict);
            }
            review
        });
        Ok(reviews.collect())
    }

    /// What follows a send, off the request's path.
    fn note_sent(&self, conversation: &Conversation, turn: &Turn) {
        let Some(draft) = &turn.draft else { return };
        let kind = if turn.inbound.is_some() { "reply" } else { "opener" };
        SENT.add([kind.into(), if is_by_model(draft) { "llm" } else { "playbook" }.into()], 1);
        self.scores.push(conversation, turn);
    }
}

/// Runs `work` to its end even if the caller hangs up: a STOP must not depend on someone waiting for the answer.
pub async fn detached<T, F>(gateway: &Shared, budget: Duration, work: impl FnOnce(Shared) -> F) -> Result<T, ApiError>
where
    T: Send + 'static,
    F: Future<Output = Result<T, ApiError>> + Send + 'static,
{
    let task = gateway.requests.spawn(deadline::within(budget, Box::pin(work(gateway.clone()))).in_current_span());
    task.await.ok().and_then(Result::ok).unwrap_or_else(|| Err(ApiError::out_of_time()))
}

fn before_commit<T>(work: impl Future<Output = Result<T, ApiError>>) -> impl Future<Output = Result<T, ApiError>> {
    let budget = deadline::remaining().map_or(Duration::from_hours(1), |left| left.saturating_sub(COMMIT_RESERVE));
    // Boxed, so that the flow's own future stays small enough to move cheaply.
    deadline::within(budget, Box::pin(work)).map(|timed| timed.unwrap_or_else(|_| Err(ApiError::out_of_time())))
}

fn is_by_model(draft: &Draft) -> bool {
    draft.author.as_ref().is_some_and(|author| author.llm)
}

/// The contexts that a turn rests on, for its audit record.
fn versions(cases: &Cases, case: &Case) -> Vec<ContextVersion> {
    let documents = [
        (Scope::Category, situation::category(cases, case)),
        (Scope::Merchant, case.merchant.as_ref()),
        (Scope::Customer, case.customer.as_ref()),
        (Scope::Trigger, case.trigger.as_ref()),
    ];
    let present = documents.into_iter().filter_map(|(scope, document)| Some((scope.into(), document?)));
    present
        .map(|(scope, document)| ContextVersion { scope, id: document.id.clone(), version: document.version })
        .collect()
}
