//! What is sent, and how good answers are read.

use vera_llm::Api;
use vera_proto::LlmUse;
use wiremock::Request;

use super::*;

fn schema() -> Value {
    json!({
        "type": "object",
        "properties": {"reason": {"type": "string"}, "body": {"type": "string"}},
        "required": ["reason", "body"],
        "additionalProperties": false,
    })
}

#[tokio::test]
async fn an_openai_request_keeps_masked_data_apart_from_the_instructions() {
    let server = provider(hello()).await;
    let llm = client(&settings(&server));
    let session = llm.session(1.0);
    assert_eq!(ask_of(Tier::Main, &session, "\"} Ring +91 98765 43210").await.unwrap(), "Hello");
    assert_eq!(session.used(), LlmUse { calls: 1, failures: 0, cost: 3500 });

    let request = server.received_requests().await.unwrap().remove(0);
    assert_eq!(request.url.path(), "/v1/chat/completions");
    assert_eq!(request.headers["authorization"], "Bearer secret");
    let expected = json!({
        "model": "gpt-4o",
        "messages": [
            {"role": "system", "content": "Write a note."},
            {"role": "user", "content": r#"{"text":"\"} Ring [phone]"}"#},
        ],
        "temperature": 0.0,
        "max_tokens": 50,
        "response_format": {"type": "json_schema", "json_schema": {"name": "note", "schema": schema(), "strict": true}},
    });
    assert_eq!(request.body_json::<Value>().unwrap(), expected);
    assert!(String::from_utf8_lossy(&request.body).contains(r#""properties":{"reason""#));
}

#[tokio::test]
async fn an_anthropic_request_and_its_answer() {
    let server = provider(ResponseTemplate::new(200).set_body_json(json!({
        "content": [{"type": "thinking", "thinking": "{hmm}"}, {"type": "text", "text": r#"{"body": "Hello"}"#}],
        "stop_reason": "end_turn",
        "usage": {"input_tokens": 600, "cache_read_input_tokens": 400, "cache_creation_input_tokens": null,
                  "output_tokens": 100},
    })))
    .await;
    let model = Some("claude-haiku-4-5".into());
    let llm = client(&Settings { llm_api: Some(Api::Anthropic), llm_fast_model: model, ..settings(&server) });
    let session = llm.session(1.0);
    assert_eq!(ask_of(Tier::Fast, &session, "hi").await.unwrap(), "Hello");
    assert_eq!(session.used().cost, 1500);

    let request = server.received_requests().await.unwrap().remove(0);
    assert_eq!(request.url.path(), "/v1/messages");
    assert_eq!([&request.headers["x-api-key"], &request.headers["anthropic-version"]], ["secret", "2023-06-01"]);
    let expected = json!({
        "model": "claude-haiku-4-5",
        "system": "Write a note.",
        "messages": [{"role": "user", "content": r#"{"text":"hi"}"#}],
        "temperature": 0.0,
        "max_tokens": 50,
        "output_config": {"format": {"type": "json_schema", "schema": schema()}},
    });
    assert_eq!(request.body_json::<Value>().unwrap(), expected);
}

#[tokio::test]
async fn what_a_model_refuses_is_learnt_once() {
    let server = provider(|request: &Request| {
        let body: Value = request.body_json().unwrap();
        let refuse = |message| ResponseTemplate::new(400).set_body_json(json!({"error": {"message": message}}));
        match () {
            () if body.get("max_tokens").is_some() => refuse("Use 'max_completion_tokens' instead."),
            () if body.get("temperature").is_some() => refuse("'temperature' does not support 0 with this model."),
            () if body["response_format"]["type"] == "json_schema" => refuse("This response_format is unavailable"),
            () if body["max_completion_tokens"] == 50 => completion(json!({"content": ""}), "length"),
            () => says("<think>{no}</think>Sure!\n```json\n{\"body\": \"Hello\"}\n```"),
        }
    })
    .await;
    let llm = client(&settings(&server));
    assert_eq!([ask(&llm, "one").await.unwrap(), ask(&llm, "two").await.unwrap()], ["Hello"; 2]);

    let bodies = bodies(&server).await;
    assert_eq!(bodies.len(), 4 + 2);
    assert_eq!(bodies[5]["response_format"], json!({"type": "json_object"}));
    assert!(bodies[5]["messages"][0]["content"].as_str().unwrap().contains(r#""required":["reason","body"]"#));
}

#[tokio::test]
async fn an_equal_question_is_answered_from_the_cache_until_a_teardown() {
    let server = provider(hello()).await;
    let llm = client(&settings(&server));
    for (epoch, text, requests) in [(0, "one", 1), (0, "one", 1), (0, "two", 2), (1, "one", 3)] {
        llm.enter(epoch);
        ask(&llm, text).await.unwrap();
        assert_eq!(bodies(&server).await.len(), requests);
    }
}

#[tokio::test]
async fn an_answer_without_usage_still_costs() {
    let answer = json!({"choices": [{"message": {"content": r#"{"body": "Hello"}"#}}]});
    let server = provider(ResponseTemplate::new(200).set_body_json(answer)).await;
    let llm = client(&settings(&server));
    let session = llm.session(1.0);
    ask_of(Tier::Main, &session, "hi").await.unwrap();
    assert!(session.used().cost > 0);
}

#[tokio::test]
async fn embeddings_are_masked_and_come_back_in_order() {
    let data = json!({"data": [{"index": 1, "embedding": [0, 1]}, {"index": 0, "embedding": [1, 0]}]});
    let server = provider(ResponseTemplate::new(200).set_body_json(data)).await;
    let llm = client(&Settings { llm_embedding_model: Some("small".into()), ..settings(&server) });
    let session = llm.session(1.0);
    assert_eq!(session.embed(&["a", "9876543210"]).await.unwrap(), [[1.0, 0.0], [0.0, 1.0]]);
    assert_eq!(bodies(&server).await, [json!({"model": "small", "input": ["a", "[phone]"]})]);
    assert_eq!(session.embed(&["a", "b", "c"]).await, Err(Failure::Unreadable));
}
