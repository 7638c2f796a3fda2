//! What the checks found in one text, and the verdict that follows.

use std::{ops::Range, sync::LazyLock};

use vera_proto::{Flag, Named, Severity, Verdict};
use vera_runtime::metrics::Counters;

static TRIGGERS: LazyLock<Counters<2>> =
    LazyLock::new(|| Counters::new("guardrail_triggers", "Flags raised by the guardrail", ["flag_type", "severity"]));

pub const HALLUCINATION: &str = "hallucination";
/// The least score of a text with an unsupported claim: the start of the band that blocks.
const BLOCKING_SCORE: f64 = 0.7;
/// How many characters on each side of a match its snippet shows.
const SNIPPET_MARGIN: usize = 20;
/// More would not help whoever reads the verdict.
const MOST_FLAGS: usize = 50;

pub struct Findings<'a> {
    text: &'a str,
    verdict: Verdict,
}

impl<'a> Findings<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, verdict: Verdict { passed: true, ..Verdict::default() } }
    }

    /// Blocks the text. `bytes` is the part at fault, or empty when it is the whole.
    pub fn error(&mut self, kind: &str, bytes: Range<usize>, detail: impl Into<String>) {
        self.verdict.passed = false;
        self.flag(kind, Severity::Error, bytes, detail.into());
    }

    pub fn warning(&mut self, kind: &str, bytes: Range<usize>, detail: impl Into<String>) {
        self.flag(kind, Severity::Warning, bytes, detail.into());
    }

    pub fn supported(&mut self) {
        self.verdict.claims += 1;
        self.verdict.supported_claims += 1;
    }

    pub fn unsupported(&mut self, bytes: Range<usize>, why: &str) {
        self.verdict.claims += 1;
        let claim: String = self.text.get(bytes.clone()).unwrap_or_default().chars().take(60).collect();
        self.error(HALLUCINATION, bytes, format!("\"{claim}\" {why}"));
    }

    pub fn passed(&self) -> bool {
        self.verdict.passed
    }

    pub fn cites_evidence(&self) -> bool {
        self.verdict.supported_claims > 0
    }

    pub fn verdict(mut self) -> Verdict {
        let Verdict { claims, supported_claims, .. } = self.verdict;
        if supported_claims < claims {
            let unsupported = f64::from(claims - supported_claims) / f64::from(claims);
            self.verdict.hallucination_score = BLOCKING_SCORE + (1.0 - BLOCKING_SCORE) * unsupported;
        }
        self.verdict
    }

    fn flag(&mut self, kind: &str, severity: Severity, bytes: Range<usize>, detail: String) {
        let flags = &mut self.verdict.flags;
        if flags.len() < MOST_FLAGS || flags.iter().all(|flag| flag.r#type != kind) {
            flags.push(Flag {
                r#type: kind.into(),
                severity: severity.into(),
                snippet: snippet(self.text, bytes),
                detail,
            });
        }
    }
}

/// Adds a finished verdict's flags to `guardrail_triggers_total`.
pub fn count(verdict: &Verdict) {
    for flag in &verdict.flags {
        TRIGGERS.add([flag.r#type.clone().into(), flag.severity().name().into()], 1);
    }
}

fn snippet(text: &str, bytes: Range<usize>) -> String {
    let (Some(before), Some(after)) = (text.get(..bytes.start), text.get(bytes.end..)) else { return String::new() };
    let start = before.char_indices().rev().take(SNIPPET_MARGIN).last().map_or(bytes.start, |(at, _)| at);
    let end = after.char_indices().nth(SNIPPET_MARGIN).map_or(text.len(), |(at, _)| bytes.end + at);
    text.get(start..end).filter(|_| !bytes.is_empty()).unwrap_or_default().into()
}
