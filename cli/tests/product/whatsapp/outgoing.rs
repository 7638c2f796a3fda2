//! The outbox.

use serde_json::json;

use super::{
    meta::{Fault, says},
    *,
};

#[tokio::test]
async fn a_template_gives_exactly_the_body_and_an_open_window_gives_buttons() {
    let (meta, vera) = without_scheduler(&[]).await;
    let action = open(&vera, "demo_competitor").await;
    let sent = meta.message(OWNER, 1).await;
    assert_eq!((sent.kind.as_str(), &action["body"]), ("template", &json!(sent.text)));

    meta.relay(&vera, says(CUSTOMER, "hello")).await;
    meta.message(CUSTOMER, 1).await;
    let action = open(&vera, "demo_recall").await;
    let sent = meta.message(CUSTOMER, 2).await;
    assert_eq!((sent.kind.as_str(), &action["body"], sent.buttons.len()), ("interactive", &json!(sent.text), 2));

    let mut tap = says(CUSTOMER, "");
    tap["type"] = "interactive".into();
    tap["interactive"] = json!({"type": "button_reply", "button_reply": {"id": "2", "title": sent.buttons[1]}});
    meta.relay(&vera, tap).await;
    assert_eq!(turn(&vera, &action, 2).await["intent"], "slot_pick");
    assert_eq!(vera.get("/v1/tasks").await.1["tasks"][0]["slot"], sent.buttons[1]);
}

#[tokio::test]
async fn a_refusal_is_retried_or_final_by_its_code() {
    let (meta, vera) = without_scheduler(&[]).await;
    meta.plan(OWNER, [Fault::Refuse(130_429), Fault::Refuse(190)]);
    meta.plan(OTHER_OWNER, [Fault::Refuse(131_026)]);
    let (passing, undeliverable) = (open(&vera, "demo_competitor").await, open(&vera, "demo_dip").await);
    assert_eq!(delivery(&vera, &passing, 1).await, json!({"status": "accepted", "reason": null, "error_code": null}));
    let failed = json!({"status": "failed", "reason": null, "error_code": 131_026});
    assert_eq!(delivery(&vera, &undeliverable, 1).await, failed);
    assert_eq!(meta.records().sent.len(), 1);
}

#[tokio::test]
async fn an_opener_falls_back_on_its_template_when_meta_finds_the_window_closed() {
    let (meta, vera) = without_scheduler(&[]).await;
    meta.relay(&vera, says(OWNER, "hello")).await;
    meta.message(OWNER, 1).await;
    meta.plan(OWNER, [Fault::Refuse(131_047)]);
    open(&vera, "demo_competitor").await;
    assert_eq!(meta.message(OWNER, 2).await.kind, "template");
}

#[tokio::test]
async fn a_send_whose_outcome_is_unknown_is_not_repeated_and_a_status_settles_it() {
    let (meta, folder) = (Meta::start().await, tempfile::tempdir().unwrap());
    let data_dir = format!("--data-dir={}", folder.path().display());
    let start = || connected(&meta, &[&data_dir, "--no-scheduler", "--deadline-seconds=4"]);
    let vera = start();
    push_people(&vera).await;
    meta.plan(OTHER_OWNER, [Fault::Hang]);
    let timed_out = open(&vera, "demo_dip").await;
    assert_eq!(delivery(&vera, &timed_out, 1).await["status"], "unknown");

    meta.plan(OWNER, [Fault::Hang]);
    let killed = open(&vera, "demo_competitor").await;
    let sent = meta.message(OWNER, 1).await;
    drop(vera);
    let vera = start();
    assert_eq!(delivery(&vera, &killed, 1).await["status"], "unknown");
    meta.post(&vera, json!({"statuses": [sent.status("delivered")]})).await;
    assert_eq!(delivery(&vera, &killed, 1).await["status"], "delivered");
    assert_eq!(meta.records().sent.len(), 2);
}

#[tokio::test]
async fn quiet_hours_hold_openers_but_not_answers_and_each_is_checked_again_as_it_leaves() {
    let (meta, folder) = (Meta::start().await, tempfile::tempdir().unwrap());
    let data_dir = format!("--data-dir={}", folder.path().display());
    let night = connected(&meta, &[&data_dir, &quiet_now()]);
    push_people(&night).await;
    let (held, stopped) = (open(&night, "demo_competitor").await, open(&night, "demo_recall").await);
    let mut brief = trigger("demo_dip");
    brief["expires_at"] = in_hours(-1).into();
    push_trigger(&night, &trigger("demo_renewal")).await;
    night.push("trigger", "demo_dip", 1, &brief).await;
    let expired = night.tick_at(&in_hours(-2), &["demo_dip"]).await["actions"][0].clone();
    meta.relay(&night, says(CUSTOMER, "STOP")).await;
    meta.relay(&night, says(OWNER, "hello")).await;
    meta.message(OWNER, 1).await;
    metric(&night, r#"vera_jobs_total{queue="answers",outcome="done"}"#).await;
    // They have not seen the opener, so what they wrote is no answer to it.
    let waiting = transcript(&night, &held).await;
    assert_eq!((&waiting["turn_count"], &waiting["turns"][0]["delivery"]["status"]), (&json!(1), &json!("queued")));
    assert_eq!(meta.records().sent.len(), 1);
    drop(night);

    let morning = connected(&meta, &[&data_dir]);
    assert_eq!(held["body"], meta.message(OWNER, 2).await.text);
    assert_eq!(delivery(&morning, &stopped, 1).await["reason"], "opted_out");
    assert_eq!(delivery(&morning, &expired, 1).await["reason"], "expired");
    assert!(meta.message(OTHER_OWNER, 1).await.text.contains("5,400"));
    assert_eq!(meta.records().sent.len(), 3);
}

#[tokio::test]
async fn an_operators_message_is_delivered_while_the_window_is_open() {
    let (meta, vera) = without_scheduler(&[]).await;
    let action = open(&vera, "demo_competitor").await;
    delivery(&vera, &action, 1).await;
    let path = format!("/v1/conversations/{}", text(&action["conversation_id"]));
    vera.post(&format!("{path}/takeover"), &json!({"taken_over": true})).await;
    let say = async |words: &str| vera.post(&format!("{path}/messages"), &json!({"text": words})).await;
    say("Are you there?").await;
    assert_eq!(delivery(&vera, &action, 2).await["reason"], "window_closed");

    meta.relay(&vera, says(OWNER, "who is this?")).await;
    assert_eq!(turn(&vera, &action, 3).await["action"], "wait");
    say("I am from the growth team.").await;
    assert_eq!(meta.message(OWNER, 2).await.text, "I am from the growth team.");
}
