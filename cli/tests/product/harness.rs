//! Starts the real binary on free ports, and talks to it.

use std::{
    io::{BufRead, BufReader},
    net::TcpListener,
    process::{Child, Command, Output, Stdio},
    time::Duration,
};

use reqwest::{Method, RequestBuilder};
use serde_json::{Value, json};
use tempfile::TempDir;

pub const NOW: &str = "2026-04-26T10:30:00Z";

/// The binary, with none of this machine's settings.
pub fn command(args: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_vera"));
    for (name, _) in
        std::env::vars().filter(|(name, _)| ["VERA_", "OTEL_", "MLFLOW_"].iter().any(|ours| name.starts_with(ours)))
    {
        command.env_remove(name);
    }
    command.args(args);
    command
}

/// Runs a command to its end, giving its exit code, standard output and standard error.
pub fn run(args: &[&str]) -> (i32, String, String) {
    let Output { status, stdout, stderr } = command(args).output().unwrap();
    (status.code().unwrap(), String::from_utf8(stdout).unwrap(), String::from_utf8(stderr).unwrap())
}

/// A process that is killed, as by `kill -9`, when dropped.
pub struct Process(pub Child);

impl Process {
    pub fn signal(&self, name: &str) {
        assert!(Command::new("sh").arg("-c").arg(format!("kill -{name} {}", self.0.id())).status().unwrap().success());
    }

    pub fn kill(&mut self) {
        self.0.kill().unwrap();
        self.0.wait().unwrap();
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.kill();
    }
}

/// Any command that listens: `serve`, `demo` or one part.
pub struct Vera {
    pub process: Process,
    /// `127.0.0.1:PORT`.
    pub address: String,
    /// What it printed before it was ready.
    pub printed: String,
    pub key: Option<String>,
    http: reqwest::Client,
    _scratch: TempDir,
}

impl Vera {
    /// `vera serve`, on a store of its own unless `args` name one.
    pub fn serve(args: &[&str]) -> Self {
        Self::start(command(&[&["serve"], args].concat()))
    }

    /// `vera serve`, with the demo world pushed.
    pub async fn with_demo(args: &[&str]) -> Self {
        let vera = Self::serve(args);
        vera.load_demo().await;
        vera
    }

    pub fn start(mut command: Command) -> Self {
        let scratch = TempDir::new().unwrap();
        command.current_dir(&scratch).env("TMPDIR", scratch.path()).env("VERA_LISTEN", "127.0.0.1:0");
        let mut process = Process(command.stdout(Stdio::piped()).spawn().unwrap());
        let (mut stdout, mut printed) = (BufReader::new(process.0.stdout.as_mut().unwrap()), String::new());
        let address = loop {
            assert!(stdout.read_line(&mut printed).unwrap() > 0, "it stopped before it was ready: {printed}");
            if let Some((_, address)) = printed.split_once("is listening on http://") {
                break address.trim().to_owned();
            }
        };
        let http = vera_runtime::web::client().no_proxy().timeout(Duration::from_secs(60)).build().unwrap();
        Self { process, address, printed, key: None, http, _scratch: scratch }
    }

    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    pub fn request(&self, method: Method, path: &str) -> RequestBuilder {
        let request = self.http.request(method, self.url() + path);
        self.key.iter().fold(request, RequestBuilder::bearer_auth)
    }

    pub async fn get(&self, path: &str) -> (u16, Value) {
        answer(self.request(Method::GET, path)).await
    }

    pub async fn post(&self, path: &str, body: &Value) -> (u16, Value) {
        answer(self.request(Method::POST, path).json(body)).await
    }

    pub async fn push(&self, scope: &str, id: &str, version: i64, payload: &Value) -> (u16, Value) {
        let push =
            json!({"scope": scope, "context_id": id, "version": version, "payload": payload, "delivered_at": NOW});
        self.post("/v1/context", &push).await
    }

    /// Pushes the demo world, whose triggers have ids such as `demo_competitor` and `demo_recall`.
    pub async fn load_demo(&self) {
        let world = demo_world();
        let scopes =
            [("category", "categories"), ("merchant", "merchants"), ("customer", "customers"), ("trigger", "triggers")];
        for ((scope, list), id) in scopes.into_iter().zip(["slug", "merchant_id", "customer_id", "id"]) {
            for context in world[list].as_array().unwrap() {
                assert_eq!(self.push(scope, context[id].as_str().unwrap(), 1, context).await.0, 200);
            }
        }
    }

    /// The whole answer, with `skipped`.
    pub async fn tick_at(&self, now: &str, triggers: &[&str]) -> Value {
        let (status, answer) =
            self.post("/v1/tick?explain=true", &json!({"now": now, "available_triggers": triggers})).await;
        assert_eq!(status, 200, "{answer}");
        answer
    }

    /// The one action that a trigger brings.
    pub async fn open(&self, trigger: &str) -> Value {
        let answer = self.tick_at(NOW, &[trigger]).await;
        answer["actions"].get(0).unwrap_or_else(|| panic!("nothing was sent: {answer}")).clone()
    }

    /// Why a trigger is not sent.
    pub async fn skip_reason(&self, trigger: &str) -> Value {
        self.tick_at(NOW, &[trigger]).await["skipped"][0]["reason"].clone()
    }

    /// Answers an action as its recipient.
    pub async fn reply(&self, action: &Value, turn: u32, message: &str) -> Value {
        let (status, answer) = self.post("/v1/reply", &reply_to(action, turn, message)).await;
        assert_eq!(status, 200, "{answer}");
        answer
    }
}

pub fn reply_to(action: &Value, turn: u32, message: &str) -> Value {
    json!({
        "conversation_id": action["conversation_id"], "merchant_id": action["merchant_id"],
        "customer_id": action["customer_id"], "message": message, "received_at": NOW, "turn_number": turn,
        "from_role": if action["customer_id"].is_null() { "merchant" } else { "customer" },
    })
}

/// The status, and the body as JSON or else as a string.
pub async fn answer(request: RequestBuilder) -> (u16, Value) {
    let response = request.send().await.unwrap();
    let (status, text) = (response.status().as_u16(), response.text().await.unwrap());
    (status, serde_json::from_str(&text).unwrap_or(Value::String(text)))
}

pub fn demo_world() -> Value {
    serde_json::from_str(include_str!("../../demo/world.json")).unwrap()
}

pub fn demo_context(list: &str, id: &str) -> Value {
    let field = if list == "triggers" { "id".into() } else { format!("{}_id", list.trim_end_matches('s')) };
    demo_world()[list].as_array().unwrap().iter().find(|context| context[&field] == id).unwrap().clone()
}

/// Waits for what a worker does in its own time.
pub async fn eventually<T>(what: &str, mut look: impl AsyncFnMut() -> Option<T>) -> T {
    for _ in 0..600 {
        if let Some(found) = look().await {
            return found;
        }
        tokio::time::sleep(Duration::from_millis(100)).await;
    }
    panic!("gave up waiting for {what}");
}

pub fn free_port() -> u16 {
    TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port()
}
