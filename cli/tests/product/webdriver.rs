//! Debian's headless Chromium, driven over WebDriver.

use std::{
    io::{BufRead, BufReader},
    process::{Command, Stdio},
};

use futures_util::FutureExt;
use reqwest::Method;
use serde_json::{Value, json};

use crate::harness::{Process, answer, eventually};

pub struct Browser {
    /// The session's address.
    session: String,
    http: reqwest::Client,
}

impl Browser {
    /// Closes the browser afterwards even when `walk` fails, since killing the driver would leave it running.
    pub async fn drive(walk: impl AsyncFnOnce(&Browser)) {
        let mut driver = Process(Command::new("chromedriver").arg("--port=0").stdout(Stdio::piped()).spawn().unwrap());
        let mut printed = BufReader::new(driver.0.stdout.as_mut().unwrap()).lines().map(Result::unwrap);
        let port = printed.find_map(|line| Some(line.split_once("successfully on port ")?.1.replace('.', ""))).unwrap();
        let http = vera_runtime::web::client().no_proxy().build().unwrap();
        let mut browser = Self { session: format!("http://127.0.0.1:{port}/session"), http };
        // Chromium's own sandbox does not start as root, which CI is.
        let args =
            ["--headless", "--no-sandbox", "--disable-dev-shm-usage", "--no-proxy-server", "--window-size=1280,900"];
        let wanted = json!({"goog:chromeOptions": {"args": args}, "goog:loggingPrefs": {"browser": "SEVERE"}});
        let session = browser.post("", json!({"capabilities": {"alwaysMatch": wanted}})).await;
        browser.session += &format!("/{}", session["sessionId"].as_str().unwrap());
        let outcome = std::panic::AssertUnwindSafe(walk(&browser)).catch_unwind().await;
        browser.call(Method::DELETE, "", None).await.unwrap();
        outcome.unwrap_or_else(|failure| std::panic::resume_unwind(failure));
    }

    pub async fn open(&self, url: &str) {
        self.post("/url", json!({"url": url})).await;
    }

    /// Clicks the first link, button or summary with this text or label.
    pub async fn click(&self, words: &str) {
        let path =
            format!("//*[self::a or self::button or self::summary][contains(., '{words}') or @aria-label='{words}']");
        self.post(&format!("{}/click", self.find(&path).await), json!({})).await;
    }

    pub async fn fill(&self, field: &str, text: &str) {
        let field = self.find(&format!("//*[self::input or self::textarea][@name='{field}']")).await;
        self.post(&format!("{field}/value"), json!({"text": text})).await;
    }

    /// Waits until the page's visible text has these words.
    pub async fn sees(&self, words: &str) {
        eventually(&format!("the page to show {words:?}"), async || {
            let text = self.call(Method::GET, &format!("{}/text", self.find("//body").await), None).await.ok()?;
            text.as_str()?.contains(words).then_some(())
        })
        .await;
    }

    /// Waits for an element, and gives its path in the session.
    pub async fn find(&self, xpath: &str) -> String {
        eventually(xpath, async || {
            let found =
                self.call(Method::POST, "/element", Some(json!({"using": "xpath", "value": xpath}))).await.ok()?;
            Some(format!("/element/{}", found.as_object()?.values().next()?.as_str()?))
        })
        .await
    }

    /// What the browser has complained of since it was last asked: failed loads and breaches of the content policy.
    pub async fn errors(&self) -> Value {
        self.post("/se/log", json!({"type": "browser"})).await
    }

    async fn post(&self, path: &str, body: Value) -> Value {
        self.call(Method::POST, path, Some(body)).await.unwrap()
    }

    async fn call(&self, method: Method, path: &str, body: Option<Value>) -> Result<Value, Value> {
        let request = self.http.request(method, format!("{}{path}", self.session));
        let (status, mut answered) = answer(body.iter().fold(request, reqwest::RequestBuilder::json)).await;
        if status == 200 { Ok(answered["value"].take()) } else { Err(answered) }
    }
}
