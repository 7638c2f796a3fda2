//! The process's Prometheus metrics. Declare one as a `static LazyLock`; it is exported from its first use.
//!
//! Label values come from a small fixed set, and never from a message or a payload.

use std::{
    borrow::Cow,
    hash::{Hash, Hasher},
    sync::{LazyLock, Mutex, PoisonError, atomic::AtomicU64},
    time::Duration,
};

use axum::{http::header::CONTENT_TYPE, response::IntoResponse};
use prometheus_client::{
    encoding::{EncodeLabelSet, LabelSetEncoder, text::encode},
    metrics::{
        counter::Counter,
        exemplar::HistogramWithExemplars,
        family::{Family, MetricConstructor},
        gauge::Gauge,
    },
    registry::{Metric, Registry},
};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::telemetry;

/// Seconds, from an in-process hop to a slow model.
pub const LATENCY_BUCKETS: &[f64] =
    &[0.0001, 0.00025, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 5.0, 10.0, 30.0];

static REGISTRY: LazyLock<Mutex<Registry>> = LazyLock::new(Mutex::default);

pub type Label = Cow<'static, str>;
type Histogram = HistogramWithExemplars<[(&'static str, String); 1]>;

/// Exported with `_total` after its name.
pub struct Counters<const N: usize>([&'static str; N], Family<Labels<N>, Counter>);

pub struct Gauges<const N: usize>([&'static str; N], Family<Labels<N>, Gauge<f64, AtomicU64>>);

/// Each observation carries the current trace as an exemplar, so that a dashboard can link to it.
pub struct Histograms<const N: usize>([&'static str; N], Family<Labels<N>, Histogram, Buckets>);

#[derive(Clone, Debug, PartialEq, Eq)]
struct Labels<const N: usize>([(&'static str, Label); N]);

/// A request takes several measures, and a family's own hasher is slow on the names and values in full.
impl<const N: usize> Hash for Labels<N> {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        hasher.write_u64(self.0.iter().fold(0, |seed, (_, value)| xxh3_64_with_seed(value.as_bytes(), seed)));
    }
}

impl<const N: usize> EncodeLabelSet for Labels<N> {
    fn encode(&self, encoder: &mut LabelSetEncoder) -> std::fmt::Result {
        self.0.encode(encoder)
    }
}

#[derive(Clone)]
struct Buckets(&'static [f64]);

impl MetricConstructor<Histogram> for Buckets {
    fn new_metric(&self) -> Histogram {
        Histogram::new(self.0.iter().copied())
    }
}

impl<const N: usize> Counters<N> {
    pub fn new(name: &str, help: &str, labels: [&'static str; N]) -> Self {
        Self(labels, registered(name, help, Family::default()))
    }

    pub fn add(&self, values: [Label; N], amount: u64) {
        self.1.get_or_create(&labelled(self.0, values)).inc_by(amount);
    }
}

impl<const N: usize> Gauges<N> {
    pub fn new(name: &str, help: &str, labels: [&'static str; N]) -> Self {
        Self(labels, registered(name, help, Family::default()))
    }

    pub fn with(&self, values: [Label; N]) -> Gauge<f64, AtomicU64> {
        self.1.get_or_create_owned(&labelled(self.0, values))
    }
}

impl<const N: usize> Histograms<N> {
    pub fn new(name: &str, help: &str, labels: [&'static str; N], buckets: &'static [f64]) -> Self {
        Self(labels, registered(name, help, Family::new_with_constructor(Buckets(buckets))))
    }

    pub fn observe(&self, values: [Label; N], value: f64) {
        let exemplar = telemetry::trace_id().map(|id| [("trace_id", id)]);
        self.1.get_or_create(&labelled(self.0, values)).observe(value, exemplar, None);
    }

    pub fn time(&self, values: [Label; N], elapsed: Duration) {
        self.observe(values, elapsed.as_secs_f64());
    }
}

/// The handler for `GET /metrics`.
pub async fn page() -> impl IntoResponse {
    let mut text = String::new();
    if let Err(error) = encode(&mut text, &REGISTRY.lock().unwrap_or_else(PoisonError::into_inner)) {
        tracing::error!(%error, "could not encode the metrics");
    }
    ([(CONTENT_TYPE, "application/openmetrics-text; version=1.0.0; charset=utf-8")], text)
}

fn registered<M: Metric + Clone>(name: &str, help: &str, metric: M) -> M {
    REGISTRY.lock().unwrap_or_else(PoisonError::into_inner).register(name, help, metric.clone());
    metric
}

fn labelled<const N: usize>(names: [&'static str; N], values: [Label; N]) -> Labels<N> {
    let mut names = names.into_iter();
    Labels(values.map(|value| (names.next().unwrap_or_default(), value)))
}
