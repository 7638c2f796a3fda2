#![cfg(test)]

mod drafts;
mod grounding;
mod texts;

use std::sync::LazyLock;

use vera_guardrail::Checker;
use vera_proto::{CheckTextRequest, Verdict};

static CHECKER: LazyLock<Checker> = LazyLock::new(Checker::default);

fn check_text(text: &str, evidence: &str) -> Verdict {
    CHECKER
        .text(&CheckTextRequest { text: text.into(), evidence: evidence.to_owned().into(), ..Default::default() })
        .unwrap()
}

fn has_flag(verdict: &Verdict, kind: &str) -> bool {
    verdict.flags.iter().any(|flag| flag.r#type == kind)
}
