//! Prompts, which are versioned files.

use std::path::{Path, PathBuf};

use serde::Deserialize;
use vera_runtime::files::{self, FileError, parse_toml};

const ENDING: &str = ".prompt.toml";

/// Our instructions for one job. They hold no pushed or inbound text: that travels apart from them, as data.
#[derive(Clone, Debug, Default, Deserialize)]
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
    /// Reads `NAME.prompt.toml` from the last of `folders` that has it, or else takes the built-in text.
    pub fn load(name: &'static str, built_in: &str, folders: &[&Path]) -> Result<Self, FileError> {
        let file = format!("{name}{ENDING}");
        let prompt = match folders.iter().map(|folder| folder.join(&file)).rfind(|path| path.exists()) {
            Some(path) => parse_toml(&path, &files::read_text(&path)?)?,
            None => parse_toml(Path::new(&file), built_in)?,
        };
        Ok(Self { name, ..prompt })
    }

    /// Loads every prompt of one service, each given by its name and built-in text. A prompt file with any other name
    /// is a mistake, which would otherwise go unnoticed.
    pub fn load_all<const N: usize>(
        built_in: [(&'static str, &str); N],
        folders: &[&Path],
    ) -> Result<[Self; N], FileError> {
        let names = built_in.map(|(name, _)| name);
        for folder in folders {
            let entries = std::fs::read_dir(folder).map_err(|error| FileError::new(folder, None, error))?;
            let is_stray = |path: &PathBuf| Self::name_of(path).is_some_and(|name| !names.contains(&name));
            if let Some(path) = entries.flatten().map(|entry| entry.path()).find(is_stray) {
                return Err(FileError::new(&path, None, format!("is none of these prompts: {}", names.join(", "))));
            }
        }
        let mut prompts = [(); N].map(|()| Self::default());
        for (prompt, (name, text)) in prompts.iter_mut().zip(built_in) {
            *prompt = Self::load(name, text, folders)?;
        }
        Ok(prompts)
    }

    /// The prompt that a file holds, if it is a prompt file.
    pub fn name_of(path: &Path) -> Option<&str> {
        path.file_name()?.to_str()?.strip_suffix(ENDING).filter(|name| !name.starts_with('.'))
    }

    /// As it is stored with a message: "opener@2".
    pub fn id(&self) -> String {
        format!("{}@{}", self.name, self.version)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_in_a_folder_replaces_the_built_in_prompt() {
        let text = |version| format!("version = {version}\r\nmax_tokens = 9\r\ninstructions = 'Write.'");
        let (folder, built_in) = (tempfile::tempdir().unwrap(), text(1));
        std::fs::write(folder.path().join("opener.prompt.toml"), format!("\u{feff}{}", text(2))).unwrap();
        let load = |names: [&'static str; 2]| Prompt::load_all(names.map(|name| (name, &*built_in)), &[folder.path()]);
        assert_eq!(load(["opener", "reply"]).unwrap().map(|prompt| prompt.id()), ["opener@2", "reply@1"]);
        assert!(load(["judge", "reply"]).unwrap_err().to_string().ends_with("is none of these prompts: judge, reply"));
    }
}
