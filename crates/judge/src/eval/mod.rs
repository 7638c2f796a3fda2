//! `vera eval`: suites of cases, their scorecard, and whether it is a regression.

use std::path::{Path, PathBuf};

use askama::Template;
use vera_runtime::{
    files::{self, FileError},
    mlflow::{self, Mlflow},
};

use crate::{Error, Model, bot::Bot, write_file};

mod case;
mod golden;
mod report;
mod scam;
pub mod scorecard;

pub(crate) use case::Case;
use golden::Golden;
use scorecard::Scorecard;

const SCORECARD: &str = "scorecard.json";

#[derive(Clone, clap::Args)]
#[group(id = "eval")]
pub struct Settings {
    /// What to evaluate
    #[arg(long, env = "VERA_SUITE", default_value = "golden")]
    pub suite: Subject,
    /// A file or folder of contexts and cases [default: the built-in golden set]
    #[arg(long, env = "VERA_DATASET", value_name = "PATH")]
    pub dataset: Option<PathBuf>,
    /// Only the cases whose name contains this
    #[arg(long, env = "VERA_CASE", value_name = "TEXT", value_delimiter = ',')]
    pub case: Vec<String>,
    /// Only the cases with this tag
    #[arg(long, env = "VERA_TAG", value_delimiter = ',')]
    pub tag: Vec<String>,
    /// Only the cases with this kind of trigger
    #[arg(long, env = "VERA_KIND", value_delimiter = ',')]
    pub kind: Vec<String>,
    /// Only the cases of this category
    #[arg(long, env = "VERA_CATEGORY", value_name = "SLUG", value_delimiter = ',')]
    pub category: Vec<String>,
    /// An earlier run to compare with: its folder, or its scorecard.json
    #[arg(long, env = "VERA_COMPARE", value_name = "PATH")]
    pub compare: Option<PathBuf>,
    /// The share of cases that must pass, from 0 to 1
    #[arg(long, env = "VERA_MIN_PASS_RATE", value_name = "SHARE", default_value_t = 1.0)]
    pub min_pass_rate: f64,
    /// The folder for scorecard.json and scorecard.html
    #[arg(long, env = "VERA_OUT", value_name = "DIR", default_value = "results/eval")]
    pub out: PathBuf,
    #[command(flatten)]
    pub mlflow: mlflow::Settings,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Subject {
    /// Openers and replies
    Golden,
    /// The scam shield. Its --dataset is JSONL of labelled messages
    Scam,
}

impl Settings {
    pub fn problems(&self) -> Vec<String> {
        let mut problems = self.mlflow.problems();
        if !(0.0..=1.0).contains(&self.min_pass_rate) {
            problems.push("--min-pass-rate must be a number from 0 to 1".into());
        }
        let filtered = [&self.case, &self.tag, &self.kind, &self.category].iter().any(|filter| !filter.is_empty());
        if self.suite == Subject::Scam && filtered {
            problems.push("--case, --tag, --kind and --category apply only to --suite golden".into());
        }
        problems
    }
}

/// What an evaluation may do to the bot.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    /// It was started for this run.
    Private,
    /// It is in use: it gets contexts under ids of their own, and dry-run ticks.
    DryRun,
    /// It is somebody's, but conversations may be held with it.
    Commit,
}

/// Runs the suites, and writes the scorecard. A regression is not an error: see [`Scorecard::regressions`].
pub async fn run(bot: &Bot, access: Access, model: Option<&Model>, settings: &Settings) -> Result<Scorecard, Error> {
    let earlier = settings.compare.as_deref().map(read_scorecard).transpose()?.map(Box::new);
    let golden = (settings.suite == Subject::Golden).then(|| Golden::read(settings)).transpose()?;
    if golden.is_none() && access == Access::DryRun {
        return Err(Error::Usage(
            "--suite scam leaves sessions and invented identifiers in the bot; add --commit".into(),
        ));
    }
    crate::create_folder(&settings.out)?;
    let suites = match golden {
        Some(golden) => vec![golden.run(bot, access, model, settings.min_pass_rate).await?],
        None => scam::run(bot, settings.dataset.as_deref()).await?,
    };

    let mut card = Scorecard { suites, notes: model.and_then(Model::trouble).into_iter().collect(), earlier };
    if access == Access::DryRun {
        card.notes.push("A dry run: only openers were checked. --commit plays the replies too.".into());
    }
    card.notes.extend(log_to_mlflow(&card, model, settings).await);
    write_file(&settings.out, SCORECARD, &serde_json::to_string_pretty(&card)?)?;
    write_file(&settings.out, "scorecard.html", &report::Page { card: &card }.render()?)?;
    Ok(card)
}

fn read_scorecard(path: &Path) -> Result<Scorecard, FileError> {
    let path = if path.is_dir() { path.join(SCORECARD) } else { path.to_owned() };
    let first = files::read_records(&path)?.into_iter().next();
    first.map(|(_, card)| card).ok_or_else(|| FileError::new(&path, None, "holds no scorecard"))
}

/// One run for each suite, with figures and versions but no message text. Gives a note on each.
async fn log_to_mlflow(card: &Scorecard, model: Option<&Model>, settings: &Settings) -> Vec<String> {
    let Some(mlflow) = Mlflow::new(&settings.mlflow) else { return Vec::new() };
    let filters = [&settings.case, &settings.tag, &settings.kind, &settings.category].map(|own| own.join(","));
    let mut params = vec![
        ("dataset".to_owned(), settings.dataset.as_ref().map_or("built-in".into(), |path| path.display().to_string())),
        ("filters".to_owned(), filters.join(" ").trim().to_owned()),
        ("model".to_owned(), model.map_or("none", Model::name).to_owned()),
        ("vera_version".to_owned(), env!("CARGO_PKG_VERSION").to_owned()),
    ];
    let versions = card.versions().into_iter().map(|version| version.rsplit_once('@').unwrap_or((version, "")));
    params.extend(versions.map(|(name, number)| (format!("version.{name}"), number.to_owned())));

    let name = settings.out.file_name().unwrap_or_default().to_string_lossy();
    let mut notes = Vec::new();
    for suite in &card.suites {
        let experiment = format!("offline_{}", suite.name);
        let metrics: Vec<_> = suite.metrics.iter().map(|metric| (metric.name.clone(), metric.value)).collect();
        notes.push(match mlflow.log_run(&experiment, &name, &params, &metrics).await {
            Ok(()) => format!("Logged to the MLflow experiment {experiment}."),
            Err(error) => format!("Not logged: {error}."),
        });
    }
    notes
}
