//! Prompts, which are versioned files.

use std::path::Path;

use serde::{Deserialize, de::DeserializeOwned};
use vera_runtime::files::{self, FileError};

/// Our instructions for one job. They hold no pushed or inbound text: that travels apart from them, as data.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Prompt {
    /// The job, which also names the file and labels the metrics.
    #[serde(skip)]
    pub name: &'static str,
    pub version: u32,
    /// The longest answer.
    pub max_tokens: u32,
    #[serde(default)]
    pub temperature: f64,
    pub instructions: String,
}

impl Prompt {
    /// Reads `NAME.toml` from the first of `folders` that has it, or else takes the built-in text.
    pub fn load(name: &'static str, built_in: &str, folders: &[&Path]) -> Result<Self, FileError> {
        let file = format!("{name}.toml");
        let prompt = match folders.iter().map(|folder| folder.join(&file)).find(|path| path.exists()) {
            Some(path) => parse_toml(&path, &files::read_text(&path)?)?,
            None => parse_toml(Path::new(&file), built_in)?,
        };
        Ok(Self { name, ..prompt })
    }

    /// As it is stored with a message: "opener@2".
    pub fn id(&self) -> String {
        format!("{}@{}", self.name, self.version)
    }
}

pub(crate) fn parse_toml<T: DeserializeOwned>(path: &Path, text: &str) -> Result<T, FileError> {
    toml::from_str(text).map_err(|error| {
        let line = error.span().and_then(|span| text.get(..span.start)).map(|before| before.matches('\n').count() + 1);
        FileError::new(path, line, error.message())
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_in_a_folder_replaces_the_built_in_prompt() {
        let text = |version| format!("version = {version}\r\nmax_tokens = 9\r\ninstructions = 'Write.'");
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("opener.toml"), format!("\u{feff}{}", text(2))).unwrap();
        let id = |name| Prompt::load(name, &text(1), &[folder.path()]).unwrap().id();
        assert_eq!(["opener", "reply"].map(id), ["opener@2", "reply@1"]);
    }
}
