//! `vera judge`: the challenge's five phases against any bot.

use std::{
    num::NonZeroU32,
    path::PathBuf,
    time::{Duration, Instant},
};

use jiff::Timestamp;
use serde_json::json;

use crate::{Error, Model, bot::Bot, world::World};

mod conversation;
mod news;
mod record;
mod report;
mod scoring;
mod scripts;
mod session;

pub use scoring::Scoring;
use session::Session;

const CONTRACT_RATE: NonZeroU32 = NonZeroU32::new(10).unwrap();

#[derive(Clone, Debug, clap::Args)]
#[group(id = "judge")]
pub struct Settings {
    /// The contexts to play: a folder or file, as for `vera load` [default: the demo world]
    #[arg(long, env = "VERA_DATA", value_name = "PATH")]
    pub data: Option<PathBuf>,
    /// The folder for the transcripts and reports
    #[arg(long, env = "VERA_OUT", value_name = "DIR", default_value = "results/judge")]
    pub out: PathBuf,
    /// Chooses the simulated people's scripts and the contexts injected mid-run
    #[arg(long, env = "VERA_SEED", default_value_t = 1)]
    pub seed: u64,
    /// The simulated start, such as 2026-04-26T10:30:00Z [default: an afternoon on which every trigger is live]
    #[arg(long, env = "VERA_NOW", value_name = "TIME")]
    pub now: Option<Timestamp>,
    /// How long the bot has for each answer
    #[arg(long, env = "VERA_TIMEOUT_MS", value_name = "MS", default_value_t = 30_000)]
    pub timeout_ms: u64,
    /// Requests a second [default: the contract's 10, or no limit for a bot on this machine]
    #[arg(long, env = "VERA_RATE", value_name = "N")]
    pub rate: Option<NonZeroU32>,
    /// Wipe the bot's state with POST /v1/teardown after the run
    #[arg(long, env = "VERA_TEARDOWN")]
    pub teardown: bool,
}

/// Plays the world against the bot and writes the reports. It fails only if the bot cannot be judged at all.
pub async fn run(bot: Bot, world: &World, model: Option<&Model>, settings: &Settings) -> Result<Scoring, Error> {
    crate::create_folder(&settings.out)?;
    let started = Instant::now();
    let mut bot = bot.with_timeout(Duration::from_millis(settings.timeout_ms));
    if let Some(rate) = settings.rate.or((!bot.is_local()).then_some(CONTRACT_RATE)) {
        bot = bot.with_rate(rate);
    }

    let mut session = Session::new(&bot, model, settings.seed, settings.now.unwrap_or_else(|| world.natural_time()));
    let triggers = session.warm_up(world).await?;
    session.play_window(&triggers).await;
    session.play_replays().await;
    session.mark_with_model().await;
    let mut record = session.finish();

    if settings.teardown
        && let Err(failure) = bot.post("/v1/teardown", &json!({})).await
    {
        record.notes.push(format!("The teardown failed: {failure}"));
    }
    let scoring = Scoring::of(&record, model, started.elapsed());
    report::write(&settings.out, &record, &scoring)?;
    Ok(scoring)
}
