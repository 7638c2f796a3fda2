//! A second reading of a text by a model, for the claims that the rules cannot parse.

use serde::Deserialize;
use serde_json::{Value, json};
use vera_domain::dates;
use vera_llm::{Prompt, Question, Schema, Session, Tier};
use vera_proto::{Case, Cases, Flag, LlmUse, Severity, Verdict};
use vera_runtime::situation;

use super::excerpt;
use crate::findings::HALLUCINATION;

const UNAVAILABLE: &str = "judge_unavailable";
const WARNING_FROM: f64 = 0.3;
const ERROR_FROM: f64 = 0.7;
/// A model's quotes are stored with the message, so their number and size are bounded.
const MOST_QUOTES: usize = 5;
const QUOTE_CHARS: usize = 160;

#[derive(Deserialize)]
struct Finding {
    ungrounded_claims: Vec<String>,
    hallucination_score: Share,
}

#[derive(Deserialize)]
#[serde(try_from = "f64")]
struct Share(f64);

impl TryFrom<f64> for Share {
    type Error = &'static str;

    fn try_from(number: f64) -> Result<Self, Self::Error> {
        if (0.0..=1.0).contains(&number) { Ok(Self(number)) } else { Err("not from 0 to 1") }
    }
}

/// The judge for one request. It can only make the rules' verdict worse.
pub struct Judge<'a> {
    /// Absent when the judge is switched off.
    pub prompt: Option<&'a Prompt>,
    /// Or why no model can be asked.
    pub session: Result<Session<'a>, &'static str>,
}

impl Judge<'_> {
    /// Takes the rules' verdict on a model's draft. One that they have failed costs no call.
    pub async fn draft(&self, cases: &Cases, case: &Case, body: &str, verdict: &mut Verdict) {
        if verdict.passed {
            self.against_contexts(cases, case, body, verdict).await;
        }
        // A judge that failed has been counted already.
        let is_blocked = !verdict.passed && verdict.flags.iter().all(|flag| flag.r#type != UNAVAILABLE);
        if let (true, Ok(session)) = (is_blocked, &self.session) {
            session.discard("draft", "blocked");
        }
    }

    async fn against_contexts(&self, cases: &Cases, case: &Case, body: &str, verdict: &mut Verdict) {
        let situation = situation::of(cases, case);
        let today = json!((!case.replay).then(|| dates::day_in_india(situation.now).strftime("%A %F").to_string()));
        let sources = [
            ("today", &today),
            ("conversation", &vera_llm::transcript(case)),
            ("trigger", &situation.trigger.to_value()),
            ("customer", &situation.customer.to_value()),
            ("merchant", &situation.merchant.to_value()),
            ("category", &situation.category.to_value()),
        ];
        self.text(body, &sources, verdict).await;
    }

    pub async fn text(&self, text: &str, sources: &[(&str, &Value)], verdict: &mut Verdict) {
        let (prompt, session) = match (self.prompt, &self.session) {
            (None, _) => return,
            (_, Err(why)) => return unjudged(verdict, Severity::Error, why),
            (Some(prompt), Ok(session)) => (prompt, session),
        };
        let schema = &Schema::object([
            ("grounded_claims", Schema::list(Schema::Text)),
            ("ungrounded_claims", Schema::list(Schema::Text)),
            ("hallucination_score", Schema::Number),
        ]);
        let data = &json!({"evidence": excerpt::of(sources, text), "message": text});
        match session.ask::<Finding>(Question { prompt, tier: Tier::Fast, data, schema }).await {
            Ok(finding) => finding.add_to(verdict, prompt, text),
            Err(failure) => unjudged(verdict, Severity::Error, &failure.to_string()),
        }
    }

    pub fn used(&self) -> Option<LlmUse> {
        self.session.as_ref().ok().map(Session::used)
    }
}

/// Records that the judge did not run.
pub fn unjudged(verdict: &mut Verdict, severity: Severity, why: &str) {
    raise(verdict, UNAVAILABLE, severity, String::new(), format!("the LLM judge gave no verdict: {why}"));
}

impl Finding {
    fn add_to(self, verdict: &mut Verdict, prompt: &Prompt, text: &str) {
        let claims = self.ungrounded_claims.iter().map(|claim| claim.trim()).filter(|claim| !claim.is_empty());
        let mut quotes: Vec<String> =
            claims.take(MOST_QUOTES).map(|claim| claim.chars().take(QUOTE_CHARS).collect()).collect();
        // A judge that names an ungrounded claim has not found the text well grounded, whatever number it gives.
        let score = self.hallucination_score.0.max(if quotes.is_empty() { 0.0 } else { WARNING_FROM });
        verdict.hallucination_score = verdict.hallucination_score.max(score);
        if score < WARNING_FROM {
            return;
        }
        let severity = if score < ERROR_FROM { Severity::Warning } else { Severity::Error };
        // A weak judge quotes the evidence, which is no snippet of the text.
        quotes.retain(|quote| text.to_lowercase().contains(&quote.to_lowercase()));
        quotes.resize(quotes.len().max(1), String::new());
        for quote in quotes {
            raise(verdict, HALLUCINATION, severity, quote, format!("the LLM judge ({}) scored {score}", prompt.id()));
        }
    }
}

fn raise(verdict: &mut Verdict, kind: &str, severity: Severity, snippet: String, detail: String) {
    verdict.passed &= severity != Severity::Error;
    verdict.flags.push(Flag { r#type: kind.into(), severity: severity.into(), snippet, detail });
}
