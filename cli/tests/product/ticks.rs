//! The send policy, as a tick shows it.

use reqwest::Method;
use serde_json::{Value, json};

use crate::harness::{NOW, Vera, answer, demo_context};

const NEXT_DAY: &str = "2026-04-27T11:00:00Z";

/// Pushes a demo trigger again under another id, with some fields changed.
pub async fn variant(vera: &Vera, of: &str, id: &str, changes: Value) {
    let mut trigger = demo_context("triggers", of);
    (trigger["id"], trigger["suppression_key"]) = (json!(id), json!(id));
    trigger.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    assert_eq!(vera.push("trigger", id, 1, &trigger).await.0, 200);
}

/// Gives each of `count` new merchants one trigger, all with the same suppression key.
async fn crowd(vera: &Vera, count: usize) -> Vec<String> {
    let mut ids = Vec::new();
    for number in 0..count {
        let (merchant, id) = (format!("m{number}"), format!("t{number}"));
        vera.push("merchant", &merchant, 1, &demo_context("merchants", "demo_m_neemleaf")).await;
        let urgency = if number == count - 1 { 5 } else { 2 };
        variant(
            vera,
            "demo_research",
            &id,
            json!({"merchant_id": merchant, "suppression_key": "all", "urgency": urgency}),
        )
        .await;
        ids.push(id);
    }
    ids
}

fn triggers_sent(answer: &Value) -> Vec<&str> {
    answer["actions"].as_array().unwrap().iter().map(|action| action["trigger_id"].as_str().unwrap()).collect()
}

#[tokio::test]
async fn twenty_go_out_most_urgent_first_and_the_rest_when_listed_again() {
    let vera = Vera::with_demo(&[]).await;
    let ids = crowd(&vera, 23).await;
    let ids: Vec<_> = ids.iter().map(String::as_str).collect();
    let (first, second) = (vera.tick_at(NOW, &ids).await, vera.tick_at(NOW, &ids).await);
    assert_eq!(triggers_sent(&first), [&["t22"], &ids[..19]].concat());
    assert_eq!(triggers_sent(&second), ids[19..22]);
    assert_eq!(vera.skip_reason("t0").await, "already_sent");
}

#[tokio::test]
async fn triggers_that_cannot_be_sent_do_not_crowd_out_one_that_can() {
    let vera = Vera::with_demo(&[]).await;
    let ids: Vec<_> = (0..45).map(|number| format!("twin{number}")).collect();
    for id in &ids {
        variant(&vera, "demo_dip", id, json!({"suppression_key": "one"})).await;
    }
    let listed: Vec<_> = ids.iter().map(String::as_str).chain(["demo_spike"]).collect();
    assert_eq!(triggers_sent(&vera.tick_at(NOW, &listed).await), ["twin0", "demo_spike"]);
}

#[tokio::test]
async fn a_trigger_that_expired_while_held_is_dropped_but_a_replay_is_answered() {
    let vera = Vera::with_demo(&[]).await;
    assert_eq!(vera.tick_at("2026-07-01T00:00:00Z", &["demo_competitor"]).await["skipped"][0]["reason"], "expired");
    variant(&vera, "demo_competitor", "old", json!({"expires_at": "2026-04-25T00:00:00Z"})).await;
    vera.open("old").await;
}

#[tokio::test]
async fn the_fourth_unanswered_opener_in_a_day_waits_unless_it_is_urgent() {
    let vera = Vera::with_demo(&[]).await;
    let kinds = ["demo_competitor", "demo_research", "demo_spike", "demo_reviews", "demo_renewal"];
    for (of, urgency) in kinds.into_iter().zip([3, 3, 3, 3, 4]) {
        variant(&vera, of, &of[5..], json!({"merchant_id": "demo_m_neemleaf", "urgency": urgency})).await;
    }
    let answer = vera.tick_at(NOW, &["competitor", "research", "spike", "reviews"]).await;
    assert_eq!((triggers_sent(&answer).len(), &answer["skipped"][0]["reason"]), (3, &json!("frequency_cap")));
    vera.open("renewal").await;
    assert_eq!(triggers_sent(&vera.tick_at(NEXT_DAY, &["reviews"]).await), ["reviews"]);
}

#[tokio::test]
async fn a_customer_is_messaged_only_by_their_own_merchant_and_with_consent() {
    let vera = Vera::with_demo(&[]).await;
    variant(&vera, "demo_recall", "poached", json!({"merchant_id": "demo_m_lighthouse"})).await;
    variant(&vera, "demo_recall", "stranger", json!({"customer_id": "never_pushed"})).await;
    let answer = vera.tick_at(NOW, &["poached", "stranger", "demo_no_consent", "demo_recall"]).await;
    let to_customers = answer["actions"].as_array().unwrap().iter().filter(|action| action["send_as"] != "vera");
    assert_eq!(to_customers.map(|action| &action["customer_id"]).collect::<Vec<_>>(), ["demo_c_tanvi"]);
}

#[tokio::test]
async fn a_dry_run_uses_nothing_up() {
    let vera = Vera::with_demo(&[]).await;
    let (_, preview) =
        vera.post("/v1/tick?dry_run=true", &json!({"now": NOW, "available_triggers": ["demo_dip"]})).await;
    let preview = &preview["actions"][0];
    assert_eq!(vera.get(&format!("/v1/conversations/{}", preview["conversation_id"].as_str().unwrap())).await.0, 404);
    assert_eq!(vera.open("demo_dip").await["body"], preview["body"]);
}

#[tokio::test]
async fn an_idempotency_key_gets_the_first_answer_again_even_in_a_race() {
    let vera = Vera::with_demo(&[]).await;
    let tick = json!({"now": NOW, "available_triggers": crowd(&vera, 23).await});
    let keyed = |key| answer(vera.request(Method::POST, "/v1/tick").header("idempotency-key", key).json(&tick));
    let (first, twin) = tokio::join!(keyed("one"), keyed("one"));
    assert_eq!(triggers_sent(&first.1).len(), 20);
    assert_eq!((&twin, &keyed("one").await), (&first, &first));
    assert_eq!(triggers_sent(&keyed("two").await.1).len(), 3);
}

#[tokio::test]
async fn later_is_followed_up_once_in_a_new_conversation() {
    let vera = Vera::with_demo(&[]).await;
    let opener = vera.open("demo_dip").await;
    assert_eq!(vera.reply(&opener, 2, "busy now, message me in 2 hours").await["wait_seconds"], 7200);
    assert_eq!(vera.tick_at("2026-04-26T12:00:00Z", &[]).await["actions"], json!([]));
    let due = vera.tick_at(NEXT_DAY, &["demo_spike"]).await;
    assert_eq!(triggers_sent(&due), ["demo_spike", "demo_dip"]);
    let follow_up = &due["actions"][1];
    assert_eq!(follow_up["follows"], opener["conversation_id"]);
    assert!(follow_up["conversation_id"] != opener["conversation_id"] && follow_up["body"] != opener["body"]);
    assert_eq!(vera.tick_at(NEXT_DAY, &[]).await["actions"], json!([]));
}

#[tokio::test]
async fn teardown_forgets_contexts_and_what_was_sent() {
    let vera = Vera::with_demo(&[]).await;
    let before = vera.open("demo_dip").await;
    assert_eq!(vera.post("/v1/teardown", &json!({})).await.0, 200);
    assert_eq!(vera.skip_reason("demo_dip").await, "unknown_trigger");
    vera.load_demo().await;
    assert_eq!(vera.open("demo_dip").await["body"], before["body"]);
}
