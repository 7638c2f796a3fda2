//! A stand-in for Meta on loopback: a Graph API that enforces the documented rules, and the sender of its webhooks.

use std::{
    collections::{HashMap, HashSet, VecDeque},
    sync::{Arc, Mutex, MutexGuard},
};

use axum::{
    Json, Router,
    extract::State,
    http::{HeaderMap, StatusCode},
    routing::post,
};
use hmac::{Hmac, KeyInit, Mac};
use reqwest::Method;
use serde_json::{Value, json};
use tokio::net::TcpListener;
use vera_runtime::{Shutdown, clock, web};

use crate::harness::{Vera, answer, eventually, run};

const PHONE_ID: &str = "106540000000001";
pub const TOKEN: &str = "the-access-token";
pub const APP_SECRET: &str = "the-app-secret";

/// A message that Meta accepted.
#[derive(Clone, Debug)]
pub struct Sent {
    pub id: String,
    pub to: String,
    pub kind: String,
    /// As the reader sees it.
    pub text: String,
    pub buttons: Vec<String>,
    callback_data: Value,
}

/// What to do with the next request for an address.
pub enum Fault {
    Refuse(u32),
    /// Accept the message, and never answer.
    Hang,
}

#[derive(Default)]
pub struct Records {
    /// Bodies, by name and language.
    templates: HashMap<(String, String), String>,
    last_wrote: HashMap<String, i64>,
    faults: HashMap<String, VecDeque<Fault>>,
    pub sent: Vec<Sent>,
    /// The codes of the rules that a request broke.
    pub broken: Vec<u32>,
}

pub struct Meta {
    url: String,
    records: Arc<Mutex<Records>>,
}

impl Meta {
    /// It has approved what `vera templates` prints, and nothing else.
    pub async fn start() -> Self {
        let approve = |line| {
            let template: Value = serde_json::from_str(line).unwrap();
            let name = (text(&template["name"]), text(&template["language"]));
            (name, text(&template["components"][0]["text"]))
        };
        let templates = run(&["templates"]).1.lines().map(approve).collect();
        let records = Arc::new(Mutex::new(Records { templates, ..Records::default() }));
        let router =
            Router::new().route(&format!("/v27.0/{PHONE_ID}/messages"), post(send)).with_state(records.clone());
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        Shutdown::default().spawn(web::serve(listener, router, Shutdown::default()));
        Self { url, records }
    }

    /// The variables that connect a Vera to this stand-in.
    pub fn settings(&self) -> [(&str, &str); 8] {
        [
            ("VERA_WHATSAPP_URL", &self.url),
            ("VERA_WHATSAPP_API_VERSION", "v27.0"),
            ("VERA_WHATSAPP_PHONE_ID", PHONE_ID),
            ("VERA_WHATSAPP_TOKEN", TOKEN),
            ("VERA_WHATSAPP_APP_SECRET", APP_SECRET),
            ("VERA_WHATSAPP_VERIFY_TOKEN", "the-verify-token"),
            ("VERA_QUIET_HOURS", "off"),
            ("NO_PROXY", "127.0.0.1"),
        ]
    }

    pub fn records(&self) -> MutexGuard<'_, Records> {
        self.records.lock().unwrap()
    }

    pub fn plan(&self, address: &str, faults: impl IntoIterator<Item = Fault>) {
        self.records().faults.entry(address.into()).or_default().extend(faults);
    }

    pub fn sent_to(&self, address: &str) -> Vec<Sent> {
        self.records().sent.iter().filter(|sent| sent.to == address).cloned().collect()
    }

    /// Waits for an address's message of this number, from 1.
    pub async fn message(&self, address: &str, number: usize) -> Sent {
        eventually(&format!("message {number} to {address}"), async || {
            assert_eq!(self.records().broken, [0; 0], "a request broke Meta's rules");
            self.sent_to(address).get(number - 1).cloned()
        })
        .await
    }

    /// Posts a signed webhook with these `messages`, `statuses` or `user_preferences`.
    pub async fn post(&self, vera: &Vera, mut value: Value) {
        for message in value["messages"].as_array().into_iter().flatten() {
            for address in ["from", "from_user_id"].iter().filter_map(|field| message[field].as_str()) {
                let mut records = self.records();
                let last = records.last_wrote.entry(address.into()).or_default();
                *last = text(&message["timestamp"]).parse::<i64>().unwrap().max(*last);
            }
        }
        value["metadata"] = json!({"phone_number_id": PHONE_ID});
        let entry = json!({"id": "1", "changes": [{"field": "messages", "value": value}]});
        let body = format!("{:#}", json!({"object": "whatsapp_business_account", "entry": [entry]}));
        let request = vera.request(Method::POST, "/v1/whatsapp").header("x-hub-signature-256", sign(APP_SECRET, &body));
        assert_eq!(answer(request.body(body)).await.0, 200);
    }

    pub async fn relay(&self, vera: &Vera, message: Value) {
        self.post(vera, json!({"messages": [message]})).await;
    }
}

impl Sent {
    pub fn status(&self, status: &str) -> Value {
        json!({
            "id": self.id, "status": status, "timestamp": now().to_string(), "recipient_id": self.to,
            "biz_opaque_callback_data": self.callback_data,
        })
    }
}

pub fn now() -> i64 {
    clock::now().as_second()
}

/// A text message that someone writes now.
pub fn says(from: &str, words: &str) -> Value {
    json!({
        "id": format!("wamid.{}", fastrand::u64(..)), "timestamp": now().to_string(), "type": "text",
        "text": {"body": words}, (if from.contains('.') { "from_user_id" } else { "from" }): from,
    })
}

pub fn sign(secret: &str, body: &str) -> String {
    let mac = Hmac::<sha2::Sha256>::new_from_slice(secret.as_bytes()).unwrap().chain_update(body);
    format!("sha256={}", hex::encode(mac.finalize().into_bytes()))
}

pub fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}

async fn send(
    State(records): State<Arc<Mutex<Records>>>,
    headers: HeaderMap,
    Json(request): Json<Value>,
) -> (StatusCode, Json<Value>) {
    let outcome = records.lock().unwrap().take(&headers, &request);
    match outcome {
        Ok(Some(id)) => (StatusCode::OK, Json(json!({"messaging_product": "whatsapp", "messages": [{"id": id}]}))),
        Ok(None) => std::future::pending().await,
        Err(code) => (StatusCode::BAD_REQUEST, Json(json!({"error": {"code": code, "type": "OAuthException"}}))),
    }
}

impl Records {
    fn take(&mut self, headers: &HeaderMap, request: &Value) -> Result<Option<String>, u32> {
        let sent = self.check(headers, request).inspect_err(|code| self.broken.push(*code))?;
        let fault = self.faults.get_mut(&sent.to).and_then(VecDeque::pop_front);
        if let Some(Fault::Refuse(code)) = fault {
            return Err(code);
        }
        self.sent.push(sent.clone());
        Ok(fault.is_none().then_some(sent.id))
    }

    fn check(&self, headers: &HeaderMap, request: &Value) -> Result<Sent, u32> {
        let require = |holds: bool, code: u32| if holds { Ok(()) } else { Err(code) };
        let fits = |text: &str, most: usize| (1..=most).contains(&text.chars().count());
        let (phone, kind) = (text(&request["to"]), text(&request["type"]));
        let to = if phone.is_empty() { text(&request["recipient"]) } else { phone.clone() };
        let callback_data = request["biz_opaque_callback_data"].clone();
        require(web::bears(headers, TOKEN), 190)?;
        require(request["messaging_product"] == "whatsapp" && text(&callback_data).len() <= 512, 100)?;
        require(!to.is_empty() && phone.bytes().all(|byte| byte.is_ascii_digit()), 131_009)?;
        require(kind == "template" || self.last_wrote.get(&to).is_some_and(|at| now() - at < 24 * 3600), 131_047)?;

        let (content, mut buttons) = (&request[&kind], Vec::new());
        let mut body;
        match kind.as_str() {
            "template" => {
                let name = (text(&content["name"]), text(&content["language"]["code"]));
                body = self.templates.get(&name).ok_or(132_001_u32)?.clone();
                let parameters = content["components"][0]["parameters"].as_array().ok_or(132_000_u32)?;
                require(content["components"][0]["type"] == "body", 132_012)?;
                require(parameters.len() == body.matches("{{").count(), 132_000)?;
                for (number, parameter) in (1..).zip(parameters) {
                    let value = text(&parameter["text"]);
                    require(parameter["type"] == "text" && !value.is_empty(), 131_008)?;
                    require(!value.contains(['\n', '\t']) && !value.contains("     "), 132_018)?;
                    body = body.replace(&format!("{{{{{number}}}}}"), &value);
                }
                require(fits(&body, 1024), 132_005)?;
            }
            "interactive" => {
                body = text(&content["body"]["text"]);
                let all = |field: &str| -> Vec<_> {
                    let buttons = content["action"]["buttons"].as_array().into_iter().flatten();
                    buttons.map(|button| text(&button["reply"][field])).collect()
                };
                for (values, most) in [(all("id"), 256), (all("title"), 20)] {
                    let distinct: HashSet<_> = values.iter().filter(|value| fits(value, most)).collect();
                    require(distinct.len() == values.len() && (1..=3).contains(&values.len()), 131_009)?;
                }
                require(content["type"] == "button" && fits(&body, 1024), 131_009)?;
                buttons = all("title");
            }
            _ => {
                body = text(&content["body"]);
                require(kind == "text" && fits(&body, 4096), 100)?;
            }
        }
        Ok(Sent { id: format!("wamid.out{}", self.sent.len()), to, kind, text: body, buttons, callback_data })
    }
}
