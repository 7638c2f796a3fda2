//! Reading settings so that every mistake is named at once, and the groups that several commands share.

use std::path::{Path, PathBuf};

use clap::{
    Arg, ArgAction, Args, Command, Parser,
    builder::BoolishValueParser,
    error::{ContextKind, ErrorKind},
};
use vera_context::store::Store;

/// Clap stops at the first bad value, so each one is noted, set aside, and the rest read again.
pub fn parse<T: Parser>() -> (Option<T>, Vec<String>) {
    let (mut command, mut problems) =
        (T::command().mut_subcommands(|subcommand| subcommand.mut_args(as_people_set_it)), Vec::new());
    loop {
        let error = match command.clone().try_get_matches().and_then(|matches| T::from_arg_matches(&matches)) {
            Ok(parsed) => return (Some(parsed), problems),
            Err(error) => error,
        };
        let problem = error.to_string();
        let problem = problem.trim_start_matches("error: ").split("\n\n").next().unwrap_or_default().to_owned();
        let flag = error.get(ContextKind::InvalidArg).map(ToString::to_string).unwrap_or_default();
        let flag = flag.strip_prefix("--").and_then(|flag| flag.split([' ', '=']).next());
        let bad_value = matches!(error.kind(), ErrorKind::ValueValidation | ErrorKind::InvalidValue);
        match flag {
            Some(flag) if bad_value && !problems.contains(&problem) => {
                command = command.mut_subcommands(|subcommand| set_aside(subcommand, flag));
                problems.push(problem);
            }
            _ if problems.is_empty() => error.exit(),
            _ => return (None, problems),
        }
    }
}

/// An empty variable is unset, as compose files leave them, and a switch takes 1, yes and on as well as true.
fn as_people_set_it(arg: Arg) -> Arg {
    let is_empty = arg.get_env().and_then(std::env::var_os).is_some_and(|value| value.is_empty());
    let arg = if is_empty { arg.env(None) } else { arg };
    if matches!(arg.get_action(), ArgAction::SetTrue) { arg.value_parser(BoolishValueParser::new()) } else { arg }
}

/// Gives the flag to a stand-in that takes anything, and leaves the setting with its default.
fn set_aside(command: Command, flag: &str) -> Command {
    let Some(id) = command.get_arguments().find(|arg| arg.get_long() == Some(flag)).map(|arg| arg.get_id().clone())
    else {
        return command;
    };
    let stand_in = Arg::new(format!("bad {flag}")).long(flag.to_owned()).num_args(0..=1).allow_negative_numbers(true);
    command.mut_arg(id, |arg| arg.long(format!("unused-{flag}")).env(None)).arg(stand_in)
}

/// A group's defaults, whatever the environment says.
pub fn defaults<T: Args>() -> Result<T, clap::Error> {
    let command = T::augment_args(Command::new("vera")).mut_args(|arg| arg.env(None));
    T::from_arg_matches(&command.try_get_matches_from(["vera"])?)
}

#[derive(Args)]
#[command(next_help_heading = "Store")]
pub struct Storage {
    /// The folder of the embedded store [default: vera-data]
    #[arg(long, env = "VERA_DATA_DIR", value_name = "DIR")]
    pub data_dir: Option<PathBuf>,
    /// Keep state in Redis instead: a single server or any node of a cluster, as redis:// or rediss://
    #[arg(long, env = "VERA_REDIS_URL", hide_env_values = true, value_name = "URL")]
    pub redis_url: Option<String>,
    /// Accept a Redis that could lose data
    #[arg(long, env = "VERA_REDIS_THROW_AWAY")]
    pub redis_throw_away: bool,
}

impl Storage {
    pub fn problems(&self) -> Vec<String> {
        let Some(url) = &self.redis_url else { return Vec::new() };
        let mut problems = Vec::new();
        if !["redis://", "rediss://"].iter().any(|scheme| url.starts_with(scheme)) {
            problems.push("--redis-url must start with redis:// or rediss://".into());
        }
        if self.data_dir.is_some() {
            problems.push("--data-dir and --redis-url name two stores; give one".into());
        }
        problems
    }

    pub async fn open(&self) -> Result<Store, vera_context::Error> {
        match &self.redis_url {
            Some(url) => Store::redis(url, self.redis_throw_away).await,
            None => Store::on_disk(self.folder()),
        }
    }

    pub fn folder(&self) -> &Path {
        self.data_dir.as_deref().unwrap_or("vera-data".as_ref())
    }
}

/// What decides the messages: wording, checks and models.
#[derive(Args)]
pub struct Writing {
    #[command(flatten)]
    pub composer: vera_composer::Settings,
    #[command(flatten)]
    pub guardrail: vera_guardrail::Settings,
    #[command(flatten)]
    pub llm: vera_llm::Settings,
}

/// A running bot to talk to.
#[derive(Args)]
pub struct Remote {
    /// The bot's address
    #[arg(long, env = "VERA_URL", default_value = "http://127.0.0.1:8080")]
    pub url: String,
    /// Its API key
    #[arg(long, env = "VERA_API_KEY", hide_env_values = true, value_name = "KEY")]
    pub api_key: Option<String>,
}
