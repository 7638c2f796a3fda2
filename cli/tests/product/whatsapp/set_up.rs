//! The channel is off unless it is meant to be on.

use serde_json::json;

use super::{
    meta::{APP_SECRET, TOKEN},
    *,
};
use crate::harness::run;

#[test]
fn every_mistake_is_named_at_once_and_no_secret_is() {
    let (code, _, errors) = run(&[
        "serve",
        "--whatsapp-phone-id=+91 55500 00000",
        "--whatsapp-token=very secret",
        "--whatsapp-url=http://graph.invalid",
        "--whatsapp-api-version=25",
        "--whatsapp-rate=0",
        "--quiet-hours=night",
        "--task-webhook-url=hooks.invalid/very-secret",
    ]);
    assert_eq!(code, 2);
    let whatsapp = ["phone-id", "token", "app-secret", "verify-token", "url", "api-version", "rate"];
    let others = ["--quiet-hours", "--task-webhook-url", "--task-webhook-secret"].map(String::from);
    for flag in whatsapp.map(|name| format!("--whatsapp-{name}")).into_iter().chain(others) {
        assert!(errors.contains(&flag), "{flag} is not in: {errors}");
    }
    assert!(!errors.contains("very"), "{errors}");
}

#[tokio::test]
async fn help_shows_no_secret() {
    let meta = Meta::start().await;
    let help = command(&["serve", "--help"]).envs(meta.settings()).output().unwrap().stdout;
    let help = String::from_utf8(help).unwrap();
    assert!(help.contains("VERA_WHATSAPP_TOKEN"));
    assert_eq!([TOKEN, APP_SECRET, "the-verify-token"].map(|secret| help.contains(secret)), [false; 3]);
}

#[tokio::test]
async fn teardown_is_refused_while_whatsapp_is_connected() {
    let (_meta, vera) = without_scheduler(&[]).await;
    assert_eq!(vera.post("/v1/teardown", &json!({})).await.0, 409);
    assert_eq!(vera.get("/v1/healthz").await.1["contexts_loaded"]["merchant"], 2);
}

#[tokio::test]
async fn the_challenge_and_the_demo_stay_unconnected_whatever_the_environment_holds() {
    let meta = Meta::start().await;
    for args in [&["serve", "--challenge"][..], &["demo"]] {
        let mut command = command(args);
        command.envs(meta.settings());
        let vera = Vera::start(command);
        assert_eq!(vera.post("/v1/teardown", &json!({})).await.0, 200);
        assert_eq!(vera.get("/v1/whatsapp").await.0, 404);
        push_people(&vera).await;
        open(&vera, "demo_competitor").await;
    }
    assert!(meta.records().sent.is_empty());
}
