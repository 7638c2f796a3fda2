//! A client for the honeypot's routes that times every call.

use std::{collections::BTreeSet, time::Instant};

use serde::Deserialize;
use serde_json::json;
use vera_runtime::clock;

use super::at_least;
use crate::{
    bot::{Bot, Failure, Step},
    eval::scorecard::{Metric, Suite},
    share,
    transcript::Turn,
};

const HEALTH: &str = "/api/v1/health";
const CALLS_PER_PROBE: usize = 20;
const LONGEST_MESSAGE: usize = 5000;

#[derive(Deserialize)]
pub struct Answer {
    pub scam_detected: bool,
    pub confidence: f64,
    pub session_id: String,
    pub extracted_intelligence: Intelligence,
    pub engagement: Engagement,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Intelligence {
    upi_ids: BTreeSet<String>,
    bank_accounts: BTreeSet<String>,
    ifsc_codes: BTreeSet<String>,
    phone_numbers: BTreeSet<String>,
    phishing_links: BTreeSet<String>,
    pub extraction_confidence: f64,
}

#[derive(Deserialize)]
pub struct Engagement {
    pub agent_response: Option<String>,
    pub max_turns_reached: bool,
    pub persona: Option<String>,
}

impl Intelligence {
    pub fn lists(&self) -> [&BTreeSet<String>; 5] {
        [&self.upi_ids, &self.bank_accounts, &self.ifsc_codes, &self.phone_numbers, &self.phishing_links]
    }
}

pub struct Shield<'a> {
    bot: &'a Bot,
    started: Instant,
    /// The seconds that each call took, and whether it succeeded.
    calls: Vec<(f64, bool)>,
    probes: Vec<bool>,
}

impl<'a> Shield<'a> {
    pub async fn connect(bot: &'a Bot) -> Result<Self, Failure> {
        bot.get(HEALTH).await?;
        Ok(Self { bot, started: Instant::now(), calls: Vec::new(), probes: Vec::new() })
    }

    pub async fn engage(&mut self, message: &str, session: Option<&str>) -> Result<Answer, Failure> {
        if self.calls.len().is_multiple_of(CALLS_PER_PROBE) {
            self.probes.push(self.bot.get(HEALTH).await.is_ok());
        }
        let message: String = message.chars().take(LONGEST_MESSAGE).collect();
        let started = Instant::now();
        let answer =
            self.bot.post("/api/v1/honeypot/engage", &json!({"message": message, "session_id": session})).await;
        let answer =
            answer.and_then(|json| Answer::deserialize(json).map_err(|error| Failure::Malformed(error.to_string())));
        self.calls.push((started.elapsed().as_secs_f64(), answer.is_ok()));
        answer
    }

    /// Over every call so far, made one at a time.
    pub fn performance(mut self) -> Suite {
        self.calls.sort_by(|one, other| one.0.total_cmp(&other.0));
        let percentile = |name, percent: usize, target| {
            self.calls.get(self.calls.len() * percent / 100).map(|(seconds, _)| Metric::at_most(name, *seconds, target))
        };
        let per_minute = self.calls.len() as f64 * 60.0 / self.started.elapsed().as_secs_f64();
        let metrics = [
            percentile("response_seconds_p50", 50, 1.0),
            percentile("response_seconds_p95", 95, 2.0),
            percentile("response_seconds_p99", 99, 3.0),
            at_least("requests_per_minute", Some(per_minute), 100.0),
            share(self.calls.iter().map(|(_, ok)| !ok)).map(|rate| Metric::at_most("error_rate", rate, 0.01)),
            at_least("uptime", share(self.probes.iter().copied()), 0.99),
        ];
        Suite { name: "scam_performance".into(), metrics: metrics.into_iter().flatten().collect(), cases: Vec::new() }
    }
}

pub fn their_turn(message: &str) -> Turn {
    Turn::new(clock::now(), "sender", message)
}

pub fn decoys_turn(reply: &str) -> Turn {
    Turn { action: Some(Step::Send), ..Turn::new(clock::now(), "bot", reply) }
}
