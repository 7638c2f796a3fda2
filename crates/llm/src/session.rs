//! One request's use of models: its time, its questions and what they cost.

use std::{
    hash::{Hash, Hasher},
    sync::{Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use serde::de::DeserializeOwned;
use serde_json::Value;
use tokio::{
    sync::{Semaphore, SemaphorePermit},
    time::{Instant, timeout_at},
};
use vera_proto::LlmUse;
use xxhash_rust::xxh3::Xxh3;

use crate::{Failure, Prompt, Schema, Shared, mask, meter, wire::Chat};

/// How much of the time a provider gets while another waits behind it.
const FIRST_PROVIDER_SHARE: f64 = 0.6;

#[derive(Clone, Copy, Debug, Hash)]
pub enum Tier {
    /// The model that writes.
    Main,
    /// The cheaper one that judges and reads.
    Fast,
}

pub struct Question<'a> {
    pub prompt: &'a Prompt,
    pub tier: Tier,
    /// Everything that somebody else wrote. It is sent as JSON in a message of its own, with phone numbers masked.
    pub data: &'a Value,
    /// The shape of the answer, which must be an object.
    pub schema: &'a Schema,
}

/// Questions may be asked concurrently. None of them outlasts the session's time.
pub struct Session<'a> {
    shared: &'a Shared,
    background: bool,
    used: Mutex<LlmUse>,
    pub(crate) allowance: Duration,
    pub(crate) until: Instant,
}

impl<'a> Session<'a> {
    pub(crate) fn new(shared: &'a Shared, allowance: Duration) -> Self {
        Self { shared, background: false, used: Mutex::default(), allowance, until: Instant::now() + allowance }
    }

    pub(crate) fn in_background(self) -> Self {
        Self { background: true, ..self }
    }

    /// Equal questions get equal answers for as long as the cache holds them. An answer that does not read as a `T`
    /// is a failure, so put range checks in `T`.
    pub async fn ask<T: DeserializeOwned>(&self, question: Question<'_>) -> Result<T, Failure> {
        let Question { prompt, tier, data, schema } = question;
        let chat = Chat { prompt, schema, data: mask::json(data).to_string() };
        let mut key = Xxh3::new();
        (tier, prompt.id(), &prompt.instructions, &chat.data, schema).hash(&mut key);
        let (key, cache) = (key.finish(), &self.shared.answers);
        let answer = match cache.get(key) {
            Some(answer) => {
                meter::cache_hit(prompt.name);
                answer
            }
            None => {
                let answer = self.counted(prompt.name, self.first_answer::<T>(tier, &chat).await)?;
                // Of two equal questions that were under way together, the first answer stands.
                cache.get_or_derive(key, answer.len(), || answer)
            }
        };
        serde_json::from_str(&answer).map_err(|_| Failure::Unreadable)
    }

    /// One vector for each text, all of one size.
    pub async fn embed(&self, texts: &[&str]) -> Result<Vec<Vec<f64>>, Failure> {
        let model = self.shared.embedder.as_ref().ok_or(Failure::NoModel)?;
        let texts: Vec<_> = texts.iter().map(|text| mask::text(text)).collect();
        let vectors = async {
            let _turn = self.turn().await?;
            model.embed(self, &texts).await
        };
        self.counted("embeddings", vectors.await)
    }

    /// Records that an answer was readable but of no use, so that the fallback shows.
    pub fn discard(&self, purpose: &'static str, reason: &'static str) {
        tracing::warn!(purpose, reason, "the model's answer was set aside");
        meter::fallback(purpose, reason);
        self.tally().failures += 1;
    }

    pub fn used(&self) -> LlmUse {
        *self.tally()
    }

    pub(crate) fn spend(&self, cost: u64) {
        self.tally().cost += cost;
    }

    async fn first_answer<T: DeserializeOwned>(&self, tier: Tier, chat: &Chat<'_>) -> Result<String, Failure> {
        let _turn = self.turn().await?;
        let (mut models, mut first_failure) = (self.shared.models(tier), None);
        while let Some((model, others)) = models.split_first() {
            let now = Instant::now();
            let until = match others.iter().any(|other| !other.breaker.is_resting(now)) {
                true => now + self.until.saturating_duration_since(now).mul_f64(FIRST_PROVIDER_SHARE),
                false => self.until,
            };
            match model.chat::<T>(self, chat, until).await {
                Ok(answer) => return Ok(answer),
                Err(failure) => first_failure.get_or_insert(failure),
            };
            models = others;
        }
        Err(first_failure.unwrap_or(Failure::NoModel))
    }

    /// Waits for room among the replica's concurrent calls.
    async fn turn(&self) -> Result<[Option<SemaphorePermit<'a>>; 2], Failure> {
        let take = |permits: &'a Semaphore| timeout_at(self.until, permits.acquire());
        let mut background = None;
        if self.background {
            background = take(&self.shared.background_calls).await.map_err(|_| Failure::NoTime)?.ok();
        }
        Ok([background, take(&self.shared.calls).await.map_err(|_| Failure::NoTime)?.ok()])
    }

    fn counted<T>(&self, purpose: &'static str, result: Result<T, Failure>) -> Result<T, Failure> {
        *self.tally() += LlmUse { calls: 1, failures: result.is_err().into(), cost: 0 };
        result.inspect_err(|failure| meter::fallback(purpose, failure.label()))
    }

    fn tally(&self) -> MutexGuard<'_, LlmUse> {
        self.used.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
