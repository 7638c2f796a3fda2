//! Precision and recall for each kind of identifier, their weighted F1, and how well confidence tracks precision.

use serde::Deserialize;

use super::{
    at_least, f1,
    shield::{Intelligence, Shield, their_turn},
};
use crate::{
    checks::Check,
    eval::scorecard::{Metric, Outcome, Suite},
    mean,
};

/// In the order of `Intelligence::lists`: the name, the weight, and the targets for precision and recall.
const KINDS: [(&str, f64, f64, f64); 5] = [
    ("upi_ids", 0.3, 0.9, 0.85),
    ("bank_accounts", 0.3, 0.85, 0.8),
    ("ifsc_codes", 0.2, 0.95, 0.9),
    ("phone_numbers", 0.1, 0.9, 0.85),
    ("phishing_links", 0.1, 0.95, 0.9),
];
/// With fewer wrong rows than this, a correlation is mostly chance, and is reported without a target.
const ENOUGH_WRONG_ROWS: usize = 10;

#[derive(Deserialize)]
pub struct Row {
    id: Option<String>,
    text: String,
    ground_truth: Intelligence,
}

#[derive(Clone, Copy, Default)]
struct Tally {
    right: usize,
    found: usize,
    wanted: usize,
}

/// Counts are pooled over the rows, so a row without a kind earns that kind nothing.
pub async fn run(shield: &mut Shield<'_>, rows: &[Row]) -> Suite {
    let (mut tallies, mut confidences, mut cases) = ([Tally::default(); 5], Vec::new(), Vec::new());
    for (row, number) in rows.iter().zip(1..) {
        let answer = shield.engage(&row.text, None).await;
        let mut findings = vec![Check::ContractKept.found(answer.as_ref().err().map(ToString::to_string))];
        let extracted = answer.map(|answer| answer.extracted_intelligence).unwrap_or_default();
        let (mut right, mut all) = (0, 0);
        for ((found, wanted), tally) in extracted.lists().into_iter().zip(row.ground_truth.lists()).zip(&mut tallies) {
            let hits = found.intersection(wanted).count();
            *tally = Tally {
                right: tally.right + hits,
                found: tally.found + found.len(),
                wanted: tally.wanted + wanted.len(),
            };
            (right, all) = (right + hits, all + found.len());
            findings.push(Check::DetailsExtracted.that(found == wanted, format!("found {found:?}, not {wanted:?}")));
        }
        confidences.extend(ratio(right, all).map(|precision| (extracted.extraction_confidence, precision)));
        let id = row.id.clone().unwrap_or_else(|| format!("extraction-{number}"));
        cases.push(Outcome { id, turns: vec![their_turn(&row.text)], findings, ..Outcome::default() });
    }
    Suite { name: "scam_extraction".into(), metrics: metrics(tallies, &confidences), cases }
}

fn metrics(tallies: [Tally; 5], confidences: &[(f64, f64)]) -> Vec<Metric> {
    let (mut metrics, mut score, mut weights) = (Vec::new(), 0.0, 0.0);
    for ((name, weight, least_precision, least_recall), tally) in KINDS.into_iter().zip(tallies) {
        let (precision, recall) = (ratio(tally.right, tally.found), ratio(tally.right, tally.wanted));
        metrics.extend(at_least(&format!("{name}_precision"), precision, least_precision));
        metrics.extend(at_least(&format!("{name}_recall"), recall, least_recall));
        if precision.or(recall).is_some() {
            score += weight * f1(precision.unwrap_or_default(), recall.unwrap_or_default());
            weights += weight;
        }
    }
    metrics.extend(at_least("extraction_f1", (weights > 0.0).then(|| score / weights), 0.85));
    let gap = mean(confidences.iter().map(|(confidence, precision)| confidence - precision));
    metrics.extend(gap.map(|gap| Metric::at_most("confidence_gap", gap.abs(), 0.1)));
    let wrong_rows = confidences.iter().filter(|(_, precision)| *precision < 1.0).count();
    metrics.extend(correlation(confidences).map(|value| match wrong_rows {
        ENOUGH_WRONG_ROWS.. => Metric::at_least("confidence_correlation", value, 0.7),
        _ => Metric::plain("confidence_correlation", value),
    }));
    metrics
}

fn ratio(part: usize, whole: usize) -> Option<f64> {
    (whole > 0).then(|| part as f64 / whole as f64)
}

/// Pearson's. There is none when either side never varies.
fn correlation(pairs: &[(f64, f64)]) -> Option<f64> {
    let (left, right) = (mean(pairs.iter().map(|pair| pair.0))?, mean(pairs.iter().map(|pair| pair.1))?);
    let sum = |term: fn(f64, f64) -> f64| pairs.iter().map(|(x, y)| term(x - left, y - right)).sum::<f64>();
    let spread = (sum(|x, _| x * x) * sum(|_, y| y * y)).sqrt();
    (spread > 1e-9).then(|| sum(|x, y| x * y) / spread)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_figures_match_a_worked_example() {
        let mut tallies = [Tally::default(); 5];
        (tallies[0], tallies[3]) = (Tally { right: 1, found: 2, wanted: 1 }, Tally { right: 0, found: 0, wanted: 1 });
        let metrics = metrics(tallies, &[(0.9, 1.0), (0.6, 0.0), (0.6, 1.0)]);
        let figures: Vec<_> = metrics.iter().map(|one| format!("{} {:.2}", one.name, one.value)).collect();
        assert_eq!(
            figures.join(", "),
            "upi_ids_precision 0.50, upi_ids_recall 1.00, phone_numbers_recall 0.00, extraction_f1 0.50, \
             confidence_gap 0.03, confidence_correlation 0.50"
        );
    }
}
