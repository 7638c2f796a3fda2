//! Cuts evidence of any size down to the parts that bear on a text.

use std::{cmp::Reverse, collections::HashSet};

use serde_json::{Map, Value};
use vera_domain::text;

/// About 2,500 tokens.
const EXCERPT_BYTES: usize = 8000;
/// A record of this size stays whole, so that a figure keeps its subject and an offer its status.
const PART_BYTES: usize = 900;

struct Part {
    path: String,
    value: Value,
    /// The path and the value as one folded text.
    words: String,
}

/// Paths and their values. When not all fit, those that share most words with `text` win, and then the earlier ones.
pub fn of(sources: &[(&str, &Value)], text: &str) -> Value {
    let mut parts = Vec::new();
    for (name, source) in sources {
        split((*name).into(), source, &mut parts);
    }
    let text = text::fold(text).replace(',', "");
    let wanted: HashSet<_> =
        text::words(&text).filter(|word| word.len() > 3 || word.contains(char::is_numeric)).collect();
    let shared =
        |part: &Part| text::words(&part.words).filter(|word| wanted.contains(word)).collect::<HashSet<_>>().len();
    parts.sort_by_cached_key(|part| Reverse(shared(part)));

    let (mut excerpt, mut room) = (Map::new(), EXCERPT_BYTES);
    for part in parts {
        if let Some(left) = room.checked_sub(part.words.len()) {
            excerpt.insert(part.path, part.value);
            room = left;
        }
    }
    excerpt.into()
}

fn split(path: String, value: &Value, parts: &mut Vec<Part>) {
    if value.is_null() || value.as_array().is_some_and(Vec::is_empty) || path.len() > PART_BYTES {
        return;
    }
    let written = value.to_string();
    match value {
        Value::Object(fields) if written.len() > PART_BYTES => {
            fields.iter().for_each(|(name, field)| split(format!("{path}.{name}"), field, parts));
        }
        Value::Array(items) if written.len() > PART_BYTES => {
            items.iter().enumerate().for_each(|(index, item)| split(format!("{path}[{index}]"), item, parts));
        }
        Value::String(long) if written.len() > PART_BYTES => {
            // Cut between sentences, so that no phone number is parted into halves that would escape the mask.
            let sentences = long.split_inclusive(['\n', '।']).flat_map(|line| line.split_inclusive(". "));
            parts.extend(
                sentences.enumerate().map(|(index, sentence)| part(format!("{path}#{index}"), sentence.into())),
            );
        }
        _ => parts.push(part(path, value.clone())),
    }
}

fn part(path: String, value: Value) -> Part {
    Part { words: text::fold(&format!("{path}: {value}")).replace(',', ""), path, value }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn small_evidence_is_kept_whole() {
        let merchant = json!({"offers": [{"title": "Tune-up @ ₹499", "status": "expired"}]});
        assert_eq!(of(&[("merchant", &merchant), ("customer", &Value::Null)], "Hi"), json!({"merchant": merchant}));
    }

    #[test]
    fn of_large_evidence_the_parts_that_bear_on_the_text_are_kept() {
        let mut items = vec![json!({"title": "Monsoon tips for chains and gears"}); 5000];
        items.push(json!({"title": "Brake recall", "units": 1200}));
        let notes = "Nothing here. ".repeat(5000) + "The recall began in June.";
        let excerpt = of(&[("evidence", &json!({"items": items, "notes": notes}))], "1,200 units in the brake recall");
        assert_eq!(excerpt["evidence.items[5000]"]["units"], 1200);
        assert_eq!(excerpt["evidence.notes#5000"], "The recall began in June.");
        assert!(excerpt.to_string().len() < EXCERPT_BYTES * 5 / 4);
    }
}
