//! Structured logs and OpenTelemetry traces. Neither may hold message text, payloads or keys.

use std::{env, io::IsTerminal};

use http::{HeaderMap, HeaderName};
use opentelemetry::{
    propagation::{Extractor, Injector, TextMapPropagator},
    trace::{TraceContextExt, TracerProvider},
};
use opentelemetry_otlp::{ExporterBuildError, SpanExporter};
use opentelemetry_sdk::{Resource, propagation::TraceContextPropagator, trace::SdkTracerProvider};
use tracing::{Metadata, Span};
use tracing_opentelemetry::OpenTelemetrySpanExt;
use tracing_subscriber::{
    EnvFilter,
    filter::{FilterExt, LevelFilter, filter_fn},
    fmt,
    prelude::*,
};

use crate::web;

/// Flushes the last spans when dropped.
pub struct Telemetry(Option<SdkTracerProvider>);

/// Logs to standard error, as JSON unless that is a terminal, and exports traces when an `OTEL_*` endpoint is set.
/// Call it outside the async runtime: the exporter has a thread of its own.
pub fn start(service: &'static str) -> Result<Telemetry, ExporterBuildError> {
    let provider = exports_traces().then(|| provider(service)).transpose()?;
    let traces = provider.as_ref().map(|provider| {
        let layer = tracing_opentelemetry::layer().with_tracer(provider.tracer("vera"));
        layer.with_location(false).with_threads(false).with_tracked_inactivity(false).with_filter(filter_fn(is_ours))
    });
    let logs = fmt::layer().with_writer(std::io::stderr);
    let logs = if std::io::stderr().is_terminal() { logs.boxed() } else { logs.json().flatten_event(true).boxed() };
    let level = EnvFilter::try_from_default_env().unwrap_or_else(|_| EnvFilter::new("warn,vera=info"));
    // Without a ceiling, each of h2's many trace events would be put to the filters, at every request.
    let ceiling = level.max_level_hint().unwrap_or(LevelFilter::TRACE).max(LevelFilter::INFO);
    let logs = logs.with_filter(filter_fn(|callsite| callsite.is_event()).and(level));
    // A span that nothing exports is never made.
    let exported = provider.is_some();
    let wanted = filter_fn(move |callsite| callsite.is_event() || (exported && is_ours(callsite)));
    tracing_subscriber::registry().with(logs).with(traces).with(wanted).with(ceiling).init();
    Ok(Telemetry(provider))
}

fn is_ours(callsite: &Metadata) -> bool {
    callsite.target().starts_with("vera")
}

fn exports_traces() -> bool {
    let is_set = |name| env::var(name).is_ok_and(|value| !value.is_empty());
    (is_set("OTEL_EXPORTER_OTLP_ENDPOINT") || is_set("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT"))
        && !env::var("OTEL_SDK_DISABLED").is_ok_and(|value| value.eq_ignore_ascii_case("true"))
}

fn provider(service: &'static str) -> Result<SdkTracerProvider, ExporterBuildError> {
    web::install_tls();
    let mut resource = Resource::builder();
    if env::var_os("OTEL_SERVICE_NAME").is_none() {
        resource = resource.with_service_name(service);
    }
    let exporter = SpanExporter::builder().with_http().build()?;
    Ok(SdkTracerProvider::builder().with_resource(resource.build()).with_batch_exporter(exporter).build())
}

impl Drop for Telemetry {
    fn drop(&mut self) {
        if let Some(Err(error)) = self.0.take().map(|provider| provider.shutdown()) {
            tracing::warn!(%error, "could not flush the last spans");
        }
    }
}

/// Makes `span` a child of the W3C trace context in `headers`, if they carry one.
pub fn adopt(span: &Span, headers: &HeaderMap) {
    if !span.is_disabled() && headers.contains_key("traceparent") {
        // It fails only for a span that has already started, which then keeps a trace of its own.
        let _ = span.set_parent(TraceContextPropagator::new().extract(&Headers(headers)));
    }
}

/// Writes the current span's W3C trace context into `headers`.
pub fn propagate(headers: &mut HeaderMap) {
    let span = Span::current();
    if !span.is_disabled() {
        TraceContextPropagator::new().inject_context(&span.context(), &mut Headers(headers));
    }
}

/// The current trace, if it is being exported.
pub fn trace_id() -> Option<String> {
    let context = Some(Span::current()).filter(|span| !span.is_disabled())?.context();
    let span = context.span();
    span.span_context().is_sampled().then(|| span.span_context().trace_id().to_string())
}

struct Headers<T>(T);

impl Extractor for Headers<&HeaderMap> {
    fn get(&self, name: &str) -> Option<&str> {
        self.0.get(name)?.to_str().ok()
    }

    fn keys(&self) -> Vec<&str> {
        self.0.keys().map(HeaderName::as_str).collect()
    }
}

impl Injector for Headers<&mut HeaderMap> {
    fn set(&mut self, name: &str, value: String) {
        if let (Ok(name), Ok(value)) = (HeaderName::try_from(name), value.try_into()) {
            self.0.insert(name, value);
        }
    }
}
