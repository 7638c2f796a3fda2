use std::{
    io::{self, Write},
    process::ExitCode,
};

use anyhow::Result;
use vera_judge::{Model, bot::Bot, harness, world::World};
use vera_llm::Llm;

use super::demo;
use crate::settings::Remote;

#[derive(clap::Args)]
pub struct Judge {
    #[command(flatten)]
    remote: Remote,
    #[command(flatten)]
    settings: harness::Settings,
    /// Exit with 1 after any penalty or failed check
    #[arg(long, env = "VERA_STRICT")]
    strict: bool,
    #[command(flatten)]
    llm: vera_llm::Settings,
}

impl Judge {
    pub fn problems(&self) -> Vec<String> {
        self.llm.problems()
    }

    pub async fn run(self) -> Result<ExitCode> {
        let world = self.settings.data.as_deref().map_or_else(demo::world, World::read)?;
        let model = Llm::new(&self.llm)?.map(Model::new).transpose()?;
        let bot = Bot::new(&self.remote.url, self.remote.api_key)?;
        let scoring = harness::run(bot, &world, model.as_ref(), &self.settings).await?;
        writeln!(io::stdout(), "{scoring}Report: {}", self.settings.out.join("timeline.html").display())?;
        Ok(if self.strict && !scoring.is_clean() { ExitCode::FAILURE } else { ExitCode::SUCCESS })
    }
}
