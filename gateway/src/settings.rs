use std::{net::SocketAddr, num::NonZeroU16, time::Duration};

use vera_runtime::web;

use crate::Connections;

#[derive(Clone, clap::Args)]
#[command(next_help_heading = "Gateway")]
#[group(id = "gateway")]
pub struct Settings {
    /// The address to serve HTTP on
    #[arg(long, env = "VERA_LISTEN", default_value = "127.0.0.1:8080", value_name = "IP:PORT")]
    pub listen: SocketAddr,
    /// The key that callers send as `Authorization: Bearer`. Needed off loopback
    #[arg(long, env = "VERA_API_KEY", hide_env_values = true, value_name = "KEY")]
    pub api_key: Option<String>,
    /// Serve only the challenge's six routes, with no key needed, from a throw-away store
    #[arg(skip)]
    pub challenge: bool,
    /// Connected to nothing, unless the command reads `ConnectionSettings` itself
    #[arg(skip)]
    pub connections: Connections,
    /// How long a request may take
    #[arg(long, env = "VERA_DEADLINE_SECONDS", default_value = "10", value_name = "SECONDS")]
    pub deadline_seconds: NonZeroU16,
    /// How many requests may be in progress before more are refused. A large one counts as several
    #[arg(long, env = "VERA_MAX_REQUESTS", default_value = "1024", value_name = "COUNT")]
    pub max_requests: NonZeroU16,
    /// US dollars a day, across all gateways, after which no model is called
    #[arg(long, env = "VERA_LLM_DAILY_CAP", default_value_t = 10.0, value_name = "USD")]
    pub llm_daily_cap: f64,
    #[command(flatten)]
    pub identity: Identity,
    #[command(flatten)]
    pub mlflow: vera_runtime::mlflow::Settings,
    /// How often the day's rates and scores are logged
    #[arg(long, env = "VERA_MLFLOW_INTERVAL_SECONDS", default_value = "60", value_name = "SECONDS")]
    #[arg(help_heading = "MLflow")]
    pub mlflow_interval_seconds: NonZeroU16,
}

/// What `/v1/metadata` says.
#[derive(Clone, clap::Args)]
#[command(next_help_heading = "Metadata")]
pub struct Identity {
    /// Who runs this bot
    #[arg(long, env = "VERA_TEAM_NAME", default_value = "Vera", value_name = "NAME")]
    pub team_name: String,
    /// Their names, separated by commas
    #[arg(long, env = "VERA_TEAM_MEMBERS", value_delimiter = ',', value_name = "NAMES")]
    pub team_members: Vec<String>,
    /// Where to reach them
    #[arg(long, env = "VERA_CONTACT_EMAIL", value_name = "ADDRESS")]
    pub contact_email: Option<String>,
    /// The model to name [default: the one that this process is set to call, or "none"]
    #[arg(long, env = "VERA_MODEL_NAME", value_name = "NAME")]
    pub model_name: Option<String>,
    /// When this bot was submitted [default: when it started]
    #[arg(long, env = "VERA_SUBMITTED_AT", value_name = "TIME")]
    pub submitted_at: Option<jiff::Timestamp>,
}

impl Settings {
    /// Every mistake, in words.
    pub fn problems(&self) -> Vec<String> {
        let mut problems = Vec::new();
        if let Some(key) = self.api_key.as_deref() {
            problems.extend(web::unusable("--api-key", key));
        } else if !self.listen.ip().is_loopback() && !self.challenge {
            problems.push(format!("--listen {} is open to other machines, so it needs --api-key", self.listen));
        }
        problems.extend(self.mlflow.problems());
        if !(0.0..1e9).contains(&self.llm_daily_cap) {
            problems.push("--llm-daily-cap must be an amount of zero or more".into());
        }
        problems
    }

    pub(crate) fn deadline(&self) -> Duration {
        Duration::from_secs(self.deadline_seconds.get().into())
    }
}
