//! The jobs that need a language model: marking messages, and speaking for the simulated people.

use std::{
    collections::BTreeMap,
    fmt,
    sync::{Mutex, PoisonError},
};

use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::{Value, json};
use vera_domain::Situation;
use vera_llm::{Failure, Llm, Prompt, Question, Schema, Tier};

use crate::{
    Error,
    transcript::{Dialogue, Turn},
};

const DIMENSIONS: &[&str] = &["specificity", "category_fit", "merchant_fit", "decision_quality", "engagement"];

pub struct Model {
    llm: Llm,
    rubric: Prompt,
    flow: Prompt,
    recipient: Prompt,
    correctness: Prompt,
    failures: Mutex<Vec<Failure>>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Marks {
    pub reason: String,
    #[serde(flatten)]
    pub out_of_ten: BTreeMap<String, f64>,
}

impl Marks {
    pub fn total(&self) -> f64 {
        self.out_of_ten.values().sum()
    }
}

impl fmt::Display for Marks {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{} of {}: {}", self.total(), 10 * self.out_of_ten.len(), self.reason)
    }
}

impl Model {
    pub fn new(llm: Llm) -> Result<Self, Error> {
        let built_in = [
            ("rubric", include_str!("../prompts/rubric.prompt.toml")),
            ("flow", include_str!("../prompts/flow.prompt.toml")),
            ("recipient", include_str!("../prompts/recipient.prompt.toml")),
            ("correctness", include_str!("../prompts/correctness.prompt.toml")),
        ];
        let [rubric, flow, recipient, correctness] = Prompt::load_all(built_in, &[])?;
        Ok(Self { llm, rubric, flow, recipient, correctness, failures: Mutex::default() })
    }

    pub fn name(&self) -> &str {
        self.llm.model(Tier::Main)
    }

    /// A line for the report, if any call gave nothing usable.
    pub(crate) fn trouble(&self) -> Option<String> {
        let failures = self.failures.lock().unwrap_or_else(PoisonError::into_inner);
        Some(format!("{} model calls failed and are left out. The first: {}.", failures.len(), failures.first()?))
    }

    pub(crate) async fn rubric(&self, situation: &Situation, opener: &Turn) -> Option<Marks> {
        let Situation { now, category, merchant, customer, trigger, .. } = situation;
        let contexts = json!({"category": category, "merchant": merchant, "customer": customer, "trigger": trigger});
        let data = json!({"message": opener.body, "rationale": opener.rationale, "now": now, "contexts": contexts});
        self.marks(&self.rubric, &data, DIMENSIONS).await
    }

    pub(crate) async fn flow(&self, turns: &[Turn]) -> Option<Marks> {
        self.marks(&self.flow, &json!({"conversation": lines(turns)}), &["flow"]).await
    }

    pub(crate) async fn speak(&self, dialogue: &Dialogue, gist: &str) -> Option<String> {
        #[derive(Deserialize)]
        struct Said {
            message: String,
        }
        let data = json!({"role": dialogue.opener.role(), "conversation": lines(&dialogue.turns), "gist": gist});
        let said: Said =
            self.ask(&self.recipient, Tier::Fast, &data, Schema::object([("message", Schema::Text)])).await?;
        self.usable(!said.message.trim().is_empty(), said.message)
    }

    /// The factual part of RAGAS's answer correctness: F1 over the statements of the answer and the reference.
    pub(crate) async fn correctness(&self, answer: &str, reference: &str) -> Option<f64> {
        #[derive(Deserialize)]
        struct Statements {
            supported: Vec<String>,
            unsupported: Vec<String>,
            missed: Vec<String>,
        }
        let schema =
            Schema::object(["supported", "unsupported", "missed"].map(|list| (list, Schema::list(Schema::Text))));
        let data = json!({"answer": answer, "reference": reference});
        let sorted: Statements = self.ask(&self.correctness, Tier::Main, &data, schema).await?;
        let (right, wrong) = (sorted.supported.len() as f64, (sorted.unsupported.len() + sorted.missed.len()) as f64);
        self.usable(right + wrong > 0.0, right / (right + wrong / 2.0))
    }

    async fn marks(&self, prompt: &Prompt, data: &Value, names: &[&'static str]) -> Option<Marks> {
        let fields = [("reason", Schema::Text)].into_iter().chain(names.iter().map(|name| (*name, Schema::Number)));
        let mut marks: Marks = self.ask(prompt, Tier::Main, data, Schema::object(fields)).await?;
        marks.out_of_ten.retain(|name, mark| names.contains(&name.as_str()) && (0.0..=10.0).contains(mark));
        self.usable(marks.out_of_ten.len() == names.len(), marks)
    }

    async fn ask<T: DeserializeOwned>(&self, prompt: &Prompt, tier: Tier, data: &Value, schema: Schema) -> Option<T> {
        let answer = self.llm.session(1.0).ask(Question { prompt, tier, data, schema: &schema }).await;
        answer.map_err(|failure| self.note(failure)).ok()
    }

    fn usable<T>(&self, usable: bool, answer: T) -> Option<T> {
        if !usable {
            self.note(Failure::Unreadable);
        }
        usable.then_some(answer)
    }

    fn note(&self, failure: Failure) {
        self.failures.lock().unwrap_or_else(PoisonError::into_inner).push(failure);
    }
}

fn lines(turns: &[Turn]) -> Vec<Value> {
    turns.iter().map(|turn| json!({"from": turn.from, "text": turn.shown()})).collect()
}
