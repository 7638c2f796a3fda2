//! RAGAS's three online scores. One that does not apply, or that the model could not give, is left out.

use serde::{Deserialize, de::DeserializeOwned};
use serde_json::{Value, json};
use vera_llm::{Prompt, Question, Schema, Session, Tier};
use vera_proto::{Sample, Score};

use crate::quality::average_precision;

pub struct Ragas {
    pub faithfulness: Prompt,
    pub context_precision: Prompt,
    pub answer_relevancy: Prompt,
}

#[derive(Deserialize)]
struct Claims {
    claims: Vec<Claim>,
}

#[derive(Deserialize)]
struct Claim {
    supported: bool,
}

#[derive(Deserialize)]
struct Useful {
    useful: Vec<f64>,
}

#[derive(Deserialize)]
struct Guesses {
    questions: Vec<Guess>,
}

#[derive(Deserialize)]
struct Guess {
    question: String,
    noncommittal: bool,
}

impl Ragas {
    pub async fn scores(&self, session: &Session<'_>, sample: &Sample, can_embed: bool) -> Vec<Score> {
        let facts = sample.evidence.iter().zip(1..);
        let context: Vec<_> = facts.map(|(fact, rank)| format!("{rank}: {}: {}", fact.subject, fact.value)).collect();
        let data = json!({"question": sample.question, "answer": sample.body, "context": context});
        let (has_context, has_question) = (!context.is_empty(), !sample.question.is_empty());
        let (faithfulness, precision, relevancy) = tokio::join!(
            when(has_context, self.faithfulness(session, &data)),
            when(has_context, self.context_precision(session, &data, context.len())),
            when(has_question && can_embed, self.answer_relevancy(session, sample)),
        );
        let scores = [
            (&self.faithfulness, faithfulness),
            (&self.context_precision, precision),
            (&self.answer_relevancy, relevancy),
        ];
        scores
            .into_iter()
            .filter_map(|(prompt, value)| Some(Score { name: prompt.name.into(), value: value? }))
            .collect()
    }

    /// The share of the answer's claims that the context supports.
    async fn faithfulness(&self, session: &Session<'_>, data: &Value) -> Option<f64> {
        let claim = Schema::object([("claim", Schema::Text), ("supported", Schema::Flag)]);
        let Claims { claims } = ask(session, &self.faithfulness, data, "claims", claim).await?;
        mean(claims.iter().map(|claim| f64::from(u8::from(claim.supported))))
    }

    async fn context_precision(&self, session: &Session<'_>, data: &Value, facts: usize) -> Option<f64> {
        let Useful { useful } = ask(session, &self.context_precision, data, "useful", Schema::Number).await?;
        let is_a_rank = |number: &f64| number.fract() == 0.0 && (1.0..=facts as f64).contains(number);
        useful.iter().all(is_a_rank).then(|| average_precision((1..=facts).map(|rank| useful.contains(&(rank as f64)))))
    }

    /// How close the real question is to three that were guessed from the answer alone.
    async fn answer_relevancy(&self, session: &Session<'_>, sample: &Sample) -> Option<f64> {
        let guess = Schema::object([("question", Schema::Text), ("noncommittal", Schema::Flag)]);
        let data = json!({"answer": sample.body});
        let Guesses { questions } = ask(session, &self.answer_relevancy, &data, "questions", guess).await?;
        let guesses = questions.first_chunk::<3>()?;
        if guesses.iter().all(|guess| guess.noncommittal) {
            return Some(0.0);
        }
        let [first, second, third] = guesses.each_ref().map(|guess| guess.question.as_str());
        let vectors = session.embed(&[&sample.question, first, second, third]).await.ok()?;
        let (real, guessed) = vectors.split_first()?;
        mean(guessed.iter().map(|guess| cosine(real, guess)))
            .filter(|mean| mean.is_finite())
            .map(|mean| mean.clamp(0.0, 1.0))
    }
}

async fn when(applies: bool, score: impl Future<Output = Option<f64>>) -> Option<f64> {
    if applies { score.await } else { None }
}

/// Asks for an object that holds one list.
async fn ask<T: DeserializeOwned>(
    session: &Session<'_>,
    prompt: &Prompt,
    data: &Value,
    list: &'static str,
    item: Schema,
) -> Option<T> {
    let schema = &Schema::object([(list, Schema::list(item))]);
    session.ask(Question { prompt, tier: Tier::Fast, data, schema }).await.ok()
}

fn cosine(one: &[f64], other: &[f64]) -> f64 {
    let dot = |one: &[f64], other: &[f64]| one.iter().zip(other).map(|(a, b)| a * b).sum::<f64>();
    dot(one, other) / (dot(one, one) * dot(other, other)).sqrt()
}

fn mean(values: impl Iterator<Item = f64>) -> Option<f64> {
    let (sum, count) = values.fold((0.0, 0_u32), |(sum, count), value| (sum + value, count + 1));
    (count > 0).then(|| sum / f64::from(count))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn context_precision_scores_the_order() {
        let score = |useful: &[u8]| average_precision(useful.iter().map(|&useful| useful == 1));
        assert_eq!([score(&[1, 0, 0, 0]), score(&[0, 1]), score(&[1, 0, 0, 1]), score(&[0, 0])], [1.0, 0.5, 0.75, 0.0]);
    }
}
