use std::{
    io::{self, Write},
    path::PathBuf,
};

use anyhow::{Result, anyhow, ensure};
use futures_util::{StreamExt, stream};
use indicatif::{ProgressBar, ProgressStyle};
use jiff::Timestamp;
use vera_judge::{
    bot::{Bot, Failure},
    world::{Context, Scope, World},
};
use vera_runtime::clock;

use crate::settings::Remote;

/// Enough for the store to share each `fsync` among many pushes.
const CONNECTIONS: usize = 64;
const REFUSALS_SHOWN: usize = 20;

#[derive(clap::Args)]
pub struct Load {
    /// A folder in either challenge layout, or a JSON or JSONL file
    path: PathBuf,
    /// Where the bot holds a newer or different version, push this one over it
    #[arg(long, env = "VERA_REPLACE")]
    replace: bool,
    #[command(flatten)]
    remote: Remote,
}

impl Load {
    pub async fn run(self) -> Result<()> {
        let world = World::read(&self.path)?;
        push_world(&Bot::new(&self.remote.url, self.remote.api_key)?, &world, clock::now(), self.replace).await?;
        let counts = Scope::ALL.map(|scope| match world.of(scope).count() {
            1 => format!("1 {}", scope.name()),
            count => format!("{count} {}", scope.plural()),
        });
        Ok(writeln!(io::stdout(), "Loaded {}.", counts.join(", "))?)
    }
}

/// A context that the bot refuses does not stop the others; a bot that cannot take any does.
pub async fn push_world(bot: &Bot, world: &World, delivered_at: Timestamp, replace: bool) -> Result<()> {
    let total = world.contexts().count();
    let progress =
        ProgressBar::new(total as u64).with_style(ProgressStyle::with_template("{wide_bar} {pos}/{len} {eta}")?);
    let mut refusals = Vec::new();
    // Scope by scope, so that a trigger never arrives before its merchant.
    for scope in Scope::ALL {
        let pushes = world.of(scope).map(async |context| (context, push(bot, context, delivered_at, replace).await));
        let mut pushes = stream::iter(pushes).buffer_unordered(CONNECTIONS);
        while let Some((context, outcome)) = pushes.next().await {
            let cause = match outcome {
                Ok(()) => None,
                Err(Failure::Refused { status: 409, .. }) => {
                    Some("the bot holds a newer or different version; see --replace".into())
                }
                Err(Failure::Refused { status: 400 | 413, body }) => {
                    Some(body["details"].as_str().map_or(body.to_string(), Into::into))
                }
                Err(failure) => {
                    return Err(
                        anyhow!(failure).context(format!("stopped after {} of {total} contexts", progress.position()))
                    );
                }
            };
            refusals.extend(cause.map(|cause: String| format!("{} {}: {cause}", scope.name(), context.id)));
            progress.inc(1);
        }
    }
    progress.finish_and_clear();
    refusals.sort();
    let shown = refusals[..refusals.len().min(REFUSALS_SHOWN)].join("\n  ");
    ensure!(
        refusals.is_empty(),
        "{} of {total} contexts were refused, and the rest loaded:\n  {shown}",
        refusals.len()
    );
    Ok(())
}

async fn push(bot: &Bot, context: &Context, delivered_at: Timestamp, replace: bool) -> Result<(), Failure> {
    let outcome = bot.push(context, delivered_at).await;
    if let Err(Failure::Refused { status: 409, body }) = &outcome
        && let Some(current) = body["current_version"].as_i64().filter(|_| replace)
    {
        return bot
            .push(&Context { version: current.saturating_add(1), ..context.clone() }, delivered_at)
            .await
            .map(drop);
    }
    outcome.map(drop)
}
