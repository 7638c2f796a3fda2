//! Scores every sent message, off the request's path, through a queue that counts what it drops.

use std::{collections::HashMap, sync::LazyLock, time::Duration};

use tokio::sync::mpsc;
use vera_proto::{Conversation, RecordScoresRequest, Sample, ScoreRequest, ScoredTurn, Scores, Turn, TurnRef};
use vera_runtime::{Shutdown, metrics::Counters};

use super::attempt;
use crate::{Gateway, Shared};

const CAPACITY: usize = 16_384;
const BATCH: usize = 512;
/// Lets a batch gather, since storing one takes a commit in each partition.
const PAUSE: Duration = Duration::from_millis(200);
/// A model may be doing the scoring.
const BUDGET: Duration = Duration::from_mins(2);

static DROPPED: LazyLock<Counters<1>> =
    LazyLock::new(|| Counters::new("vera_scores_dropped", "Sent messages that were not scored", ["reason"]));

pub struct Job {
    turn: TurnRef,
    at: i64,
    arm: String,
    sample: Sample,
}

pub struct ScoreQueue(mpsc::Sender<Job>);

impl ScoreQueue {
    pub fn new() -> (Self, mpsc::Receiver<Job>) {
        let (queue, queued) = mpsc::channel(CAPACITY);
        ["queue_full", "failed"].into_iter().for_each(|reason| DROPPED.add([reason.into()], 0));
        (Self(queue), queued)
    }

    pub fn push(&self, conversation: &Conversation, turn: &Turn) {
        let Some(draft) = &turn.draft else { return };
        let Ok(room) = self.0.try_reserve() else { return DROPPED.add(["queue_full".into()], 1) };
        let question =
            turn.inbound.as_ref().map_or_else(|| conversation.kind.replace('_', " "), |asked| asked.text.clone());
        room.send(Job {
            turn: TurnRef { conversation: conversation.reference.clone(), number: turn.number },
            at: turn.at,
            arm: draft.author.as_ref().map(|author| author.arm.clone()).unwrap_or_default(),
            sample: Sample {
                body: draft.body.clone(),
                question,
                evidence: draft.evidence.clone(),
                verdict: turn.verdict.clone(),
            },
        });
    }
}

pub async fn run(gateway: Shared, mut queued: mpsc::Receiver<Job>, shutdown: Shutdown) {
    loop {
        let mut jobs = Vec::new();
        tokio::select! {
            biased;
            _ = queued.recv_many(&mut jobs, BATCH) => {}
            () = shutdown.begun() => return gateway.flush_tally().await,
        }
        let count = jobs.len();
        if gateway.score(jobs).await.is_none() {
            DROPPED.add(["failed".into()], count as u64);
        }
        if count < BATCH {
            shutdown.pause(PAUSE).await;
        }
    }
}

impl Gateway {
    async fn score(&self, mut jobs: Vec<Job>) -> Option<()> {
        let samples = jobs.iter_mut().map(|job| std::mem::take(&mut job.sample)).collect();
        let request = ScoreRequest { samples, llm_paused: self.spend.is_capped() };
        let scored = attempt("score messages", BUDGET, self.services.guardrail.score(request)).await?;
        self.note_llm_use(scored.llm);
        self.tally_scores(&jobs, &scored.scores);
        let turns = jobs.into_iter().zip(scored.scores);
        let turns = turns.map(|(job, scores)| ScoredTurn { turn: Some(job.turn), scores: Some(scores) }).collect();
        let context = &self.services.context;
        attempt("store scores", self.settings.deadline(), context.record_scores(RecordScoresRequest { turns }))
            .await
            .map(drop)
    }

    /// Keeps what a mean and its confidence interval need, for each arm.
    fn tally_scores(&self, jobs: &[Job], scores: &[Scores]) {
        let mut totals = HashMap::<_, [f64; 3]>::new();
        for (job, scores) in jobs.iter().zip(scores) {
            for score in &scores.items {
                let [count, sum, squares] = totals.entry((job.at, &job.arm, &score.name)).or_default();
                (*count, *sum, *squares) =
                    (*count + 1.0, *sum + score.value * 1e6, *squares + score.value.powi(2) * 1e6);
            }
        }
        for ((at, arm, name), totals) in totals {
            for (part, total) in ["count", "sum", "squares"].into_iter().zip(totals) {
                self.tally.add(at, arm, format!("score.{name}.{part}"), total.round() as i64);
            }
        }
    }
}
