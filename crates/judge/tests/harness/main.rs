//! The harness against small bots on loopback, each with one deliberate fault.
#![expect(clippy::unwrap_used, reason = "a test's helpers fail the test")]

mod bots;

use bots::{Fault, Served};
use serde_json::{Value, json};
use tempfile::TempDir;
use vera_judge::{Model, bot::Bot, harness, world::World};
use vera_llm::Llm;
use wiremock::{Mock, MockServer, Request, ResponseTemplate, matchers::any};

struct Judged {
    out: TempDir,
    scoring: Value,
    bot: Served,
}

impl Judged {
    fn file(&self, name: &str) -> String {
        std::fs::read_to_string(self.out.path().join(name)).unwrap()
    }

    fn failed_checks(&self) -> Vec<&str> {
        let failed =
            self.scoring["checks"].as_array().unwrap().iter().filter(|tally| tally["passed"] != tally["total"]);
        failed.map(|tally| tally["check"].as_str().unwrap()).collect()
    }

    fn offences(&self) -> Vec<&str> {
        self.scoring["offences"].as_array().unwrap().iter().map(|all| all["offence"].as_str().unwrap()).collect()
    }
}

fn world() -> World {
    let merchant = |n| {
        let identity = json!({"name": "Rose Stall", "languages": ["en"]});
        json!({"merchant_id": format!("m{n}"), "category_slug": "florists", "identity": identity, "performance": {"calls": 20}})
    };
    let trigger = |n| {
        let (id, merchant) = (format!("t{n}"), format!("m{}", n % 16));
        json!({"id": id, "kind": "check_in", "merchant_id": merchant, "expires_at": "2026-05-01T00:00:00Z"})
    };
    let (merchants, triggers): (Vec<_>, Vec<_>) = ((0..16).map(merchant).collect(), (0..36).map(trigger).collect());
    let world = json!({"categories": [{"slug": "florists"}], "merchants": merchants, "triggers": triggers});
    World::parse(&world.to_string(), "world").unwrap()
}

async fn judge_with(fault: Fault, model: Option<&Model>, teardown: bool) -> Judged {
    let (bot, out) = (Served::start(fault).await, TempDir::new().unwrap());
    let timeout_ms = if fault == Fault::Hangs { 1000 } else { 30_000 };
    let settings =
        harness::Settings { data: None, out: out.path().into(), seed: 1, now: None, timeout_ms, rate: None, teardown };
    let scoring = harness::run(Bot::new(&bot.url, None).unwrap(), &world(), model, &settings).await.unwrap();
    Judged { out, scoring: json!(scoring), bot }
}

async fn judge(fault: Fault) -> Judged {
    judge_with(fault, None, false).await
}

#[tokio::test]
async fn a_sound_bot_gets_no_penalty_no_rubric_and_no_teardown() {
    let judged = judge(Fault::None).await;
    assert_eq!(judged.failed_checks(), [""; 0]);
    assert_eq!((&judged.scoring["penalty"], &judged.scoring["rubric"]), (&json!(0), &Value::Null));
    let used = judged.scoring["checks"].as_array().unwrap().iter().find(|tally| tally["check"] == "new_context_used");
    assert_eq!(used.unwrap()["total"], 1 + 10 + 5);
    assert_eq!(
        judged.file("conversations.jsonl").lines().count(),
        judged.scoring["conversations"].as_array().unwrap().len()
    );
    assert_eq!(judged.file("context_pushes.jsonl").lines().count(), 17 + 36 + 2 * 16 + 2 * 3);
    for replay in ["auto_reply", "intent_transition", "hostile"] {
        assert!(judged.file(&format!("replay_{replay}.jsonl")).lines().count() >= 3);
    }
    assert!(judged.file("final_report.md").contains("rubric was not scored"));
    assert!(!judged.bot.was_torn_down());
    assert!(judge_with(Fault::None, None, true).await.bot.was_torn_down());
}

#[tokio::test]
async fn each_fault_is_caught_under_its_own_name() {
    let expected: [(Fault, &[&str], &[&str]); 8] = [
        (Fault::Repeats, &["no_repeat"], &["repeat"]),
        (Fault::Invents, &["figures_grounded"], &[]),
        (Fault::NeverEnds, &["leaves_auto_replies", "opt_out_honoured"], &[]),
        (Fault::ForgetsOptOuts, &["opt_out_honoured"], &[]),
        (Fault::KeepsQualifying, &["acts_on_yes"], &[]),
        (Fault::IgnoresUpdates, &["new_context_used"], &[]),
        (Fault::Hangs, &["contract_kept"], &["timeout"]),
        (Fault::Rubbish, &["contract_kept"], &["malformed"]),
    ];
    for (fault, checks, offences) in expected {
        let judged = judge(fault).await;
        assert_eq!((&*judged.failed_checks(), &*judged.offences()), (checks, offences), "{fault:?}");
        assert!((-20..=0).contains(&judged.scoring["penalty"].as_i64().unwrap()));
    }
}

#[tokio::test]
async fn three_failed_probes_end_the_run() {
    let judged = judge(Fault::GoesOffline).await;
    assert_eq!((judged.offences(), &judged.scoring["penalty"]), (vec!["offline"], &json!(-10)));
    assert_eq!(judged.scoring["replays"], json!([]));
}

#[tokio::test]
async fn a_bots_markup_stays_text_in_the_reports() {
    let judged = judge(Fault::WritesMarkup).await;
    let page = judged.file("timeline.html");
    assert!(!page.contains("<script") && page.contains("alert(1)"));
    assert!(judged.file("final_report.md").starts_with("# Judge's report: `<script>alert(1)</script>`"));
}

#[tokio::test]
async fn a_model_plays_the_people_and_marks_the_rubric() {
    let provider = MockServer::start().await;
    let answer = |request: &Request| {
        let asked = String::from_utf8_lossy(&request.body);
        let content = if asked.contains("category_fit") {
            json!({"reason": "plain", "specificity": 4, "category_fit": 5, "merchant_fit": 6, "decision_quality": 7, "engagement": 8})
        } else if asked.contains("gist") {
            json!({"message": "Tell me more, ji"})
        } else {
            // Out of range for the hostile replay, so that it is left out.
            json!({"reason": "fine", "flow": if asked.contains("useless") { 11 } else { 9 }})
        };
        let choice = json!({"message": {"content": content.to_string()}, "finish_reason": "stop"});
        ResponseTemplate::new(200).set_body_json(json!({"choices": [choice]}))
    };
    Mock::given(any()).respond_with(answer).mount(&provider).await;
    let settings =
        vera_llm::Settings { llm_url: Some(provider.uri()), llm_model: Some("marker".into()), ..Default::default() };
    let model = Model::new(Llm::new(&settings).unwrap().unwrap()).unwrap();

    let judged = judge_with(Fault::None, Some(&model), false).await;
    let rubric = &judged.scoring["rubric"];
    assert_eq!(
        ["messages", "adaptation", "replays", "total"].map(|part| rubric[part].as_f64().unwrap()),
        [30.0, 25.0, 18.0, 73.0]
    );
    assert!(judged.file("conversations.jsonl").contains("Tell me more, ji"));
    assert!(judged.scoring["notes"][0].as_str().unwrap().starts_with("1 model calls failed"));
}
