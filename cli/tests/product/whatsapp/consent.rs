//! STOP, START, Meta's marketing switch, and erasure.

use serde_json::json;

use super::{
    meta::{Fault, says},
    *,
};
use crate::{harness::run, parts::Parts};

#[tokio::test]
async fn a_stop_binds_everyone_at_that_phone_until_a_later_start() {
    let (meta, vera) = without_scheduler(&[]).await;
    push_person(&vera, "customer", "demo_c_tanvi", 2, OTHER_OWNER).await;
    let action = open(&vera, "demo_dip").await;
    meta.message(OTHER_OWNER, 1).await;
    // This START was written before the STOP, and arrives after it.
    let mut overtaken = says(OTHER_OWNER, "START");
    overtaken["timestamp"] = (now() - 60).to_string().into();
    meta.relay(&vera, says(OTHER_OWNER, "STOP")).await;
    metric(&vera, r#"vera_jobs_total{queue="inbox",outcome="done"} 1"#).await;
    meta.relay(&vera, overtaken).await;
    metric(&vera, r#"vera_jobs_total{queue="inbox",outcome="done"} 2"#).await;
    assert_eq!(skip_reason(&vera, "demo_renewal").await, "opted_out");
    // It follows the customer to another number.
    push_person(&vera, "customer", "demo_c_tanvi", 3, CUSTOMER).await;
    assert_eq!(skip_reason(&vera, "demo_recall").await, "opted_out");

    meta.relay(&vera, says(OTHER_OWNER, "START")).await;
    metric(&vera, r#"vera_jobs_total{queue="inbox",outcome="done"} 3"#).await;
    assert_eq!(delivery(&vera, &action, 3).await["status"], "accepted");
    open(&vera, "demo_renewal").await;
    open(&vera, "demo_recall").await;
}

#[tokio::test]
async fn a_strangers_stop_holds_when_their_number_is_pushed_later() {
    let (meta, vera) = without_scheduler(&[]).await;
    meta.relay(&vera, says("915550000008", "STOP")).await;
    push_person(&vera, "merchant", "demo_m_neemleaf", 2, "5550000008").await;
    assert_eq!(skip_reason(&vera, "demo_competitor").await, "opted_out");

    // So does that of someone who showed no number until later.
    meta.relay(&vera, says("IN.hidden", "STOP")).await;
    let mut shown = says(OTHER_OWNER, "hello");
    shown["from_user_id"] = "IN.hidden".into();
    meta.relay(&vera, shown).await;
    assert_eq!(skip_reason(&vera, "demo_dip").await, "opted_out");
}

#[tokio::test]
async fn a_stop_holds_while_an_earlier_message_waits_for_the_composer() {
    let meta = Meta::start().await;
    let mut parts = Parts::start(&[&meta.settings()[..], &[("VERA_NO_SCHEDULER", "true")]].concat());
    let gateway = parts.gateway();
    push_people(&gateway).await;
    parts.composer.process.kill();
    meta.post(&gateway, json!({"messages": [says(OWNER, "hello"), says(OWNER, "STOP")]})).await;
    assert_eq!(skip_reason(&gateway, "demo_competitor").await, "opted_out");
}

#[tokio::test]
async fn an_answer_that_a_stop_has_overtaken_is_withheld() {
    let (meta, vera) = without_scheduler(&[]).await;
    let action = open(&vera, "demo_competitor").await;
    meta.message(OWNER, 1).await;
    let earlier = |words| {
        let mut message = says(OWNER, words);
        message["timestamp"] = (now() - 5).to_string().into();
        message
    };
    meta.post(&vera, json!({"messages": [earlier("yes please"), earlier("STOP")]})).await;
    assert_eq!(delivery(&vera, &action, 2).await["reason"], "opted_out");
    meta.relay(&vera, says(OWNER, "who is this?")).await;
    assert_eq!(delivery(&vera, &action, 4).await["status"], "accepted");
}

#[tokio::test]
async fn metas_marketing_stop_holds_marketing_and_lets_service_through() {
    let (meta, vera) = without_scheduler(&[]).await;
    let prefer = async |phone: &str, value: &str| {
        let preference = json!({"wa_id": phone, "category": "marketing_messages", "value": value, "timestamp": now()});
        meta.post(&vera, json!({"user_preferences": [preference]})).await;
    };
    prefer(OWNER, "stop").await;
    prefer(CUSTOMER, "stop").await;
    assert_eq!(skip_reason(&vera, "demo_competitor").await, "no_consent");
    open(&vera, "demo_recall").await;
    meta.message(CUSTOMER, 1).await;
    prefer(OWNER, "resume").await;
    open(&vera, "demo_competitor").await;

    // Error 131050 says the same, whether it answers the send or comes later as a status.
    let mut failed = meta.message(OWNER, 1).await.status("failed");
    failed["errors"] = json!([{"code": 131_050}]);
    meta.post(&vera, json!({"statuses": [failed]})).await;
    assert_eq!(skip_reason(&vera, "demo_research").await, "no_consent");
    meta.plan(OTHER_OWNER, [Fault::Refuse(131_050)]);
    assert_eq!(delivery(&vera, &open(&vera, "demo_dip").await, 1).await["status"], "failed");
    assert_eq!(skip_reason(&vera, "demo_renewal").await, "no_consent");
}

#[tokio::test]
async fn erasure_leaves_no_number_behind_but_a_stopped_one() {
    let (meta, folder) = (Meta::start().await, tempfile::tempdir().unwrap());
    let data_dir = format!("--data-dir={}", folder.path().join("store").display());
    let vera = connected(&meta, &[&data_dir, "--no-scheduler"]);
    push_people(&vera).await;
    let action = open(&vera, "demo_recall").await;
    meta.message(CUSTOMER, 1).await;
    let mut message = says(CUSTOMER, "is there parking?");
    message["from_user_id"] = "IN.customer".into();
    meta.relay(&vera, message).await;
    delivery(&vera, &action, 2).await;
    meta.relay(&vera, says(OTHER_OWNER, "STOP")).await;
    metric(&vera, r#"vera_jobs_total{queue="inbox",outcome="done"} 2"#).await;
    vera.post("/v1/erase", &json!({"merchant_id": "demo_m_neemleaf", "customer_id": "demo_c_tanvi"})).await;
    vera.post("/v1/erase", &json!({"merchant_id": "demo_m_lighthouse"})).await;
    push_person(&vera, "merchant", "demo_m_neemleaf", 2, OTHER_OWNER).await;
    assert_eq!(skip_reason(&vera, "demo_competitor").await, "opted_out");
    drop(vera);

    let backup = folder.path().join("backup");
    assert_eq!(run(&["export", &data_dir, backup.to_str().unwrap()]).0, 0);
    let state = String::from_utf8_lossy(&std::fs::read(backup).unwrap()).into_owned();
    assert!(state.contains(OTHER_OWNER));
    assert_eq!(
        ["5550000002", "IN.customer", "demo_c_tanvi", "parking?"].map(|trace| state.contains(trace)),
        [false; 4]
    );
}
