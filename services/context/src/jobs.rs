//! Queues of background work, which any number of gateways lease from.
//!
//! A job waits in a lane, whose jobs are done one at a time and in order. Every lane that has a job also has an alarm,
//! and the alarms are sorted by time. Adding a job reads nothing, so it joins the commit of whatever caused it.

use std::{
    collections::HashMap,
    sync::{
        Mutex, PoisonError,
        atomic::{AtomicI64, Ordering},
    },
};

use futures_util::future::try_join_all;
use vera_domain::dates::DAY;
use vera_proto::{
    Hold, Job, Lease, LeaseJobsRequest, LeaseJobsResponse, LeasedJob, Queue, SettleJobRequest, job::Work,
};

use crate::{
    Context, Error, SECOND,
    keys::Table,
    stamp,
    store::{Change, Key, Partition, Range, decode, until_settled},
};

/// The longest pause between looks. A gateway looks at once for its own jobs, so this only delays a dead one's.
const LOOK_AHEAD: i64 = 5 * SECOND;
/// How late an alarm may appear, through a slow commit or another replica's clock, and still be found at once.
const LATENESS: i64 = 30 * SECOND;
const FULL_WALK_INTERVAL: i64 = 300 * SECOND;
/// An alarm's key is its partition, its table, its queue and then its time.
const TIME_BYTES: std::ops::Range<usize> = 3..11;

#[derive(PartialEq)]
pub struct Lane {
    pub queue: Queue,
    pub partition: Partition,
    pub name: String,
}

impl Lane {
    /// `change` must be to the lane's partition.
    pub fn add(&self, change: &mut Change, rank: i64, work: Work) {
        let stored_at = distinct_stamp();
        change.put(self.job(rank, stored_at), &Job { rank, stored_at, work: Some(work) });
        self.set_alarm(change, stored_at);
    }

    fn key(&self) -> Key {
        Table::Job.at(self.partition).tag(self.queue as u8).text(&self.name)
    }

    fn hold(&self) -> Key {
        self.key().tag(b'h')
    }

    fn jobs(&self) -> Key {
        self.key().tag(b'j')
    }

    fn job(&self, rank: i64, stored_at: i64) -> Key {
        self.jobs().number(rank).number(stored_at)
    }

    fn alarm(&self, at: i64) -> Key {
        alarms(self.queue, self.partition).number(at).text(&self.name)
    }

    fn set_alarm(&self, change: &mut Change, at: i64) {
        change.put(self.alarm(at), &self.name);
    }

    fn set_hold(&self, change: &mut Change, hold: &Hold) {
        change.put(self.hold(), hold);
        self.set_alarm(change, hold.until);
    }
}

/// Where each queue's next walk starts, and when it last started from the very beginning. In the embedded store a
/// deleted key slows every walk over it until compaction, so a walk leaves out the times that are known to be clear.
#[derive(Default)]
pub struct Horizons(Mutex<HashMap<Queue, (i64, i64)>>);

impl Horizons {
    fn start(&self, queue: Queue, now: i64) -> i64 {
        let mut horizons = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let (start, walked_fully_at) = horizons.entry(queue).or_default();
        if !(0..FULL_WALK_INTERVAL).contains(&(now - *walked_fully_at)) {
            (*start, *walked_fully_at) = (0, now);
        }
        *start
    }

    fn advance(&self, queue: Queue, start: i64) {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).entry(queue).or_default().0 = start;
    }
}

impl Context {
    pub(crate) async fn lease_jobs(&self, request: LeaseJobsRequest) -> Result<LeaseJobsResponse, Error> {
        let (queue, limit, now) = (request.queue(), request.limit as usize, stamp());
        let start = self.horizons.start(queue, now);
        let near = |at| Range {
            start: alarms(queue, at).number(start),
            end: alarms(queue, at).number(now + LOOK_AHEAD),
            limit: limit + 1,
            reverse: false,
        };
        let near = self.store.walk_all(near).await?;
        self.horizons.advance(queue, near.first().map_or(now, |(alarm, _)| time_of(alarm)).min(now - LATENESS));

        let mut due: Vec<(Lane, Vec<Key>)> = Vec::new();
        for (alarm, name) in near.iter().take(limit).take_while(|(alarm, _)| time_of(alarm) <= now) {
            let lane = Lane { queue, partition: alarm.partition(), name: decode(name)?.unwrap_or_default() };
            match due.iter_mut().find(|(other, _)| *other == lane) {
                Some((_, alarms)) => alarms.push(alarm.clone()),
                None => due.push((lane, vec![alarm.clone()])),
            }
        }
        let next = near.get(due.iter().map(|(_, alarms)| alarms.len()).sum::<usize>());
        let pause = next.map_or(LOOK_AHEAD, |(alarm, _)| (time_of(alarm) - now).max(0));
        let until = now + i64::from(request.seconds) * SECOND;
        let jobs = try_join_all(due.into_iter().map(|(lane, alarms)| self.lease(lane, alarms, now, until))).await?;
        let pause_millis = pause.unsigned_abs().div_ceil(1000) as u32;
        Ok(LeaseJobsResponse { jobs: jobs.into_iter().flatten().collect(), pause_millis })
    }

    /// Answers a lane's alarms. A lane that is held needs none of them, since its hold has an alarm of its own.
    async fn lease(&self, lane: Lane, alarms: Vec<Key>, now: i64, until: i64) -> Result<Option<LeasedJob>, Error> {
        let mut change = Change::default();
        let [held] = self.store.watch(&mut change, [lane.hold()]).await?;
        let held: Hold = decode(&held)?.unwrap_or_default();
        alarms.into_iter().for_each(|alarm| change.delete(alarm));
        let mut leased = None;
        if held.until <= now {
            change.delete(lane.hold());
            if let Some((key, stored)) = self.store.walk(&Range::under(lane.jobs(), 1)).await?.pop() {
                let job: Job = decode(&stored)?.unwrap_or_default();
                let tried = if (held.rank, held.stored_at) == (job.rank, job.stored_at) { held.tries } else { 0 };
                let hold = Hold { until, rank: job.rank, stored_at: job.stored_at, tries: tried.saturating_add(1) };
                // Another worker may lease and finish it before this commit, leaving the hold as it was read.
                change.guard(key, Some(stored));
                lane.set_hold(&mut change, &hold);
                let (queue, partition) = (lane.queue.into(), lane.partition.0.into());
                let lease = Lease { queue, partition, lane: lane.name, hold: Some(hold) };
                leased = Some(LeasedJob { lease: Some(lease), job: Some(job) });
            }
        }
        Ok(self.store.commit(change).await?.then_some(leased).flatten())
    }

    /// Does nothing once the lease has passed to another worker.
    pub(crate) async fn settle_job(&self, request: SettleJobRequest) -> Result<(), Error> {
        let lease = request.lease.unwrap_or_default();
        let (queue, hold) = (lease.queue(), lease.hold.unwrap_or_default());
        let lane = Lane { queue, partition: Partition::numbered(lease.partition.into()), name: lease.lane };
        until_settled(|| async {
            let mut change = Change::default();
            let [held] = self.store.watch(&mut change, [lane.hold()]).await?;
            if decode(&held)? != Some(hold) {
                return Ok(Some(()));
            }
            change.delete(lane.alarm(hold.until));
            if let Some(seconds) = request.retry_seconds {
                lane.set_hold(&mut change, &Hold { until: stamp() + i64::from(seconds) * SECOND, ..hold });
            } else {
                change.delete(lane.job(hold.rank, hold.stored_at));
                change.delete(lane.hold());
                lane.set_alarm(&mut change, distinct_stamp());
            }
            Ok(self.store.commit(change).await?.then_some(()))
        })
        .await
    }

    /// Deletes a lane's jobs. Its alarm goes when it next rings.
    pub(crate) async fn empty_lane(&self, change: &mut Change, lane: &Lane) -> Result<(), Error> {
        self.store.scan(lane.key()).collect().await?.into_iter().for_each(|(key, _)| change.delete(key));
        Ok(())
    }

    /// Deletes the lanes that no gateway has looked at since the cutoff: those of a feature that was turned off.
    /// The extra day spares work that only waits for quiet hours to end, however short retention is.
    pub(crate) async fn sweep_jobs(&self, partition: Partition, cutoff: i64) -> Result<(), Error> {
        let mut scan = self.store.scan(Table::Alarm.at(partition));
        while let Some(page) = scan.next_page().await? {
            let mut change = Change::default();
            for (alarm, name) in page.into_iter().filter(|(alarm, _)| time_of(alarm) < cutoff - DAY * SECOND) {
                let queue = alarm.bytes().get(2).and_then(|queue| Queue::try_from(i32::from(*queue)).ok());
                let lane =
                    Lane { queue: queue.unwrap_or_default(), partition, name: decode(&name)?.unwrap_or_default() };
                self.empty_lane(&mut change, &lane).await?;
                change.delete(alarm);
            }
            self.store.commit(change).await?;
        }
        Ok(())
    }
}

fn alarms(queue: Queue, partition: Partition) -> Key {
    Table::Alarm.at(partition).tag(queue as u8)
}

fn time_of(alarm: &Key) -> i64 {
    alarm.bytes().get(TIME_BYTES).and_then(|bytes| bytes.try_into().ok()).map_or(0, i64::from_be_bytes)
}

/// Later than every stamp that it gave before, so that jobs added together keep their order.
fn distinct_stamp() -> i64 {
    static LATEST: AtomicI64 = AtomicI64::new(0);
    LATEST.fetch_max(stamp() - 1, Ordering::Relaxed);
    LATEST.fetch_add(1, Ordering::Relaxed) + 1
}

#[cfg(test)]
mod tests {
    use futures_util::future::join_all;
    use vera_proto::PendingTrigger;

    use super::*;

    async fn with_jobs(jobs: &[(&str, i64)]) -> Context {
        let (context, mut change) = (Context::empty(), Change::default());
        for (name, rank) in jobs {
            let lane = Lane { queue: Queue::Triggers, partition: Partition::FIRST, name: (*name).to_owned() };
            lane.add(&mut change, *rank, Work::Trigger(PendingTrigger::default()));
        }
        context.store.commit(change).await.unwrap();
        context
    }

    async fn lease(context: &Context, seconds: u32) -> Vec<Lease> {
        let request = LeaseJobsRequest { queue: Queue::Triggers.into(), limit: 10, seconds };
        context.lease_jobs(request).await.unwrap().jobs.into_iter().filter_map(|job| job.lease).collect()
    }

    async fn settle(context: &Context, lease: &Lease, retry_seconds: Option<u32>) {
        context.settle_job(SettleJobRequest { lease: Some(lease.clone()), retry_seconds }).await.unwrap();
    }

    /// Each lease's lane, rank and tries.
    fn seen(leases: &[Lease]) -> Vec<(&str, i64, u32)> {
        leases.iter().map(|lease| (&*lease.lane, lease.hold.unwrap().rank, lease.hold.unwrap().tries)).collect()
    }

    async fn records(context: &Context) -> usize {
        context.store.scan(Partition::FIRST.key()).collect().await.unwrap().len()
    }

    #[tokio::test]
    async fn a_lane_gives_one_job_at_a_time_to_one_worker_and_leaves_nothing_behind() {
        let context = with_jobs(&[("a", 2), ("a", 1), ("b", 1)]).await;
        let mut first = join_all((0..8).map(|_| lease(&context, 600))).await.concat();
        first.sort_by_key(|lease| lease.lane.clone());
        assert_eq!(seen(&first), [("a", 1, 1), ("b", 1, 1)]);
        settle(&context, &first[0], None).await;
        settle(&context, &first[1], None).await;
        let second = lease(&context, 600).await;
        assert_eq!(seen(&second), [("a", 2, 1)]);
        settle(&context, &second[0], None).await;
        assert_eq!((lease(&context, 600).await.len(), records(&context).await), (0, 0));
    }

    #[tokio::test]
    async fn a_lease_that_ran_out_passes_on_and_can_no_longer_be_settled() {
        let context = with_jobs(&[("a", 1), ("a", 2)]).await;
        let (lost, taken) = (lease(&context, 0).await, lease(&context, 600).await);
        assert_eq!(seen(&taken), [("a", 1, 2)]);
        settle(&context, &lost[0], None).await;
        settle(&context, &taken[0], Some(0)).await;
        let again = lease(&context, 600).await;
        assert_eq!(seen(&again), [("a", 1, 3)]);
        settle(&context, &again[0], Some(600)).await;
        assert_eq!(lease(&context, 600).await, []);
    }

    #[tokio::test]
    async fn only_abandoned_lanes_are_swept() {
        let context = with_jobs(&[("a", 1), ("a", 2)]).await;
        context.sweep_jobs(Partition::FIRST, stamp()).await.unwrap();
        assert_eq!(records(&context).await, 4);
        context.sweep_jobs(Partition::FIRST, stamp() + 2 * DAY * SECOND).await.unwrap();
        assert_eq!(records(&context).await, 0);
    }
}
