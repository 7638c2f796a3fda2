//! Finding and parsing the wording files.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use include_dir::{Dir, include_dir};
use serde::Deserialize;
use vera_llm::Prompt;
use vera_runtime::files::{FileError, parse_toml, read_text};

use super::{OneOrMore, RawVariant, glossary::Entry};
use crate::{
    facts::Field,
    open::{RawAngle, RawPlaybook, RawTemplate},
};

static BUILT_IN: Dir = include_dir!("$CARGO_MANIFEST_DIR/wording");

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct File {
    #[serde(skip)]
    path: PathBuf,
    #[serde(skip)]
    pub is_built_in: bool,
    version: u32,
    /// Placeholders that the code supplies.
    #[serde(default)]
    pub given: Vec<String>,
    /// Placeholders read from the trigger's payload.
    #[serde(default)]
    pub fields: BTreeMap<String, Field>,
    /// Placeholders that a playbook's `reads` fills, shared by all files.
    #[serde(default)]
    pub roles: BTreeMap<String, OneOrMore>,
    #[serde(default)]
    pub glossary: BTreeMap<String, Entry>,
    #[serde(default)]
    pub phrasebook: BTreeMap<String, [String; 2]>,
    #[serde(default)]
    pub line: BTreeMap<String, Vec<RawVariant>>,
    #[serde(default)]
    pub playbook: BTreeMap<String, RawPlaybook>,
    #[serde(default)]
    pub angle: BTreeMap<String, RawAngle>,
    #[serde(default)]
    pub template: BTreeMap<String, RawTemplate>,
}

impl File {
    fn parse(path: &Path, text: &str) -> Result<Self, FileError> {
        Ok(Self { path: path.to_owned(), ..parse_toml(path, text)? })
    }

    pub fn versioned_name(&self) -> String {
        format!("{}@{}", self.path.file_stem().unwrap_or_default().to_string_lossy(), self.version)
    }

    pub fn error(&self, cause: String) -> FileError {
        FileError::new(&self.path, None, cause)
    }
}

/// The built-in files, then each folder's. What a later file defines replaces what an earlier one did.
pub fn read(folders: &[&Path]) -> Result<Vec<File>, FileError> {
    let built_in = BUILT_IN.dirs().flat_map(Dir::files).filter(|file| is_toml(file.path()));
    let mut files: Vec<File> = built_in
        .map(|file| File::parse(file.path(), file.contents_utf8().unwrap_or_default()))
        .map(|file| file.map(|file| File { is_built_in: true, ..file }))
        .collect::<Result<_, _>>()?;
    for folder in folders {
        let paths = toml_files(folder)?;
        if paths.is_empty() {
            return Err(FileError::new(folder, None, "holds no .toml file"));
        }
        for path in paths.into_iter().filter(|path| Prompt::name_of(path).is_none()) {
            files.push(File::parse(&path, &read_text(&path)?)?);
        }
    }
    Ok(files)
}

fn toml_files(folder: &Path) -> Result<Vec<PathBuf>, FileError> {
    let entries = std::fs::read_dir(folder).and_then(Iterator::collect::<Result<Vec<_>, _>>);
    let mut paths = Vec::new();
    for entry in entries.map_err(|error| FileError::new(folder, None, error))? {
        let path = entry.path();
        // Editors and Kubernetes volumes keep copies under hidden names.
        if entry.file_name().as_encoded_bytes().starts_with(b".") {
            continue;
        }
        if path.is_dir() {
            paths.extend(toml_files(&path)?);
        } else if is_toml(&path) {
            paths.push(path);
        }
    }
    paths.sort();
    Ok(paths)
}

fn is_toml(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "toml")
}
