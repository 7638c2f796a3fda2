//! Logs figures to an MLflow tracking server over its REST API.

use std::{collections::BTreeMap, time::Duration};

use reqwest::{RequestBuilder, Url};
use serde_json::{Value, json};

use crate::{clock, web};

const TIMEOUT: Duration = Duration::from_secs(10);
/// MLflow's limits for one batch and one value.
const MOST_PARAMS: usize = 100;
const MOST_METRICS: usize = 1000;
const LONGEST_VALUE: usize = 250;

#[derive(Clone, Default, clap::Args)]
#[command(next_help_heading = "MLflow")]
#[group(id = "mlflow")]
pub struct Settings {
    /// An MLflow server to log scores to. A user and password may be given in it
    #[arg(long, env = "MLFLOW_TRACKING_URI", value_name = "URL", hide_env_values = true)]
    pub mlflow_tracking_uri: Option<String>,
    /// Its bearer token
    #[arg(long, env = "MLFLOW_TRACKING_TOKEN", value_name = "TOKEN", hide_env_values = true)]
    pub mlflow_tracking_token: Option<String>,
}

impl Settings {
    pub fn problems(&self) -> Vec<String> {
        let is_http = |url: &str| Url::parse(url).is_ok_and(|url| matches!(url.scheme(), "http" | "https"));
        let problem = "MLFLOW_TRACKING_URI must be the http:// or https:// address of a tracking server";
        self.url().filter(|url| !is_http(url)).map(|_| problem.to_owned()).into_iter().collect()
    }

    fn url(&self) -> Option<&str> {
        self.mlflow_tracking_uri.as_deref().map(str::trim).filter(|url| !url.is_empty())
    }
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("MLflow could not be reached")]
    Unreachable(#[from] reqwest::Error),
    #[error("MLflow answered {status} {code}")]
    Refused { status: u16, code: String },
    #[error("the server's answer is not MLflow's")]
    Unreadable,
}

pub struct Mlflow {
    base: String,
    token: Option<String>,
}

impl Mlflow {
    /// Absent when no server is set.
    pub fn new(settings: &Settings) -> Option<Self> {
        let base = format!("{}/api/2.0/mlflow", settings.url()?.trim_end_matches('/'));
        Some(Self { base, token: settings.mlflow_tracking_token.clone() })
    }

    /// Records a new, finished run.
    pub async fn log_run(
        &self,
        experiment: &str,
        name: &str,
        params: &[(String, String)],
        metrics: &[(String, f64)],
    ) -> Result<(), Error> {
        let calls = self.connect()?;
        let run = calls.create_run(&calls.experiment(experiment).await?, name).await?;
        let params: BTreeMap<_, _> = params.iter().map(|(name, value)| (key(name), value)).collect();
        let param = |(key, value): (_, &String)| json!({"key": key, "value": String::from_iter(value.chars().take(LONGEST_VALUE))});
        calls.log(&run, "params", params.into_iter().map(param).collect(), MOST_PARAMS).await?;
        calls.finish(&run, metrics).await
    }

    /// Adds a point to each metric of the run with this name, which restarts and replicas therefore share.
    pub async fn extend_run(&self, experiment: &str, name: &str, metrics: &[(String, f64)]) -> Result<(), Error> {
        let calls = self.connect()?;
        let (experiment, name) = (calls.experiment(experiment).await?, key(name));
        let search = json!({"experiment_ids": [experiment], "filter": format!("attributes.run_name = '{name}'")});
        let run = match id(&calls.post("runs/search", &search).await?["runs"][0]["info"]["run_id"]) {
            Ok(run) => run,
            Err(_) => calls.create_run(&experiment, &name).await?,
        };
        calls.finish(&run, metrics).await
    }

    fn connect(&self) -> Result<Calls<'_>, Error> {
        Ok(Calls { server: self, http: web::client().timeout(TIMEOUT).build()? })
    }
}

struct Calls<'a> {
    server: &'a Mlflow,
    http: reqwest::Client,
}

impl Calls<'_> {
    async fn experiment(&self, name: &str) -> Result<String, Error> {
        let url = format!("{}/experiments/get-by-name", self.server.base);
        match self.send(self.http.get(url).query(&[("experiment_name", name)])).await {
            Err(Error::Refused { status: 404, .. }) => {
                id(&self.post("experiments/create", &json!({"name": name})).await?["experiment_id"])
            }
            found => id(&found?["experiment"]["experiment_id"]),
        }
    }

    async fn create_run(&self, experiment: &str, name: &str) -> Result<String, Error> {
        let run = json!({"experiment_id": experiment, "run_name": name, "start_time": clock::now().as_millisecond()});
        id(&self.post("runs/create", &run).await?["run"]["info"]["run_id"])
    }

    async fn finish(&self, run: &str, metrics: &[(String, f64)]) -> Result<(), Error> {
        let now = clock::now().as_millisecond();
        let finite = metrics.iter().filter(|(_, value)| value.is_finite());
        let points = finite.map(|(name, value)| json!({"key": key(name), "value": value, "timestamp": now}));
        self.log(run, "metrics", points.collect(), MOST_METRICS).await?;
        self.post("runs/update", &json!({"run_id": run, "status": "FINISHED", "end_time": now})).await.map(drop)
    }

    async fn log(&self, run: &str, list: &str, items: Vec<Value>, most: usize) -> Result<(), Error> {
        for batch in items.chunks(most) {
            self.post("runs/log-batch", &json!({"run_id": run, list: batch})).await?;
        }
        Ok(())
    }

    async fn post(&self, path: &str, body: &Value) -> Result<Value, Error> {
        self.send(self.http.post(format!("{}/{path}", self.server.base)).json(body)).await
    }

    async fn send(&self, request: RequestBuilder) -> Result<Value, Error> {
        let response = self.server.token.iter().fold(request, RequestBuilder::bearer_auth).send().await?;
        let (status, answer) = (response.status(), response.json::<Value>().await);
        if status.is_success() {
            return answer.map_err(|_| Error::Unreadable);
        }
        let code = key(answer.unwrap_or_default()["error_code"].as_str().unwrap_or_default());
        Err(Error::Refused { status: status.as_u16(), code })
    }
}

fn id(value: &Value) -> Result<String, Error> {
    value.as_str().map(str::to_owned).ok_or(Error::Unreadable)
}

/// Only the characters that MLflow takes in a key, none of which can end a quoted name in a search.
fn key(name: &str) -> String {
    let allowed = |letter: char| if letter.is_alphanumeric() || "-. ".contains(letter) { letter } else { '_' };
    name.chars().take(LONGEST_VALUE).map(allowed).collect()
}
