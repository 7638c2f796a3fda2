//! Everything that happened in one run.

use jiff::Timestamp;
use serde::Serialize;
use serde_json::Value;
use vera_domain::Situation;

use crate::{
    bot::Failure,
    checks::Finding,
    model::Marks,
    transcript::{Turn, clock_in_india},
    world::Scope,
};

#[derive(Default)]
pub struct Record {
    /// The bot's `/v1/metadata`.
    pub metadata: Value,
    pub ticks: Vec<Timestamp>,
    pub pushes: Vec<Push>,
    pub conversations: Vec<Conversation>,
    pub penalties: Vec<Penalty>,
    /// The findings that belong to no turn.
    pub findings: Vec<Finding>,
    pub notes: Vec<String>,
}

#[derive(Serialize)]
pub struct Push {
    pub at: Timestamp,
    /// Absent in the warm-up and the replays.
    pub tick: Option<usize>,
    pub scope: Scope,
    pub context_id: String,
    pub version: i64,
    pub ack: Option<Value>,
    pub error: Option<String>,
}

#[derive(Serialize)]
pub struct Conversation {
    pub conversation_id: String,
    /// Absent for a replay.
    pub tick: Option<usize>,
    pub merchant_id: String,
    pub customer_id: Option<String>,
    pub trigger_id: Option<String>,
    pub script: &'static str,
    pub turns: Vec<Turn>,
    /// The model's marks: the rubric for an opener, the flow for a replay.
    pub marks: Option<Marks>,
    #[serde(skip)]
    pub situation: Situation,
}

impl Conversation {
    pub fn faults(&self) -> impl Iterator<Item = &str> {
        self.turns.iter().flat_map(Turn::faults)
    }

    pub fn is_clean(&self) -> bool {
        self.faults().next().is_none()
    }

    pub fn kind(&self) -> String {
        self.situation.trigger().kind().replace('_', " ")
    }

    pub fn recipient(&self) -> String {
        let merchant = self.situation.merchant().name().unwrap_or(&self.merchant_id);
        match &self.customer_id {
            Some(id) => format!("{}, a customer of {merchant}", self.situation.customer().name().unwrap_or(id)),
            None => merchant.to_owned(),
        }
    }

    pub fn time(&self) -> String {
        clock_in_india(self.situation.now)
    }
}

/// The failure modes of the contract's section 10.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Offence {
    Offline,
    Timeout,
    Malformed,
    Repeat,
}

impl Offence {
    pub fn of(failure: &Failure) -> Self {
        match failure {
            Failure::Timeout | Failure::Unreachable(_) | Failure::BadUrl(_) => Self::Timeout,
            Failure::Refused { .. } | Failure::Malformed(_) => Self::Malformed,
        }
    }

    pub fn points(self) -> i64 {
        [-10, -1, -2, -2][self as usize]
    }

    pub fn label(self) -> &'static str {
        ["Offline", "No answer in time", "Malformed answer", "Repeated message"][self as usize]
    }
}

pub struct Penalty {
    pub offence: Offence,
    pub detail: String,
}
