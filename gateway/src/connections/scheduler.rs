//! Ticks the pushed triggers and the follow-ups that are due, so that a deployment only has to push contexts.

use std::time::Instant;

use futures_util::future::join_all;
use vera_domain::dates::DAY;
use vera_proto::{LeasedJob, PendingTrigger, Queue, SkipReason, job::Work};
use vera_runtime::{Shutdown, clock, deadline};

use super::{
    QuietHours,
    queue::{Next, REST, age},
};
use crate::{
    Gateway, Shared,
    flows::tick::{MOST_ACTIONS, Outcome, Tick},
};

/// The longest pause before a trigger is tried again, in seconds.
const LONGEST_PAUSE: u32 = 900;
/// How long a trigger with no `expires_at` stays pending.
const DEFAULT_LIFE: i64 = 7 * DAY;

/// Nothing is written in quiet hours, so that a message's "today" is the day on which it is read.
pub async fn run(gateway: Shared, quiet_hours: QuietHours, shutdown: Shutdown) {
    let mut follow_ups_due = Instant::now();
    loop {
        let mut pause = REST;
        if !quiet_hours.contain(clock::now()) {
            let jobs;
            (jobs, pause) = gateway.lease(Queue::Triggers, MOST_ACTIONS).await;
            let is_first_try =
                |job: &LeasedJob| job.lease.as_ref().and_then(|lease| lease.hold).is_some_and(|hold| hold.tries == 1);
            let (new, retried) = jobs.into_iter().partition(is_first_try);
            gateway.send_pending(new, false).await;
            gateway.send_pending(retried, true).await;
            if follow_ups_due <= Instant::now() {
                let sent = gateway.tick_now(Vec::new(), false).await.sent.len();
                // A full tick may have left more.
                if sent < MOST_ACTIONS {
                    follow_ups_due = Instant::now() + REST;
                }
                gateway.settings.connections.wake(Queue::Triggers, sent == MOST_ACTIONS);
            }
        }
        if !gateway.idle(Queue::Triggers, pause, &shutdown).await {
            return;
        }
    }
}

impl Gateway {
    async fn send_pending(&self, jobs: Vec<LeasedJob>, is_retry: bool) {
        if jobs.is_empty() {
            return;
        }
        let ids = jobs.iter().filter_map(|job| Some(pending(job)?.0.id.clone())).collect();
        let outcome = self.tick_now(ids, is_retry).await;
        join_all(jobs.into_iter().map(|job| {
            let next = pending(&job).map_or(Next::Done, |(trigger, stored_at)| next(trigger, stored_at, &outcome));
            self.settle(job, next)
        }))
        .await;
    }

    /// A tick that fails uses up nothing, so it is as good as one that sent nothing.
    async fn tick_now(&self, trigger_ids: Vec<String>, is_retry: bool) -> Outcome {
        let tick = Tick { now: clock::now().as_second(), trigger_ids, is_retry, ..Tick::default() };
        deadline::within(self.settings.deadline(), self.tick(tick)).await.ok().and_then(Result::ok).unwrap_or_default()
    }
}

fn pending(leased: &LeasedJob) -> Option<(&PendingTrigger, i64)> {
    let job = leased.job.as_ref()?;
    if let Some(Work::Trigger(trigger)) = &job.work { Some((trigger, job.stored_at)) } else { None }
}

fn next(trigger: &PendingTrigger, stored_at: i64, outcome: &Outcome) -> Next {
    use SkipReason::{Deferred, FrequencyCap, NoPhone, TakenOver, UnknownCustomer, UnknownMerchant};
    let mut opened = outcome.sent.iter().filter_map(|opener| opener.conversation.as_ref());
    let sent = opened.any(|opened| opened.trigger_id == trigger.id && opened.follows.is_empty());
    let skip = outcome.skipped.iter().find(|skip| skip.trigger_id == trigger.id);
    let may_pass = skip.is_none_or(|skip| {
        matches!(skip.reason(), UnknownMerchant | UnknownCustomer | NoPhone | FrequencyCap | TakenOver | Deferred)
    });
    // One that has an expiry ends when a tick finds it expired.
    let outlived = trigger.expires_at.is_none() && age(stored_at) > DEFAULT_LIFE;
    if sent || !may_pass || outlived { Next::Done } else { Next::Retry(LONGEST_PAUSE) }
}
