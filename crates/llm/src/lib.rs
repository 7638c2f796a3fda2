//! The one client for language models, OpenAI-compatible or Anthropic.
//!
//! A request opens a [`Session`], which bounds the time that it may spend and counts what it used, and then asks
//! [`Question`]s. Every answer is JSON in a given shape. Phone numbers are masked before anything leaves.

mod breaker;
mod error;
mod mask;
mod meter;
mod model;
mod prices;
mod prompt;
mod schema;
mod session;
mod settings;
mod transcript;
mod wire;

use std::{sync::Arc, time::Duration};

use tokio::sync::Semaphore;
use vera_runtime::{cache::DerivedCache, deadline, web};

pub use error::{Error, Failure};
pub use mask::PHONE_MASK;
pub use prompt::Prompt;
pub use schema::Schema;
pub use session::{Question, Session, Tier};
pub use settings::{Api, Settings};
pub use transcript::{transcript, transcript_line};

use crate::{model::Model, prices::Prices};

/// The end of a request's time, which is kept for checking and committing a message that needs no model.
const RESERVE: Duration = Duration::from_secs(1);
const CACHE_BYTES: u64 = 8 << 20;

/// Clones share their connections, limits, breakers and cache.
#[derive(Clone)]
pub struct Llm(Arc<Shared>);

struct Shared {
    /// In the order in which they are tried.
    main: Vec<Arc<Model>>,
    fast: Vec<Arc<Model>>,
    embedder: Option<Model>,
    budget: Duration,
    calls: Semaphore,
    /// Background work takes one of these as well, so that it leaves room for requests.
    background_calls: Semaphore,
    answers: DerivedCache<String>,
}

impl Llm {
    /// `None` when no model is configured.
    pub fn new(settings: &Settings) -> Result<Option<Self>, Error> {
        let providers = settings.providers().map_err(|problems| Error::Settings(problems.join("; ")))?;
        if providers.is_empty() {
            return Ok(None);
        }
        let prices = Prices::load(settings.llm_prices.as_deref())?;
        let http = web::client().build()?;
        let model = |provider, name: &str| Model::new(http.clone(), provider, name, prices.of(name));
        let (mut main, mut fast) = (Vec::new(), Vec::new());
        for provider in &providers {
            let writer = Arc::new(model(provider, &provider.model));
            fast.push(provider.fast_model.as_ref().map_or(writer.clone(), |name| Arc::new(model(provider, name))));
            main.push(writer);
        }
        let embeds = providers.iter().find(|provider| provider.api == Api::Openai);
        let concurrency = usize::from(settings.llm_concurrency);
        Ok(Some(Self(Arc::new(Shared {
            main,
            fast,
            embedder: embeds.zip(settings.embedding_model()).map(|(provider, name)| model(provider, name)),
            budget: Duration::from_secs_f64(settings.llm_budget_seconds),
            calls: Semaphore::new(concurrency),
            background_calls: Semaphore::new(concurrency.div_ceil(4)),
            answers: DerivedCache::new(CACHE_BYTES),
        }))))
    }

    /// Drops the cached answers when the teardown epoch has changed.
    pub fn enter(&self, epoch: u64) {
        self.0.answers.enter(epoch);
    }

    /// A session that may take `share` (0 to 1) of the time that the request can spare, and at most the budget.
    pub fn session(&self, share: f64) -> Session<'_> {
        let spare = deadline::remaining().map(|left| left.saturating_sub(RESERVE).mul_f64(share.clamp(0.0, 1.0)));
        Session::new(&self.0, spare.map_or(self.0.budget, |spare| spare.min(self.0.budget)))
    }

    /// A session for work that nobody waits for. It uses at most a quarter of the concurrent calls.
    pub fn background_session(&self, share: f64) -> Session<'_> {
        self.session(share).in_background()
    }

    /// The name of the model that is tried first.
    pub fn model(&self, tier: Tier) -> &str {
        self.0.models(tier).first().map_or("", |model| &model.name)
    }

    pub fn can_embed(&self) -> bool {
        self.0.embedder.is_some()
    }
}

impl Shared {
    fn models(&self, tier: Tier) -> &[Arc<Model>] {
        match tier {
            Tier::Main => &self.main,
            Tier::Fast => &self.fast,
        }
    }
}
