//! What models have cost today, across all gateways, and how they are faring.

use std::{
    sync::{Mutex, MutexGuard, PoisonError},
    time::{Duration, Instant},
};

use serde::Serialize;
use vera_domain::dates;
use vera_proto::{GetCountsRequest, LlmUse};
use vera_runtime::clock;

use super::attempt;
use crate::Gateway;

const COUNTER: &str = "llm_cost";
const RECENT: Duration = Duration::from_mins(1);
const MILLION: f64 = 1e6;

pub struct Spend {
    /// In millionths of a dollar, as are all costs.
    cap: u64,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    day: u32,
    cost: u64,
    /// The shared counter has been read since the start.
    known: bool,
    /// Since the start.
    used: LlmUse,
    last_failure: Option<Instant>,
}

#[derive(Serialize, utoipa::ToSchema)]
pub struct LlmHealth {
    /// "ok"; "falling_back" for a minute after a call gave nothing usable; "capped" once the day's cap is spent.
    status: &'static str,
    calls: u32,
    failures: u32,
    cost_today_usd: f64,
}

impl Spend {
    pub fn new(cap_in_dollars: f64) -> Self {
        Self { cap: (cap_in_dollars * MILLION) as u64, state: Mutex::default() }
    }

    pub fn is_capped(&self) -> bool {
        self.today().cost >= self.cap
    }

    /// Absent until a model has been used.
    pub fn health(&self) -> Option<LlmHealth> {
        let state = self.today();
        let status = if state.last_failure.is_some_and(|at| at.elapsed() < RECENT) { "falling_back" } else { "ok" };
        (state.used != LlmUse::default() || state.cost > 0).then(|| LlmHealth {
            status: if state.cost >= self.cap { "capped" } else { status },
            calls: state.used.calls,
            failures: state.used.failures,
            cost_today_usd: state.cost as f64 / MILLION,
        })
    }

    fn today(&self) -> MutexGuard<'_, State> {
        let mut state = self.state.lock().unwrap_or_else(PoisonError::into_inner);
        let day = dates::day_number(clock::now().as_second());
        if state.day != day {
            (state.day, state.cost) = (day, 0);
        }
        state
    }
}

impl Gateway {
    pub fn note_llm_use(&self, used: Option<LlmUse>) {
        let Some(used) = used.filter(|used| *used != LlmUse::default()) else { return };
        self.tally.add(clock::now().as_second(), "", COUNTER.into(), used.cost as i64);
        let mut state = self.spend.today();
        state.cost += used.cost;
        state.used += used;
        state.last_failure = (used.failures > 0).then(Instant::now).or(state.last_failure);
    }

    /// Learns what other gateways, and this one before a restart, have spent.
    pub(super) async fn refresh_spend(&self) {
        if self.spend.today().known && self.spend.health().is_none() {
            return;
        }
        let context = &self.services.context;
        let read = context.get_counts(GetCountsRequest { days: 1 });
        let Some(counts) = attempt("read the day's spend", self.settings.deadline(), read).await else { return };
        let mut state = self.spend.today();
        let stored = counts.items.iter().find(|count| count.day == state.day && count.name == COUNTER);
        (state.cost, state.known) = (state.cost.max(stored.map_or(0, |count| count.amount.unsigned_abs())), true);
    }
}
