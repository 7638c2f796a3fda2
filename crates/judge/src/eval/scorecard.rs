//! The results of an evaluation, as `scorecard.json` keeps them, and how they differ from an earlier run's.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::{checks::Finding, transcript::Turn};

/// How far a score from 0 to 1 may fall between two runs of the same cases. A model's marks move about this much.
const TOLERANCE: f64 = 0.05;

#[derive(Debug, Serialize, Deserialize)]
pub struct Scorecard {
    pub suites: Vec<Suite>,
    pub notes: Vec<String>,
    /// The run that this one is compared with.
    #[serde(skip)]
    pub earlier: Option<Box<Scorecard>>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Suite {
    pub name: String,
    pub metrics: Vec<Metric>,
    /// May be empty.
    pub cases: Vec<Outcome>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Metric {
    pub name: String,
    pub value: f64,
    pub target: Option<Target>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Target {
    AtLeast(f64),
    AtMost(f64),
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Outcome {
    pub id: String,
    /// The playbook or prompt that wrote the opener.
    pub version: String,
    pub remark: String,
    pub turns: Vec<Turn>,
    /// Those that belong to no turn.
    pub findings: Vec<Finding>,
    pub scores: BTreeMap<String, f64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Change {
    Broken,
    Fixed,
    Reworded,
}

pub struct Changed<'a> {
    pub change: Change,
    pub before: &'a Outcome,
    pub after: &'a Outcome,
}

impl Change {
    pub fn name(self) -> &'static str {
        ["broken", "fixed", "reworded"][self as usize]
    }
}

impl Metric {
    /// Reported, with no target. Higher is better.
    pub fn plain(name: &str, value: f64) -> Self {
        Self { name: name.to_owned(), value, target: None }
    }

    pub fn at_least(name: &str, value: f64, target: f64) -> Self {
        Self { target: Some(Target::AtLeast(target)), ..Self::plain(name, value) }
    }

    pub fn at_most(name: &str, value: f64, target: f64) -> Self {
        Self { target: Some(Target::AtMost(target)), ..Self::plain(name, value) }
    }

    pub fn is_met(&self) -> bool {
        match self.target {
            Some(Target::AtLeast(target)) => self.value >= target,
            Some(Target::AtMost(target)) => self.value <= target,
            None => true,
        }
    }

    pub fn target_in_words(&self) -> String {
        match self.target {
            Some(Target::AtLeast(target)) => format!("at least {target}"),
            Some(Target::AtMost(target)) => format!("at most {target}"),
            None => String::new(),
        }
    }
}

impl Outcome {
    pub fn all_findings(&self) -> impl Iterator<Item = &Finding> {
        self.findings.iter().chain(self.turns.iter().flat_map(|turn| &turn.findings))
    }

    pub fn faults(&self) -> impl Iterator<Item = &str> {
        self.all_findings().filter_map(|finding| finding.fault.as_deref())
    }

    pub fn passed(&self) -> bool {
        self.faults().next().is_none()
    }

    pub fn lines(&self) -> impl Iterator<Item = &str> {
        self.turns.iter().map(Turn::shown)
    }
}

impl Scorecard {
    /// Why the run fails. Empty when it passes.
    pub fn regressions(&self) -> Vec<String> {
        let mut found = Vec::new();
        for suite in &self.suites {
            let same_cases = self.earlier_suite(suite).is_some_and(|earlier| {
                earlier.cases.iter().map(|case| &case.id).eq(suite.cases.iter().map(|case| &case.id))
            });
            for metric in &suite.metrics {
                let Metric { name, value, target } = metric;
                let comparable = same_cases && !matches!(target, Some(Target::AtMost(_)));
                let fell = |before: &f64| comparable && *before <= 1.0 && before - value > TOLERANCE;
                if !metric.is_met() {
                    found.push(format!("{name} is {value:.3}, and must be {}", metric.target_in_words()));
                } else if let Some(before) = self.before(suite, metric).filter(fell) {
                    found.push(format!("{name} fell from {before:.3} to {value:.3}"));
                }
            }
        }
        let broken = self.changes().iter().filter(|changed| changed.change == Change::Broken).count();
        found.extend((broken > 0).then(|| format!("cases that passed before and fail now: {broken}")));
        found
    }

    pub fn cases(&self) -> impl Iterator<Item = &Outcome> {
        self.suites.iter().flat_map(|suite| &suite.cases)
    }

    /// The playbooks and prompts that wrote the openers.
    pub fn versions(&self) -> BTreeSet<&str> {
        self.cases().map(|case| case.version.as_str()).filter(|version| !version.is_empty()).collect()
    }

    /// The metric's value in the earlier run.
    pub fn before(&self, suite: &Suite, metric: &Metric) -> Option<f64> {
        Some(self.earlier_suite(suite)?.metrics.iter().find(|earlier| earlier.name == metric.name)?.value)
    }

    /// The cases of both runs that differ, the broken ones first.
    pub fn changes(&self) -> Vec<Changed<'_>> {
        let compare = |after| {
            let after: &Outcome = after;
            let before = self.earlier.as_ref()?.cases().find(|before| before.id == after.id)?;
            let change = match (before.passed(), after.passed()) {
                (true, false) => Change::Broken,
                (false, true) => Change::Fixed,
                _ if before.lines().ne(after.lines()) => Change::Reworded,
                _ => return None,
            };
            Some(Changed { change, before, after })
        };
        let mut changes: Vec<_> = self.cases().filter_map(compare).collect();
        changes.sort_by_key(|changed| changed.change);
        changes
    }

    fn earlier_suite(&self, suite: &Suite) -> Option<&Suite> {
        self.earlier.as_ref()?.suites.iter().find(|earlier| earlier.name == suite.name)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::checks::Check;

    fn card(score: f64, passes: &[bool], earlier: Option<Scorecard>) -> Scorecard {
        let case = |(index, passed): (usize, &bool)| Outcome {
            id: index.to_string(),
            findings: vec![Check::ReferenceFact.that(*passed, "lacks it")],
            ..Outcome::default()
        };
        let cases = passes.iter().enumerate().map(case).collect();
        let suite = Suite { name: "golden".into(), metrics: vec![Metric::at_least("rubric", score, 0.5)], cases };
        Scorecard { suites: vec![suite], notes: Vec::new(), earlier: earlier.map(Box::new) }
    }

    #[test]
    fn a_missed_target_a_fallen_score_and_a_broken_case_are_each_a_regression() {
        let after = |score, passes: &[bool]| card(score, passes, Some(card(0.8, &[true, false], None))).regressions();
        assert_eq!(after(0.78, &[true, true]), [""; 0]);
        assert_eq!(after(0.4, &[true, false]), ["rubric is 0.400, and must be at least 0.5"]);
        assert_eq!(after(0.7, &[true, false]), ["rubric fell from 0.800 to 0.700"]);
        assert_eq!(after(0.8, &[false, true]), ["cases that passed before and fail now: 1"]);
        assert_eq!(after(0.7, &[true]), [""; 0], "means over different cases are not compared");
    }
}
