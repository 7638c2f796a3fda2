//! A set of contexts, read from files in any of the layouts that people keep them in.
//!
//! A file holds JSON or JSONL records. A record is a bare context, a push envelope, or an object with lists named
//! `categories`, `merchants`, `customers`, `triggers`, `pairs` and `cases`. An evaluation case may also stand alone.

use std::{
    collections::{BTreeMap, HashMap},
    path::{Path, PathBuf},
    sync::Arc,
};

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};
use serde_json::{Value, value::RawValue};
use vera_domain::{Json, Loose, Merchant, Situation, Trigger, dates};
use vera_runtime::{
    clock,
    files::{self, FileError},
};

use crate::eval::Case;

/// In the order in which contexts are best pushed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Scope {
    Category,
    Merchant,
    Customer,
    Trigger,
}

impl Scope {
    pub const ALL: [Self; 4] = [Self::Category, Self::Merchant, Self::Customer, Self::Trigger];

    pub fn name(self) -> &'static str {
        ["category", "merchant", "customer", "trigger"][self as usize]
    }

    pub fn plural(self) -> &'static str {
        ["categories", "merchants", "customers", "triggers"][self as usize]
    }

    /// The field of the payload that holds its id.
    pub fn id_field(self) -> &'static str {
        ["slug", "merchant_id", "customer_id", "id"][self as usize]
    }

    /// Triggers and customers also name their merchant, so they are tried first.
    fn of_bare(record: Loose) -> Option<Self> {
        if record.any(&["kind", "trigger_id", "suppression_key"]).is_present() {
            return Some(Self::Trigger);
        }
        [Self::Customer, Self::Merchant, Self::Category]
            .into_iter()
            .find(|scope| record.get(scope.id_field()).is_present())
    }
}

/// One context, which serialises as the body of its push.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Context {
    pub scope: Scope,
    #[serde(rename = "context_id")]
    pub id: String,
    /// 1 unless the file gave one.
    #[serde(default = "first_version")]
    pub version: i64,
    pub payload: Json,
}

fn first_version() -> i64 {
    1
}

impl Context {
    /// Takes the id from the payload.
    pub fn bare(scope: Scope, payload: Json) -> Result<Self, String> {
        let (name, field) = (scope.name(), scope.id_field());
        let id = Loose(&payload).any(&[field, &format!("{name}_id"), "id"]).text();
        let id = id.ok_or_else(|| format!("this {name} has no `{field}`, or it is not text"))?.to_owned();
        Ok(Self { scope, id, version: first_version(), payload })
    }

    pub fn fields(&self) -> Loose<'_> {
        Loose(&self.payload)
    }

    pub fn edit(&mut self, change: impl FnOnce(&mut Value)) {
        let mut payload = self.payload.to_value();
        change(&mut payload);
        self.payload = payload.into();
    }

    /// A copy whose ids, and those that it refers to, end in `tag`. Categories are left alone.
    pub fn tagged(&self, tag: &str) -> Self {
        let fields = ["id", "trigger_id", "merchant_id", "customer_id", "suppression_key"];
        if self.scope == Scope::Category { self.clone() } else { self.with_suffix(&fields, true, tag) }
    }

    /// A copy in which each category's slug ends in `tag`.
    pub fn with_tagged_category(&self, tag: &str) -> Self {
        let fields = ["slug", "category_slug", "category", "category_relevance"];
        self.with_suffix(&fields, self.scope == Scope::Category, tag)
    }

    fn with_suffix(&self, fields: &[&str], own_id_too: bool, tag: &str) -> Self {
        let mut payload = self.payload.to_value();
        for pointer in fields.iter().flat_map(|field| [format!("/{field}"), format!("/payload/{field}")]) {
            let values = match payload.pointer_mut(&pointer) {
                Some(Value::Array(items)) => items.as_mut_slice(),
                Some(value) if pointer != "/payload/id" => std::slice::from_mut(value),
                _ => continue,
            };
            for value in values {
                if let Some(id) = value.as_str().map(str::trim).filter(|id| !id.is_empty()) {
                    *value = format!("{id}_{tag}").into();
                }
            }
        }
        let id = if own_id_too { format!("{}_{tag}", self.id) } else { self.id.clone() };
        Self { id, payload: payload.into(), ..*self }
    }
}

/// One line of `test_pairs.json`.
#[derive(Clone, Debug, PartialEq, Deserialize)]
pub struct Pair {
    pub test_id: String,
    pub trigger_id: String,
}

#[derive(Clone, Debug, Default)]
pub struct World {
    /// In the order read. Of several versions of one context, only the highest is kept.
    contexts: Vec<Context>,
    places: HashMap<(Scope, String), usize>,
    pub pairs: Vec<Pair>,
    /// The time at which the data is set, if a file gave `now` beside its lists.
    now: Option<Timestamp>,
    /// Each with its file and line.
    pub(crate) cases: Vec<(Case, PathBuf, usize)>,
}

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

    /// Categories, then merchants, customers and triggers.
    pub fn contexts(&self) -> impl Iterator<Item = &Context> {
        Scope::ALL.into_iter().flat_map(|scope| self.of(scope))
    }

    pub fn of(&self, scope: Scope) -> impl Iterator<Item = &Context> + Clone {
        self.contexts.iter().filter(move |context| context.scope == scope)
    }

    pub fn get(&self, scope: Scope, id: &str) -> Option<&Context> {
        self.contexts.get(*self.places.get(&(scope, id.to_owned()))?)
    }

    pub fn category_of(&self, merchant: &Context) -> Option<&Context> {
        self.get(Scope::Category, Merchant(merchant.fields()).category_slug()?)
    }

    pub fn merchant_of(&self, trigger: &Context) -> Option<&Context> {
        self.get(Scope::Merchant, Trigger(trigger.fields()).merchant_id()?)
    }

    pub fn customer_of(&self, trigger: &Context) -> Option<&Context> {
        self.get(Scope::Customer, Trigger(trigger.fields()).customer_id()?)
    }

    /// The trigger with its merchant, category and customer, where they are known.
    pub fn family<'a>(&'a self, trigger: &'a Context) -> impl Iterator<Item = &'a Context> {
        let merchant = self.merchant_of(trigger);
        let category = merchant.and_then(|merchant| self.category_of(merchant));
        [category, merchant, self.customer_of(trigger), Some(trigger)].into_iter().flatten()
    }

    /// The contexts behind a message to this merchant, or to this customer of theirs.
    pub fn situation(
        &self,
        now: Timestamp,
        merchant: &str,
        customer: Option<&str>,
        trigger: Option<&str>,
    ) -> Situation {
        let payload = |context: Option<&Context>| Arc::new(context.map(|own| own.payload.clone()).unwrap_or_default());
        let merchant = self.get(Scope::Merchant, merchant);
        let trigger = trigger.and_then(|id| self.get(Scope::Trigger, id));
        let customer = customer.map_or_else(|| self.customer_of(trigger?), |id| self.get(Scope::Customer, id));
        Situation {
            now,
            replay: false,
            category: payload(merchant.and_then(|merchant| self.category_of(merchant))),
            merchant: payload(merchant),
            customer: payload(customer),
            trigger: payload(trigger),
        }
    }

    /// The data's own `now`, or the latest 4 pm in India after which every trigger stays live for two hours, or the
    /// present.
    pub fn natural_time(&self) -> Timestamp {
        let expiries = self.of(Scope::Trigger).filter_map(|trigger| Trigger(trigger.fields()).expires_at());
        let afternoon = |expiry: Timestamp| {
            let day = dates::day_in_india(expiry.checked_sub(SignedDuration::from_hours(18)).ok()?);
            dates::from_india(day.at(16, 0, 0, 0))
        };
        self.now.or(expiries.min().and_then(afternoon)).unwrap_or_else(|| dates::from_seconds(clock::now().as_second()))
    }

    /// Adds a context, or replaces a lower version of it.
    pub fn insert(&mut self, context: Context) -> Result<(), String> {
        let place = *self.places.entry((context.scope, context.id.clone())).or_insert(self.contexts.len());
        match self.contexts.get_mut(place) {
            None => self.contexts.push(context),
            Some(held) if held.version < context.version => *held = context,
            Some(held) if held.version == context.version && held.payload != context.payload => {
                return Err(format!("{} `{}` was already given with other content", held.scope.name(), held.id));
            }
            Some(_) => {}
        }
        Ok(())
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
