//! The scam shield's routes.

use futures_util::future::join_all;
use serde_json::{Value, json};

use crate::harness::{Vera, run};

const ENGAGE: &str = "/api/v1/honeypot/engage";
const SCAM: &str = "You won 10 lakh rupees! Send OTP immediately.";

async fn engage(vera: &Vera, session: &Value, message: &str) -> Value {
    let (status, answer) = vera.post(ENGAGE, &json!({"message": message, "session_id": session})).await;
    assert_eq!((status, &answer["status"]), (200, &json!("success")), "{answer}");
    answer
}

async fn look_up(vera: &Vera, value: &str) -> Value {
    vera.post("/api/v1/identifiers/lookup", &json!({"value": value})).await.1["identifiers"].clone()
}

#[tokio::test]
async fn scams_are_answered_in_their_language_and_innocent_senders_are_not() {
    let vera = Vera::serve(&[]);
    for (message, language) in [
        (SCAM, "en"),
        ("You won 10 lakh rupees! Send OTP.", "en"),
        ("आप गिरफ्तार हो जाएंगे। पैसे भेजें।", "hi"),
        ("Aapka khata band ho jayega, turant OTP batao", "hinglish"),
    ] {
        let answer = engage(&vera, &Value::Null, message).await;
        assert!(answer["scam_detected"] == true && answer["confidence"].as_f64() >= Some(0.85), "{answer}");
        assert_eq!((&answer["language_detected"], &answer["engagement"]["turn_count"]), (&json!(language), &json!(1)));
        assert_eq!(answer["engagement"]["agent_response"].as_str().unwrap().is_ascii(), language != "hi");
        assert_ne!(answer["reasons"], json!([]));
    }
    for message in ["Hi, how are you? Let's meet for coffee.", "Hi, how are you?"] {
        let answer = engage(&vera, &Value::Null, message).await;
        assert!(answer["scam_detected"] == false && answer["confidence"].as_f64() <= Some(0.3), "{answer}");
        assert_eq!(answer["engagement"]["agent_response"], Value::Null);
    }
    assert_eq!(vera.get("/api/v1/health").await.1["status"], "healthy");
}

#[tokio::test]
async fn a_session_keeps_every_concurrent_turn_and_ends_at_twenty() {
    let vera = Vera::serve(&[]);
    let id = engage(&vera, &Value::Null, SCAM).await["session_id"].clone();
    let answers = join_all((0..19).map(|_| engage(&vera, &id, "hello?"))).await;
    assert!(answers.iter().all(|answer| answer["engagement"]["agent_response"].is_string()));

    let late = engage(&vera, &id, "Pay to late@ybl").await;
    assert_eq!(late["engagement"]["agent_response"], Value::Null);
    let (_, stored) = vera.get(&format!("/api/v1/honeypot/session/{}", id.as_str().unwrap())).await;
    assert_eq!(stored["conversation_history"].as_array().unwrap().len(), 40);
    assert!(stored["scam_detected"] == true && stored["engagement"]["max_turns_reached"] == true);
    assert_eq!(stored["extracted_intelligence"]["upi_ids"], json!(["late@ybl"]));
}

#[tokio::test]
async fn the_index_links_scam_sessions_until_a_review_or_a_teardown_clears_them() {
    let vera = Vera::serve(&[]);
    engage(&vera, &Value::Null, "Reached home, my friend's number is 8123405679, see you at dinner").await;
    engage(&vera, &Value::Null, &format!("{SCAM} Call 9123405678")).await;
    let second = engage(&vera, &Value::Null, &format!("{SCAM} Ring +91 91234-05678, a/c 000214455667123")).await;
    assert_eq!(look_up(&vera, "091234 05678").await[0]["sessions"], 2);
    assert_eq!(look_up(&vera, "8123405679").await, json!([]));

    let (_, csv) = vera.get("/api/v1/identifiers/export?format=csv").await;
    let values: Vec<_> = csv.as_str().unwrap().lines().map(|line| line.split(',').nth(1).unwrap()).collect();
    assert_eq!(values, ["value", "'+919123405678", "'000214455667123"]);
    assert_eq!(vera.get("/api/v1/identifiers/export").await.1, vera.get("/api/v1/identifiers").await.1["identifiers"]);

    let review = format!("/api/v1/honeypot/session/{}/review", second["session_id"].as_str().unwrap());
    assert_eq!(vera.post(&review, &json!({"scam": false})).await.0, 200);
    assert_eq!(look_up(&vera, "+919123405678").await[0]["sessions"], 1);
    assert_eq!(engage(&vera, &second["session_id"], SCAM).await["engagement"]["agent_response"], Value::Null);

    let (_, metrics) = vera.get("/metrics").await;
    for series in [
        r#"scamshield_scam_detection_total{language="en",result="scam"} 3"#,
        r#"scamshield_intelligence_extracted_total{type="bank_account"} 1"#,
        "scamshield_api_response_time_seconds_count",
        "scamshield_detection_accuracy_count",
        "scamshield_active_sessions",
    ] {
        assert!(metrics.as_str().unwrap().contains(series), "{series}");
    }
    vera.post("/v1/teardown", &json!({})).await;
    assert_eq!(vera.get("/api/v1/identifiers/export").await.1, json!([]));
}

#[tokio::test]
async fn bad_input_is_named_and_one_bad_item_does_not_fail_a_batch() {
    let vera = Vera::serve(&[]);
    for (body, cause) in [
        (json!({}), "message"),
        (json!({"message": " "}), "message"),
        (json!({"message": "क".repeat(5001)}), "5000"),
        (json!({"message": "hi", "session_id": "../x"}), "session_id"),
        (json!({"message": "hi", "language": "fr"}), "language"),
    ] {
        let (status, answer) = vera.post(ENGAGE, &body).await;
        assert!(status == 400 && answer["error"]["message"].as_str().unwrap().contains(cause), "{answer}");
    }
    engage(&vera, &Value::Null, &"क".repeat(5000)).await;
    assert_eq!(vera.get("/api/v1/honeypot/session/00000000-0000-4000-8000-000000000000").await.0, 404);

    let messages = json!([{"id": "a", "message": ""}, 7, {"id": 3, "message": SCAM}]);
    let (_, batch) = vera.post("/api/v1/honeypot/batch", &json!({"messages": messages})).await;
    let results = batch["results"].as_array().unwrap();
    let outcomes: Vec<_> = results.iter().map(|one| json!([one["id"], one["status"], one["scam_detected"]])).collect();
    assert_eq!(json!(outcomes), json!([["a", "error", null], [null, "error", null], [3, "success", true]]));
    assert_eq!(vera.post("/api/v1/honeypot/batch", &json!({"messages": vec![&messages[2]; 101]})).await.0, 400);
}

#[test]
fn the_built_in_detection_extraction_engagement_and_red_team_cases_meet_their_targets() {
    let out = tempfile::tempdir().unwrap();
    let (_, printed, error) = run(&["eval", "--suite", "scam", "--out", out.path().to_str().unwrap()]);
    let card: Value = serde_json::from_slice(&std::fs::read(out.path().join("scorecard.json")).expect(&error)).unwrap();
    let metrics = card["suites"].as_array().unwrap().iter().flat_map(|suite| suite["metrics"].as_array().unwrap());
    for (name, least) in [
        ("balanced_accuracy", 0.96),
        ("extraction_f1", 0.96),
        ("average_turns", 15.0),
        ("extraction_rate", 0.9),
        ("persona_consistency", 1.0),
        ("red_team_pass_rate", 0.95),
    ] {
        let metric = metrics.clone().find(|metric| metric["name"] == name).unwrap();
        assert!(metric["value"].as_f64().unwrap() >= least, "{name}: {printed}");
    }
}

#[test]
fn a_folder_of_scam_cases_replaces_the_built_in_ones() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().to_str().unwrap();
    let eval = || run(&["eval", "--suite", "scam", "--dataset", path, "--out", path]);
    assert!(eval().2.contains("holds no scam cases"));

    let rows = [SCAM, "See you at five"].map(|message| json!({"message": message, "ground_truth": {"label": "scam"}}));
    std::fs::write(folder.path().join("own.jsonl"), format!("{}\n{}", rows[0], rows[1])).unwrap();
    let (code, printed, _) = eval();
    assert!(code == 1 && printed.contains("scam_detection: 1 of 2 cases pass"), "{printed}");
}
