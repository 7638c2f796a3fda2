//! The least bot that the harness finds no fault in, and the ways to spoil it.

use std::{
    collections::{HashMap, HashSet},
    sync::{Arc, Mutex},
};

use axum::{
    Router,
    body::Bytes,
    extract::State,
    http::{StatusCode, Uri},
};
use serde_json::{Value, json};
use tokio::net::TcpListener;
use vera_runtime::{Shutdown, web};

const MARKUP: &str = "<script>alert(1)</script>";
const RUBBISH: [&str; 6] =
    ["", "<html>", "[]", r#"{"action":"dance"}"#, r#"{"action":"send","body":" "}"#, r#"{"action":"send","body":7}"#];

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Fault {
    #[default]
    None,
    Repeats,
    Invents,
    NeverEnds,
    ForgetsOptOuts,
    KeepsQualifying,
    IgnoresUpdates,
    Hangs,
    Rubbish,
    GoesOffline,
    WritesMarkup,
}

#[derive(Default)]
struct Memory {
    fault: Fault,
    contexts: HashMap<String, Value>,
    answered: HashSet<String>,
    opted_out: HashSet<String>,
    replies: usize,
    torn_down: bool,
}

pub struct Served {
    pub url: String,
    memory: Arc<Mutex<Memory>>,
}

impl Served {
    pub async fn start(fault: Fault) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let (url, shutdown) = (format!("http://{}", listener.local_addr().unwrap()), Shutdown::default());
        let memory = Arc::new(Mutex::new(Memory { fault, ..Memory::default() }));
        shutdown.spawn(web::serve(
            listener,
            Router::new().fallback(answer).with_state(memory.clone()),
            shutdown.clone(),
        ));
        Self { url, memory }
    }

    pub fn was_torn_down(&self) -> bool {
        self.memory.lock().unwrap().torn_down
    }
}

async fn answer(State(memory): State<Arc<Mutex<Memory>>>, uri: Uri, body: Bytes) -> Result<String, StatusCode> {
    let answer = memory.lock().unwrap().answer(uri.path(), &serde_json::from_slice(&body).unwrap_or_default());
    match answer {
        Some(answer) => answer,
        None => std::future::pending().await,
    }
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

impl Memory {
    /// Absent when it hangs.
    fn answer(&mut self, path: &str, request: &Value) -> Option<Result<String, StatusCode>> {
        self.replies += usize::from(path == "/v1/reply");
        let answer = match (path, self.fault) {
            ("/v1/healthz", Fault::GoesOffline) if !self.answered.is_empty() => {
                return Some(Err(StatusCode::BAD_GATEWAY));
            }
            ("/v1/healthz", _) => json!({"contexts_loaded": {"merchant": self.contexts.len()}}),
            ("/v1/metadata", _) => json!({"team_name": MARKUP}),
            ("/v1/context", _) => {
                if self.fault != Fault::IgnoresUpdates || request["version"] == 1 {
                    self.contexts.insert(text(&request["context_id"]).into(), request["payload"].clone());
                }
                json!({"accepted": true})
            }
            ("/v1/tick", _) => {
                let listed = request["available_triggers"].as_array().unwrap().iter();
                let mut actions: Vec<_> = listed.filter_map(|id| self.open(text(id))).collect();
                if self.fault == Fault::Rubbish {
                    actions.extend([json!(null), json!({"conversation_id": "c", "merchant_id": "m1", "body": ""})]);
                }
                json!({"actions": actions})
            }
            ("/v1/reply", Fault::Hangs) if self.replies == 1 => return None,
            ("/v1/reply", Fault::Rubbish) => return Some(Ok(RUBBISH[self.replies % RUBBISH.len()].into())),
            ("/v1/reply", _) => self.reply(request),
            _ => {
                self.torn_down = path == "/v1/teardown";
                json!({})
            }
        };
        Some(Ok(answer.to_string()))
    }

    fn open(&mut self, id: &str) -> Option<Value> {
        let trigger = &self.contexts[id];
        let (merchant, customer) = (&trigger["merchant_id"], &trigger["customer_id"]);
        if self.opted_out.contains(&format!("{merchant}{customer}")) || !self.answered.insert(id.into()) {
            return None;
        }
        let context = |id: &str| self.contexts.get(id).unwrap_or(&Value::Null);
        let change = context(text(merchant))["performance"]["delta_7d"]["calls_pct"].as_f64();
        let news = match text(&trigger["kind"]) {
            _ if self.fault == Fault::WritesMarkup => MARKUP.into(),
            "research_digest" => text(&context("florists")["digest"][0]["title"]).into(),
            "perf_dip" | "perf_spike" => change.map(|by| format!("Calls moved {:.0}%", by * 100.0)).unwrap_or_default(),
            "recall_due" => {
                let identity = &context(text(customer))["identity"];
                format!(
                    "{} {}",
                    identity["name"],
                    if identity["language_pref"] == "english" { "is due" } else { "due hai" }
                )
            }
            _ if self.fault == Fault::Invents => "Shops like yours earn ₹48,000 more".into(),
            _ => "Hello".to_owned(),
        };
        Some(json!({
            "conversation_id": id, "merchant_id": merchant, "customer_id": customer, "trigger_id": id,
            "send_as": if customer.is_null() { "vera" } else { "merchant_on_behalf" },
            "body": format!("{news}{} Shall I help?", ".".repeat(self.answered.len())),
            "template_name": "t", "cta": "binary_yes_no", "suppression_key": id, "rationale": MARKUP,
        }))
    }

    fn reply(&mut self, request: &Value) -> Value {
        let message = text(&request["message"]);
        let stop = message.starts_with("Stop") || message.contains("band karo");
        if stop && self.fault != Fault::ForgetsOptOuts {
            self.opted_out.insert(format!("{}{}", request["merchant_id"], request["customer_id"]));
        }
        let body = match self.fault {
            fault if fault != Fault::NeverEnds && (stop || message.contains("team")) => return json!({"action": "end"}),
            Fault::Repeats => "Noted.".into(),
            Fault::KeepsQualifying => format!("Step {}: would you tell me more?", request["turn_number"]),
            _ => format!("Step {} is under way.", request["turn_number"]),
        };
        json!({"action": "send", "body": body})
    }
}
