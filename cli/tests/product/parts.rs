//! The four parts as processes of their own.

use futures_util::future::join_all;
use serde_json::json;

use crate::{
    harness::{NOW, Vera, command, demo_context, free_port, reply_to},
    redis::Redis,
    ticks::variant,
};

const TOKEN: &str = "--service-token=between-us";

/// The three services. Gateways are started against them.
pub struct Parts {
    pub context: Vera,
    pub composer: Vera,
    pub guardrail: Vera,
    env: Vec<(String, String)>,
}

impl Parts {
    /// Every process, gateways too, gets the same variables.
    pub fn start(env: &[(&str, &str)]) -> Self {
        let env: Vec<_> = env.iter().map(|(name, value)| (name.to_string(), value.to_string())).collect();
        let [context, composer, guardrail] =
            ["context", "composer", "guardrail"].map(|part| start(&[part, TOKEN], &env));
        Self { context, composer, guardrail, env }
    }

    pub fn gateway(&self) -> Vera {
        self.gateway_with(TOKEN)
    }

    fn gateway_with(&self, token: &str) -> Vera {
        let (context, composer, guardrail) = (&self.context.address, &self.composer.address, &self.guardrail.address);
        let args =
            ["gateway", token, "--context-addr", context, "--composer-addr", composer, "--guardrail-addr", guardrail];
        start(&args, &self.env)
    }
}

fn start(args: &[&str], env: &[(String, String)]) -> Vera {
    let mut command = command(args);
    command.envs(env.iter().cloned());
    Vera::start(command)
}

/// Two gateways, each with services of its own, on one Redis.
async fn two_stacks(redis: &Redis) -> ([Parts; 2], [Vera; 2]) {
    let parts = [(); 2].map(|()| Parts::start(&[("VERA_REDIS_URL", &redis.url())]));
    let gateways = parts.each_ref().map(Parts::gateway);
    gateways[0].load_demo().await;
    (parts, gateways)
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn racing_ticks_across_two_gateways_send_once() {
    let redis = Redis::start(&[]);
    let (_parts, gateways) = two_stacks(&redis).await;
    let answers = join_all((0..32).map(|racer| gateways[racer % 2].tick_at(NOW, &["demo_competitor"]))).await;
    assert_eq!(answers.iter().map(|answer| answer["actions"].as_array().unwrap().len()).sum::<usize>(), 1);
}

/// The composer is frozen after the tick has loaded its case, so the STOP lands between the load and the commit.
#[tokio::test]
#[ignore = "needs redis-server"]
async fn a_stop_that_races_a_tick_wins() {
    let redis = Redis::start(&[]);
    let (parts, gateways) = two_stacks(&redis).await;
    let opener = gateways[0].open("demo_competitor").await;
    let loads = async || {
        let metrics = gateways[0].get("/metrics").await.1;
        let loads =
            metrics.as_str().unwrap().lines().find(|line| line.contains("_count{") && line.contains("LoadTick"));
        loads.unwrap().to_owned()
    };
    let before = loads().await;
    parts[0].composer.process.signal("STOP");
    let stop = async {
        while loads().await == before {}
        assert_eq!(gateways[1].reply(&opener, 2, "STOP").await["action"], "end");
        parts[0].composer.process.signal("CONT");
    };
    assert_eq!(tokio::join!(gateways[0].skip_reason("demo_research"), stop).0, "opted_out");
}

#[tokio::test]
async fn with_the_composer_down_a_tick_uses_nothing_up_and_a_stop_still_holds() {
    let mut parts = Parts::start(&[]);
    let gateway = parts.gateway();
    gateway.load_demo().await;
    let opener = gateway.open("demo_competitor").await;
    parts.composer.process.kill();
    parts.guardrail.process.kill();

    let (status, refusal) = gateway.post("/v1/tick", &json!({"now": NOW, "available_triggers": ["demo_dip"]})).await;
    assert_eq!((status, &refusal["error"]["code"]), (503, &json!("unavailable")));
    assert_eq!(gateway.post("/v1/reply", &reply_to(&opener, 2, "yes")).await.0, 503);
    assert_eq!(gateway.reply(&opener, 2, "STOP").await["action"], "end");

    [parts.composer, parts.guardrail] = ["composer", "guardrail"].map(|part| start(&[part, TOKEN], &[]));
    let gateway = parts.gateway();
    gateway.open("demo_dip").await;
    assert_eq!(gateway.skip_reason("demo_research").await, "opted_out");
}

#[tokio::test]
async fn a_service_refuses_a_gateway_with_another_token() {
    let parts = Parts::start(&[]);
    let (status, refusal) = parts.gateway_with("--service-token=guess").push("merchant", "m", 1, &json!({})).await;
    assert!(status == 503 && refusal["error"]["message"].as_str().unwrap().contains("token"), "{refusal}");
}

#[tokio::test]
async fn a_service_answers_grpc_health_checks_without_the_token() {
    use tonic_health::pb::{HealthCheckRequest, health_check_response::ServingStatus, health_client::HealthClient};

    let composer = start(&["composer", TOKEN], &[]);
    let channel = tonic::transport::Endpoint::new(composer.url()).unwrap().connect().await.unwrap();
    let health =
        HealthClient::new(channel).check(HealthCheckRequest { service: "vera.v1.ComposerService".into() }).await;
    assert_eq!(health.unwrap().get_ref().status(), ServingStatus::Serving);
}

#[tokio::test]
async fn every_part_has_metrics_with_no_text_or_ids_and_stops_cleanly() {
    let parts = Parts::start(&[]);
    let gateway = parts.gateway();
    gateway.load_demo().await;
    variant(&gateway, "demo_dip", "secret_trigger", json!({"kind": "secret_kind"})).await;
    gateway.tick_at(NOW, &["secret_trigger"]).await;
    let opener = gateway.open("demo_competitor").await;
    gateway.reply(&opener, 2, "what is the secret?").await;
    gateway.get("/v1/conversations/secret").await;

    let name = demo_context("merchants", "demo_m_neemleaf")["identity"]["name"].clone();
    for mut part in [gateway, parts.composer, parts.guardrail, parts.context] {
        let metrics = part.get("/metrics").await.1;
        let metrics = metrics.as_str().unwrap();
        assert!(metrics.contains("_call_duration_seconds_count{"), "{metrics}");
        assert!(["secret", "demo_", "between-us", name.as_str().unwrap()].iter().all(|leak| !metrics.contains(leak)));
        part.process.signal("TERM");
        assert!(part.process.0.wait().unwrap().success());
    }
}

async fn converse(gateway: &Vera) {
    gateway.load_demo().await;
    let triggers = ["demo_competitor", "demo_recall", "demo_dip", "demo_match", "demo_refill", "demo_spike"];
    let answer = gateway.tick_at(NOW, &triggers).await;
    assert_eq!(answer["actions"].as_array().unwrap().len(), triggers.len());
    for (action, message) in answer["actions"].as_array().unwrap().iter().zip(["yes", "STOP", "1", "later", "call me"])
    {
        gateway.reply(action, 2, message).await;
    }
    assert_eq!(gateway.skip_reason("demo_research").await, "opted_out");
    assert_ne!(gateway.get("/v1/tasks").await.1["tasks"], json!([]));
    assert_eq!(gateway.post("/v1/teardown", &json!({})).await.0, 200);
    assert_eq!(gateway.get("/v1/healthz").await.1["contexts_loaded"]["trigger"], 0);
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn the_whole_stack_runs_on_a_redis_cluster() {
    let cluster = Redis::cluster();
    converse(&Parts::start(&[("VERA_REDIS_URL", &cluster[1].url())]).gateway()).await;
}

#[tokio::test]
#[ignore = "needs redis-server and openssl"]
async fn redis_is_reached_over_tls_with_a_password() {
    let folder = tempfile::tempdir().unwrap();
    let [certificate, key] = ["certificate", "key"].map(|name| folder.path().join(name).display().to_string());
    let request = "req -x509 -newkey rsa:2048 -nodes -subj /CN=redis -addext subjectAltName=IP:127.0.0.1 \
        -addext basicConstraints=CA:FALSE";
    let mut openssl = std::process::Command::new("openssl");
    assert!(
        openssl
            .args(request.split(' '))
            .args(["-out", &certificate, "-keyout", &key])
            .output()
            .unwrap()
            .status
            .success()
    );
    let port = free_port().to_string();
    let redis = Redis::start(&[
        "--tls-port",
        &port,
        "--tls-cert-file",
        &certificate,
        "--tls-key-file",
        &key,
        "--tls-auth-clients",
        "no",
    ]);
    redis.ask(&["config", "set", "requirepass", "right"]);
    let url = |password| format!("rediss://:{password}@127.0.0.1:{port}");
    converse(&Parts::start(&[("VERA_REDIS_URL", &url("right")), ("SSL_CERT_FILE", &certificate)]).gateway()).await;

    for (password, trusted, cause) in [("mistaken", &*certificate, "wrongpass"), ("right", &*key, "certificate")] {
        let refused =
            command(&["context", "--redis-url", &url(password)]).env("SSL_CERT_FILE", trusted).output().unwrap();
        let errors = String::from_utf8(refused.stderr).unwrap();
        assert!(errors.to_lowercase().contains(cause) && !errors.contains(password), "{errors}");
    }
}
