//! The judge harness and offline evaluation. Both reach a bot over HTTP only.

use std::{path::Path, time::Duration};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use vera_runtime::files::FileError;

pub mod bot;
mod checks;
pub mod eval;
mod figures;
pub mod harness;
mod model;
mod transcript;
pub mod world;

pub use model::Model;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    File(#[from] FileError),
    #[error(transparent)]
    Bot(#[from] bot::Failure),
    #[error("could not write the report: {0}")]
    Page(#[from] askama::Error),
    #[error("could not write the report: {0}")]
    Json(#[from] serde_json::Error),
    #[error("{0}")]
    Usage(String),
}

fn create_folder(folder: &Path) -> Result<(), FileError> {
    std::fs::create_dir_all(folder).map_err(|error| FileError::new(folder, None, error))
}

fn write_file(folder: &Path, name: &str, content: &str) -> Result<(), FileError> {
    let path = folder.join(name);
    std::fs::write(&path, content).map_err(|error| FileError::new(&path, None, error))
}

/// Drawn on standard error when that is a terminal.
fn progress(steps: usize) -> ProgressBar {
    let style = ProgressStyle::with_template("{bar:30} {pos}/{len} {elapsed} {msg}");
    let bar = ProgressBar::new(steps as u64).with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()));
    bar.enable_steady_tick(Duration::from_millis(200));
    bar.with_finish(ProgressFinish::AndClear)
}

/// Ends the ids of one run, so that it meets nothing that the bot already holds.
fn fresh_tag() -> String {
    std::iter::repeat_with(fastrand::lowercase).take(6).collect()
}

/// Absent when there are no values.
fn mean(values: impl IntoIterator<Item = f64>) -> Option<f64> {
    let (count, sum) = values.into_iter().fold((0.0, 0.0), |(count, sum), value| (count + 1.0, sum + value));
    (count > 0.0).then(|| sum / count)
}

fn share(passes: impl IntoIterator<Item = bool>) -> Option<f64> {
    mean(passes.into_iter().map(f64::from))
}

/// A bot's words, made safe for one line of a terminal.
fn one_line(text: &str) -> String {
    text.replace(char::is_control, " ")
}
