//! The context service: what do we know, and who may be messaged now? It holds all of Vera's state.

pub mod backup;
mod browse;
mod contexts;
mod conversations;
mod counts;
mod erasure;
mod error;
mod honeypot;
mod jobs;
mod keys;
mod policy;
mod receipts;
mod rehearsal;
mod reply_commit;
mod reply_load;
mod retention;
mod service;
pub mod store;
mod tasks;
mod tick_commit;
mod tick_load;
mod whatsapp;

pub use error::Error;
use policy::Policy;
use store::Store;

#[derive(Clone, Debug, clap::Args)]
#[command(next_help_heading = "Send policy and retention")]
#[group(id = "context")]
pub struct Settings {
    /// Send any number of unanswered openers a day, not three
    #[arg(long, env = "VERA_NO_FREQUENCY_CAP")]
    pub no_frequency_cap: bool,
    /// Days to keep an idle conversation or an expired trigger. Opt-outs are kept for good
    #[arg(long, env = "VERA_RETENTION_DAYS", default_value_t = 180, value_name = "DAYS")]
    pub retention_days: u16,
}

pub struct Context {
    store: Store,
    policy: Policy,
    retention_days: i64,
    horizons: jobs::Horizons,
}

impl Context {
    pub fn new(store: Store, settings: &Settings) -> Self {
        let policy = Policy { frequency_cap: !settings.no_frequency_cap };
        Self { store, policy, retention_days: settings.retention_days.into(), horizons: jobs::Horizons::default() }
    }
}

#[cfg(test)]
impl Context {
    fn empty() -> Self {
        Self::new(Store::throw_away().unwrap(), &Settings { no_frequency_cap: false, retention_days: 1 })
    }
}

/// In the unit of [`stamp`].
const SECOND: i64 = 1_000_000;

/// This machine's time in microseconds, whatever time a request names. It orders and ages records and jobs.
fn stamp() -> i64 {
    vera_runtime::clock::now().as_microsecond()
}
