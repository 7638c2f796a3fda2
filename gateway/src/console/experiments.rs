//! The arms of the A/B test, side by side.

use askama::Template;
use axum::extract::State;
use vera_domain::numbers;

use super::{
    lists::Tab,
    overview::Period,
    page::{Frame, Page, render},
    words::{self, Badge, badge},
};
use crate::{
    Shared,
    experiments::{Arm, Difference, Estimate},
    extract::Query,
};

pub const PATH: &str = "/console/experiments";
/// The measures that are rates, in the order in which they matter. The rest are mean scores.
const RATES: [&str; 4] = ["reply_rate", "accept_rate", "opt_out_rate", "thumbs_up_rate"];

#[derive(Template)]
#[template(path = "experiments.html")]
struct ExperimentsPage {
    frame: Frame,
    periods: Vec<Tab>,
    /// Each one's name, and how many openers it sent.
    arms: Vec<(String, String)>,
    measures: Vec<Measure>,
}

struct Measure {
    name: String,
    readings: Vec<Reading>,
}

/// One arm's estimate of a measure.
struct Reading {
    arm: String,
    value: String,
    interval: String,
    /// The low end, the value and the high end, in percent of the scale.
    marks: [f64; 3],
    /// Against the control.
    verdict: Option<(Badge, String)>,
}

pub async fn show(State(gateway): State<Shared>, frame: Frame, Query(period): Query<Period>) -> Page {
    let arms = gateway.experiments(period.days()).await?.arms;
    let mut names: Vec<_> = arms.iter().flat_map(|arm| arm.measures.keys()).collect();
    names.sort_by_key(|name| (RATES.iter().position(|rate| rate == name).unwrap_or(RATES.len()), *name));
    names.dedup();
    render(ExperimentsPage {
        frame,
        periods: period.tabs(PATH),
        arms: arms.iter().map(|arm| (words::spelt(&arm.name), numbers::grouped(arm.sent as f64))).collect(),
        measures: names.into_iter().map(|name| measure(name, &arms)).collect(),
    })
}

fn measure(name: &str, arms: &[Arm]) -> Measure {
    let is_rate = RATES.contains(&name);
    let written = |value: f64| if is_rate { numbers::percent(value) } else { format!("{value:.2}") };
    let estimates = arms.iter().filter_map(|arm| Some((arm, arm.measures.get(name)?)));
    // From zero, so that a small difference looks small.
    let scale = estimates.clone().map(|(_, estimate)| estimate.high).fold(0.01, f64::max) / 100.0;
    let reading = |(arm, estimate): (&Arm, &Estimate)| Reading {
        arm: words::spelt(&arm.name),
        value: written(estimate.value),
        interval: format!(
            "{} to {}, from {}",
            written(estimate.low),
            written(estimate.high),
            numbers::grouped(estimate.observations as f64)
        ),
        marks: [estimate.low, estimate.value, estimate.high].map(|value| (value / scale).round()),
        verdict: estimate.against_control.map(|difference| verdict(difference, is_rate)),
    };
    Measure { name: words::spelt(name), readings: estimates.map(reading).collect() }
}

fn verdict(difference: Difference, is_rate: bool) -> (Badge, String) {
    let badge = match difference.verdict {
        "better" => badge("Better", "good"),
        "worse" => badge("Worse", "bad"),
        _ => badge("No clear difference", "plain"),
    };
    let size = difference.value;
    (badge, if is_rate { format!("{:+.1} points", size * 100.0) } else { format!("{size:+.2}") })
}
