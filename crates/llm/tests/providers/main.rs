//! The client against mock providers on loopback.
#![cfg(test)]

mod failures;
mod requests;

use serde::Deserialize;
use serde_json::{Value, json};
use vera_llm::{Failure, Llm, Prompt, Question, Schema, Session, Settings, Tier};
use wiremock::{Mock, MockServer, Respond, ResponseTemplate, matchers::method};

#[derive(Debug, Deserialize)]
struct Note {
    body: String,
}

async fn provider(responder: impl Respond + 'static) -> MockServer {
    let server = MockServer::builder().start().await;
    Mock::given(method("POST")).respond_with(responder).mount(&server).await;
    server
}

fn settings(server: &MockServer) -> Settings {
    Settings {
        llm_url: Some(format!("{}/v1", server.uri())),
        llm_model: Some("gpt-4o".into()),
        llm_key: Some("secret".into()),
        ..Settings::default()
    }
}

fn client(settings: &Settings) -> Llm {
    Llm::new(settings).unwrap().unwrap()
}

fn completion(message: Value, finish_reason: &str) -> ResponseTemplate {
    ResponseTemplate::new(200).set_body_json(json!({
        "choices": [{"message": message, "finish_reason": finish_reason}],
        "usage": {"prompt_tokens": 1000, "completion_tokens": 100, "total_tokens": 1100},
    }))
}

fn says(content: &str) -> ResponseTemplate {
    completion(json!({"content": content}), "stop")
}

fn hello() -> ResponseTemplate {
    says(r#"{"body": "Hello"}"#)
}

async fn ask_of(tier: Tier, session: &Session<'_>, text: &str) -> Result<String, Failure> {
    let prompt = Prompt::load("note", "version = 1\nmax_tokens = 50\ninstructions = 'Write a note.'", &[]).unwrap();
    let schema = Schema::object([("reason", Schema::Text), ("body", Schema::Text)]);
    let question = Question { prompt: &prompt, tier, data: &json!({"text": text}), schema: &schema };
    session.ask::<Note>(question).await.map(|note| note.body)
}

async fn ask(llm: &Llm, text: &str) -> Result<String, Failure> {
    ask_of(Tier::Main, &llm.session(1.0), text).await
}

async fn bodies(server: &MockServer) -> Vec<Value> {
    server.received_requests().await.unwrap().iter().map(|request| request.body_json().unwrap()).collect()
}
