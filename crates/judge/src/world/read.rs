//! Reading contexts from files in any of the layouts that people keep them in.
//!
//! A file holds JSON or JSONL records. A record is a bare context, a push envelope, or an object with lists named
//! `categories`, `merchants`, `customers`, `triggers`, `pairs` and `cases`. An evaluation case may also stand alone.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use serde::Deserialize;
use serde_json::{Value, value::RawValue};
use vera_domain::{Loose, dates};
use vera_runtime::files::{self, FileError};

use super::{Context, Scope, World};
use crate::eval::Case;

impl World {
    /// Reads a file, or every `.json`, `.jsonl` and `.ndjson` file under a folder.
    pub fn read(path: &Path) -> Result<Self, FileError> {
        let mut world = Self::default();
        for file in if path.is_dir() { files_under(path)? } else { vec![path.to_owned()] } {
            world.add_text(&files::read_text(&file)?, &file)?;
        }
        world.unless_empty(path)
    }

    /// Reads a built-in world. Errors call it `name`.
    pub fn parse(text: &str, name: &str) -> Result<Self, FileError> {
        let mut world = Self::default();
        world.add_text(text, Path::new(name))?;
        world.unless_empty(Path::new(name))
    }

    fn unless_empty(self, path: &Path) -> Result<Self, FileError> {
        if self.contexts.is_empty() { Err(FileError::new(path, None, "holds no contexts")) } else { Ok(self) }
    }

    fn add_text(&mut self, text: &str, path: &Path) -> Result<(), FileError> {
        let folder = path.parent().and_then(Path::file_name);
        let folder = Scope::ALL.into_iter().find(|scope| folder.is_some_and(|name| name == scope.plural()));
        for (line, record) in files::parse_records::<Box<RawValue>>(text, path)? {
            let line_of = |part: &RawValue| {
                let before = &record.get()[..part.get().as_ptr().addr() - record.get().as_ptr().addr()];
                line + before.matches('\n').count()
            };
            let fail = |part: &RawValue, cause: String| FileError::new(path, Some(line_of(part)), cause);
            for (list, item) in items_of(&record).map_err(|(part, cause)| fail(part, cause))? {
                let added = match list {
                    "now" => self.set_now(item),
                    "pairs" => self.add_pair(item),
                    "cases" => Case::parse(item).map(|case| self.cases.push((case, path.to_owned(), line_of(item)))),
                    _ => self.add_context(item, Scope::ALL.into_iter().find(|scope| scope.plural() == list).or(folder)),
                };
                added.map_err(|cause| fail(item, cause))?;
            }
        }
        Ok(())
    }

    fn set_now(&mut self, value: &RawValue) -> Result<(), String> {
        let now = serde_json::from_str(value.get()).ok().and_then(dates::parse_instant);
        self.now = Some(now.ok_or("`now` must be a time such as 2026-08-12T10:30:00Z")?);
        Ok(())
    }

    fn add_pair(&mut self, record: &RawValue) -> Result<(), String> {
        let pair = serde_json::from_str(record.get()).map_err(|_| "a pair needs `test_id` and `trigger_id` as text")?;
        self.pairs.push(pair);
        Ok(())
    }

    fn add_context(&mut self, record: &RawValue, scope: Option<Scope>) -> Result<(), String> {
        let record: Value = serde_json::from_str(record.get()).map_err(|error| error.to_string())?;
        if record.get("context_id").is_some() {
            let context = Context::deserialize(record).map_err(|error| format!("not a valid push: {error}"))?;
            return self.insert(context);
        }
        let record = record.into();
        let scope = scope.or_else(|| Scope::of_bare(Loose(&record))).ok_or(
            "not a context: it needs `slug` (a category), `merchant_id`, `customer_id`, or `id` and `kind` (a trigger)",
        )?;
        self.insert(Context::bare(scope, record)?)
    }
}

/// The items of a record's lists, each with its list's name, or else the record itself.
fn items_of(record: &RawValue) -> Result<Vec<(&'static str, &RawValue)>, (&RawValue, String)> {
    let fields: BTreeMap<String, &RawValue> =
        serde_json::from_str(record.get()).map_err(|_| (record, "a record must be a JSON object".to_owned()))?;
    let names = Scope::ALL.map(Scope::plural).into_iter().chain(["pairs", "cases"]);
    let lists: Vec<_> = names.filter_map(|name| Some((name, *fields.get(name)?))).collect();
    if fields.contains_key("case") {
        return Ok(vec![("cases", record)]);
    }
    if lists.is_empty() || ["context_id", "slug", "merchant_id"].iter().any(|id| fields.contains_key(*id)) {
        return Ok(vec![("", record)]);
    }
    let mut items = Vec::from_iter(fields.get("now").map(|now| ("now", *now)));
    for (name, list) in lists {
        let list: Option<Vec<&RawValue>> =
            serde_json::from_str(list.get()).map_err(|_| (list, format!("`{name}` must be a list")))?;
        items.extend(list.into_iter().flatten().map(|item| (name, item)));
    }
    Ok(items)
}

/// Sorted, without hidden files, linked folders or the file that `vera compose` writes.
fn files_under(folder: &Path) -> Result<Vec<PathBuf>, FileError> {
    let mut found = Vec::new();
    let unreadable = |error| FileError::new(folder, None, error);
    for entry in folder.read_dir().map_err(unreadable)? {
        let entry = entry.map_err(unreadable)?;
        let name = entry.file_name().to_string_lossy().to_lowercase();
        if name.starts_with('.') || name == "submission.jsonl" {
            continue;
        }
        if entry.file_type().map_err(unreadable)?.is_dir() {
            found.extend(files_under(&entry.path())?);
        } else if [".json", ".jsonl", ".ndjson"].iter().any(|ending| name.ends_with(ending)) {
            found.push(entry.path());
        }
    }
    found.sort();
    Ok(found)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::world::Pair;

    const CATEGORY: &str = r#"{"slug":"florists"}"#;
    const MERCHANT: &str = r#"{"merchant_id":"m1","category_slug":"florists"}"#;
    const CUSTOMER: &str = r#"{"customer_id":"c1","merchant_id":"m1"}"#;
    const TRIGGER: &str = r#"{"id":"t1","kind":"order_ready","merchant_id":"m1","customer_id":"c1"}"#;

    fn read(files: &[(&str, &str)]) -> Result<World, FileError> {
        let folder = tempfile::tempdir().unwrap();
        for (name, content) in files {
            let path = folder.path().join(name);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, content).unwrap();
        }
        World::read(folder.path())
    }

    #[test]
    fn every_layout_gives_the_same_contexts() {
        let lines = format!("\u{feff}{TRIGGER}\r\n\r\n{CUSTOMER}\r\n{MERCHANT}\r\n{CATEGORY}");
        let lists = format!(r#"{{"merchants":[{MERCHANT}],"customers":[{CUSTOMER}],"triggers":[{TRIGGER}]}}"#);
        let push = format!(r#"{{"scope":"category","context_id":"florists","version":1,"payload":{CATEGORY}}}"#);
        let layouts: [&[(&str, &str)]; 3] = [
            &[("all.jsonl", &lines), ("notes.txt", "skipped"), (".hidden.json", "skipped")],
            &[("seed.json", &lists), ("pushes.jsonl", &push)],
            &[
                ("categories/a.json", CATEGORY),
                ("merchants/a.json", MERCHANT),
                ("customers/a.json", CUSTOMER),
                ("triggers/a.json", TRIGGER),
            ],
        ];
        for layout in layouts {
            let world = read(layout).unwrap();
            let found: Vec<_> = world.contexts().map(|context| (context.scope, context.id.as_str())).collect();
            assert_eq!(found, Scope::ALL.into_iter().zip(["florists", "m1", "c1", "t1"]).collect::<Vec<_>>());
            let trigger = world.get(Scope::Trigger, "t1").unwrap();
            assert_eq!(world.category_of(world.merchant_of(trigger).unwrap()).unwrap().id, "florists");
        }
    }

    #[test]
    fn pairs_are_read_and_the_highest_version_is_kept() {
        let push = |version| format!(r#"{{"scope":"merchant","context_id":"m1","version":{version},"payload":{{}}}}"#);
        let pairs = r#"{"pairs":[{"test_id":"T1","trigger_id":"t1","customer_id":null}]}"#;
        let world = read(&[("a.jsonl", &[2, 3, 1].map(push).join("\n")), ("test_pairs.json", pairs)]).unwrap();
        assert_eq!(world.contexts().map(|context| context.version).collect::<Vec<_>>(), [3]);
        assert_eq!(world.pairs, [Pair { test_id: "T1".into(), trigger_id: "t1".into() }]);
    }

    #[test]
    fn a_tagged_world_still_hangs_together() {
        let world = World::parse(&[CATEGORY, MERCHANT, CUSTOMER, TRIGGER].join("\n"), "w").unwrap();
        let mut tagged = World::default();
        world.contexts().try_for_each(|context| tagged.insert(context.tagged("a").with_tagged_category("b"))).unwrap();
        let family: Vec<_> = tagged.family(tagged.get(Scope::Trigger, "t1_a").unwrap()).map(|own| &own.id).collect();
        assert_eq!(family, ["florists_b", "m1_a", "c1_a", "t1_a"]);
    }

    #[test]
    fn an_error_names_the_file_the_line_and_the_cause() {
        let error = |text: &str| World::parse(text, "w.json").unwrap_err().to_string();
        assert_eq!(
            error(&format!("\n{{\"merchants\":[\n{MERCHANT},\n{{\"name\":\"x\"}}]}}")),
            "w.json, line 4: this merchant has no `merchant_id`, or it is not text"
        );
        assert_eq!(
            error(&format!("{MERCHANT}\n{{\"merchant_id\":\"m1\"}}")),
            "w.json, line 2: merchant `m1` was already given with other content"
        );
        assert!(error("{\"name\":1}").starts_with("w.json, line 1: not a context"));
        assert_eq!(error(""), "w.json: holds no contexts");
    }
}
