//! The scorecard for the terminal and as a page.

use std::fmt;

use askama::Template;

use super::scorecard::{Change, Changed, Outcome, Scorecard, Suite};
use crate::one_line;

/// Of the cases that were only reworded, the terminal shows this many.
const REWORDINGS_SHOWN: usize = 10;

#[derive(Template)]
#[template(path = "scorecard.html")]
pub struct Page<'a> {
    pub card: &'a Scorecard,
}

impl Page<'_> {
    fn passing(&self) -> usize {
        self.card.cases().filter(|case| case.passed()).count()
    }

    fn failures_first<'a>(&self, suite: &'a Suite) -> Vec<&'a Outcome> {
        let mut cases: Vec<_> = suite.cases.iter().collect();
        cases.sort_by_key(|case| case.passed());
        cases
    }
}

impl<'a> Changed<'a> {
    fn sides(&self) -> [(&'static str, &'a Outcome); 2] {
        [("Before", self.before), ("After", self.after)]
    }
}

impl fmt::Display for Scorecard {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        for case in self.cases().filter(|case| !case.passed()) {
            writeln!(out, "FAIL {}: {}", one_line(&case.id), one_line(&case.faults().collect::<Vec<_>>().join("; ")))?;
            case.lines().try_for_each(|line| writeln!(out, "       {}", one_line(line)))?;
        }
        if self.earlier.is_some() {
            write_changes(out, &self.changes())?;
        }
        for suite in &self.suites {
            match (suite.cases.iter().filter(|case| case.passed()).count(), suite.cases.len()) {
                (_, 0) => writeln!(out, "\n{}", suite.name)?,
                (passed, all) => writeln!(out, "\n{}: {passed} of {all} cases pass", suite.name)?,
            }
            for metric in &suite.metrics {
                let sign = metric.target.map_or("", |_| if metric.is_met() { "ok" } else { "FAIL" });
                let before = self.before(suite, metric).map(|before| format!("was {before:.3}  ")).unwrap_or_default();
                let row = format!(
                    "  {sign:<4}  {:<32} {:>8.3}  {before}{}",
                    metric.name,
                    metric.value,
                    metric.target_in_words()
                );
                writeln!(out, "{}", row.trim_end())?;
            }
        }
        writeln!(out)?;
        self.notes.iter().try_for_each(|note| writeln!(out, "{note}"))?;
        match self.regressions().as_slice() {
            [] => writeln!(out, "No regression."),
            found => found.iter().try_for_each(|regression| writeln!(out, "Regression: {regression}.")),
        }
    }
}

fn write_changes(out: &mut fmt::Formatter, changes: &[Changed]) -> fmt::Result {
    writeln!(out, "\nCases that changed: {}", changes.len())?;
    let shown = changes.iter().filter(|changed| changed.change != Change::Reworded).count() + REWORDINGS_SHOWN;
    for Changed { change, before, after } in changes.iter().take(shown) {
        writeln!(out, "  {} {}", change.name(), one_line(&after.id))?;
        for (sign, own, other) in [('-', before, after), ('+', after, before)] {
            let mut differing = own.lines().filter(|line| other.lines().all(|theirs| theirs != *line));
            differing.try_for_each(|line| writeln!(out, "    {sign} {}", one_line(line)))?;
        }
    }
    if changes.len() > shown {
        writeln!(out, "  and {} more, in the HTML scorecard", changes.len() - shown)?;
    }
    Ok(())
}
