use std::{
    io::{self, Write},
    path::PathBuf,
};

use anyhow::{Context as _, Result, ensure};
use futures_util::{StreamExt, TryStreamExt, stream};
use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};
use vera_domain::Trigger;
use vera_judge::{
    bot::Bot,
    world::{Pair, Scope, World},
};
use vera_runtime::clock;

use super::load::push_world;
use crate::stack::Private;

/// As many as a model is likely to take at once.
const AT_ONCE: usize = 4;

#[derive(clap::Args)]
pub struct Compose {
    /// A data set. If it has no test_pairs.json, every trigger is composed
    path: PathBuf,
    /// Where to write, or - for standard output
    #[arg(long, env = "VERA_OUT", default_value = "submission.jsonl", value_name = "FILE")]
    out: PathBuf,
    /// The time to write at [default: now, or for old data, eight hours before its first trigger expires]
    #[arg(long, env = "VERA_NOW", value_name = "TIME")]
    now: Option<Timestamp>,
    #[command(flatten)]
    vera: Private,
}

impl Compose {
    pub fn problems(&self) -> Vec<String> {
        self.vera.writing.llm.problems()
    }

    pub async fn run(self) -> Result<()> {
        let mut world = World::read(&self.path)?;
        if world.pairs.is_empty() {
            let ids = world.of(Scope::Trigger).map(|trigger| trigger.id.clone());
            world.pairs = ids.map(|id| Pair { test_id: id.clone(), trigger_id: id }).collect();
        }
        ensure!(!world.pairs.is_empty(), "{} holds no triggers", self.path.display());
        let now = self.now.unwrap_or_else(|| while_all_are_live(&world));

        let vera = self.vera.start()?;
        let bot = vera.bot()?;
        let composed = async {
            push_world(&bot, &world, now, false).await?;
            stream::iter(&world.pairs).map(|pair| compose(&bot, pair, now)).buffered(AT_ONCE).try_collect().await
        };
        let rows: Result<Vec<Value>> = composed.await;
        vera.stop().await;
        self.write(&rows?)
    }

    fn write(&self, rows: &[Value]) -> Result<()> {
        let lines: String = rows.iter().map(|row| format!("{row}\n")).collect();
        if self.out.as_os_str() == "-" {
            return Ok(io::stdout().write_all(lines.as_bytes())?);
        }
        std::fs::write(&self.out, lines).with_context(|| format!("cannot write {}", self.out.display()))?;
        let held_back = rows.iter().filter(|row| row["body"] == "").count();
        Ok(writeln!(io::stdout(), "Wrote {} rows to {} ({held_back} held back).", rows.len(), self.out.display())?)
    }
}

fn while_all_are_live(world: &World) -> Timestamp {
    let expiries = world.of(Scope::Trigger).filter_map(|trigger| Trigger(trigger.fields()).expires_at());
    let passed = expiries.min().filter(|first| *first < clock::now());
    passed.and_then(|first| first.checked_sub(SignedDuration::from_hours(8)).ok()).unwrap_or_else(clock::now)
}

/// A dry run, so that no pair affects another. A pair that is held back has an empty body, and says why.
async fn compose(bot: &Bot, pair: &Pair, now: Timestamp) -> Result<Value> {
    let tick = json!({"now": now, "available_triggers": [pair.trigger_id]});
    let answer = bot.post("/v1/tick?dry_run=true&explain=true", &tick).await?;
    let mut row = json!({"test_id": pair.test_id, "trigger_id": pair.trigger_id});
    for field in ["body", "cta", "send_as", "suppression_key", "rationale"] {
        row[field] = answer["actions"][0][field].as_str().unwrap_or_default().into();
    }
    if let Some(skip) = answer["skipped"].get(0) {
        let why: Vec<_> = ["reason", "detail"].iter().filter_map(|field| skip[field].as_str()).collect();
        row["rationale"] = format!("Not sent: {}", why.join(": ")).into();
    }
    Ok(row)
}
