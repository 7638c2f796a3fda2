//! Measures of a sent message that need no model. They stand in for the RAGAS scores, under names of their own.

use std::{cell::LazyCell, ops::Deref, sync::LazyLock};

use vera_proto::{Fact, Sample, Score};
use vera_runtime::metrics::Histograms;

use crate::reading::{Reading, Role, Shape, Token, Unit, marks::*};

static QUALITY: LazyLock<Histograms<1>> = LazyLock::new(|| {
    let buckets = &[0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1.0];
    Histograms::new("quality_score", "Scores of sent messages, from 0 to 1", ["metric"], buckets)
});

type Body<'a, 'text> = &'a dyn Deref<Target = Reading<'text>>;

/// The measures that apply to this message.
pub fn stand_ins(sample: &Sample) -> Vec<Score> {
    // Most messages answer no question and quote their facts as they are, and need not be read.
    let body = LazyCell::new(|| {
        let mut body = Reading::default();
        body.read_words(&sample.body);
        body
    });
    let mut scratch = Reading::default();
    let scores = [
        ("claim_support", sample.verdict.as_ref().and_then(|verdict| share(verdict.supported_claims, verdict.claims))),
        ("question_coverage", question_coverage(&sample.question, &body, &mut scratch)),
        ("evidence_precision", evidence_precision(sample, &body, &mut scratch)),
    ];
    scores.into_iter().filter_map(|(name, value)| Some(Score { name: name.into(), value: value? })).collect()
}

/// Adds scores to the `quality_score` histogram.
pub fn observe(scores: &[Score]) {
    for score in scores {
        QUALITY.observe([score.name.clone().into()], score.value);
    }
}

fn opening(text: &str) -> &str {
    &text[..text.floor_char_boundary(400)]
}

fn share(part: u32, whole: u32) -> Option<f64> {
    (whole > 0).then(|| f64::from(part) / f64::from(whole))
}

/// 1 when a question gets the kind of answer that it asks for, or its subject is taken up. Only questions are scored.
fn question_coverage<'a>(question: &'a str, body: Body, scratch: &mut Reading<'a>) -> Option<f64> {
    scratch.read_words(opening(question));
    if !question.contains('?') && !scratch.marks.has(HOW_MUCH | WHEN) {
        return None;
    }
    let subject = coverage(scratch, body).map(|share| share > 0.0);
    let (asks, has) = (scratch.marks, |is_it: fn(&Token) -> bool| body.tokens.iter().any(is_it));
    let amount =
        asks.has(HOW_MUCH).then(|| has(|token| matches!(token.shape, Shape::Number { .. }) || token.has(FREE)));
    let time = asks.has(WHEN).then(|| {
        has(|token| {
            matches!(
                token.role,
                Role::Month(_) | Role::Weekday(_) | Role::Relative(_) | Role::Meridiem(_) | Role::Unit(Unit::Time, _)
            ) || token.has(OCLOCK)
        })
    });
    // An answer of the right kind need not repeat the question.
    let kind = amount.or(time);
    kind.filter(|fits| *fits).or(subject).or(kind).map(f64::from)
}

/// The share of a text's subjects and numbers that the body has too.
fn coverage(text: &Reading, body: &Reading) -> Option<f64> {
    let is_echoed = |token: &Token| match token.term {
        Some(term) => body.tokens.iter().any(|own| own.term.is_some_and(|own| own.matches(term))),
        None => body.tokens.iter().any(|own| own.shape == token.shape),
    };
    let telling = text
        .tokens
        .iter()
        .filter(|token| token.term.is_some() || matches!(token.shape, Shape::Number { .. } | Shape::Clock(_)));
    let (echoed, all) = telling.fold((0, 0), |(echoed, all), token| (echoed + u32::from(is_echoed(token)), all + 1));
    share(echoed, all)
}

/// Average precision of the ranked facts, where a fact is relevant if the body uses most of its value.
fn evidence_precision<'a>(sample: &'a Sample, body: Body, scratch: &mut Reading<'a>) -> Option<f64> {
    let is_used = |fact: &'a Fact| {
        if !fact.value.is_empty() && sample.body.contains(&fact.value) {
            return true;
        }
        scratch.read_words(opening(&fact.value));
        coverage(scratch, body).is_some_and(|share| share > 0.5)
    };
    (!sample.evidence.is_empty()).then(|| average_precision(sample.evidence.iter().map(is_used)))
}

/// The mean of precision@k over the ranks that hold something useful, or 0 when none does.
pub fn average_precision(useful: impl Iterator<Item = bool>) -> f64 {
    let (mut found, mut sum) = (0, 0.0);
    for (rank, _) in (1..).zip(useful).filter(|(_, useful)| *useful) {
        found += 1;
        sum += f64::from(found) / f64::from(rank);
    }
    sum / f64::from(found.max(1))
}
