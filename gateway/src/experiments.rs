//! The A/B report: each arm's rates and scores with 95% confidence intervals, from the stored counters.

use std::collections::BTreeMap;

use serde::Serialize;
use tonic::Status;
use utoipa::ToSchema;
use vera_proto::{Count, GetCountsRequest};

use crate::Gateway;

const Z_95: f64 = 1.96;
const MILLION: f64 = 1e6;
const CONTROL: &str = "control";
/// With fewer observations in either arm, no difference is called.
const FEWEST: u64 = 30;
/// Each rate, and the counter that is divided by the openers sent.
const RATES: [(&str, &str); 3] =
    [("reply_rate", "replied"), ("accept_rate", "accepted"), ("opt_out_rate", "opted_out")];

#[derive(Debug, PartialEq, Serialize, ToSchema)]
#[schema(as = ExperimentReport)]
pub struct Report {
    /// The control first.
    pub arms: Vec<Arm>,
}

#[derive(Debug, PartialEq, Serialize, ToSchema)]
pub struct Arm {
    pub name: String,
    /// Openers.
    pub sent: u64,
    /// `reply_rate`, `accept_rate`, `opt_out_rate`, `thumbs_up_rate`, and the mean of each score. One with no
    /// observations is left out.
    pub measures: BTreeMap<String, Estimate>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, ToSchema)]
pub struct Estimate {
    pub value: f64,
    pub low: f64,
    pub high: f64,
    pub observations: u64,
    /// Absent for the control itself.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub against_control: Option<Difference>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, ToSchema)]
pub struct Difference {
    pub value: f64,
    pub low: f64,
    pub high: f64,
    /// "better", "worse", or "unclear" while the interval holds zero or an arm has under 30 observations.
    pub verdict: &'static str,
}

impl Gateway {
    /// Over the latest `days` days that have counts.
    pub async fn experiments(&self, days: u32) -> Result<Report, Status> {
        Ok(Report::of(&self.services.context.get_counts(GetCountsRequest { days }).await?.into_inner().items))
    }
}

impl Report {
    pub fn of(counts: &[Count]) -> Self {
        let mut totals = BTreeMap::<_, BTreeMap<_, f64>>::new();
        for Count { arm, name, amount, .. } in counts.iter().filter(|count| !count.arm.is_empty()) {
            *totals.entry((arm != CONTROL, arm)).or_default().entry(name.as_str()).or_default() += *amount as f64;
        }
        let mut arms: Vec<_> = totals.iter().map(|((_, name), totals)| Arm::of(name, totals)).collect();
        if let Some((control, others)) = arms.split_first_mut().filter(|(first, _)| first.name == CONTROL) {
            for (name, estimate) in others.iter_mut().flat_map(|arm| &mut arm.measures) {
                estimate.against_control = control.measures.get(name).map(|base| estimate.against(base, name));
            }
        }
        Self { arms }
    }
}

impl Arm {
    fn of(name: &str, totals: &BTreeMap<&str, f64>) -> Self {
        let total = |name: &str| totals.get(name).copied().unwrap_or_default().max(0.0);
        let mut measures =
            Vec::from(RATES.map(|(rate, counter)| (rate, Estimate::rate(total(counter), total("sent")))));
        measures
            .push(("thumbs_up_rate", Estimate::rate(total("thumbs_up"), total("thumbs_up") + total("thumbs_down"))));
        for score in totals.keys().filter_map(|name| name.strip_prefix("score.")?.strip_suffix(".count")) {
            let [count, sum, squares] = ["count", "sum", "squares"].map(|part| total(&format!("score.{score}.{part}")));
            measures.push((score, Estimate::mean(count, sum / MILLION, squares / MILLION)));
        }
        let measures = measures.into_iter().filter_map(|(name, estimate)| Some((name.to_owned(), estimate?)));
        Self { name: name.to_owned(), sent: total("sent") as u64, measures: measures.collect() }
    }
}

impl Estimate {
    /// Wilson's interval, which holds for small samples and for rates near 0 or 1.
    fn rate(hits: f64, trials: f64) -> Option<Self> {
        // A reply inside the period may answer an opener from before it.
        let rate = (hits / trials).min(1.0);
        let pull = Z_95.powi(2) / trials;
        let margin = Z_95 * (rate * (1.0 - rate) / trials + pull / (4.0 * trials)).sqrt() / (1.0 + pull);
        Self::around(rate, (rate + pull / 2.0) / (1.0 + pull), margin, trials)
    }

    fn mean(count: f64, sum: f64, squares: f64) -> Option<Self> {
        let mean = sum / count;
        let variance = ((squares - sum * mean) / (count - 1.0)).max(0.0);
        Self::around(mean, mean, if count > 1.0 { Z_95 * (variance / count).sqrt() } else { 1.0 }, count)
    }

    fn around(value: f64, centre: f64, margin: f64, count: f64) -> Option<Self> {
        let (low, high) = ((centre - margin).max(0.0), (centre + margin).min(1.0));
        (count > 0.0).then_some(Self { value, low, high, observations: count as u64, against_control: None })
    }

    /// Newcombe's interval, built from the two arms' own.
    fn against(&self, control: &Self, measure: &str) -> Difference {
        let value = self.value - control.value;
        let low = value - (self.value - self.low).hypot(control.high - control.value);
        let high = value + (self.high - self.value).hypot(control.value - control.low);
        let verdict = if self.observations.min(control.observations) < FEWEST || (low <= 0.0 && high >= 0.0) {
            "unclear"
        } else if (value > 0.0) != (measure == "opt_out_rate") {
            "better"
        } else {
            "worse"
        };
        Difference { value, low, high, verdict }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn report(rows: &[(&str, &str, i64)]) -> Report {
        let count =
            |&(arm, name, amount): &(&str, &str, i64)| Count { day: 1, arm: arm.into(), name: name.into(), amount };
        Report::of(&rows.iter().map(count).collect::<Vec<_>>())
    }

    fn rounded(values: [f64; 3]) -> [f64; 3] {
        values.map(|value| (value * 1e4).round() / 1e4)
    }

    #[test]
    fn rates_and_their_difference_get_wilson_and_newcombe_intervals() {
        let Report { arms } = report(&[
            ("brief", "sent", 30),
            ("brief", "sent", 40),
            ("brief", "replied", 56),
            ("brief", "opted_out", 14),
            ("control", "sent", 80),
            ("control", "replied", 48),
            ("", "llm_cost", 9),
        ]);
        assert_eq!(arms.iter().map(|arm| (&*arm.name, arm.sent)).collect::<Vec<_>>(), [("control", 80), ("brief", 70)]);
        let replies = arms[1].measures["reply_rate"];
        assert_eq!(rounded([replies.value, replies.low, replies.high]), [0.8, 0.6918, 0.877]);
        let gain = replies.against_control.unwrap();
        assert_eq!(rounded([gain.value, gain.low, gain.high]), [0.2, 0.0524, 0.3339]);
        let verdict = |name: &str| arms[1].measures[name].against_control.unwrap().verdict;
        assert_eq!(["reply_rate", "opt_out_rate", "accept_rate"].map(verdict), ["better", "worse", "unclear"]);
        assert!(!arms[1].measures.contains_key("thumbs_up_rate"));
    }

    #[test]
    fn a_mean_comes_from_its_sums_and_a_few_observations_decide_nothing() {
        // 0.4, 0.6, 0.8 and 0.6, against four scores of 1.
        let Report { arms } = report(&[
            ("control", "score.fit.count", 4),
            ("control", "score.fit.sum", 2_400_000),
            ("control", "score.fit.squares", 1_520_000),
            ("new", "score.fit.count", 4),
            ("new", "score.fit.sum", 4_000_000),
            ("new", "score.fit.squares", 4_000_000),
        ]);
        let fit = arms[0].measures["fit"];
        assert_eq!(rounded([fit.value, fit.low, fit.high]), [0.6, 0.44, 0.76]);
        assert_eq!(arms[1].measures["fit"].against_control.unwrap().verdict, "unclear");
    }
}
