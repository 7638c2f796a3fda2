//! The cost of checking and scoring one message, on the demo world.

use std::sync::LazyLock;

use divan::Bencher;
use serde_json::{Value, json};
use vera_guardrail::Checker;
use vera_proto::{Candidate, Case, Cases, CheckTextRequest, Document, Fact, Sample};

static WORLD: LazyLock<Value> = LazyLock::new(|| {
    let world = std::fs::read(concat!(env!("CARGO_MANIFEST_DIR"), "/../../cli/demo/world.json"));
    serde_json::from_slice(&world.unwrap_or_default()).unwrap_or_default()
});

const OPENER: &str = "Dr. Ishita, Deccan Periodontal Review (Mar 2026, p.47) ke mutabik four-monthly scaling se diabetic adults \
    mein gum bleeding 31% kam hui. Aapke 73 diabetic patients hain, aur \"Scaling and Polishing @ ₹749\" live hai. 30 din mein \
    31 calls aaye, average se 5 zyada. Patients ke liye note draft kar doon?";

fn main() {
    divan::main();
}

fn document(payload: &Value, digest: u64) -> Document {
    Document { digest, payload: payload.to_string().into(), ..Document::default() }
}

fn case(trigger_digest: u64) -> Case {
    let trigger = json!({"kind": "research_digest", "payload": {"top_item_id": "dent_gum_recall"}, "urgency": 2});
    let (merchant, trigger) = (document(&WORLD["merchants"][0], 1), document(&trigger, trigger_digest));
    Case { category: Some(0), merchant: Some(merchant), trigger: Some(trigger), ..Case::default() }
}

fn cases() -> Cases {
    Cases { now: 1_777_199_400, categories: vec![document(&WORLD["categories"][0], 0)], ..Cases::default() }
}

#[divan::bench]
fn opener(bencher: Bencher) {
    let (checker, cases, case, draft) =
        (Checker::default(), cases(), case(2), Candidate { body: OPENER.into(), llm: false });
    assert!(checker.draft(&cases, &case, &draft, false).passed);
    bencher.bench(|| checker.draft(&cases, &case, &draft, false));
}

/// Parses and indexes its evidence as well.
#[divan::bench]
fn free_text(bencher: Bencher) {
    let request = CheckTextRequest {
        text: "Thanks.".into(),
        evidence: WORLD["merchants"][0].to_string().into(),
        ..Default::default()
    };
    let checker = Checker::default();
    bencher.bench(|| checker.text(&request));
}

#[divan::bench(args = [1_000, 10_000], sample_count = 10)]
fn large_evidence(bencher: Bencher, items: u32) {
    let items: Vec<_> = (0..items).map(|at| json!({"title": "Scaling", "price": at, "on": "2026-01-05"})).collect();
    let request =
        CheckTextRequest { text: OPENER.into(), evidence: json!(items).to_string().into(), ..Default::default() };
    let checker = Checker::default();
    bencher.bench(|| checker.text(&request));
}

#[divan::bench]
fn score(bencher: Bencher) {
    let evidence = ["31%", "73", "Scaling and Polishing @ ₹749", "2,760"]
        .map(|value| Fact { value: value.into(), ..Fact::default() });
    let sample =
        Sample { body: OPENER.into(), question: "research digest".into(), evidence: evidence.into(), verdict: None };
    bencher.bench(|| vera_guardrail::stand_ins(&sample));
}
