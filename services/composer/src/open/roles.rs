//! Roles: the parts that a payload's fields play in a playbook's sentences, whatever the fields are called.

use std::{collections::BTreeMap, sync::Arc};

use vera_domain::text;

use super::{
    details::{self, present},
    payload::Item,
    reading::take,
};
use crate::{
    facts::{self, Sheet, Value, phrases::is_plural},
    wording::{Conditions, OneOrMore, Scope, Wording},
};

/// For the role `left` and the field "boxes_left", `{left_noun}` is "boxes".
pub const NOUN: &str = "_noun";

/// "job_number" is no job.
const REFERENCES: [&str; 2] = ["number", "ref"];

pub type Roles<'f> = BTreeMap<&'f str, Role>;

/// Tests on a field's `type`, `label`, `unit` and `value`. A field that passes an earlier one is preferred.
#[derive(Clone)]
pub struct Role(Arc<[Conditions]>);

/// What a playbook's leads state of a payload. The other fields become its details.
#[derive(Default)]
pub struct Reads {
    /// A sentence made from the kind's own words.
    pub event: bool,
    /// The name of what the trigger is about.
    pub item: bool,
    /// Each role, after its placeholder and that of its noun.
    roles: Vec<(String, String, Role)>,
}

impl Role {
    pub fn compile(raw: &OneOrMore, scope: &Scope) -> Result<Self, String> {
        raw.as_slice().iter().map(|test| Conditions::parse(test, scope)).collect::<Result<_, _>>().map(Self)
    }

    fn take<'a>(&self, items: &mut Vec<Item<'a>>, sheet: &Sheet) -> Option<Item<'a>> {
        let passes = |test: &Conditions, item: &Item| {
            let given = [
                ("type", Some(Value::text(item.sort()))),
                ("label", (!item.label.is_empty()).then(|| Value::text(&item.label))),
                ("unit", item.unit.map(Value::text)),
                ("value", Some(item.value.borrowed())),
            ];
            let is_reference = |word: &str| REFERENCES.contains(&word) && !test.name(word);
            // A flag has no words, so it would leave a hole in the sentence.
            let is_silent = item.value == Value::Yes && !test.name("flag");
            test.hold(sheet, &present(given)) && !is_silent && !text::words(&item.label).any(is_reference)
        };
        self.0.iter().find_map(|test| take(items, |item| passes(test, item)))
    }
}

impl Reads {
    pub fn compile(names: &[String], roles: &Roles) -> Result<Self, String> {
        let mut reads = Self::default();
        for name in names {
            match name.as_str() {
                "event" => reads.event = true,
                "item" => reads.item = true,
                name if facts::definition(name).is_some() => return Err(format!("`{name}` is a fact, not a role")),
                name => {
                    let role = roles.get(name).ok_or(format!("there is no role `{name}`"))?;
                    reads.roles.push((name.to_owned(), [name, NOUN].concat(), role.clone()));
                }
            }
        }
        Ok(reads)
    }

    /// Takes a field for each role in turn, and gives their values by name.
    pub fn cast<'a>(
        &'a self,
        items: &mut Vec<Item<'a>>,
        wording: &Wording,
        sheet: &Sheet,
    ) -> Vec<(&'a str, Value<'a>)> {
        let (mut cast, mut last_date) = (Vec::new(), None);
        for (name, noun_name, role) in &self.roles {
            let Some(item) = role.take(items, sheet) else { continue };
            let label = details::label_of(&item, None);
            let noun = text::words(&label).find(|word| is_plural(word));
            cast.extend(noun.map(|noun| (noun_name.as_str(), Value::term(for_count(noun, &item.value)))));
            let day = item.value.day();
            let value = match item.unit {
                Some(_) => details::measured(&item, wording, sheet),
                None => Some(item.value.after(last_date)),
            };
            cast.extend(value.map(|value| (name.as_str(), value)));
            last_date = day;
        }
        cast
    }
}

/// "1 delivery", from "deliveries".
fn for_count(plural: &str, count: &Value) -> String {
    let endings = [("ies", "y"), ("xes", "x"), ("sses", "ss"), ("ches", "ch"), ("s", "")];
    let singular = endings.iter().find_map(|(many, one)| Some([plural.strip_suffix(many)?, one].concat()));
    singular.filter(|_| count.size() == Some(1.0)).unwrap_or_else(|| plural.to_owned())
}
