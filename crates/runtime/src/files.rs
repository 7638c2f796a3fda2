//! Reading the files that users give to a command.

use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde_json::value::RawValue;

#[derive(Debug, thiserror::Error)]
#[error("{}{}: {cause}", path.display(), line.map(|line| format!(", line {line}")).unwrap_or_default())]
pub struct FileError {
    pub path: PathBuf,
    pub line: Option<usize>,
    pub cause: String,
}

impl FileError {
    pub fn new(path: &Path, line: Option<usize>, cause: impl ToString) -> Self {
        Self { path: path.to_owned(), line, cause: cause.to_string() }
    }
}

/// UTF-8, or whatever a byte order mark says.
pub fn read_text(path: &Path) -> Result<String, FileError> {
    let bytes = std::fs::read(path).map_err(|error| FileError::new(path, None, error))?;
    match encoding_rs::UTF_8.decode(&bytes) {
        (text, _, false) => Ok(text.into_owned()),
        (_, _, true) => Err(FileError::new(path, None, "is not UTF-8 text; save it as UTF-8")),
    }
}

/// The records of a JSON or JSONL file, each with its line. A list at the top gives its items.
pub fn read_records<T: DeserializeOwned>(path: &Path) -> Result<Vec<(usize, T)>, FileError> {
    parse_records(&read_text(path)?, path)
}

/// As [`read_records`], for text that is already in memory. Errors name `path`.
pub fn parse_records<T: DeserializeOwned>(text: &str, path: &Path) -> Result<Vec<(usize, T)>, FileError> {
    let (mut records, mut line, mut counted) = (Vec::new(), 1, 0);
    for value in serde_json::Deserializer::from_str(text).into_iter::<&RawValue>() {
        let value = value.map_err(|error| located(path, 1, &error))?;
        for record in serde_json::from_str(value.get()).unwrap_or_else(|_| vec![value]) {
            let start = record.get().as_ptr().addr() - text.as_ptr().addr();
            line += text[counted..start].matches('\n').count();
            counted = start;
            records.push((line, serde_json::from_str(record.get()).map_err(|error| located(path, line, &error))?));
        }
    }
    Ok(records)
}

/// TOML that came from `path`.
pub fn parse_toml<T: DeserializeOwned>(path: &Path, text: &str) -> Result<T, FileError> {
    toml::from_str(text).map_err(|error| {
        let line = error.span().and_then(|span| text.get(..span.start)).map(|head| head.split('\n').count());
        FileError::new(path, line, error.message())
    })
}

fn located(path: &Path, first_line: usize, error: &serde_json::Error) -> FileError {
    let message = error.to_string();
    let cause = message.rsplit_once(" at line ").map_or(message.as_str(), |(cause, _)| cause);
    let cause = if error.is_data() {
        cause.to_owned()
    } else {
        format!("not valid JSON at column {}: {cause}", error.column())
    };
    FileError::new(path, Some(first_line + error.line().saturating_sub(1)), cause)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[derive(Debug, PartialEq, serde::Deserialize)]
    struct Row {
        id: u32,
    }

    fn read(content: &str) -> Result<Vec<(usize, Row)>, FileError> {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(file.path(), content).unwrap();
        read_records(file.path())
    }

    #[test]
    fn json_and_jsonl_load_alike_however_they_were_saved() {
        for content in ["\u{feff}{\"id\":1}\r\n\r\n{\"id\":2}\r\n", "[{\"id\":1},\n\n {\"id\":2}]"] {
            assert_eq!(read(content).unwrap(), [(1, Row { id: 1 }), (3, Row { id: 2 })]);
        }
    }

    #[test]
    fn an_error_names_the_line_and_the_cause() {
        assert!(read("{\"id\":1}\n{}").unwrap_err().to_string().ends_with("line 2: missing field `id`"));
        let error = read("{\"id\":1}\n\n{\"id\":NaN}").unwrap_err();
        assert_eq!((error.line, &*error.cause), (Some(3), "not valid JSON at column 7: expected value"));
    }
}
