//! The commands, one file each.

mod backup;
mod compose;
mod demo;
mod eval;
mod judge;
mod load;
mod parts;
mod serve;
mod templates;
mod train;

use std::process::ExitCode;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Load an example world, show a few messages and conversations, then keep serving
    Demo(demo::Demo),
    /// Run everything in one process
    Serve(Box<serve::Serve>),
    /// Run the HTTP gateway alone
    Gateway(parts::Gateway),
    /// Run the context service alone
    Context(parts::Context),
    /// Run the composer service alone
    Composer(parts::Composer),
    /// Run the guardrail service alone
    Guardrail(parts::Guardrail),
    /// Push contexts from a folder or file to a running bot
    Load(load::Load),
    /// Write a message for each pair in a data set's test_pairs.json
    Compose(compose::Compose),
    /// Print the WhatsApp templates in Meta's submission format, one to a line
    Templates(templates::Templates),
    /// Run the challenge's judge against any bot
    Judge(judge::Judge),
    /// Run the golden set, and fail on a regression
    Eval(eval::Eval),
    /// Write all state to a file, as a backup or to move it to another store
    Export(backup::Backup),
    /// Fill an empty store from a file that `export` wrote
    Import(backup::Backup),
    /// Rebuild the small built-in models from the corpus and the files given
    Train(train::Train),
}

impl Command {
    /// The mistakes that only show once every setting has been read.
    pub fn problems(&self) -> Vec<String> {
        match self {
            Self::Demo(command) => command.problems(),
            Self::Serve(command) => command.problems(),
            Self::Gateway(command) => command.problems(),
            Self::Context(command) => command.problems(),
            Self::Composer(command) => command.problems(),
            Self::Guardrail(command) => command.problems(),
            Self::Compose(command) => command.problems(),
            Self::Judge(command) => command.problems(),
            Self::Eval(command) => command.problems(),
            Self::Export(command) | Self::Import(command) => command.problems(),
            _ => Vec::new(),
        }
    }

    /// The name under which traces show this process.
    pub fn service_name(&self) -> &'static str {
        match self {
            Self::Gateway(_) => "vera-gateway",
            Self::Context(_) => "vera-context",
            Self::Composer(_) => "vera-composer",
            Self::Guardrail(_) => "vera-guardrail",
            _ => "vera",
        }
    }

    pub async fn run(self) -> anyhow::Result<ExitCode> {
        match self {
            Self::Demo(command) => command.run().await?,
            Self::Serve(command) => command.run().await?,
            Self::Gateway(command) => command.run().await?,
            Self::Context(command) => command.run().await?,
            Self::Composer(command) => command.run().await?,
            Self::Guardrail(command) => command.run().await?,
            Self::Load(command) => command.run().await?,
            Self::Compose(command) => command.run().await?,
            Self::Templates(command) => command.run()?,
            Self::Judge(command) => return command.run().await,
            Self::Eval(command) => return command.run().await,
            Self::Export(command) => command.export().await?,
            Self::Import(command) => command.import().await?,
            Self::Train(command) => command.run()?,
        }
        Ok(ExitCode::SUCCESS)
    }
}
