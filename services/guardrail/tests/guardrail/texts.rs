//! Any text against any evidence.

use proptest::{
    prelude::*,
    sample::{Index, select},
    test_runner::{Config, RngSeed},
};
use serde_json::json;
use vera_domain::numbers::grouped;
use vera_proto::CheckTextRequest;

use crate::{CHECKER, check_text, grounding::labelled, has_flag};

fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..Config::default() }
}

/// Words of the labelled texts, and awkward pieces, in any order.
fn jumble() -> impl Strategy<Value = String> {
    let texts = ["first.txt", "second.txt"].into_iter().flat_map(labelled).map(|case| case.text);
    let words: Vec<String> = texts.flat_map(|text| text.split(' ').map(String::from).collect::<Vec<_>>()).collect();
    let piece =
        prop_oneof![6 => select(words), 1 => "[-+₹%:/.,'\"(\n0-9०-९]{1,6}", 1 => "[0-9]{1,400}", 1 => "\\PC{0,4}"];
    prop::collection::vec((piece, select(&[" ", " ", " ", "", "-"][..])), 0..24)
        .prop_map(|pieces| pieces.into_iter().map(|(piece, gap)| piece + gap).collect())
}

proptest! {
    #![proptest_config(seeded(1500))]

    #[test]
    fn no_text_or_evidence_panics(text in jumble(), name in jumble(), value in jumble(), number: f64, any: String) {
        let evidence = json!({"today": "2026-06-08", name: [value, number, {"status": any, "days": number}], "note": text});
        for text in [&text, &any] {
            let verdict = check_text(text, &evidence.to_string());
            prop_assert!(verdict.supported_claims <= verdict.claims && (0.0..=1.0).contains(&verdict.hallucination_score));
        }
    }
}

proptest! {
    #![proptest_config(seeded(400))]

    #[test]
    fn a_changed_figure_is_caught(views in 1000..90_000_u32, calls in 31..400_u32, price in 40..999_u32, error in 1..30_u32, wording: Index, changed in 0..3_usize) {
        let evidence = json!({"views": views, "calls": calls, "offer": {"title": "Facial", "price": price}}).to_string();
        let wording = wording.get(&[
            "You had {0} views and {1} calls. The facial is ₹{2}.",
            "Aapko {0} views aur {1} calls mile. Facial ₹{2} ka hai.",
            "आपको {0} व्यू और {1} कॉल मिलीं। फेशियल {2} रुपये का है।",
        ]);
        let write = |figures: [u32; 3]| (0..3).fold(wording.to_string(), |text, at| text.replace(&format!("{{{at}}}"), &grouped(figures[at].into())));
        let mut figures = [views, calls, price];
        prop_assert!(check_text(&write(figures), &evidence).passed);
        figures[changed] += error;
        prop_assert!(has_flag(&check_text(&write(figures), &evidence), "hallucination"));
    }
}

#[test]
fn confidence_and_missing_data_warn() {
    let flags = |confidence, evidence: &'static str| {
        let request =
            CheckTextRequest { text: "Sounds good.".into(), evidence: evidence.into(), confidence, llm_paused: false };
        let verdict = CHECKER.text(&request).unwrap();
        assert!(verdict.passed);
        verdict.flags.into_iter().map(|flag| flag.r#type).collect::<Vec<_>>()
    };
    assert_eq!(flags(Some(0.2), r#"{"calls": 3}"#), ["low_confidence"]);
    assert_eq!(flags(Some(0.9), r#"{"calls": 3}"#), ["missing_citation"]);
    assert_eq!(flags(None, "{}"), ["missing_data"]);
}

#[test]
fn evidence_that_is_not_json_is_refused() {
    let refusal = CHECKER.text(&CheckTextRequest { evidence: "{calls".into(), ..Default::default() }).unwrap_err();
    assert!(refusal.message().contains("not JSON"), "{refusal}");
}

#[test]
fn a_claim_is_found_in_large_evidence() {
    let items: Vec<_> = (0..8000).map(|at| json!({"price": 1000 + 7 * at, "sold_on": "2026-01-05"})).collect();
    let evidence = json!({"items": items, "refund_amount": 431}).to_string();
    assert!(check_text("Your refund is ₹431.", &evidence).passed);
    assert!(!check_text("Your refund is ₹432.", &evidence).passed);
}
