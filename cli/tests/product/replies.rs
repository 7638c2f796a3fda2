//! What the ledger does with a reply: opt-outs, retries, tasks, slots, takeovers and erasure.

use futures_util::future::join_all;
use serde_json::{Value, json};

use crate::{
    harness::{Vera, demo_context, eventually, reply_to},
    ticks::variant,
};

fn path(action: &Value, rest: &str) -> String {
    format!("/v1/conversations/{}{rest}", action["conversation_id"].as_str().unwrap())
}

async fn open_tasks(vera: &Vera) -> Vec<Value> {
    vera.get("/v1/tasks").await.1["tasks"].as_array().unwrap().clone()
}

#[tokio::test]
async fn an_opt_out_binds_that_recipient_alone_until_start() {
    let vera = Vera::with_demo(&[]).await;
    let opener = vera.open("demo_competitor").await;
    assert_eq!(vera.reply(&opener, 2, "STOP").await["action"], "end");
    vera.open("demo_recall").await;
    assert_eq!(vera.reply(&opener, 3, "what is my plan?").await["action"], "send");
    assert_eq!(vera.skip_reason("demo_research").await, "opted_out");
    vera.reply(&opener, 4, "START").await;
    vera.open("demo_research").await;
}

#[tokio::test]
async fn an_opt_out_finds_its_sender_when_the_ids_are_null() {
    let vera = Vera::with_demo(&[]).await;
    variant(&vera, "demo_recall", "again", json!({})).await;
    let mut stop = reply_to(&vera.open("demo_recall").await, 2, "stop");
    (stop["merchant_id"], stop["customer_id"]) = (Value::Null, Value::Null);
    assert_eq!(vera.post("/v1/reply", &stop).await.1["action"], "end");
    assert_eq!(vera.skip_reason("again").await, "opted_out");
    vera.open("demo_competitor").await;
}

#[tokio::test]
async fn racing_retries_make_one_turn_and_get_one_answer() {
    let vera = Vera::with_demo(&[]).await;
    let opener = vera.open("demo_competitor").await;
    let answers = join_all((0..8).map(|_| vera.reply(&opener, 2, "yes please"))).await;
    assert!(answers.iter().all(|answer| *answer == answers[0]));
    assert_eq!(vera.get(&path(&opener, "")).await.1["turn_count"], 2);
}

#[tokio::test]
async fn one_slot_goes_to_one_customer_until_the_booking_is_cancelled() {
    let vera = Vera::with_demo(&[]).await;
    let mut openers = Vec::new();
    for id in ["ana", "bina", "chitra", "devi"] {
        vera.push("customer", id, 1, &demo_context("customers", "demo_c_tanvi")).await;
        variant(&vera, "demo_recall", id, json!({"customer_id": id})).await;
        openers.push(vera.open(id).await);
    }
    let bookings =
        async || open_tasks(&vera).await.into_iter().filter(|task| !task["slot"].is_null()).collect::<Vec<_>>();
    join_all(openers[..3].iter().map(|opener| vera.reply(opener, 2, "1"))).await;
    let [booking] = &bookings().await[..] else { panic!("the slot was not given exactly once") };

    let close = format!("/v1/tasks/{}/close", booking["id"].as_str().unwrap());
    assert_eq!(vera.post(&close, &json!({"cancelled": true})).await.1["status"], "cancelled");
    vera.reply(&openers[3], 2, "1").await;
    let [again] = &bookings().await[..] else { panic!("the slot was not freed") };
    assert_eq!((&again["customer_id"], &again["slot"]), (&json!("devi"), &booking["slot"]));

    vera.reply(&openers[3], 3, "sorry, please cancel it").await;
    assert!(bookings().await.is_empty());
    vera.reply(&openers[0], 3, "no").await;
    vera.reply(&openers[0], 4, "1").await;
    assert_eq!(bookings().await[0]["slot"], booking["slot"]);
}

#[tokio::test]
async fn the_bot_is_silent_while_a_person_has_taken_over() {
    let vera = Vera::with_demo(&[]).await;
    let opener = vera.open("demo_competitor").await;
    let note = json!({"text": "This is the account team. Shall we talk at 5?"});
    assert_eq!(vera.post(&path(&opener, "/messages"), &note).await.0, 409);
    vera.post(&path(&opener, "/takeover"), &json!({"taken_over": true})).await;
    assert_eq!(vera.reply(&opener, 2, "yes go ahead").await["action"], "wait");
    assert_eq!(vera.skip_reason("demo_research").await, "taken_over");
    assert_eq!(vera.post(&path(&opener, "/messages"), &note).await.1["by_operator"], true);
    vera.post(&path(&opener, "/takeover"), &json!({"taken_over": false})).await;
    assert_eq!(vera.reply(&opener, 3, "yes go ahead").await["action"], "send");
}

#[tokio::test]
async fn a_sent_message_keeps_its_facts_versions_scores_and_feedback() {
    let vera = Vera::with_demo(&[]).await;
    vera.push("merchant", "demo_m_lighthouse", 7, &demo_context("merchants", "demo_m_lighthouse")).await;
    let opener = vera.open("demo_dip").await;
    vera.post("/v1/feedback", &json!({"conversation_id": opener["conversation_id"], "thumbs": "down"})).await;
    let turn = eventually("scores", async || {
        Some(vera.get(&path(&opener, "")).await.1["turns"][0].clone()).filter(|turn| turn["scores"] != json!({}))
    })
    .await;
    assert_eq!(
        (&turn["body"], &turn["evidence"], &turn["thumbs"]),
        (&opener["body"], &opener["evidence"], &json!("down"))
    );
    assert_ne!(turn["evidence"], json!([]));
    assert_eq!(turn["contexts"][1], json!({"scope": "merchant", "id": "demo_m_lighthouse", "version": 7}));
}

#[tokio::test]
async fn erasure_leaves_nothing_but_the_opt_out() {
    let vera = Vera::with_demo(&[]).await;
    let (theirs, owners) = (vera.open("demo_recall").await, vera.open("demo_competitor").await);
    vera.reply(&theirs, 2, "1").await;
    vera.reply(&theirs, 3, "STOP").await;
    let (_, erased) =
        vera.post("/v1/erase", &json!({"merchant_id": "demo_m_neemleaf", "customer_id": "demo_c_tanvi"})).await;
    assert_eq!(erased, json!({"conversations": 1, "contexts": 2}));
    assert_eq!((vera.get(&path(&theirs, "")).await.0, vera.get(&path(&owners, "")).await.0), (404, 200));
    assert_eq!(open_tasks(&vera).await, [] as [Value; 0]);
    vera.load_demo().await;
    assert_eq!(vera.skip_reason("demo_recall").await, "opted_out");
}

#[tokio::test]
async fn a_yes_under_the_callers_own_conversation_id_counts_once_for_the_opener() {
    let vera = Vera::with_demo(&[]).await;
    let mut opener = vera.open("demo_dip").await;
    for id in ["first", "second"] {
        opener["conversation_id"] = json!(id);
        vera.reply(&opener, 2, "yes please").await;
    }
    assert_eq!(vera.get("/v1/experiments").await.1["arms"][0]["measures"]["accept_rate"]["value"], 1.0);
}
