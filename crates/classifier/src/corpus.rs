//! Reads a corpus: `<language>/<label>.txt` or `<language>/<label>/<topic>.txt`, with one message to a line.

use std::{
    fs,
    path::{Path, PathBuf},
};

use crate::Error;

#[derive(Clone, Debug)]
pub struct Line {
    pub language: String,
    pub label: String,
    /// Empty when the label is a file.
    pub topic: String,
    pub text: String,
}

/// Every message under a folder, in a fixed order.
pub fn read(root: &Path) -> Result<Vec<Line>, Error> {
    let mut lines = Vec::new();
    for path in text_files(root)? {
        let content = fs::read_to_string(&path).map_err(|cause| Error::Corpus { path: path.clone(), cause })?;
        let place = path.strip_prefix(root).unwrap_or(&path).with_extension("");
        let part = |index| place.iter().nth(index).unwrap_or_default().to_string_lossy().into_owned();
        let texts = messages(&content);
        lines.extend(texts.map(|text| Line { language: part(0), label: part(1), topic: part(2), text: text.into() }));
    }
    Ok(lines)
}

fn messages(content: &str) -> impl Iterator<Item = &str> {
    content.trim_start_matches('\u{feff}').split(['\n', '\r']).map(str::trim).filter(|text| !text.is_empty())
}

fn text_files(folder: &Path) -> Result<Vec<PathBuf>, Error> {
    let failed = |cause| Error::Corpus { path: folder.to_owned(), cause };
    let mut files = Vec::new();
    for entry in fs::read_dir(folder).map_err(failed)? {
        let path = entry.map_err(failed)?.path();
        if path.is_dir() {
            files.extend(text_files(&path)?);
        } else if path.extension().is_some_and(|extension| extension == "txt") {
            files.push(path);
        }
    }
    files.sort();
    Ok(files)
}

#[cfg(test)]
mod tests {
    #[test]
    fn any_line_ending_ends_a_message() {
        assert!(super::messages("\u{feff}a\r\n\nb \rc").eq(["a", "b", "c"]));
    }
}
