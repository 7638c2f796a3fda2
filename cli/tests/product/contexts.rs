//! `POST /v1/context`, and bad requests to any route.

use reqwest::Method;
use serde_json::json;

use crate::harness::{NOW, Vera, answer};

#[tokio::test]
async fn versions_only_move_forward() {
    let vera = Vera::serve(&[]);
    let first = vera.push("merchant", "m", 5, &json!({"a": 1, "b": 2})).await;
    let respaced = r#"{"scope": "merchant", "context_id": "m", "version": 5, "payload": { "b": 2,  "a": 1 }}"#;
    assert_eq!(answer(vera.request(Method::POST, "/v1/context").body(respaced)).await, first);
    for (version, payload) in [(4, json!({"a": 1, "b": 2})), (5, json!({"a": 2}))] {
        let (status, refusal) = vera.push("merchant", "m", version, &payload).await;
        assert_eq!(
            (status, &refusal["reason"], &refusal["current_version"]),
            (409, &json!("stale_version"), &json!(5))
        );
    }
    assert_eq!(vera.push("merchant", "m", 6, &json!({})).await.0, 200);
    assert_eq!(vera.push("customer", "m", 1, &json!({})).await.0, 200);
    let loaded = json!({"category": 0, "merchant": 1, "customer": 1, "trigger": 0});
    assert_eq!(vera.get("/v1/healthz").await.1["contexts_loaded"], loaded);
}

#[tokio::test]
async fn a_bad_push_names_its_field_and_changes_nothing() {
    let vera = Vera::serve(&[]);
    let push = |field: &str, value: &str| {
        let fields = [("scope", "\"merchant\""), ("context_id", "\"m\""), ("version", "1"), ("payload", "{}")];
        let fields =
            fields.iter().filter(|(name, _)| *name != field).chain(&[(field, value)]).copied().collect::<Vec<_>>();
        format!(
            "{{{}}}",
            fields.iter().map(|(name, value)| format!("\"{name}\":{value}")).collect::<Vec<_>>().join(",")
        )
    };
    let deep = format!("{{\"a\":{}{}}}", "[".repeat(10_000), "]".repeat(10_000));
    let large = json!({"notes": "x".repeat(600_000)}).to_string();
    let cases = [
        ("scope", "\"planet\"", 400),
        ("context_id", "\" \"", 400),
        ("version", "1.5", 400),
        ("delivered_at", "\"yesterday\"", 400),
        ("payload", "[]", 400),
        ("payload", r#"{"name": "\ud800"}"#, 400),
        ("payload", &deep, 400),
        ("payload", &large, 413),
    ];
    for (field, value, expected) in cases {
        let (status, refusal) = answer(vera.request(Method::POST, "/v1/context").body(push(field, value))).await;
        assert_eq!((status, &refusal["accepted"]), (expected, &json!(false)), "{field}");
        assert!(refusal["details"].as_str().unwrap().starts_with(field), "{refusal}");
    }
    assert_eq!(vera.get("/v1/healthz").await.1["contexts_loaded"]["merchant"], 0);
}

#[tokio::test]
async fn other_bad_requests_get_json_that_names_the_cause() {
    let vera = Vera::serve(&[]);
    let cases = [
        ("/v1/tick", json!({"now": NOW, "available_triggers": ["a", 7]}), 400, "available_triggers[1]"),
        ("/v1/tick", json!({"available_triggers": []}), 400, "now"),
        ("/v1/tick?dryrun=true", json!({"now": NOW}), 400, "dry_run"),
        ("/v1/reply", json!({"conversation_id": "c", "from_role": "robot"}), 400, "from_role"),
        ("/v1/healthz", json!({}), 405, "method"),
        ("/v2/tick", json!({}), 404, "route"),
    ];
    for (path, body, expected, cause) in cases {
        let (status, refusal) = vera.post(path, &body).await;
        assert!(
            status == expected && refusal["error"]["message"].as_str().unwrap().contains(cause),
            "{path}: {refusal}"
        );
    }
}
