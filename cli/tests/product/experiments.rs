//! The A/B report, and MLflow.

use std::{
    os::unix::process::CommandExt,
    process::{Child, Command, Stdio},
};

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::{
    evaluation::{VAGUE_PLAYBOOK, inside, write},
    harness::{Vera, eventually, free_port, run},
};

#[tokio::test]
async fn replies_opt_outs_thumbs_and_scores_reach_the_report_of_their_arm() {
    let scratch = TempDir::new().unwrap();
    write(&scratch, "vague/dips.toml", VAGUE_PLAYBOOK);
    let vera = Vera::with_demo(&["--experiment", &inside(&scratch, "vague"), "--experiment-share", "1"]).await;
    let (keen, annoyed) = (vera.open("demo_competitor").await, vera.open("demo_dip").await);
    vera.open("demo_reviews").await;
    vera.open("demo_spike").await;
    vera.reply(&keen, 2, "Yes").await;
    vera.reply(&annoyed, 2, "STOP").await;
    let rating = json!({"conversation_id": keen["conversation_id"], "thumbs": "up"});
    assert_eq!(vera.post("/v1/feedback", &rating).await.0, 200);

    let arm = eventually("the scores", async || {
        let arm = vera.get("/v1/experiments").await.1["arms"][0].take();
        arm["measures"]["claim_support"].is_object().then_some(arm)
    })
    .await;
    assert_eq!((&arm["name"], &arm["sent"]), (&json!("vague"), &json!(4)));
    let rates = ["reply_rate", "accept_rate", "opt_out_rate", "thumbs_up_rate"];
    assert_eq!(rates.map(|name| arm["measures"][name]["value"].as_f64().unwrap()), [0.5, 0.25, 0.25, 1.0]);
    assert_eq!(vera.get("/v1/experiments?days=0").await.0, 400);
}

#[test]
fn mlflow_being_down_does_not_fail_an_evaluation() {
    let (scratch, down) = (TempDir::new().unwrap(), format!("http://127.0.0.1:{}", free_port()));
    let (code, printed, _) =
        run(&["eval", "--case", "dip_in_calls", "--out", &inside(&scratch, "out"), "--mlflow-tracking-uri", &down]);
    assert!(code == 0 && printed.contains("Not logged: MLflow could not be reached"), "{printed}");
}

/// `mlflow server` starts workers of its own, so it gets a process group, which ends with it.
struct Mlflow {
    process: Child,
    url: String,
}

impl Mlflow {
    fn start(port: u16, folder: &TempDir) -> Self {
        let process = Command::new("mlflow")
            .args(["server", "--host", "127.0.0.1", "--port", &port.to_string(), "--workers", "1"])
            .args(["--backend-store-uri", "sqlite:///runs.db"])
            .envs([("MLFLOW_DISABLE_TELEMETRY", "true"), ("MLFLOW_SERVER_ENABLE_JOB_EXECUTION", "false")])
            .current_dir(folder)
            .stdout(Stdio::null())
            .process_group(0)
            .spawn()
            .unwrap();
        Self { process, url: format!("http://127.0.0.1:{port}") }
    }

    async fn search(&self, what: &str, query: Value) -> Option<Value> {
        let http = vera_runtime::web::client().no_proxy().build().unwrap();
        let answer = http.post(format!("{}/api/2.0/mlflow/{what}/search", self.url)).json(&query).send().await.ok()?;
        Some(answer.json::<Value>().await.ok()?[what].take())
    }

    async fn runs(&self, experiment: &str) -> Option<Value> {
        let query = json!({"filter": format!("name = '{experiment}'"), "max_results": 1});
        let id = self.search("experiments", query).await?.get(0)?["experiment_id"].clone();
        self.search("runs", json!({"experiment_ids": [id]})).await
    }
}

impl Drop for Mlflow {
    fn drop(&mut self) {
        Command::new("sh").arg("-c").arg(format!("kill -KILL -{}", self.process.id())).status().unwrap();
        self.process.wait().unwrap();
    }
}

fn logged<'a>(run: &'a Value, list: &str, key: &str) -> Option<&'a Value> {
    Some(&run["data"][list].as_array()?.iter().find(|item| item["key"] == key)?["value"])
}

#[tokio::test]
#[ignore = "needs mlflow"]
async fn offline_runs_and_online_aggregates_reach_a_real_mlflow() {
    let (scratch, port) = (TempDir::new().unwrap(), free_port());
    let url = format!("http://127.0.0.1:{port}");
    let vera = Vera::with_demo(&["--mlflow-tracking-uri", &url, "--mlflow-interval-seconds", "1"]).await;
    // This send happens while MLflow is down.
    vera.open("demo_dip").await;
    let mlflow = Mlflow::start(port, &scratch);
    let online = async |sent: f64| {
        let runs = mlflow.runs("online").await?;
        (logged(&runs[0], "metrics", "sent")? == sent).then_some(runs)
    };
    eventually("the first point", async || online(1.0).await).await;
    vera.open("demo_competitor").await;
    let runs = eventually("the second point", async || online(2.0).await).await;
    assert_eq!((runs.as_array().unwrap().len(), &runs[0]["info"]["run_name"]), (1, &json!("control")));

    for name in ["first", "second"] {
        let (code, printed, _) =
            run(&["eval", "--case", "dip_in_calls", "--out", &inside(&scratch, name), "--mlflow-tracking-uri", &url]);
        assert!(code == 0 && printed.contains("Logged to the MLflow experiment offline_golden"), "{printed}");
    }
    let runs = mlflow.runs("offline_golden").await.unwrap();
    assert_eq!((runs.as_array().unwrap().len(), &runs[0]["info"]["status"]), (2, &json!("FINISHED")));
    assert_eq!(logged(&runs[0], "metrics", "cases_passed"), Some(&json!(1.0)));
    assert!(logged(&runs[0], "params", "version.performance").is_some(), "{runs}");
    assert!(!runs.to_string().contains("Charu"), "no message text is logged");
}
