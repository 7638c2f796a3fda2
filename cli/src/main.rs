//! The `vera` binary. It only reads settings and wires the parts together.

mod commands;
mod settings;
mod stack;

use std::{
    io::{self, Write},
    process::ExitCode,
};

use commands::Command;
use vera_runtime::telemetry;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// The exit code for a mistake in the settings, as clap uses it.
const USAGE: u8 = 2;

/// Talks on WhatsApp to India's small merchants, and to their customers on their behalf
#[derive(clap::Parser)]
#[command(version, max_term_width = 120)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

fn main() -> ExitCode {
    let (cli, mut problems) = settings::parse::<Cli>();
    problems.extend(cli.iter().flat_map(|cli| cli.command.problems()));
    let (problems, code) = match cli {
        Some(cli) if problems.is_empty() => match run(cli.command) {
            Ok(code) => return code,
            Err(error) => (vec![format!("{error:#}")], ExitCode::FAILURE),
        },
        _ => (problems, ExitCode::from(USAGE)),
    };
    for problem in problems {
        // There is nowhere left to report a closed standard error.
        let _ = writeln!(io::stderr(), "error: {problem}");
    }
    code
}

fn run(command: Command) -> anyhow::Result<ExitCode> {
    let _telemetry = telemetry::start(command.service_name())?;
    tokio::runtime::Runtime::new()?.block_on(command.run())
}
