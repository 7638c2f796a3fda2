//! Worlds of other trades, new kinds and damaged fields, against their model-labelled expectations.

use serde_json::{Value, json};

use crate::harness::{NOW, Vera, run};

const WORLDS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/worlds");

#[test]
fn every_trigger_of_each_world_is_sent_with_its_key_facts_or_held_back() {
    for world in ["services", "trades", "unseen"] {
        let expected: Value =
            serde_json::from_slice(&std::fs::read(format!("{WORLDS}/{world}.expect.json")).unwrap()).unwrap();
        let (_, rows, errors) = run(&["compose", &format!("{WORLDS}/{world}.json"), "--now", NOW, "--out", "-"]);
        assert_eq!(rows.lines().count(), 50, "{errors}");
        for row in rows.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()) {
            let (expected, body) =
                (&expected[row["trigger_id"].as_str().unwrap()], row["body"].as_str().unwrap().to_lowercase());
            let says = |phrase: &Value| body.contains(&phrase.as_str().unwrap().to_lowercase());
            let listed = |field: &str| expected[field].as_array().into_iter().flatten();
            let as_expected = match expected["send"].as_bool() {
                Some(true) => {
                    !body.is_empty() && listed("must_mention").all(|ways| ways.as_array().unwrap().iter().any(says))
                }
                Some(false) => row["send_as"] != "merchant_on_behalf",
                None => true,
            };
            assert!(as_expected && !listed("must_not").any(says), "{row} against {expected}");
        }
    }
}

/// `everyday.jsonl` has an event for nearly every lead in `wording/everyday`, with its English opening.
#[tokio::test]
async fn an_everyday_event_and_its_work_pass_the_guardrail_in_every_language() {
    let vera = Vera::serve(&[]);
    vera.push("category", "shops", 1, &json!({"slug": "shops"})).await;
    let events = std::fs::read_to_string(format!("{WORLDS}/everyday.jsonl")).unwrap();
    for (number, event) in events.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()).enumerate() {
        for language in ["en", "hi-en mix", "hi"] {
            let id = format!("{number}_{}", language.replace(' ', "_"));
            push_event(&vera, &id, &event, language).await;
            let opener = vera.open(&id).await;
            let body = opener["body"].as_str().unwrap();
            assert!(language != "en" || body.contains(event["says"].as_str().unwrap()), "{body} against {event}");
            assert_eq!(vera.reply(&opener, 2, if language == "en" { "yes" } else { "haan" }).await["action"], "send");
            let (_, conversation) =
                vera.get(&format!("/v1/conversations/{}", opener["conversation_id"].as_str().unwrap())).await;
            let mut turns = conversation["turns"].as_array().unwrap().iter();
            assert!(turns.all(|turn| turn["blocked"].get(0).is_none()), "{conversation}");
        }
    }
}

#[tokio::test]
async fn a_peer_average_is_told_in_a_trade_that_is_named_after_a_metric() {
    let vera = Vera::serve(&[]);
    vera.push("category", "dance_classes", 1, &json!({"slug": "dance_classes", "peer_stats": {"avg_calls_30d": 44}}))
        .await;
    let identity = json!({"name": "Taal Studio", "languages": ["en", "hi"], "verified": false});
    let merchant = json!({"category_slug": "dance_classes", "identity": identity, "performance": {"window_days": 30, "calls": 15}});
    vera.push("merchant", "m", 1, &merchant).await;
    vera.push("trigger", "t", 1, &json!({"kind": "gbp_unverified", "merchant_id": "m"})).await;
    let opener = vera.open("t").await;
    assert!(opener["body"].as_str().unwrap().contains("average 44"), "{opener}");
}

/// A merchant, a customer and a trigger, all with this id.
async fn push_event(vera: &Vera, id: &str, event: &Value, language: &str) {
    let identity = json!({"name": "Kite Works", "owner_first_name": "Nalini", "languages": [language]});
    vera.push("merchant", id, 1, &json!({"category_slug": "shops", "identity": identity})).await;
    let consent = json!({"opted_in_at": "2026-01-05", "scope": ["reminders", "updates", "promotional_offers"]});
    let identity = json!({"name": "Kabir", "language_pref": language});
    vera.push("customer", id, 1, &json!({"merchant_id": id, "identity": identity, "consent": consent})).await;
    let customer = (event["to"] == "customer").then_some(id);
    let trigger =
        json!({"kind": event["kind"], "merchant_id": id, "customer_id": customer, "payload": event["payload"]});
    vera.push("trigger", id, 1, &trigger).await;
}
