//! Working through a queue of the context service: lease a job, do it, settle it.

use std::{
    sync::{Arc, LazyLock},
    time::Duration,
};

use tokio::sync::{Notify, Semaphore};
use tracing::Instrument;
use vera_domain::dates::DAY;
use vera_proto::{LeaseJobsRequest, LeasedJob, Named, Queue, SettleJobRequest, job::Work};
use vera_runtime::{Shutdown, clock, metrics::Counters};

use super::QuietHours;
use crate::{Gateway, Shared, workers::attempt};

/// How many jobs of one queue a gateway has under way.
const WIDTH: usize = 64;
/// No job takes more steps than this, and each step has a request's deadline.
const STEPS: u32 = 3;
/// How long a job that keeps failing is tried for.
const PATIENCE: i64 = 3 * DAY;
/// The pause after a lease that failed, and between looks at the clock in quiet hours.
pub const REST: Duration = Duration::from_secs(2);

static JOBS: LazyLock<Counters<2>> =
    LazyLock::new(|| Counters::new("vera_jobs", "Tries at background jobs", ["queue", "outcome"]));

/// One for each queue.
#[derive(Default)]
pub struct Bells([Notify; Queue::TaskEvents as usize + 1]);

impl Bells {
    pub fn of(&self, queue: Queue) -> &Notify {
        &self.0[queue as usize]
    }
}

/// What became of one try.
#[derive(Clone, Copy)]
pub enum Next {
    Done,
    /// Again after so many seconds.
    Wait(u32),
    /// Again, after a pause that doubles with each try up to so many seconds.
    Retry(u32),
    /// As `Retry`, but not for ever.
    Failed(u32),
}

/// When a queue's jobs may start.
#[derive(Clone, Copy, Default)]
pub struct Pace {
    pub gap: Duration,
    pub quiet_hours: QuietHours,
}

/// Each job runs on its own, so that a slow one holds up no other lane.
pub async fn work<F>(gateway: Shared, queue: Queue, pace: Pace, shutdown: Shutdown, handle: impl Fn(Shared, Work) -> F)
where
    F: Future<Output = Next> + Send + 'static,
{
    let room = Arc::new(Semaphore::new(WIDTH));
    // No more than start within a second, or their leases would run down while they wait.
    let batch = (Duration::from_secs(1).div_duration_f64(pace.gap) as usize).max(1);
    loop {
        drop(room.acquire().await);
        let (jobs, pause) = if pace.quiet_hours.contain(clock::now()) {
            (Vec::new(), REST)
        } else {
            gateway.lease(queue, room.available_permits().min(batch)).await
        };
        for mut leased in jobs {
            let work = leased.job.as_mut().and_then(|job| job.work.take());
            let (doing, seat) = (work.map(|work| handle(gateway.clone(), work)), room.clone().try_acquire_owned());
            let gateway = gateway.clone();
            let job = async move {
                gateway.settle(leased, if let Some(doing) = doing { doing.await } else { Next::Done }).await;
                drop(seat);
            };
            shutdown.spawn(job.instrument(tracing::info_span!("job", otel.name = queue.name())));
            if !pace.gap.is_zero() {
                tokio::time::sleep(pace.gap).await;
            }
        }
        if !gateway.idle(queue, pause, &shutdown).await {
            return;
        }
    }
}

impl Gateway {
    /// The jobs that are due, and how long to wait before asking again.
    pub(super) async fn lease(&self, queue: Queue, limit: usize) -> (Vec<LeasedJob>, Duration) {
        let seconds = STEPS * u32::from(self.settings.deadline_seconds.get()) + 2;
        let request = LeaseJobsRequest { queue: queue.into(), limit: limit as u32, seconds };
        let leased = attempt("lease jobs", self.settings.deadline(), self.services.context.lease_jobs(request)).await;
        leased.map_or((Vec::new(), REST), |leased| (leased.jobs, Duration::from_millis(leased.pause_millis.into())))
    }

    /// If this fails, the job is leased again when its lease runs out.
    pub(super) async fn settle(&self, leased: LeasedJob, next: Next) {
        let lease = leased.lease.unwrap_or_default();
        let (queue, hold) = (lease.queue(), lease.hold.unwrap_or_default());
        let backoff = |longest: u32| {
            let pause = 2_u32.saturating_pow(hold.tries.saturating_sub(1)).min(longest);
            Some(fastrand::u32(pause - pause / 4..=pause))
        };
        let (outcome, retry_seconds) = match next {
            Next::Done => ("done", None),
            Next::Wait(seconds) => ("waiting", Some(seconds)),
            Next::Retry(longest) => ("waiting", backoff(longest)),
            Next::Failed(longest) if age(hold.stored_at) < PATIENCE => ("failed", backoff(longest)),
            Next::Failed(_) => {
                tracing::error!(queue = queue.name(), "gave up on a job that has failed for three days");
                ("abandoned", None)
            }
        };
        JOBS.add([queue.name().into(), outcome.into()], 1);
        let request = SettleJobRequest { lease: Some(lease), retry_seconds };
        attempt("settle a job", self.settings.deadline(), self.services.context.settle_job(request)).await;
        self.settings.connections.wake(queue, true);
    }

    /// Waits out the pause, or until this gateway adds a job. False once shutdown has begun.
    pub(super) async fn idle(&self, queue: Queue, pause: Duration, shutdown: &Shutdown) -> bool {
        tokio::select! {
            biased;
            goes_on = shutdown.pause(pause) => goes_on,
            () = self.settings.connections.bells.of(queue).notified() => true,
        }
    }
}

/// The seconds since a job was stored.
pub fn age(stored_at: i64) -> i64 {
    (clock::now().as_microsecond() - stored_at) / 1_000_000
}
