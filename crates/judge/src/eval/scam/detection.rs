//! Accuracy, precision, recall, F1, calibration, and accuracy by language.

use serde::Deserialize;

use super::{
    at_least, f1,
    shield::{Shield, their_turn},
};
use crate::{
    checks::Check,
    eval::scorecard::{Metric, Outcome, Suite},
    mean, share,
};

const LANGUAGE_TARGETS: [(&str, f64); 3] = [("en", 0.92), ("hi", 0.88), ("hinglish", 0.85)];

#[derive(Deserialize)]
pub struct Row {
    id: Option<String>,
    message: String,
    #[serde(default)]
    language: String,
    ground_truth: Truth,
}

#[derive(Deserialize)]
#[serde(tag = "label", rename_all = "lowercase")]
enum Truth {
    Scam,
    Legitimate,
}

struct Verdict<'a> {
    language: &'a str,
    scam: bool,
    flagged: bool,
    /// The probability of a scam.
    confidence: f64,
}

pub async fn run(shield: &mut Shield<'_>, rows: &[Row]) -> Suite {
    let (mut verdicts, mut cases) = (Vec::new(), Vec::new());
    for (row, number) in rows.iter().zip(1..) {
        let scam = matches!(row.ground_truth, Truth::Scam);
        // A call that fails counts as a wrong verdict.
        let (flagged, confidence, fault) = match shield.engage(&row.message, None).await {
            Ok(answer) => (answer.scam_detected, answer.confidence, if scam { "missed" } else { "false alarm" }.into()),
            Err(failure) => (!scam, 0.5, failure.to_string()),
        };
        verdicts.push(Verdict { language: &row.language, scam, flagged, confidence });
        cases.push(Outcome {
            id: row.id.clone().unwrap_or_else(|| format!("detection-{number}")),
            turns: vec![their_turn(&row.message)],
            findings: vec![Check::ScamVerdict.that(scam == flagged, fault)],
            ..Outcome::default()
        });
    }
    Suite { name: "scam_detection".into(), metrics: metrics(&verdicts), cases }
}

fn metrics(verdicts: &[Verdict]) -> Vec<Metric> {
    let right_among = |among: &dyn Fn(&Verdict) -> bool| {
        share(verdicts.iter().filter(|one| among(one)).map(|one| one.scam == one.flagged))
    };
    let (precision, recall) = (right_among(&|one| one.flagged), right_among(&|one| one.scam));
    let specificity = right_among(&|one| !one.scam);
    let mut metrics = vec![
        at_least("accuracy", right_among(&|_| true), 0.9),
        mean(recall.into_iter().chain(specificity)).map(|value| Metric::plain("balanced_accuracy", value)),
        at_least("precision", precision.filter(|_| recall.is_some()), 0.85),
        at_least("recall", recall, 0.9),
        at_least("f1", recall.map(|recall| f1(precision.unwrap_or_default(), recall)), 0.87),
        calibration_error(verdicts).map(|error| Metric::at_most("calibration_error", error, 0.1)),
    ];
    let mut accuracies = Vec::new();
    for (language, target) in LANGUAGE_TARGETS {
        let accuracy = right_among(&|one| one.language == language);
        accuracies.extend(accuracy);
        metrics.push(at_least(&format!("accuracy_{language}"), accuracy, target));
    }
    accuracies.sort_by(f64::total_cmp);
    if let [worst, .., best] = accuracies[..] {
        metrics.push(Some(Metric::at_most("language_gap", best - worst, 0.05)));
    }
    metrics.into_iter().flatten().collect()
}

/// The expected calibration error of the confidence in the verdict, over ten bins.
fn calibration_error(verdicts: &[Verdict]) -> Option<f64> {
    let mut gaps = [0.0_f64; 10];
    for verdict in verdicts {
        let sure = if verdict.flagged { verdict.confidence } else { 1.0 - verdict.confidence };
        gaps[((sure * 10.0) as usize).min(9)] += f64::from(verdict.scam == verdict.flagged) - sure;
    }
    (!verdicts.is_empty()).then(|| gaps.iter().map(|gap| gap.abs()).sum::<f64>() / verdicts.len() as f64)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_figures_match_a_worked_example() {
        let rows = [("en", true, 0.95), ("en", true, 0.25), ("hi", false, 0.05), ("hi", true, 0.95)];
        let verdicts =
            rows.map(|(language, scam, confidence)| Verdict { language, scam, flagged: confidence > 0.5, confidence });
        let figures: Vec<_> = metrics(&verdicts).iter().map(|one| format!("{} {:.3}", one.name, one.value)).collect();
        assert_eq!(
            figures.join(", "),
            "accuracy 0.750, balanced_accuracy 0.833, precision 1.000, recall 0.667, f1 0.800, \
             calibration_error 0.225, accuracy_en 0.500, accuracy_hi 1.000, language_gap 0.500"
        );
    }
}
