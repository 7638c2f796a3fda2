//! A deployment that only pushes contexts.

use serde_json::json;

use super::{meta::says, *};
use crate::{parts::Parts, redis::Redis};

#[tokio::test]
async fn a_pushed_trigger_is_sent_a_reply_is_answered_and_a_stop_holds_across_kills() {
    let (meta, folder) = (Meta::start().await, tempfile::tempdir().unwrap());
    let start = || connected(&meta, &[&format!("--data-dir={}", folder.path().display()), "--deadline-seconds=4"]);
    let vera = start();
    push_people(&vera).await;
    push_trigger(&vera, &trigger("demo_competitor")).await;
    let opener = meta.message(OWNER, 1).await;
    assert!(opener.kind == "template" && opener.text.contains("Ivory Arch Dental"), "{opener:?}");

    // Each kill comes straight after the webhook's 200.
    meta.relay(&vera, says(OWNER, "yes please")).await;
    drop(vera);
    let vera = start();
    let answer = meta.message(OWNER, 2).await;
    assert!(answer.kind != "template" && answer.text.contains("Neemleaf"), "{answer:?}");

    meta.relay(&vera, says(OWNER, "STOP")).await;
    drop(vera);
    let vera = start();
    push_trigger(&vera, &trigger("demo_research")).await;
    metric(&vera, r#"vera_triggers_skipped_total{reason="opted_out"}"#).await;
    push_trigger(&vera, &trigger("demo_dip")).await;
    meta.message(OTHER_OWNER, 1).await;
    assert_eq!(meta.sent_to(OWNER).len(), 2);
}

#[tokio::test]
async fn a_trigger_waits_for_its_merchant_and_then_for_a_phone() {
    let meta = Meta::start().await;
    let vera = connected(&meta, &[]);
    push_trigger(&vera, &trigger("demo_dip")).await;
    metric(&vera, r#"vera_triggers_skipped_total{reason="unknown_merchant"}"#).await;
    push_person(&vera, "merchant", "demo_m_lighthouse", 1, "<phone>").await;
    assert_eq!(skip_reason(&vera, "demo_dip").await, "no_phone");
    push_person(&vera, "merchant", "demo_m_lighthouse", 2, OTHER_OWNER).await;
    assert!(meta.message(OTHER_OWNER, 1).await.text.contains("42%"));
}

#[tokio::test]
async fn a_trigger_waits_for_a_person_to_hand_back() {
    let meta = Meta::start().await;
    let vera = connected(&meta, &[]);
    push_people(&vera).await;
    let first = json!({"conversation_id": "first", "merchant_id": "demo_m_neemleaf"});
    vera.reply(&first, 1, "hello").await;
    vera.post("/v1/conversations/first/takeover", &json!({"taken_over": true})).await;
    push_trigger(&vera, &trigger("demo_competitor")).await;
    metric(&vera, r#"vera_triggers_skipped_total{reason="taken_over"}"#).await;
    vera.post("/v1/conversations/first/takeover", &json!({"taken_over": false})).await;
    // The answer to "hello" went to the caller of /v1/reply, and not to the phone.
    assert!(meta.message(OWNER, 1).await.text.contains("Ivory Arch Dental"));
}

#[tokio::test]
async fn old_data_is_never_sent() {
    let meta = Meta::start().await;
    let vera = connected(&meta, &[]);
    push_people(&vera).await;
    // One expired after it was delivered; the other was delivered after it expired, which a tick would answer.
    vera.push("trigger", "demo_research", 1, &demo_context("triggers", "demo_research")).await;
    push_trigger(&vera, &demo_context("triggers", "demo_competitor")).await;
    metric(&vera, r#"vera_triggers_skipped_total{reason="expired"} 2"#).await;
    metric(&vera, r#"vera_jobs_total{queue="triggers",outcome="done"} 2"#).await;
    assert!(meta.records().sent.is_empty());
}

#[tokio::test]
async fn a_follow_up_goes_out_when_it_is_due() {
    let meta = Meta::start().await;
    let vera = connected(&meta, &[]);
    push_people(&vera).await;
    push_trigger(&vera, &trigger("demo_competitor")).await;
    meta.message(OWNER, 1).await;
    let mut later = says(OWNER, "busy now, message me in 2 hours");
    later["timestamp"] = (now() - 3 * dates::HOUR).to_string().into();
    meta.relay(&vera, later).await;
    let follow_up = meta.message(OWNER, 2).await;
    // They wrote within 24 hours, so it needs no template.
    assert_eq!((follow_up.kind.as_str(), follow_up.buttons.len()), ("interactive", 2), "{follow_up:?}");
}

async fn send_each_trigger_once(meta: &Meta, gateways: &[Vera; 2]) {
    push_people(&gateways[0]).await;
    let phones: Vec<_> = (10..40).map(|number| format!("9155500001{number}")).collect();
    for (phone, gateway) in phones.iter().zip(gateways.iter().cycle()) {
        let (mut merchant, mut trigger) = (demo_context("merchants", "demo_m_lighthouse"), trigger("demo_dip"));
        merchant["identity"]["phone"] = phone.as_str().into();
        [merchant["merchant_id"], trigger["merchant_id"], trigger["id"]] = [(); 3].map(|()| phone.as_str().into());
        gateway.push("merchant", phone, 1, &merchant).await;
        push_trigger(gateway, &trigger).await;
    }
    for phone in &phones {
        meta.message(phone, 1).await;
    }
    assert_eq!(meta.records().sent.len(), phones.len());
}

#[tokio::test]
async fn two_gateways_send_each_trigger_once() {
    let meta = Meta::start().await;
    let parts = Parts::start(&meta.settings());
    send_each_trigger_once(&meta, &[parts.gateway(), parts.gateway()]).await;
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn two_stacks_on_a_redis_cluster_send_each_trigger_once() {
    let (meta, nodes) = (Meta::start().await, Redis::cluster());
    let stacks = [0, 1].map(|node| connected(&meta, &["--redis-url", &nodes[node].url()]));
    send_each_trigger_once(&meta, &stacks).await;
}
