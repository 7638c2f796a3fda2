use std::{
    io::{self, Write},
    process::ExitCode,
};

use anyhow::Result;
use vera_judge::{
    Model,
    bot::Bot,
    eval::{self, Access},
};
use vera_llm::Llm;

use crate::stack::Private;

#[derive(clap::Args)]
pub struct Eval {
    /// Evaluate a running Vera with dry runs [default: a throw-away one, started with the settings below]
    #[arg(long, env = "VERA_EVAL_URL", conflicts_with_all = ["playbooks", "experiment"])]
    url: Option<String>,
    /// Its API key
    #[arg(long, env = "VERA_API_KEY", hide_env_values = true, value_name = "KEY")]
    api_key: Option<String>,
    /// With --url, play the replies too, which leaves conversations, tasks and counts in that bot
    #[arg(long, env = "VERA_COMMIT", requires = "url")]
    commit: bool,
    #[command(flatten)]
    settings: eval::Settings,
    #[command(flatten)]
    vera: Private,
}

impl Eval {
    pub fn problems(&self) -> Vec<String> {
        [self.settings.problems(), self.vera.writing.llm.problems()].concat()
    }

    pub async fn run(self) -> Result<ExitCode> {
        let model = Llm::new(&self.vera.writing.llm)?.map(Model::new).transpose()?;
        let card = if let Some(url) = &self.url {
            let access = if self.commit { Access::Commit } else { Access::DryRun };
            eval::run(&Bot::new(url, self.api_key)?, access, model.as_ref(), &self.settings).await?
        } else {
            let vera = self.vera.start()?;
            let card = eval::run(&vera.bot()?, Access::Private, model.as_ref(), &self.settings).await;
            vera.stop().await;
            card?
        };
        writeln!(io::stdout(), "{card}Scorecard: {}", self.settings.out.join("scorecard.html").display())?;
        Ok(if card.regressions().is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }
}
