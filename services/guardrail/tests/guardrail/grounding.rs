//! The grounding check on labelled texts.

use std::{fs, path::Path};

use crate::{check_text, has_flag};

pub struct Labelled {
    pub evidence: String,
    pub text: String,
    /// `None` when the text is grounded.
    pub fault: Option<String>,
}

pub fn labelled(name: &str) -> Vec<Labelled> {
    let source = fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/grounding").join(name)).unwrap();
    let (mut evidence, mut cases) = ("", Vec::new());
    for line in source.lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
        let (fault, text) = match line.split_at(2) {
            ("+ ", text) => (None, text),
            ("- ", rest) => rest.split_once(": ").map(|(fault, text)| (Some(fault.into()), text)).unwrap(),
            _ => {
                evidence = line;
                continue;
            }
        };
        cases.push(Labelled { evidence: evidence.into(), text: text.replace("\\n", "\n"), fault });
    }
    cases
}

/// Prints each mistake, and the rates.
fn balanced_accuracy(name: &str) -> f64 {
    let [mut grounded, mut faulty] = [(0.0, 0.0); 2];
    for Labelled { evidence, text, fault } in labelled(name) {
        let verdict = check_text(&text, &evidence);
        let is_right = has_flag(&verdict, "hallucination") == fault.is_some();
        let (right, all) = if fault.is_some() { &mut faulty } else { &mut grounded };
        (*right, *all) = (*right + f64::from(is_right), *all + 1.0);
        match fault {
            _ if is_right => {}
            Some(fault) => println!("missed {fault}: {text}"),
            None => {
                println!("false alarm: {text} {:?}", verdict.flags.iter().map(|flag| &flag.detail).collect::<Vec<_>>())
            }
        }
    }
    let accuracy = (grounded.0 / grounded.1 + faulty.0 / faulty.1) / 2.0;
    println!("{name}: passed {grounded:?} grounded, caught {faulty:?} faulty, balanced accuracy {accuracy:.3}");
    accuracy
}

#[test]
fn labelled_texts_are_told_apart() {
    let folder = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/grounding")).unwrap();
    let accuracies: Vec<_> =
        folder.map(|file| balanced_accuracy(file.unwrap().file_name().to_str().unwrap())).collect();
    assert!(!accuracies.is_empty() && accuracies.iter().all(|accuracy| *accuracy >= 0.9), "{accuracies:?}");
}

#[test]
fn a_price_by_weight_is_money_and_not_a_weight() {
    for evidence in [r#"{"item": "paneer", "price_per_kg": 340}"#, r#"{"item": "paneer", "price": 340, "unit": "kg"}"#]
    {
        assert!(!has_flag(&check_text("Paneer is ₹340 now.", evidence), "hallucination"), "{evidence}");
        assert!(has_flag(&check_text("You have 340 kg of paneer.", evidence), "hallucination"), "{evidence}");
    }
}

#[test]
fn a_temperature_ends_a_sentence_and_a_label_claims_no_work() {
    let evidence = r#"{"temp_c": 44, "scheduled_for": "2026-05-04"}"#;
    for text in ["It will be 44°C. Few will come at noon.", "Scheduled for: 4 May."] {
        assert!(!has_flag(&check_text(text, evidence), "hallucination"), "{text}");
    }
    for text in ["Refunded to you.", "Refunded to: your card.", "Cancelled for: 4 May."] {
        assert!(has_flag(&check_text(text, evidence), "hallucination"), "{text}");
    }
}

#[test]
fn a_running_total_has_no_period_and_a_remark_on_others_may_be_quoted() {
    let milestone = r#"{"metric": "review_count", "value_now": 145, "milestone_value": 150}"#;
    let digest = r#"{"summary": "Walk-ins are slow in May. Most gyms over-spend on ads now."}"#;
    for (text, evidence, is_grounded) in [
        ("You're at 145 reviews.", milestone, true),
        ("You reached 145 reviews this month.", milestone, true),
        ("You got 145 reviews this month.", milestone, false),
        ("Is mahine 145 reviews aaye.", r#"{"total_reviews": 145}"#, false),
        ("Most gyms over-spend on ads now.", digest, true),
        ("Most gyms are slow to spend on walk-ins.", digest, false),
    ] {
        assert_eq!(!has_flag(&check_text(text, evidence), "hallucination"), is_grounded, "{text}");
    }
}
