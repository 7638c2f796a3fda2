use std::{
    fs,
    io::{self, Write},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use vera_classifier::{
    corpus::{self, Line},
    language,
};
use vera_composer::understanding;
use vera_guardrail::scam::training as scam;
use vera_runtime::files;

/// At most. More would crowd out the bank alerts and adverts, which are the innocent messages that look like scams.
const REPLIES_IN_SCAM_TRAINING: usize = 8000;

#[derive(clap::Args)]
pub struct Train {
    /// More messages for the scam detector: JSONL rows of `message`, `language` and `ground_truth.label`
    files: Vec<PathBuf>,
    /// The checkout whose `corpus` folder is read and whose model files are replaced
    #[arg(long, env = "VERA_CHECKOUT", default_value = ".", value_name = "DIR")]
    checkout: PathBuf,
    /// Rebuild only these models
    #[arg(long, env = "VERA_ONLY", value_delimiter = ',', value_name = "MODELS")]
    only: Vec<Model>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Model {
    Intent,
    Language,
    Scam,
    ScamType,
}

#[derive(Deserialize)]
struct Row {
    message: String,
    #[serde(default)]
    language: String,
    ground_truth: Truth,
}

#[derive(Deserialize)]
struct Truth {
    label: Label,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Label {
    Scam,
    Legitimate,
}

impl Train {
    pub fn run(self) -> Result<()> {
        let folder = self.checkout.join("corpus");
        ensure!(
            folder.is_dir(),
            "{} is not a folder; run this in Vera's checkout, or set --checkout",
            folder.display()
        );
        let intents = corpus::read(&folder.join("intents"))?;
        let mut messages = corpus::read(&folder.join("scams"))?;
        // A merchant's replies are innocent, except those that quote a scam to ask about it.
        let replies: Vec<_> = intents.iter().filter(|line| line.label != "scam_check").cloned().collect();
        let some_replies: Vec<_> =
            replies.iter().step_by(replies.len() / REPLIES_IN_SCAM_TRAINING + 1).cloned().collect();
        for file in &self.files {
            messages.extend(read_rows(file)?);
        }
        let all = <Model as clap::ValueEnum>::value_variants();
        for model in all.iter().filter(|model| self.only.is_empty() || self.only.contains(model)) {
            let (path, trained) = match model {
                Model::Intent => (understanding::MODEL_PATH, understanding::train(&intents)?),
                Model::Language => (language::MODEL_PATH, language::train(&[&messages[..], &replies].concat())?),
                Model::Scam => (scam::DETECTOR_PATH, scam::detector(&[&messages[..], &some_replies].concat())?),
                Model::ScamType => (scam::TYPES_PATH, scam::types(&messages)?),
            };
            let target = self.checkout.join(path);
            fs::write(&target, &trained.file).with_context(|| format!("could not write {}", target.display()))?;
            let (size, accuracy) = (trained.file.len() / 1024, trained.held_out_accuracy * 100.0);
            writeln!(io::stdout(), "{path}: {size} KB, {accuracy:.1}% right on a held-out fifth")?;
        }
        Ok(writeln!(io::stdout(), "Build Vera again to use the new models.")?)
    }
}

fn read_rows(file: &Path) -> Result<Vec<Line>> {
    let rows = files::read_records::<Row>(file)?;
    ensure!(!rows.is_empty(), "{} holds no messages", file.display());
    let line = |(_, row): (usize, Row)| {
        let label = match row.ground_truth.label {
            Label::Scam => "scam",
            Label::Legitimate => "innocent",
        };
        Line { language: row.language, label: label.into(), topic: String::new(), text: row.message }
    };
    Ok(rows.into_iter().map(line).collect())
}
