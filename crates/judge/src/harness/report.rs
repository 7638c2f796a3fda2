//! The files of the contract's section 13.

use std::path::Path;

use askama::Template;
use serde::Serialize;

use super::{
    record::{Conversation, Record},
    scoring::Scoring,
};
use crate::{Error, transcript::clock_in_india, world::Scope, write_file};

#[derive(Template)]
#[template(path = "timeline.html")]
struct Timeline<'a> {
    scoring: &'a Scoring,
    ticks: Vec<TickRow<'a>>,
    /// Each with the number that links to it.
    conversations: Vec<(usize, &'a Conversation)>,
}

struct TickRow<'a> {
    time: String,
    pushed: String,
    conversations: Vec<(usize, &'a Conversation)>,
}

#[derive(Template)]
#[template(path = "final_report.md")]
struct FinalReport<'a> {
    scoring: &'a Scoring,
}

impl FinalReport<'_> {
    /// A bot's words as inline code, where Markdown and HTML have no effect.
    fn quoted(&self, text: &str) -> String {
        format!("`{}`", crate::one_line(text).replace('`', "'").replace('|', "¦"))
    }
}

pub fn write(folder: &Path, record: &Record, scoring: &Scoring) -> Result<(), Error> {
    let (window, replays): (Vec<_>, Vec<_>) = record.conversations.iter().partition(|own| own.tick.is_some());
    write_file(folder, "conversations.jsonl", &json_lines(&window)?)?;
    write_file(folder, "context_pushes.jsonl", &json_lines(&record.pushes)?)?;
    for replay in replays {
        write_file(folder, &format!("replay_{}.jsonl", replay.script), &json_lines(&replay.turns)?)?;
    }
    write_file(folder, "scoring.json", &serde_json::to_string_pretty(scoring)?)?;
    write_file(folder, "final_report.md", &FinalReport { scoring }.render()?)?;

    let conversations: Vec<_> = record.conversations.iter().enumerate().collect();
    let row = |(tick, at): (usize, &jiff::Timestamp)| TickRow {
        time: clock_in_india(*at),
        pushed: pushed_at(record, tick),
        conversations: conversations.iter().filter(|(_, own)| own.tick == Some(tick)).copied().collect(),
    };
    let ticks = record.ticks.iter().enumerate().map(row).collect();
    Ok(write_file(folder, "timeline.html", &Timeline { scoring, ticks, conversations }.render()?)?)
}

/// As "5 merchants, 1 trigger".
fn pushed_at(record: &Record, tick: usize) -> String {
    let counted = Scope::ALL.into_iter().filter_map(|scope| {
        let count = record.pushes.iter().filter(|push| push.tick == Some(tick) && push.scope == scope).count();
        (count > 0).then(|| format!("{count} {}", if count == 1 { scope.name() } else { scope.plural() }))
    });
    counted.collect::<Vec<_>>().join(", ")
}

fn json_lines(records: &[impl Serialize]) -> serde_json::Result<String> {
    records.iter().map(|record| Ok(serde_json::to_string(record)? + "\n")).collect()
}
