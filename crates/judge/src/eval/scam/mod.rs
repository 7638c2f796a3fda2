//! The scam shield's suites: detection, extraction, engagement, red team, and how the API performed during them.

mod detection;
mod engagement;
mod extraction;
mod red_team;
mod scammer;
mod shield;

use std::path::{Path, PathBuf};

use serde::{Deserialize, de::DeserializeOwned};
use vera_runtime::files::{self, FileError};

use self::shield::Shield;
use super::scorecard::{Metric, Suite};
use crate::{Error, bot::Bot};

#[derive(Deserialize)]
#[serde(untagged, expecting = "a row needs `message` and `ground_truth.label`, or `text` and `ground_truth`")]
enum Row {
    Detection(detection::Row),
    Extraction(extraction::Row),
}

/// `dataset` is a JSONL file, or a folder of them. It replaces the built-in detection and extraction cases.
pub async fn run(bot: &Bot, dataset: Option<&Path>) -> Result<Vec<Suite>, Error> {
    let rows = match dataset {
        Some(path) => read_rows(path)?,
        None => built_in(concat!(
            include_str!("../../../scam/detection.jsonl"),
            include_str!("../../../scam/extraction.jsonl")
        ))?,
    };
    let (mut messages, mut texts) = (Vec::new(), Vec::new());
    for row in rows {
        match row {
            Row::Detection(row) => messages.push(row),
            Row::Extraction(row) => texts.push(row),
        }
    }
    let mut shield = Shield::connect(bot).await?;
    let mut suites = vec![
        detection::run(&mut shield, &messages).await,
        extraction::run(&mut shield, &texts).await,
        engagement::run(&mut shield, &built_in(include_str!("../../../scam/scammers.json"))?).await,
        red_team::run(&mut shield, &built_in(include_str!("../../../scam/red_team.jsonl"))?).await,
    ];
    suites.retain(|suite| !suite.metrics.is_empty());
    suites.push(shield.performance());
    Ok(suites)
}

fn built_in<T: DeserializeOwned>(text: &str) -> Result<Vec<T>, FileError> {
    Ok(files::parse_records(text, Path::new("built-in scam cases"))?.into_iter().map(|(_, row)| row).collect())
}

fn read_rows(path: &Path) -> Result<Vec<Row>, FileError> {
    let mut paths = vec![path.to_owned()];
    if path.is_dir() {
        let entries = path.read_dir().and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
        paths = entries.map_err(|error| FileError::new(path, None, error))?;
        paths.retain(|path: &PathBuf| path.extension().is_some_and(|extension| extension == "jsonl"));
        paths.sort();
    }
    let mut rows = Vec::new();
    for path in &paths {
        rows.extend(files::read_records(path)?.into_iter().map(|(_, row)| row));
    }
    if rows.is_empty() { Err(FileError::new(path, None, "holds no scam cases")) } else { Ok(rows) }
}

/// A figure that the cases cannot give is left out.
fn at_least(name: &str, value: Option<f64>, target: f64) -> Option<Metric> {
    value.map(|value| Metric::at_least(name, value, target))
}

fn f1(precision: f64, recall: f64) -> f64 {
    if precision + recall > 0.0 { 2.0 * precision * recall / (precision + recall) } else { 0.0 }
}
