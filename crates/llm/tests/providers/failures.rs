//! Providers that misbehave.

use std::time::Duration;

use futures_util::future::join_all;
use vera_runtime::deadline;

use super::*;

fn hangs() -> ResponseTemplate {
    hello().set_delay(Duration::from_secs(600))
}

#[tokio::test]
async fn each_bad_answer_is_a_named_failure_and_is_not_cached() {
    let cases = [
        (completion(json!({"content": null, "refusal": "No."}), "stop"), Failure::Refused),
        (completion(json!({"content": ""}), "content_filter"), Failure::Refused),
        (completion(json!({"content": format!(r#"{{"body": "{}"}}"#, "la ".repeat(50))}), "length"), Failure::CutOff),
        (says(""), Failure::Unreadable),
        (says("} I cannot help {"), Failure::Unreadable),
        (says(r#"{"body": 7}"#), Failure::Unreadable),
        (ResponseTemplate::new(200).set_body_string("<html>"), Failure::Unreadable),
        (ResponseTemplate::new(200).set_body_bytes(vec![b' '; 3 << 20]), Failure::Unreadable),
        (ResponseTemplate::new(401), Failure::Status(401)),
        (ResponseTemplate::new(307).insert_header("location", "/elsewhere"), Failure::Status(307)),
        (ResponseTemplate::new(500).insert_header("x-should-retry", "false"), Failure::Status(500)),
        (ResponseTemplate::new(429).insert_header("retry-after", "3600"), Failure::Status(429)),
    ];
    for (response, failure) in cases {
        let server = provider(response).await;
        let llm = client(&settings(&server));
        assert_eq!([ask(&llm, "hi").await, ask(&llm, "hi").await], [Err(failure), Err(failure)]);
        assert_eq!(bodies(&server).await.len(), 2, "{failure}");
    }
}

#[tokio::test]
async fn a_busy_provider_is_tried_twice_more() {
    for (status, refusals, expected) in [(429, 2, Ok("Hello".into())), (529, 3, Err(Failure::Status(529)))] {
        let server = provider(hello()).await;
        let busy = ResponseTemplate::new(status).insert_header("retry-after-ms", "5");
        Mock::given(method("POST")).respond_with(busy).up_to_n_times(refusals).with_priority(1).mount(&server).await;
        assert_eq!(ask(&client(&settings(&server)), "hi").await, expected);
        assert_eq!(bodies(&server).await.len(), 3);
    }
}

#[tokio::test]
async fn a_hanging_provider_is_given_up_inside_the_deadline_and_still_costs() {
    let server = provider(hangs()).await;
    let llm = client(&settings(&server));
    let request = deadline::within(Duration::from_secs(3), async {
        let session = llm.session(0.5);
        (ask_of(Tier::Main, &session, "hi").await, session.used())
    });
    let (answer, used) = request.await.unwrap();
    assert_eq!((answer, used.calls, used.failures), (Err(Failure::Timeout), 1, 1));
    assert!(used.cost > 0);
}

#[tokio::test]
async fn nothing_is_asked_in_the_last_second_of_a_request() {
    let server = provider(hello()).await;
    let llm = client(&settings(&server));
    assert_eq!(deadline::within(Duration::from_secs(1), ask(&llm, "hi")).await.unwrap(), Err(Failure::NoTime));
    assert!(bodies(&server).await.is_empty());
}

#[tokio::test]
async fn the_second_provider_answers_with_its_own_key_when_the_first_fails_or_hangs() {
    for response in [ResponseTemplate::new(401), says("rubbish"), hangs()] {
        let (first, second) = (provider(response).await, provider(hello()).await);
        let fallback = Settings { llm_fallback_url: Some(second.uri()), llm_budget_seconds: 4.0, ..settings(&first) };
        assert_eq!(ask(&client(&fallback), "hi").await.unwrap(), "Hello");
        assert!(!second.received_requests().await.unwrap()[0].headers.contains_key("authorization"));
    }
}

#[tokio::test]
async fn five_failures_in_a_row_stop_the_calls() {
    let server = provider(ResponseTemplate::new(403)).await;
    let llm = client(&settings(&server));
    for _ in 0..5 {
        assert_eq!(ask(&llm, "hi").await, Err(Failure::Status(403)));
    }
    assert_eq!(ask(&llm, "hi").await, Err(Failure::BreakerOpen));
    assert_eq!(bodies(&server).await.len(), 5);
}

#[tokio::test]
async fn calls_under_way_are_bounded_and_background_work_gets_a_quarter() {
    for (background, under_way) in [(false, 8), (true, 2)] {
        let server = provider(hangs()).await;
        let llm = client(&Settings { llm_concurrency: 8, llm_budget_seconds: 2.0, ..settings(&server) });
        let session = if background { llm.background_session(1.0) } else { llm.session(1.0) };
        let texts: Vec<_> = (0..12).map(|number| number.to_string()).collect();
        join_all(texts.iter().map(|text| ask_of(Tier::Main, &session, text))).await;
        assert_eq!(bodies(&server).await.len(), under_way);
        assert_eq!(session.used().failures, 12);
    }
}
