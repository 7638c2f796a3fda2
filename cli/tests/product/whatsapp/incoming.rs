//! Meta's webhooks.

use futures_util::future::join_all;
use reqwest::Method;
use serde_json::json;

use super::{
    meta::{APP_SECRET, says, sign},
    *,
};
use crate::{harness::answer, parts::Parts};

#[tokio::test]
async fn only_meta_gets_in_and_it_needs_no_api_key() {
    let meta = Meta::start().await;
    let vera = connected(&meta, &["--api-key=not-for-meta"]);
    let verify = async |token: &str| {
        vera.get(&format!("/v1/whatsapp?hub.mode=subscribe&hub.verify_token={token}&hub.challenge=c1158")).await
    };
    assert_eq!(verify("the-verify-token").await, (200, json!("c1158")));
    assert_eq!([verify("another").await.0, vera.get("/v1/whatsapp").await.0], [403, 403]);

    let post = async |body: &str, signature: &str| {
        let request = vera.request(Method::POST, "/v1/whatsapp").header("x-hub-signature-256", signature);
        answer(request.body(body.to_owned())).await.0
    };
    // The same JSON with other spacing is not the same bytes.
    for signature in ["", &sign("another", "{ }"), &sign(APP_SECRET, "{}")] {
        assert_eq!(post("{ }", signature).await, 403);
    }
    assert_eq!(post("{ }", &sign(APP_SECRET, "{ }")).await, 200);
    assert_eq!(post("{", &sign(APP_SECRET, "{")).await, 400);
}

#[tokio::test]
async fn twenty_duplicates_at_two_gateways_are_handled_once() {
    let meta = Meta::start().await;
    let parts = Parts::start(&[&meta.settings()[..], &[("VERA_NO_SCHEDULER", "true")]].concat());
    let gateways = [parts.gateway(), parts.gateway()];
    push_people(&gateways[0]).await;
    let action = open(&gateways[0], "demo_competitor").await;
    meta.message(OWNER, 1).await;
    let yes = says(OWNER, "yes please");
    join_all((0..20).map(|copy| meta.relay(&gateways[copy % 2], yes.clone()))).await;

    // It comes after every copy, in the inbox and in the outbox.
    meta.relay(&gateways[1], says(OWNER, "what does it cost?")).await;
    assert_eq!(turn(&gateways[0], &action, 3).await["message"], "what does it cost?");
    delivery(&gateways[0], &action, 3).await;
    assert_eq!(meta.sent_to(OWNER).len(), 3);
}

#[tokio::test]
async fn every_item_of_a_batch_is_handled_in_the_order_in_which_it_was_written() {
    let (meta, vera) = without_scheduler(&[]).await;
    let action = open(&vera, "demo_competitor").await;
    let opener = meta.message(OWNER, 1).await;
    let mut first = says(OWNER, "who are they?");
    first["timestamp"] = (now() - 5).to_string().into();
    let (second, third) = (says(OWNER, "yes please"), says(OWNER, "make it shorter"));
    let messages = json!([second, {"type": 7}, third, says(CUSTOMER, "hello"), first, second]);
    // Meta's largest webhooks are 3 MB.
    let mut statuses = vec![opener.status("delivered"); 995];
    statuses[0]["padding"] = "x".repeat(2_700_000).into();
    meta.post(&vera, json!({"messages": messages, "statuses": statuses})).await;

    for (number, words) in (2..).zip(["who are they?", "yes please", "make it shorter"]) {
        let turn = turn(&vera, &action, number).await;
        assert_eq!((&turn["message"], &turn["body"]), (&json!(words), &json!(meta.message(OWNER, number).await.text)));
    }
    meta.message(CUSTOMER, 1).await;
    assert_eq!(delivery(&vera, &action, 1).await["status"], "delivered");
}

#[tokio::test]
async fn a_status_never_moves_backwards() {
    let (meta, vera) = without_scheduler(&[]).await;
    let action = open(&vera, "demo_competitor").await;
    let sent = meta.message(OWNER, 1).await;
    for (status, shown) in [("sent", "sent"), ("read", "read"), ("delivered", "read"), ("failed", "read")] {
        meta.post(&vera, json!({"statuses": [sent.status(status)]})).await;
        assert_eq!(delivery(&vera, &action, 1).await["status"], shown);
    }
}

#[tokio::test]
async fn a_sender_may_show_no_phone() {
    let (meta, vera) = without_scheduler(&[]).await;
    meta.relay(&vera, says("IN.stranger", "hello")).await;
    meta.message("IN.stranger", 1).await;

    // A status ties an id to the number that we wrote to.
    let action = open(&vera, "demo_competitor").await;
    let mut status = meta.message(OWNER, 1).await.status("delivered");
    (status["recipient_id"], status["recipient_user_id"]) = (Value::Null, "IN.owner".into());
    meta.post(&vera, json!({"statuses": [status]})).await;
    meta.relay(&vera, says("IN.owner", "STOP")).await;
    assert_eq!(turn(&vera, &action, 2).await["intent"], "opt_out");
}

#[tokio::test]
async fn voice_notes_and_images_get_a_polite_answer() {
    let (meta, vera) = without_scheduler(&[]).await;
    for (phone, kind, word) in [(OTHER_OWNER, "audio", "voice note"), (OWNER, "image", "photo")] {
        let mut message = says(phone, "");
        (message["type"], message[kind]) = (kind.into(), json!({"id": "1037543291543636"}));
        meta.relay(&vera, message).await;
        let answer = meta.message(phone, 1).await.text.to_lowercase();
        assert!(answer.contains(word), "{answer}");
    }
}

#[tokio::test]
async fn a_phone_with_two_roles_answers_what_it_quotes_or_else_the_latest() {
    let (meta, vera) = without_scheduler(&[]).await;
    push_person(&vera, "customer", "demo_c_tanvi", 2, OTHER_OWNER).await;
    let as_owner = open(&vera, "demo_dip").await;
    let quoted = meta.message(OTHER_OWNER, 1).await;
    let as_customer = open(&vera, "demo_recall").await;
    meta.message(OTHER_OWNER, 2).await;

    meta.relay(&vera, says(OTHER_OWNER, "1")).await;
    assert_eq!(turn(&vera, &as_customer, 2).await["intent"], "slot_pick");
    let mut quoting = says(OTHER_OWNER, "yes please");
    quoting["context"] = json!({"id": quoted.id});
    meta.relay(&vera, quoting).await;
    assert_eq!(turn(&vera, &as_owner, 2).await["message"], "yes please");
}

#[tokio::test]
async fn a_number_that_has_changed_hands_no_longer_speaks_for_its_merchant() {
    let (meta, vera) = without_scheduler(&[]).await;
    let action = open(&vera, "demo_competitor").await;
    meta.message(OWNER, 1).await;
    push_person(&vera, "merchant", "demo_m_neemleaf", 2, "915550000009").await;
    meta.relay(&vera, says(OWNER, "yes please")).await;
    assert!(!meta.message(OWNER, 2).await.text.contains("Neemleaf"));
    assert_eq!(transcript(&vera, &action).await["turn_count"], 1);
}
