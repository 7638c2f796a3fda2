//! The days before the demo's scenes, played against the running bot so that the console has a history to show.

use std::collections::BTreeMap;

use anyhow::{Context as _, Result};
use fastrand::Rng;
use jiff::{SignedDuration, Timestamp};
use serde::Deserialize;
use serde_json::{Value, json};
use vera_judge::{
    bot::Bot,
    world::{Context, Scope, World},
};

/// How the made-up team rates the third of the messages that it reads.
const THUMBS: [&str; 5] = ["up", "up", "up", "up", "down"];

#[derive(Deserialize)]
pub struct Week {
    /// For each day, oldest first: the share of merchants that get a trigger.
    activity: Vec<f64>,
    /// Taken in turn. They carry no figures, so each message rests on the merchant's own.
    triggers: Vec<Value>,
    neighbours: Vec<Neighbours>,
    /// By language. One is drawn for each message; an empty one is silence.
    answers: BTreeMap<String, Vec<Vec<String>>>,
}

/// More merchants, with the figures of one in the world.
#[derive(Deserialize)]
struct Neighbours {
    like: String,
    speak: String,
    /// Each business, its owner and its locality.
    named: Vec<[String; 3]>,
}

impl Week {
    pub async fn play(&self, bot: &Bot, world: &World, now: Timestamp) -> Result<()> {
        let (merchants, mut dice) = (self.push_merchants(bot, world, now).await?, Rng::with_seed(7));
        let morning = |day| now - SignedDuration::from_hours(24 * (self.activity.len() - day) as i64 + 6);
        for (day, share) in self.activity.iter().enumerate() {
            for (index, (merchant_id, answers)) in merchants.iter().enumerate() {
                let (answer, thumbs) = (dice.choice(*answers), THUMBS.get(dice.usize(..3 * THUMBS.len())));
                if dice.f64() >= *share {
                    continue;
                }
                let (id, mut payload) =
                    (format!("{merchant_id}_day_{day}"), self.triggers[(day + index) % self.triggers.len()].clone());
                payload["merchant_id"] = json!(merchant_id);
                let trigger = Context { scope: Scope::Trigger, id, version: 1, payload: payload.into() };
                bot.push(&trigger, morning(0)).await?;
                let at = morning(day) + SignedDuration::from_mins(23 * index as i64);
                let Some(opener) = bot.tick(at, &[&trigger.id], "").await?.actions.pop() else { continue };
                for (turn, reply) in (2..).zip(answer.into_iter().flatten()) {
                    bot.reply(&opener, reply, turn, at + SignedDuration::from_mins(3 * turn as i64)).await?;
                }
                if let Some(thumbs) = thumbs {
                    let rating = json!({"conversation_id": opener.conversation_id, "turn": 1, "thumbs": thumbs});
                    bot.post("/v1/feedback", &rating).await?;
                }
            }
        }
        // The made-up team has kept up with its inbox.
        for task in bot.get("/v1/tasks").await?["tasks"].as_array().into_iter().flatten() {
            bot.post(&format!("/v1/tasks/{}/close", task["id"].as_str().unwrap_or_default()), &json!({})).await?;
        }
        Ok(())
    }

    /// Gives each one's id and the answers that they draw from.
    async fn push_merchants(&self, bot: &Bot, world: &World, now: Timestamp) -> Result<Vec<(String, &[Vec<String>])>> {
        let mut merchants = Vec::new();
        for Neighbours { like, speak, named } in &self.neighbours {
            let model = world.get(Scope::Merchant, like).context("the demo's script names an unknown merchant")?;
            let answers = self.answers.get(speak).context("the demo's script names an unknown language")?;
            for [name, owner, locality] in named {
                let mut merchant =
                    Context { id: format!("demo_neighbour_{:02}", merchants.len() + 1), ..model.clone() };
                let id = json!(merchant.id);
                merchant.edit(|payload| {
                    for (field, value) in [("name", name), ("owner_first_name", owner), ("locality", locality)] {
                        payload["identity"][field] = json!(value);
                    }
                    payload["merchant_id"] = id;
                    payload["conversation_history"] = Value::Null;
                });
                bot.push(&merchant, now).await?;
                merchants.push((merchant.id, answers.as_slice()));
            }
        }
        Ok(merchants)
    }
}
