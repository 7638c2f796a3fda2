//! The metrics and the span of one call, named as OpenTelemetry's GenAI conventions name them.

use std::sync::LazyLock;

use tokio::time::Instant;
use tracing::{Span, field::Empty};
use vera_domain::Loose;
use vera_runtime::metrics::{Counters, Gauges, Histograms, LATENCY_BUCKETS, Label};

use crate::{Failure, Prompt, model::Model, wire::Tokens};

static TOKENS: LazyLock<Counters<2>> =
    LazyLock::new(|| Counters::new("token_usage", "Tokens sent to and written by models", ["model", "type"]));
static COST: LazyLock<Gauges<1>> =
    LazyLock::new(|| Gauges::new("estimated_cost_usd", "What this process has spent on models", ["model"]));
static DURATIONS: LazyLock<Histograms<3>> = LazyLock::new(|| {
    let labels = ["model", "purpose", "outcome"];
    Histograms::new("gen_ai_client_operation_duration_seconds", "Requests to model providers", labels, LATENCY_BUCKETS)
});
static FALLBACKS: LazyLock<Counters<2>> = LazyLock::new(|| {
    Counters::new("llm_fallbacks", "Questions that no model answered usably, by their cause", ["purpose", "reason"])
});
static CACHE_HITS: LazyLock<Counters<1>> =
    LazyLock::new(|| Counters::new("llm_cache_hits", "Questions answered from the cache", ["purpose"]));
static BREAKERS: LazyLock<Gauges<1>> =
    LazyLock::new(|| Gauges::new("llm_breaker_open", "1 while a failing model is left alone", ["model"]));

/// One request to a provider.
pub struct Call<'a> {
    pub span: Span,
    model: &'a Model,
    purpose: &'static str,
    start: Instant,
}

impl<'a> Call<'a> {
    /// With no prompt, it is a request for embeddings.
    pub fn start(model: &'a Model, prompt: Option<&Prompt>) -> Self {
        let operation = if prompt.is_some() { "chat" } else { "embeddings" };
        let span = tracing::info_span!(
            "model",
            otel.name = format!("{operation} {}", model.name),
            otel.kind = "client",
            otel.status_code = Empty,
            gen_ai.operation.name = operation,
            gen_ai.provider.name = model.provider_name(),
            gen_ai.request.model = model.name,
            gen_ai.request.max_tokens = prompt.map(|prompt| i64::from(prompt.max_tokens)),
            gen_ai.prompt.name = prompt.map(Prompt::id),
            gen_ai.response.id = Empty,
            gen_ai.response.model = Empty,
            gen_ai.response.finish_reasons = Empty,
            gen_ai.usage.input_tokens = Empty,
            gen_ai.usage.output_tokens = Empty,
            "error.type" = Empty,
        );
        Self { span, model, purpose: prompt.map_or(operation, |prompt| prompt.name), start: Instant::now() }
    }

    pub fn answered(&self, response: Loose, finish_reason: Option<&str>) {
        self.span.record("gen_ai.response.id", response.get("id").text());
        self.span.record("gen_ai.response.model", response.get("model").text());
        self.span.record("gen_ai.response.finish_reasons", finish_reason);
    }

    /// Returns the cost, in millionths of a dollar.
    pub fn finish(self, tokens: Tokens, failure: Option<Failure>) -> u64 {
        self.span.record("gen_ai.usage.input_tokens", i64::from(tokens.input));
        self.span.record("gen_ai.usage.output_tokens", i64::from(tokens.output));
        self.span.record("error.type", failure.map(Failure::label));
        self.span.record("otel.status_code", failure.map(|_| "error"));
        let model = || Label::from(self.model.name.clone());
        let outcome = failure.map_or("ok", Failure::label);
        DURATIONS.time([model(), self.purpose.into(), outcome.into()], self.start.elapsed());
        TOKENS.add([model(), "prompt".into()], tokens.input.into());
        TOKENS.add([model(), "completion".into()], tokens.output.into());
        let cost = self.model.price.cost(tokens);
        COST.with([model()]).inc_by(cost as f64 / 1e6);
        cost
    }
}

pub fn fallback(purpose: &'static str, reason: &'static str) {
    FALLBACKS.add([purpose.into(), reason.into()], 1);
}

pub fn cache_hit(purpose: &'static str) {
    CACHE_HITS.add([purpose.into()], 1);
}

pub fn breaker(model: &str, open: bool) {
    BREAKERS.with([model.to_owned().into()]).set(if open { 1.0 } else { 0.0 });
}
