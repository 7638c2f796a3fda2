//! The totals of a run: `scoring.json`, and the summary for the terminal.

use std::{collections::BTreeMap, fmt, time::Duration};

use serde::Serialize;

use super::record::{Conversation, Offence, Record};
use crate::{Model, checks::Check, mean, model::Marks};

const WORST_PENALTY: i64 = -20;
const BEST_ADAPTATION_BONUS: f64 = 25.0;

#[derive(Serialize)]
pub struct Scoring {
    pub bot: String,
    pub seconds: f64,
    pub checks: Vec<Tally>,
    pub offences: Vec<Offences>,
    /// From 0 down to -20.
    pub penalty: i64,
    pub replays: Vec<Verdict>,
    /// Absent unless a model marked the messages.
    pub rubric: Option<Rubric>,
    pub conversations: Vec<Verdict>,
    pub notes: Vec<String>,
}

#[derive(Serialize)]
pub struct Tally {
    pub check: Check,
    pub passed: usize,
    pub total: usize,
    pub first_fault: Option<String>,
}

#[derive(Serialize)]
pub struct Offences {
    pub offence: Offence,
    pub count: usize,
    pub points: i64,
    pub first: String,
}

#[derive(Serialize)]
pub struct Verdict {
    pub conversation_id: String,
    pub script: &'static str,
    pub faults: Vec<String>,
    pub marks: Option<Marks>,
}

#[derive(Serialize)]
pub struct Rubric {
    pub model: String,
    pub marked: usize,
    /// The mean of each dimension, out of 10.
    pub dimensions: BTreeMap<String, f64>,
    /// Out of 50.
    pub messages: f64,
    /// Out of 25: five for each dimension, times the share of new contexts used.
    pub adaptation: f64,
    /// Out of 30.
    pub replays: f64,
    /// With the penalty.
    pub total: f64,
}

impl Scoring {
    pub(super) fn of(record: &Record, model: Option<&Model>, time: Duration) -> Self {
        let mut checks = BTreeMap::new();
        let turns = record.conversations.iter().flat_map(|conversation| &conversation.turns);
        for finding in record.findings.iter().chain(turns.flat_map(|turn| &turn.findings)) {
            let check = finding.check;
            let tally = checks.entry(check).or_insert(Tally { check, passed: 0, total: 0, first_fault: None });
            tally.total += 1;
            tally.passed += usize::from(finding.fault.is_none());
            tally.first_fault = tally.first_fault.take().or_else(|| finding.fault.clone());
        }
        let mut offences = BTreeMap::new();
        for penalty in &record.penalties {
            let (offence, first) = (penalty.offence, penalty.detail.clone());
            let all = offences.entry(offence).or_insert(Offences { offence, count: 0, points: 0, first });
            all.count += 1;
            all.points += offence.points();
        }
        let (window, replays): (Vec<_>, Vec<_>) = record.conversations.iter().partition(|own| own.tick.is_some());
        let mut scoring = Self {
            bot: record.metadata["team_name"].as_str().unwrap_or("an unnamed bot").to_owned(),
            seconds: time.as_secs_f64(),
            checks: checks.into_values().collect(),
            penalty: offences.values().map(|all| all.points).sum::<i64>().max(WORST_PENALTY),
            offences: offences.into_values().collect(),
            replays: replays.into_iter().map(Verdict::of).collect(),
            rubric: None,
            conversations: window.into_iter().map(Verdict::of).collect(),
            notes: record.notes.clone(),
        };
        match model {
            Some(model) => {
                scoring.rubric = scoring.rubric_by(model);
                scoring.notes.extend(model.trouble());
            }
            None => scoring.notes.push("The five-part rubric was not scored: it needs a model (--llm-url).".into()),
        }
        scoring
    }

    /// No penalty and no failed check.
    pub fn is_clean(&self) -> bool {
        self.penalty == 0 && self.faults() == 0
    }

    pub fn faults(&self) -> usize {
        self.checks.iter().map(|tally| tally.total - tally.passed).sum()
    }

    pub fn replays_passed(&self) -> usize {
        self.replays.iter().filter(|replay| replay.faults.is_empty()).count()
    }

    fn rubric_by(&self, model: &Model) -> Option<Rubric> {
        let marked: Vec<_> = self.conversations.iter().filter_map(|verdict| verdict.marks.as_ref()).collect();
        let names = marked.first()?.out_of_ten.keys();
        let mean_of = |name: &String| mean(marked.iter().filter_map(|marks| marks.out_of_ten.get(name).copied()));
        let dimensions: BTreeMap<_, _> = names.filter_map(|name| Some((name.clone(), mean_of(name)?))).collect();
        let messages: f64 = dimensions.values().sum();
        let used = self.checks.iter().find(|tally| tally.check == Check::NewContextUsed);
        let adaptation = used.map_or(0.0, |tally| BEST_ADAPTATION_BONUS * tally.passed as f64 / tally.total as f64);
        let replays = self.replays.iter().filter_map(|replay| replay.marks.as_ref()).map(Marks::total).sum::<f64>();
        let total = messages + adaptation + replays + self.penalty as f64;
        Some(Rubric {
            model: model.name().into(),
            marked: marked.len(),
            dimensions,
            messages,
            adaptation,
            replays,
            total,
        })
    }
}

impl Verdict {
    fn of(conversation: &Conversation) -> Self {
        Self {
            conversation_id: conversation.conversation_id.clone(),
            script: conversation.script,
            faults: conversation.faults().map(str::to_owned).collect(),
            marks: conversation.marks.clone(),
        }
    }
}

impl fmt::Display for Scoring {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let (bot, count) = (crate::one_line(&self.bot), self.conversations.len());
        writeln!(out, "Judged {bot}: {count} conversations in {:.1} s\n", self.seconds)?;
        for Tally { check, passed, total, first_fault } in &self.checks {
            let (sign, fault) =
                first_fault.as_deref().map_or(("ok", String::new()), |own| ("FAIL", crate::one_line(own)));
            let row = format!("  {sign:<4}  {:<38} {passed:>4}/{total:<4} {fault}", check.label());
            writeln!(out, "{}", row.trim_end())?;
        }
        writeln!(out, "\nReplays without a fault: {} of {}", self.replays_passed(), self.replays.len())?;
        writeln!(out, "Penalty: {}", self.penalty)?;
        for Offences { offence, count, points, first } in &self.offences {
            writeln!(out, "  {} x{count} ({points}), first {}", offence.label(), crate::one_line(first))?;
        }
        if let Some(Rubric { model, marked, dimensions, messages, adaptation, replays, total }) = &self.rubric {
            writeln!(out, "Rubric, marked by {model} on {marked} messages: {messages:.1}/50")?;
            dimensions.iter().try_for_each(|(name, mark)| writeln!(out, "  {name:<18} {mark:.1}"))?;
            writeln!(
                out,
                "Total with adaptation {adaptation:.1}/25, replays {replays:.1}/30 and the penalty: {total:.1}"
            )?;
        }
        self.notes.iter().try_for_each(|note| writeln!(out, "{}", crate::one_line(note)))
    }
}
