//! A client for the bot contract's routes. Whatever the bot answers becomes a value or a [`Failure`].

use std::{num::NonZeroU32, sync::Arc, time::Duration};

use jiff::Timestamp;
use reqwest::{Method, Url};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use tokio::{sync::Mutex, time::Instant};
use vera_runtime::web;

use crate::world::Context;

/// The contract's limit for one call.
pub const TIMEOUT: Duration = Duration::from_secs(30);
const LARGEST_ANSWER: usize = 8 << 20;

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Failure {
    #[error("`{0}` is not a URL such as http://127.0.0.1:8080")]
    BadUrl(String),
    #[error("no answer in time")]
    Timeout,
    #[error("could not reach the bot: {0}")]
    Unreachable(String),
    /// `body` is the JSON that came with the status, or the start of the text.
    #[error("answered {status}: {body}")]
    Refused { status: u16, body: Value },
    #[error("malformed answer: {0}")]
    Malformed(String),
}

impl From<reqwest::Error> for Failure {
    fn from(error: reqwest::Error) -> Self {
        if error.is_timeout() && !error.is_connect() {
            return Self::Timeout;
        }
        let causes = std::iter::successors(Some(&error as &dyn std::error::Error), |error| error.source());
        Self::Unreachable(causes.last().map(ToString::to_string).unwrap_or_default())
    }
}

/// One proactive message. It serialises as the bot wrote it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Action {
    pub conversation_id: String,
    pub merchant_id: String,
    pub customer_id: Option<String>,
    pub trigger_id: Option<String>,
    pub body: String,
    /// `send_as`, `cta`, `rationale` and whatever else came with it.
    #[serde(flatten)]
    pub rest: Map<String, Value>,
}

impl Action {
    pub fn text(&self, field: &str) -> &str {
        self.rest.get(field).and_then(Value::as_str).unwrap_or_default()
    }

    pub fn role(&self) -> &'static str {
        if self.customer_id.is_some() { "customer" } else { "merchant" }
    }
}

#[derive(Debug, Default)]
pub struct Tick {
    pub actions: Vec<Action>,
    /// Why each of the other actions could not be read.
    pub malformed: Vec<String>,
    /// Only with `explain`.
    pub skipped: Vec<Skipped>,
}

#[derive(Clone, Debug, Deserialize)]
pub struct Skipped {
    pub trigger_id: String,
    pub reason: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Step {
    Send,
    Wait,
    End,
}

impl Step {
    pub fn name(self) -> &'static str {
        ["send", "wait", "end"][self as usize]
    }
}

/// The bot's answer to a reply. A `Send` always has a body.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Move {
    pub action: Step,
    pub body: Option<String>,
    pub wait_seconds: Option<f64>,
    pub rationale: Option<String>,
}

#[derive(Clone)]
pub struct Bot {
    http: reqwest::Client,
    base: String,
    key: Option<String>,
    timeout: Duration,
    local: bool,
    /// The least time between two calls, and when the next may start.
    pace: Option<(Duration, Arc<Mutex<Instant>>)>,
}

impl Bot {
    /// `key` is sent as a bearer token.
    pub fn new(url: &str, key: Option<String>) -> Result<Self, Failure> {
        let parsed = Url::parse(url).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        let parsed = parsed.ok_or_else(|| Failure::BadUrl(url.to_owned()))?;
        let base = parsed.as_str().trim_end_matches('/').trim_end_matches("/v1").to_owned();
        let local = matches!(parsed.host_str(), Some("127.0.0.1" | "localhost" | "[::1]"));
        let http = if local { web::client().no_proxy() } else { web::client() }.build()?;
        Ok(Self { http, base, key, timeout: TIMEOUT, local, pace: None })
    }

    pub fn with_timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    pub fn with_rate(self, per_second: NonZeroU32) -> Self {
        Self { pace: Some((Duration::from_secs(1) / per_second.get(), Arc::new(Mutex::new(Instant::now())))), ..self }
    }

    pub fn is_local(&self) -> bool {
        self.local
    }

    pub async fn get(&self, path: &str) -> Result<Value, Failure> {
        self.call(Method::GET, path, None).await
    }

    pub async fn post(&self, path: &str, body: &Value) -> Result<Value, Failure> {
        self.call(Method::POST, path, Some(body)).await
    }

    /// Gives the acknowledgement. A stale version is `Refused` with 409.
    pub async fn push(&self, context: &Context, delivered_at: Timestamp) -> Result<Value, Failure> {
        let mut envelope = json!(context);
        envelope["delivered_at"] = json!(delivered_at);
        match self.post("/v1/context", &envelope).await? {
            ack if ack["accepted"] == true => Ok(ack),
            body => Err(Failure::Refused { status: 200, body }),
        }
    }

    /// `query` is empty, or Vera's extras, such as `?explain=true&dry_run=true`.
    pub async fn tick(&self, now: Timestamp, triggers: &[&str], query: &str) -> Result<Tick, Failure> {
        let answer =
            self.post(&format!("/v1/tick{query}"), &json!({"now": now, "available_triggers": triggers})).await?;
        let actions = answer["actions"].as_array().ok_or_else(|| Failure::Malformed("no `actions` list".into()))?;
        let mut tick = Tick { skipped: Vec::deserialize(&answer["skipped"]).unwrap_or_default(), ..Tick::default() };
        for action in actions {
            match Action::deserialize(action) {
                Ok(action) if action.body.trim().is_empty() => tick.malformed.push("an empty body".into()),
                Ok(mut action) => {
                    action.customer_id.take_if(|id| id.is_empty());
                    tick.actions.push(action);
                }
                Err(error) => tick.malformed.push(excerpt(&error.to_string())),
            }
        }
        Ok(tick)
    }

    /// Answers `to` as its recipient. The opener is turn 1.
    pub async fn reply(&self, to: &Action, message: &str, turn: usize, at: Timestamp) -> Result<Move, Failure> {
        let request = json!({
            "conversation_id": to.conversation_id, "merchant_id": to.merchant_id, "customer_id": to.customer_id,
            "from_role": to.role(), "message": message, "received_at": at, "turn_number": turn,
        });
        let answer = self.post("/v1/reply", &request).await?;
        let mut answer = Move::deserialize(answer).map_err(|error| Failure::Malformed(excerpt(&error.to_string())))?;
        answer.body.take_if(|body| answer.action != Step::Send || body.trim().is_empty());
        if answer.action == Step::Send && answer.body.is_none() {
            return Err(Failure::Malformed("`send` with an empty body".into()));
        }
        Ok(answer)
    }

    /// A successful answer is always a JSON object.
    async fn call(&self, method: Method, path: &str, body: Option<&Value>) -> Result<Value, Failure> {
        if let Some((gap, next)) = &self.pace {
            let mut next = next.lock().await;
            tokio::time::sleep_until(*next).await;
            *next = Instant::now() + *gap;
        }
        let mut request = self.http.request(method, format!("{}{path}", self.base)).timeout(self.timeout);
        if let Some(key) = &self.key {
            request = request.bearer_auth(key);
        }
        if let Some(body) = body {
            request = request.json(body);
        }
        let mut response = request.send().await?;
        let mut bytes = Vec::new();
        while let Some(chunk) = response.chunk().await? {
            bytes.extend_from_slice(&chunk);
            if bytes.len() > LARGEST_ANSWER {
                return Err(Failure::Malformed("larger than 8 MB".into()));
            }
        }
        let object = serde_json::from_slice(&bytes).ok().filter(Value::is_object);
        let start = || excerpt(&String::from_utf8_lossy(&bytes));
        if response.status().is_success() {
            object.ok_or_else(|| Failure::Malformed(format!("not a JSON object: {:?}", start())))
        } else {
            let body = object.filter(|_| bytes.len() < 2000).unwrap_or_else(|| start().into());
            Err(Failure::Refused { status: response.status().as_u16(), body })
        }
    }
}

fn excerpt(text: &str) -> String {
    text.chars().take(120).collect()
}
