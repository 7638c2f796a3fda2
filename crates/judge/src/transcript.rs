//! A conversation as it is played and checked, for the harness and the golden set alike.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use vera_domain::{Situation, dates, text};

use crate::{
    bot::{Action, Bot, Failure, Move, Step},
    checks::{self, Check, Finding},
    figures::Evidence,
};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Turn {
    pub at: Timestamp,
    /// "bot", "merchant" or "customer".
    pub from: String,
    /// What the bot did. Absent for the other side, and when the bot gave no usable answer.
    pub action: Option<Step>,
    pub body: String,
    pub rationale: String,
    pub findings: Vec<Finding>,
}

impl Turn {
    pub fn new(at: Timestamp, from: &str, body: &str) -> Self {
        Self { at, from: from.into(), action: None, body: body.into(), rationale: String::new(), findings: Vec::new() }
    }

    pub fn is_bots(&self) -> bool {
        self.from == "bot"
    }

    pub fn faults(&self) -> impl Iterator<Item = &str> {
        self.findings.iter().filter_map(|finding| finding.fault.as_deref())
    }

    /// The body, or what happened in its place.
    pub fn shown(&self) -> &str {
        match self.action {
            Some(Step::Wait) => "(waits)",
            Some(Step::End) => "(ends the conversation)",
            None if self.is_bots() => "(no usable answer)",
            _ => &self.body,
        }
    }
}

pub fn clock_in_india(at: Timestamp) -> String {
    dates::in_india(at).strftime("%H:%M").to_string()
}

pub struct Dialogue {
    pub opener: Action,
    pub situation: Situation,
    pub turns: Vec<Turn>,
    evidence: Evidence,
}

impl Dialogue {
    /// An opener with no body stands for a conversation that the recipient starts.
    pub fn open(opener: Action, situation: Situation) -> Self {
        let (evidence, mut turns) = (Evidence::of(&situation), Vec::new());
        if !opener.body.is_empty() {
            turns.push(Turn {
                action: Some(Step::Send),
                rationale: opener.text("rationale").to_owned(),
                findings: checks::opener(&opener, &situation, &evidence),
                ..Turn::new(situation.now, "bot", &opener.body)
            });
        }
        Self { opener, situation, turns, evidence }
    }

    /// Sends the recipient's message, and records it with the bot's answer.
    pub async fn say(&mut self, bot: &Bot, message: &str) -> Result<Move, Failure> {
        let said = self.turns.iter().filter(|turn| !turn.is_bots()).count();
        let at = dates::from_seconds(self.situation.now.as_second() + 40 * (said as i64 + 1));
        self.evidence.hear(message);
        self.turns.push(Turn::new(at, self.opener.role(), message));
        let answer = bot.reply(&self.opener, message, said + 2, at).await;
        let mut turn = Turn::new(at, "bot", "");
        turn.findings.push(Check::ContractKept.found(answer.as_ref().err().map(ToString::to_string)));
        if let Ok(Move { action, body, rationale, .. }) = &answer {
            (turn.action, turn.rationale) = (Some(*action), rationale.clone().unwrap_or_default());
            if let Some(body) = body {
                let repeated = self.turns.iter().any(|earlier| earlier.is_bots() && earlier.body.trim() == body.trim());
                turn.findings.push(Check::NoRepeat.that(!repeated, "repeats an earlier message word for word"));
                turn.findings.extend(checks::body(body, text::REPLY_LIMIT, &self.situation, &self.evidence));
                turn.body.clone_from(body);
            }
        }
        self.turns.push(turn);
        answer
    }

    /// Adds findings on the latest turn.
    pub fn note(&mut self, findings: impl IntoIterator<Item = Finding>) {
        if let Some(turn) = self.turns.last_mut() {
            turn.findings.extend(findings);
        }
    }
}
