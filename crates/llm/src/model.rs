//! One model at one provider: requests, retries and the breaker.

use std::{
    sync::atomic::{AtomicU8, Ordering},
    time::Duration,
};

use reqwest::{Client, RequestBuilder, Url};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::json;
use tokio::time::{Instant, sleep, timeout_at};
use tracing::Instrument;
use vera_domain::{Json, Loose};

use crate::{
    Api, Failure, Session,
    breaker::Breaker,
    meter::{self, Call},
    prices::Price,
    settings::Provider,
    wire::{self, Answer, Chat, Quirks, Tokens},
};

const RETRIES: u32 = 2;
const FIRST_BACKOFF: Duration = Duration::from_millis(200);
/// A request with less time than this would be paid for and then abandoned.
const SHORTEST_TRY: Duration = Duration::from_millis(250);
/// A model that had less time than this is not blamed for missing it.
const FAIR_TRY: Duration = Duration::from_secs(1);
const RESPONSE_BYTES: usize = 2 << 20;

pub struct Model {
    pub name: String,
    pub price: Price,
    pub breaker: Breaker,
    http: Client,
    base: Url,
    api: Api,
    key: Option<String>,
    quirks: AtomicU8,
}

/// A failed try, and what to do about it.
struct Setback {
    failure: Failure,
    next: Next,
}

enum Next {
    GiveUp,
    /// After the wait that the provider asked for, if it did.
    Retry(Option<Duration>),
    /// At once, with the request changed.
    Mend(Quirks),
}

impl From<Failure> for Setback {
    fn from(failure: Failure) -> Self {
        Self { failure, next: if failure == Failure::Unreachable { Next::Retry(None) } else { Next::GiveUp } }
    }
}

impl Model {
    pub fn new(http: Client, provider: &Provider, name: &str, price: Price) -> Self {
        let (base, api, key) = (provider.base.clone(), provider.api, provider.key.clone());
        Self { name: name.into(), price, breaker: Breaker::default(), http, base, api, key, quirks: AtomicU8::new(0) }
    }

    pub fn provider_name(&self) -> &'static str {
        match (self.api, self.base.host_str()) {
            (Api::Anthropic, _) => "anthropic",
            (_, Some("api.groq.com")) => "groq",
            (_, Some("api.deepseek.com")) => "deepseek",
            (_, Some("generativelanguage.googleapis.com")) => "gcp.gemini",
            _ => "openai",
        }
    }

    /// The JSON text of an answer that reads as a `T`.
    pub async fn chat<T: DeserializeOwned>(
        &self,
        session: &Session<'_>,
        chat: &Chat<'_>,
        until: Instant,
    ) -> Result<String, Failure> {
        let path = if self.api == Api::Anthropic { "messages" } else { "chat/completions" };
        let once = |quirks: Quirks| async move {
            let call = Call::start(self, Some(chat.prompt));
            let (mut tokens, body) = (Tokens::default(), chat.request(self.api, &self.name, quirks));
            let sent = chat.prompt.instructions.len() + chat.data.len();
            let response = self.post(path, &body, quirks, until).instrument(call.span.clone()).await;
            let result = response.and_then(|response| {
                let answer = Answer::read(self.api, Loose(&response));
                call.answered(Loose(&response), answer.finish_reason);
                tokens = Tokens::of(Loose(&response), sent, answer.text.len());
                if let Some(failure) = answer.stop {
                    let next = quirks.mend_for_cut_off(&answer, chat.prompt).map_or(Next::GiveUp, Next::Mend);
                    return Err(Setback { failure, next });
                }
                let object = answer.object().filter(|object| serde_json::from_str::<T>(object).is_ok());
                Ok(object.ok_or(Failure::Unreadable)?.to_owned())
            });
            let failure = result.as_ref().err().map(|setback| setback.failure);
            if failure == Some(Failure::Timeout) {
                // Providers bill for a request that we walk away from.
                tokens = Tokens::of(Loose::ABSENT, sent, 0);
            }
            session.spend(call.finish(tokens, failure));
            result
        };
        self.persist(session, until, once).await
    }

    pub async fn embed(&self, session: &Session<'_>, texts: &[String]) -> Result<Vec<Vec<f64>>, Failure> {
        let body = &json!({"model": self.name, "input": texts});
        let once = |quirks| async move {
            let (call, mut tokens) = (Call::start(self, None), Tokens::default());
            let response = self.post("embeddings", body, quirks, session.until).instrument(call.span.clone()).await;
            let result = response.and_then(|response| {
                tokens = Tokens::of(Loose(&response), texts.iter().map(String::len).sum(), 0);
                Ok(wire::embeddings(Loose(&response), texts.len()).ok_or(Failure::Unreadable)?)
            });
            session.spend(call.finish(tokens, result.as_ref().err().map(|setback| setback.failure)));
            result
        };
        self.persist(session, session.until, once).await
    }

    /// Tries until there is an answer, or no reason or time to go on, and tells the breaker how it went.
    async fn persist<T, F>(
        &self,
        session: &Session<'_>,
        until: Instant,
        once: impl Fn(Quirks) -> F,
    ) -> Result<T, Failure>
    where
        F: Future<Output = Result<T, Setback>>,
    {
        let start = Instant::now();
        let time = until.saturating_duration_since(start);
        if time < SHORTEST_TRY {
            return Err(Failure::NoTime);
        }
        if !self.breaker.admits(start) {
            return Err(Failure::BreakerOpen);
        }
        let mut retries = 0;
        let failure = loop {
            let Setback { failure, next } = match once(Quirks(self.quirks.load(Ordering::Relaxed))).await {
                Ok(answer) => {
                    if self.breaker.succeed() {
                        tracing::info!(model = self.name, "the model is answering again");
                        meter::breaker(&self.name, false);
                    }
                    return Ok(answer);
                }
                Err(setback) => setback,
            };
            let wait = match next {
                Next::Mend(quirk) => {
                    self.quirks.fetch_or(quirk.0, Ordering::Relaxed);
                    Duration::ZERO
                }
                Next::Retry(asked) if retries < RETRIES => {
                    retries += 1;
                    asked.unwrap_or_else(|| (FIRST_BACKOFF * retries).mul_f64(0.5 + fastrand::f64()))
                }
                Next::Retry(_) | Next::GiveUp => break failure,
            };
            if wait.saturating_add(SHORTEST_TRY) > until.saturating_duration_since(Instant::now()) {
                break failure;
            }
            sleep(wait).await;
        };
        tracing::warn!(model = self.name, reason = failure.label(), "{failure}");
        // A refusal is about one question, and a late start is our own queue's doing.
        let was_rushed = time < FAIR_TRY.max(session.allowance / 2);
        let blameless = failure == Failure::Refused || (failure == Failure::Timeout && was_rushed);
        if !blameless && self.breaker.fail(Instant::now()) {
            tracing::error!(model = self.name, "{}", Failure::BreakerOpen);
            meter::breaker(&self.name, true);
        }
        Err(failure)
    }

    async fn post(&self, path: &str, body: &impl Serialize, quirks: Quirks, until: Instant) -> Result<Json, Setback> {
        let request = self.request(path).json(body);
        let exchange = async {
            let mut response = request.send().await.map_err(|_| Failure::Unreachable)?;
            let mut bytes = Vec::new();
            while let Some(chunk) = response.chunk().await.map_err(|_| Failure::Unreachable)? {
                if bytes.len() + chunk.len() > RESPONSE_BYTES {
                    return Err(Failure::Unreadable);
                }
                bytes.extend(chunk);
            }
            Ok((response, bytes))
        };
        let (response, bytes) = timeout_at(until, exchange).await.map_err(|_| Failure::Timeout)??;
        let (status, headers) = (response.status().as_u16(), response.headers());
        let next = match status {
            200..300 => return Ok(serde_json::from_slice(&bytes).unwrap_or_default()),
            400 | 422 => quirks.mend_for(&bytes).map_or(Next::GiveUp, Next::Mend),
            _ if wire::is_worth_retrying(status, headers) => Next::Retry(wire::retry_after(headers)),
            _ => Next::GiveUp,
        };
        Err(Setback { failure: Failure::Status(status), next })
    }

    fn request(&self, path: &str) -> RequestBuilder {
        let mut url = self.base.clone();
        url.set_path(&format!("{}/{path}", self.base.path()));
        let request = self.http.post(url);
        match (self.api, &self.key) {
            (Api::Openai, None) => request,
            (Api::Openai, Some(key)) => request.bearer_auth(key),
            (Api::Anthropic, key) => {
                let request = request.header("anthropic-version", "2023-06-01");
                key.iter().fold(request, |request, key| request.header("x-api-key", key))
            }
        }
    }
}
