//! Reading a payload of an unknown kind by the names, types and units of its fields.

mod speakable;
mod typed;

use vera_domain::{Loose, text};

use super::details::present;
use crate::{
    facts::{
        Sheet, Value, fields,
        phrases::{best, is_one_of, is_plural, mentions},
    },
    wording::Wording,
};

const MOST_LISTED: usize = 3;
const LONGEST_ENTRY: usize = 70;
/// Inside an object, these say nothing without the object's name.
const OF_THE_OBJECT: &[&str] =
    &["name", "title", "label", "value", "amount", "price", "date", "count", "type", "number"];
/// Objects whose name says how to take each of their fields.
const SIDES: &[&str] = &["before", "after", "old", "new", "previous", "current", "last", "topup"];
/// Words of the figure that a stock must stay above.
const LEVELS: &[&str] = &["reorder", "min", "minimum", "threshold"];

/// One field that a person could be told.
#[derive(Clone)]
pub struct Item<'a> {
    pub path: String,
    /// The field's name as words, less those that give its type or unit.
    pub label: String,
    pub value: Value<'a>,
    pub unit: Option<&'static str>,
}

impl Item<'_> {
    pub fn is_labelled(&self, words: &[&str]) -> bool {
        has(&self.label, words)
    }

    /// Its type, as wording files name it.
    pub fn sort(&self) -> &'static str {
        match self.value {
            Value::Date(_) | Value::Moment(..) => "date",
            Value::Time(_) => "time",
            Value::Money(_) => "money",
            Value::Percent(_) => "percent",
            _ if self.unit.is_some() => "measure",
            Value::Number(_) => "count",
            Value::Yes => "flag",
            Value::List(_) => "list",
            _ => "text",
        }
    }
}

/// The payload's fields, and those of the objects directly inside it.
pub fn items<'a>(wording: &Wording, sheet: &Sheet<'a>) -> Vec<Item<'a>> {
    let mut items = Vec::new();
    for (name, value) in speakable::fields(sheet, sheet.payload()) {
        let path = format!("trigger.payload.{name}");
        if value.0.is_object() && fields::date_of(value).is_none() {
            items.extend(inside(sheet, name, &path, value));
        } else if value.items().any(|entry| entry.0.is_object() && fields::date_of(entry).is_none()) {
            let entries = Value::list(entries(wording, sheet, value).into_iter().map(Value::text));
            items.extend(entries.map(|value| Item { path, label: typed::label(name, None), value, unit: None }));
        } else {
            items.extend(item(sheet, sheet.payload(), name, path, value));
        }
    }
    items
}

fn inside<'a>(sheet: &Sheet, name: &str, path: &str, object: Loose<'a>) -> Vec<Item<'a>> {
    let read = |(inner, value): (&str, Loose<'a>)| {
        let is_own = is_one_of(inner.trim_end_matches("_inr"), OF_THE_OBJECT) || has(name, SIDES);
        let key = match () {
            () if is_own => format!("{name}_{inner}"),
            () if SIDES.contains(&inner) => format!("{inner}_{name}"),
            () => inner.to_owned(),
        };
        item(sheet, object, &key, format!("{path}.{inner}"), value)
    };
    speakable::fields(sheet, object).filter_map(read).collect()
}

/// Each object of a list as its name and its main figures, less those that are in order already.
fn entries(wording: &Wording, sheet: &Sheet, list: Loose) -> Vec<String> {
    let is_in_order = |entry: &Loose| entry.any(&["done", "pass", "passed", "ok"]).flag() == Some(true);
    let all = list.items().filter(|entry| !is_in_order(entry)).map(|entry| (entry, inside(sheet, "", "", entry)));
    let wanting: Vec<_> = all.filter(|(_, items)| !is_above_its_level(items)).take(MOST_LISTED).collect();
    let figures_each = if wanting.len() == 1 { 2 } else { 1 };
    let say = |line, given: &[(&str, Value)]| wording.say(line, sheet, given, LONGEST_ENTRY).map(|said| said.text);
    let entry = |(entry, items): &(Loose, Vec<Item>)| {
        let texts = items.iter().filter_map(|item| item.value.as_text());
        let first_text = || best(texts, |text| text.starts_with(char::is_uppercase));
        let name = sheet.quotable(Value::text(fields::name_of(*entry).or_else(first_text)?))?;
        let mut figures: Vec<_> = items.iter().filter(|item| is_figure(item)).collect();
        figures.sort_by_key(|item| !item.is_labelled(&["left", "remaining", "hand", "units", "quantity"]));
        let figure = |item: &Item| {
            let given = [
                ("label", Some(Value::term(&item.label))),
                ("plural", Value::when(is_plural(&item.label))),
                ("unit", item.unit.map(Value::term)),
                ("value", Some(item.value.borrowed())),
            ];
            say("entry.figure", &present(given))
        };
        let figures: Vec<_> = figures.into_iter().filter_map(figure).take(figures_each).collect();
        let figures = (!figures.is_empty()).then(|| Value::text(figures.join(", ")));
        say("entry", &present([("item", Some(name)), ("value", figures)]))
    };
    wanting.iter().filter_map(entry).collect()
}

fn is_figure(item: &Item) -> bool {
    let is_deadline = matches!(item.value, Value::Date(_)) && mentions(&item.label, &["expir", "due", "valid"]);
    let is_amount = matches!(item.value, Value::Number(_) | Value::Money(_) | Value::Percent(_));
    is_deadline || (is_amount && !item.is_labelled(LEVELS))
}

fn is_above_its_level(items: &[Item]) -> bool {
    let level = items.iter().find(|item| item.is_labelled(LEVELS)).and_then(|level| level.value.size());
    let stock = items.iter().find(|item| is_figure(item) && item.is_labelled(&["left", "hand", "stock", "quantity"]));
    level.zip(stock.and_then(|stock| stock.value.size())).is_some_and(|(level, stock)| stock > level)
}

fn item<'a>(sheet: &Sheet, beside: Loose, key: &str, path: String, value: Loose<'a>) -> Option<Item<'a>> {
    let (value, unit) = typed::read(&typed::Field { key, kind: sheet.situation.trigger().kind(), beside }, value)?;
    Some(Item { path, label: typed::label(key, unit), value: sheet.quotable(value)?, unit })
}

fn has(key: &str, words: &[&str]) -> bool {
    text::words(key).any(|word| is_one_of(word, words))
}
