//! Traces as an OTLP receiver gets them, and the dashboards' queries on a real Prometheus.

use std::{
    path::Path,
    process::{Command, Stdio},
};

use opentelemetry_proto::tonic::{collector::trace::v1::ExportTraceServiceRequest, trace::v1::Span};
use prost::Message;
use serde_json::{Value, json};
use wiremock::{Mock, MockServer, ResponseTemplate, matchers::path};

use crate::{
    harness::{NOW, Process, Vera, demo_context, eventually, free_port},
    model::{Provider, honest},
    parts::Parts,
    redis::Redis,
};

const DEPLOY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../deploy");

/// Each span with the name of the service that sent it.
async fn spans(receiver: &MockServer) -> Vec<(String, Span)> {
    let requests = receiver.received_requests().await.unwrap();
    let batches =
        requests.iter().flat_map(|request| ExportTraceServiceRequest::decode(&*request.body).unwrap().resource_spans);
    let named = batches.flat_map(|batch| {
        let resource = format!("{:?}", batch.resource);
        let service = ["gateway", "context", "composer", "guardrail"]
            .into_iter()
            .find(|part| resource.contains(&format!("vera-{part}")));
        batch.scope_spans.into_iter().flat_map(|scope| scope.spans).map(move |span| (service.unwrap().to_owned(), span))
    });
    named.collect()
}

/// The way from the root down to a span. A missing parent fails the test.
fn lineage(spans: &[(String, Span)], (service, span): &(String, Span)) -> String {
    let own = format!("{service} {}", span.name.rsplit("Service/").next().unwrap());
    if span.parent_span_id.is_empty() {
        return own;
    }
    let parent =
        spans.iter().find(|(_, other)| other.span_id == span.parent_span_id && other.trace_id == span.trace_id);
    format!("{} > {own}", lineage(spans, parent.unwrap()))
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn one_tick_is_one_trace_through_every_part_with_no_text_in_it() {
    let (redis, provider, receiver) =
        (Redis::start(&[]), Provider::start(honest).await, MockServer::builder().start().await);
    Mock::given(path("/v1/traces")).respond_with(ResponseTemplate::new(200)).mount(&receiver).await;
    let parts = Parts::start(&[
        ("VERA_REDIS_URL", &redis.url()),
        ("VERA_LLM_URL", &provider.url()),
        ("VERA_LLM_MODEL", "writer"),
        ("VERA_LLM_KEY", "secret-key"),
        ("OTEL_EXPORTER_OTLP_ENDPOINT", &receiver.uri()),
    ]);
    let gateway = parts.gateway();
    gateway.load_demo().await;
    let opener = gateway.open("demo_competitor").await;
    gateway.reply(&opener, 2, "is it a secret?").await;
    // Stopping flushes the spans.
    for mut part in [gateway, parts.composer, parts.guardrail, parts.context] {
        part.process.signal("TERM");
        part.process.0.wait().unwrap();
    }

    let spans = spans(&receiver).await;
    let (_, root) = spans.iter().find(|(_, span)| span.name == "POST /v1/tick").unwrap();
    let trace = spans.iter().filter(|(_, span)| span.trace_id == root.trace_id);
    let lineages: Vec<_> = trace.map(|span| lineage(&spans, span)).collect();
    for expected in [
        "gateway LoadTick > context LoadTick > context HMGET",
        "gateway Open > composer Open > composer chat writer",
        "gateway Check > guardrail Check > guardrail chat writer",
        "gateway CommitTick > context CommitTick > context EVALSHA",
    ] {
        assert!(
            lineages.contains(&format!("gateway POST /v1/tick > {expected}")),
            "{expected} is not in {lineages:#?}"
        );
    }
    let (everything, merchant) = (format!("{spans:?}"), demo_context("merchants", "demo_m_neemleaf"));
    for leak in ["secret", "demo_", merchant["identity"]["owner_first_name"].as_str().unwrap()] {
        assert!(!everything.contains(leak), "a span holds {leak}");
    }
}

#[test]
#[ignore = "needs promtool"]
fn alerts_fire_when_they_should() {
    let mut promtool = Command::new("promtool");
    assert!(
        promtool.args(["test", "rules", &format!("{DEPLOY}/prometheus/alerts.test.yml")]).status().unwrap().success()
    );
}

#[tokio::test]
#[ignore = "needs prometheus"]
async fn every_dashboard_query_and_alert_has_data_under_load() {
    // It fails now and then, so that there are fallbacks to chart.
    let flaky = |prompt: &str, data: &Value| {
        if fastrand::u8(..4) == 0 { ResponseTemplate::new(400) } else { honest(prompt, data) }
    };
    let provider = Provider::start(flaky).await;
    let parts = Parts::start(&[("VERA_LLM_URL", &provider.url()), ("VERA_LLM_MODEL", "gpt-4o")]);
    let gateway = parts.gateway();
    let (folder, address) = (tempfile::tempdir().unwrap(), format!("127.0.0.1:{}", free_port()));
    let jobs = [
        ("gateway", &gateway),
        ("context", &parts.context),
        ("composer", &parts.composer),
        ("guardrail", &parts.guardrail),
    ];
    let _prometheus = prometheus(folder.path(), &address, &jobs);

    let http = vera_runtime::web::client().no_proxy().build().unwrap();
    let mut waiting = queries();
    assert!(waiting.len() > 25);
    for _ in 0..60 {
        exercise(&gateway).await;
        tokio::time::sleep(std::time::Duration::from_millis(500)).await;
        for query in std::mem::take(&mut waiting) {
            let ask =
                async || http.get(format!("http://{address}/api/v1/query")).query(&[("query", &query)]).send().await;
            let answer = eventually("Prometheus", async || ask().await.ok()?.json::<Value>().await.ok()).await;
            assert_eq!(answer["status"], "success", "{query}: {answer}");
            let results = answer["data"]["result"].as_array().unwrap();
            waiting.extend(results.iter().all(|result| result["value"][1] == "NaN").then_some(query));
        }
        if waiting.is_empty() {
            return;
        }
    }
    panic!("no data for {waiting:#?}");
}

/// Each panel's query, and each series that an alert reads.
fn queries() -> Vec<String> {
    let mut queries = Vec::new();
    for file in std::fs::read_dir(format!("{DEPLOY}/grafana/dashboards")).unwrap() {
        let dashboard: Value = serde_json::from_slice(&std::fs::read(file.unwrap().path()).unwrap()).unwrap();
        let expressions =
            dashboard["panels"].as_array().unwrap().iter().filter_map(|panel| panel["targets"][0]["expr"].as_str());
        queries.extend(expressions.map(|expression| expression.replace("$__rate_interval", "1m")));
    }
    let alerts = std::fs::read_to_string(format!("{DEPLOY}/prometheus/alerts.yml")).unwrap();
    let ranges = alerts.split('(').filter_map(|after| Some(after.split_once('[')?.0));
    // No request fails here, so that one selector is widened.
    queries.extend(ranges.filter(|series| series.contains('_')).map(|series| series.replace("5..", "...")));
    queries
}

/// A little of everything.
async fn exercise(gateway: &Vera) {
    gateway.post("/v1/teardown", &json!({})).await;
    gateway.load_demo().await;
    let answer = gateway.tick_at(NOW, &["demo_competitor", "demo_dip", "never_pushed"]).await;
    gateway.reply(&answer["actions"][0], 2, "how much does it cost?").await;
    gateway.reply(&answer["actions"][1], 2, "STOP").await;
    gateway.post("/v1/guardrails/check", &json!({"text": "Calls rose 90%.", "evidence": {"calls": 4}})).await;
    gateway.post("/api/v1/honeypot/engage", &json!({"message": "You won 10 lakh! Pay the fee to claim.now@ybl"})).await;
}

fn prometheus(folder: &Path, address: &str, jobs: &[(&str, &Vera)]) -> Process {
    let jobs =
        jobs.iter().map(|(name, part)| json!({"job_name": name, "static_configs": [{"targets": [part.address]}]}));
    let rules = format!("{DEPLOY}/prometheus/alerts.yml");
    let config =
        json!({"global": {"scrape_interval": "1s"}, "rule_files": [rules], "scrape_configs": jobs.collect::<Vec<_>>()});
    std::fs::write(folder.join("config.yml"), config.to_string()).unwrap();
    let mut prometheus = Command::new("prometheus");
    prometheus.args(["--config.file=config.yml", "--storage.tsdb.path=data", "--web.listen-address", address]);
    Process(prometheus.current_dir(folder).stderr(Stdio::null()).spawn().unwrap())
}
