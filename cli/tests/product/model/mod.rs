//! The binary with a model behind it, played by a mock provider.

mod judge;
mod openers;
mod replies;

use serde_json::{Value, json};
use wiremock::{Mock, MockServer, Request, ResponseTemplate, matchers::method};

use crate::harness::{NOW, Vera};

/// In English, Hinglish and Hindi, to owners and to customers.
const TRIGGERS: [&str; 6] =
    ["demo_competitor", "demo_recall", "demo_dip", "demo_reviews", "demo_planning", "demo_refill"];

pub struct Provider(MockServer);

impl Provider {
    /// `answer` gets the prompt's name and its data.
    pub async fn start(answer: impl Fn(&str, &Value) -> ResponseTemplate + Send + Sync + 'static) -> Self {
        let server = MockServer::builder().start().await;
        let respond = move |request: &Request| {
            let (prompt, data) = question(request);
            answer(&prompt, &data)
        };
        Mock::given(method("POST")).respond_with(respond).mount(&server).await;
        Self(server)
    }

    pub fn url(&self) -> String {
        self.0.uri()
    }

    /// With the demo world, and no scoring unless `args` bring an embedding model.
    async fn vera(&self, args: &[&str]) -> Vera {
        let url = self.url();
        let mut all = [&["--llm-url", &url, "--llm-model=gpt-4o", "--llm-fast-model=gpt-4o-mini"], args].concat();
        all.extend((!args.contains(&"--llm-embedding-model")).then_some("--no-llm-scores"));
        Vera::with_demo(&all).await
    }

    async fn requests(&self) -> Vec<Request> {
        self.0.received_requests().await.unwrap()
    }

    /// The data of each question that was asked with this prompt.
    async fn asked(&self, prompt: &str) -> Vec<Value> {
        self.requests().await.iter().map(question).filter(|(name, _)| name == prompt).map(|(_, data)| data).collect()
    }
}

fn question(request: &Request) -> (String, Value) {
    let body: Value = request.body_json().unwrap();
    match body["response_format"]["json_schema"]["name"].as_str() {
        Some(name) => (name.into(), serde_json::from_str(body["messages"][1]["content"].as_str().unwrap()).unwrap()),
        None => ("embeddings".into(), body),
    }
}

fn completion(message: Value, finish_reason: &str) -> ResponseTemplate {
    let usage = json!({"prompt_tokens": 1000, "completion_tokens": 100});
    let choice = json!({"message": message, "finish_reason": finish_reason});
    ResponseTemplate::new(200).set_body_json(json!({"choices": [choice], "usage": usage}))
}

fn says(answer: Value) -> ResponseTemplate {
    completion(json!({"content": answer.to_string()}), "stop")
}

fn verdict(score: f64, ungrounded: &[&str]) -> ResponseTemplate {
    says(json!({"grounded_claims": [], "ungrounded_claims": ungrounded, "hallucination_score": score}))
}

fn hangs() -> ResponseTemplate {
    verdict(0.0, &[]).set_delay(std::time::Duration::from_secs(600))
}

/// The draft that the model was given, ending on an exclamation mark.
fn reworded(data: &Value) -> String {
    let draft = data["draft"].as_str().unwrap();
    draft.strip_suffix(['.', '।']).unwrap_or(draft).to_owned() + "!"
}

/// Rewords faithfully, and as a judge passes everything. It refuses to score, which leaves the breaker closed.
pub fn honest(prompt: &str, data: &Value) -> ResponseTemplate {
    match prompt {
        "judge" => verdict(0.0, &[]),
        _ if data["draft"].is_string() => says(json!({"text": reworded(data)})),
        _ => completion(json!({"content": null, "refusal": "No."}), "stop"),
    }
}

async fn actions(vera: &Vera) -> Vec<Value> {
    vera.tick_at(NOW, &TRIGGERS).await["actions"].as_array().unwrap().clone()
}

fn bodies(actions: &[Value]) -> Vec<&str> {
    actions.iter().map(|action| action["body"].as_str().unwrap()).collect()
}

async fn metrics(vera: &Vera) -> String {
    vera.get("/metrics").await.1.as_str().unwrap().to_owned()
}

async fn health(vera: &Vera) -> Value {
    vera.get("/v1/healthz").await.1["llm"].clone()
}
