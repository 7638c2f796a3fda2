//! What went out, what came of it, what was held back and what waits for a person.

use std::{cmp::Reverse, collections::BTreeMap, ops::RangeInclusive};

use askama::Template;
use axum::extract::State;
use serde::Deserialize;
use vera_domain::{dates::DAY, numbers};
use vera_proto::{ContextCounts, Count, GetCountsRequest, Nothing};

use super::{
    HOME,
    chart::Chart,
    chat::Mark,
    inbox::{self, Job},
    lists::{Browsing, Tab},
    page::{Frame, Page, link, render},
    words,
};
use crate::{Shared, extract::Query};

const PERIODS: [(&str, u32); 3] = [("7 days", 7), ("30 days", 30), ("13 weeks", 91)];
/// A longer period is drawn by the week.
const MOST_COLUMNS: u32 = 31;
/// Each counter, its label, and the tab that lists its conversations.
const SERIES: [(&str, &str, &str); 4] = [
    ("sent", "Sent", ""),
    ("replied", "Replied", "replied"),
    ("accepted", "Accepted", "accepted"),
    ("opted_out", "Opted out", "opted_out"),
];
const JOBS_SHOWN: usize = 4;

#[derive(Deserialize)]
pub struct Period {
    days: Option<u32>,
}

impl Period {
    pub fn days(&self) -> u32 {
        PERIODS.into_iter().find(|(_, days)| Some(*days) == self.days).unwrap_or(PERIODS[0]).1
    }

    pub fn tabs(&self, path: &str) -> Vec<Tab> {
        let tab = |(label, days): (&'static str, u32)| Tab {
            label,
            href: link(path, &[("days", &days.to_string())]),
            current: days == self.days(),
        };
        PERIODS.map(tab).into()
    }
}

struct Tile {
    label: &'static str,
    amount: String,
    note: String,
    href: String,
}

struct Reason {
    words: String,
    amount: i64,
}

#[derive(Template)]
#[template(path = "overview.html")]
struct OverviewPage {
    frame: Frame,
    periods: Vec<Tab>,
    /// Absent when nothing has been counted yet.
    dates: Option<String>,
    tiles: Vec<Tile>,
    chart: Chart,
    by_week: bool,
    held_back: i64,
    reasons: Vec<Reason>,
    scores: Vec<Mark>,
    thumbs: [i64; 2],
    jobs: Vec<Job>,
    known: ContextCounts,
}

pub async fn show(State(gateway): State<Shared>, frame: Frame, Query(period): Query<Period>) -> Page {
    let days = period.days();
    let step = if days > MOST_COLUMNS { 7 } else { 1 };
    let context = &gateway.services.context;
    let counts = context.get_counts(GetCountsRequest { days }).await?.into_inner().items;
    let known = context.count_contexts(Nothing {}).await?.into_inner();
    let (open_tasks, _) = gateway.browse(inbox::LIST, &inbox::CHOICES, Browsing::default()).await?;

    let latest = counts.iter().map(|count| count.day).max();
    let last = latest.unwrap_or_default();
    let first = (last + 1).saturating_sub(days);
    let totals = sum(&counts, first..=last);
    let total = |name: &str| totals.get(name).copied().unwrap_or_default();
    let column = |start: u32| {
        let totals = sum(&counts, start..=start + step - 1);
        (date(start, "%-d %b"), SERIES.map(|(name, ..)| totals.get(name).copied().unwrap_or_default()))
    };
    let tile = |(name, label, tab): (&str, &'static str, &str)| Tile {
        label,
        amount: words::count(&total(name)),
        note: match total("sent") {
            sent if sent == 0 || name == "sent" => "conversations".into(),
            sent => format!("{} of sent", numbers::percent(total(name) as f64 / sent as f64)),
        },
        href: link(super::conversations::LIST, &[("show", tab)]),
    };
    let skipped = totals.iter().filter_map(|(name, amount)| Some((name.strip_prefix("skipped.")?, *amount)));
    let mut reasons: Vec<_> =
        skipped.map(|(name, amount)| Reason { words: words::skip_reason(name), amount }).collect();
    reasons.sort_by_key(|reason| Reverse(reason.amount));
    let scored = totals.keys().filter_map(|name| name.strip_prefix("score.")?.strip_suffix(".count"));
    let mean = |name: &str| {
        let [sum, count] = ["sum", "count"].map(|part| total(&format!("score.{name}.{part}")) as f64);
        Mark { name: words::spelt(name), value: sum / 1e6 / count.max(1.0) }
    };
    render(OverviewPage {
        frame,
        periods: period.tabs(HOME),
        dates: latest.map(|_| format!("{} to {}", date(first, "%-d %B"), date(last, "%-d %B %Y"))),
        tiles: SERIES.map(tile).into(),
        chart: Chart::new((first..=last).step_by(step as usize).map(column).collect()),
        by_week: step > 1,
        held_back: reasons.iter().map(|reason| reason.amount).sum(),
        reasons,
        scores: scored.map(mean).collect(),
        thumbs: ["thumbs_up", "thumbs_down"].map(total),
        jobs: open_tasks.into_iter().take(JOBS_SHOWN).map(Job::from_row).collect(),
        known,
    })
}

/// By name, across arms.
fn sum(counts: &[Count], days: RangeInclusive<u32>) -> BTreeMap<&str, i64> {
    let mut totals = BTreeMap::new();
    for count in counts.iter().filter(|count| days.contains(&count.day)) {
        *totals.entry(count.name.as_str()).or_default() += count.amount;
    }
    totals
}

fn date(day: u32, format: &str) -> String {
    words::written(i64::from(day) * DAY, format)
}
