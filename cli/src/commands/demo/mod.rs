mod week;

use std::io::{self, Write};

use anyhow::Result;
use jiff::{SignedDuration, Timestamp};
use serde::Deserialize;
use serde_json::{Value, json};
use vera_context::store::Store;
use vera_domain::{Customer, Merchant};
use vera_judge::{
    bot::{Action, Bot, Step},
    world::{Scope, World},
};
use vera_runtime::{Shutdown, files::FileError};

use self::week::Week;
use super::load::push_world;
use crate::{
    settings::{self, Writing},
    stack::{self, Running},
};

#[derive(clap::Args)]
pub struct Demo {
    #[command(flatten)]
    gateway: vera_gateway::Settings,
    #[command(flatten)]
    writing: Writing,
}

/// What the made-up people of the example world say. Vera's side is composed as it runs.
#[derive(Deserialize)]
struct Script {
    now: Timestamp,
    scenes: Vec<Scene>,
    /// Replies from people who were sent nothing.
    unprompted: Vec<Value>,
    /// Each scammer's messages to the honeypot.
    scams: Vec<Vec<String>>,
    week: Week,
}

#[derive(Deserialize)]
struct Scene {
    trigger: String,
    /// Printed, as well as played.
    #[serde(default)]
    shown: bool,
    replies: Vec<String>,
}

pub fn world() -> Result<World, FileError> {
    World::parse(include_str!("../../../demo/world.json"), "the demo world")
}

impl Demo {
    pub fn problems(&self) -> Vec<String> {
        [self.gateway.problems(), self.writing.llm.problems()].concat()
    }

    pub async fn run(mut self) -> Result<()> {
        let signal = Shutdown::signal()?;
        let scratch = tempfile::tempdir()?;
        if self.writing.composer.experiment.is_none() {
            let arm = self.writing.composer.experiment.insert(scratch.path().join("soft_ask"));
            std::fs::create_dir(&arm)?;
            std::fs::write(arm.join("soft_ask.toml"), include_str!("../../../demo/soft_ask.toml"))?;
        }
        let services = stack::in_process(Store::throw_away()?, &settings::defaults()?, &self.writing)?;
        let running = Running::start(self.gateway, services)?;
        let (bot, world) = (running.bot()?, world()?);
        let script: Script = serde_json::from_str(include_str!("../../../demo/script.json"))?;
        push_world(&bot, &world, script.now, false).await?;
        // A week of messages would keep a model busy for minutes.
        if self.writing.llm.llm_url.is_none() {
            script.week.play(&bot, &world, script.now).await?;
        }

        writeln!(io::stdout(), "A few conversations from a made-up world. Nothing is kept after Ctrl-C.\n")?;
        for (index, scene) in (0..).zip(&script.scenes) {
            let transcript = scene.play(&bot, &world, script.now + SignedDuration::from_mins(6 * index)).await?;
            if scene.shown {
                writeln!(io::stdout(), "{transcript}\n")?;
            }
        }
        for reply in &script.unprompted {
            bot.post("/v1/reply", reply).await?;
        }
        for messages in &script.scams {
            let mut session = Value::Null;
            for message in messages {
                let sent = json!({"session_id": session, "message": message});
                session = bot.post("/api/v1/honeypot/engage", &sent).await?["session_id"].take();
            }
        }
        writeln!(io::stdout(), "Open the console at http://{}/console", running.address)?;
        stack::announce("Vera", running.address)?;
        signal.await;
        running.stop().await;
        Ok(())
    }
}

impl Scene {
    async fn play(&self, bot: &Bot, world: &World, now: Timestamp) -> Result<String> {
        let Some(opener) = bot.tick(now, &[&self.trigger], "").await?.actions.into_iter().next() else {
            return Ok(format!("── {}: nothing was sent", self.trigger));
        };
        let mut lines = vec![format!("── {}", heading(world, &opener)), said("Vera", &opener.body)];
        for (turn, reply) in (2..).zip(&self.replies) {
            let answer = bot.reply(&opener, reply, turn, now + SignedDuration::from_mins(turn as i64)).await?;
            let rationale = answer.rationale.unwrap_or_default();
            let ours = match answer.action {
                Step::Send => answer.body.unwrap_or_default(),
                Step::Wait => format!("(waits) {rationale}"),
                Step::End => format!("(ends) {rationale}"),
            };
            lines.extend([said("They", reply), said("Vera", &ours)]);
        }
        Ok(lines.join("\n"))
    }
}

fn heading(world: &World, opener: &Action) -> String {
    let merchant =
        world.get(Scope::Merchant, &opener.merchant_id).and_then(|merchant| Merchant(merchant.fields()).name());
    let customer = opener.customer_id.as_ref().and_then(|id| Customer(world.get(Scope::Customer, id)?.fields()).name());
    format!(
        "To {} of {}",
        customer.map_or("the owner".into(), |name| format!("{name}, a customer")),
        merchant.unwrap_or_default()
    )
}

fn said(who: &str, text: &str) -> String {
    format!("{who}: {}", text.replace('\n', "\n      "))
}
