//! A clause for each field of an unknown payload. The `detail.*` lines hold the words.

use std::mem::discriminant;

use vera_domain::text;

use super::{payload::Item, reading::take};
use crate::{
    facts::{
        Sheet, Value,
        phrases::{is_one_of, mentions},
    },
    wording::Wording,
};

const LONGEST_CLAUSE: usize = 110;
const MOST_ASIDES: usize = 2;
/// Fields that read as one clause: its line, and the words of the first and of the second label.
const PAIRS: [(&str, &[&str], &[&str]); 4] = [
    (
        "detail.change",
        &["old", "previous", "promised", "original", "earlier", "was", "before"],
        &["new", "revised", "current", "now", "after"],
    ),
    ("detail.change", &["current"], &["new", "revised", "proposed"]),
    ("detail.span", &["from", "start", "starts"], &["to", "end", "ends", "until", "till"]),
    ("detail.rivalry", &["their", "competitor"], &["your", "our", "own", "merchant"]),
];
/// A label that begins or ends with one of these is no noun, and cannot follow "the".
const NOT_NOUNS: &[&str] =
    &["their", "your", "our", "in", "by", "after", "before", "to", "at", "on", "spent", "paid", "done"];

/// The weightiest first.
#[derive(Default)]
pub struct Details {
    pub clauses: Vec<String>,
    /// Names and references, which read better in brackets than as sentences.
    pub asides: Vec<String>,
}

/// `counted` is what a field called only "count" counts.
pub fn of(mut items: Vec<Item>, counted: Option<&str>, wording: &Wording, sheet: &Sheet) -> Details {
    let say =
        |line: &str, given: &[(&str, Value)]| wording.say(line, sheet, given, LONGEST_CLAUSE).map(|said| said.text);
    let Details { mut clauses, mut asides } = Details::default();
    for (line, before, after) in PAIRS {
        let Some(first) = items.iter().find(|item| item.is_labelled(before)).cloned() else { continue };
        let is_alike = |item: &Item| item.path != first.path && is_same_sort(&item.value, &first.value);
        let Some(second) = take(&mut items, |item| item.is_labelled(after) && is_alike(item)) else { continue };
        items.retain(|item| item.path != first.path);
        let is_amount = matches!(first.value, Value::Number(_) | Value::Money(_) | Value::Percent(_));
        let line = if is_amount && line == "detail.span" { "detail.change" } else { line };
        let given = [
            ("label", without(&second.label, after)),
            ("unit", second.unit.map(Value::term)),
            ("first", Some(first.value)),
            ("value", Some(second.value)),
        ];
        clauses.extend(say(line, &present(given)));
    }
    items.sort_by_key(|item| weight(item, sheet));
    for item in items {
        let label = counted.filter(|noun| item.label == "count" && is_plural(noun)).unwrap_or(&item.label);
        let ends = [text::words(label).next(), text::words(label).last()];
        let is_verbal = ends[1].is_some_and(|last| last.len() > 5 && last.ends_with("ed") && !label.contains(' '));
        let given = [
            ("label", without(label, &[])),
            ("noun", without(label, &["left", "remaining"])),
            ("unit", item.unit.map(Value::term)),
            ("plural", Value::when(text::words(label).take(2).any(is_plural))),
            ("terse", Value::when(is_verbal || ends.into_iter().flatten().any(|word| is_one_of(word, NOT_NOUNS)))),
            ("value", Some(item.value.borrowed())),
        ];
        let given = present(given);
        match aside(&item).filter(|_| asides.len() < MOST_ASIDES).and_then(|line| say(line, &given)) {
            Some(aside) => asides.push(aside),
            None => clauses.extend(say(line(&item), &given)),
        }
    }
    Details { clauses, asides }
}

fn is_same_sort(one: &Value, other: &Value) -> bool {
    let is_day = |value: &Value| matches!(value, Value::Date(_) | Value::Moment(..));
    discriminant(one) == discriminant(other) || (is_day(one) && is_day(other))
}

pub fn present<'a, const N: usize>(values: [(&'a str, Option<Value<'a>>); N]) -> Vec<(&'a str, Value<'a>)> {
    values.into_iter().filter_map(|(name, value)| Some((name, value?))).collect()
}

pub fn is_plural(noun: &str) -> bool {
    noun.len() > 3 && noun.ends_with('s') && !["ss", "us", "is", "news"].iter().any(|ending| noun.ends_with(ending))
}

fn without(label: &str, words: &[&str]) -> Option<Value<'static>> {
    let rest: Vec<&str> = label.split(' ').filter(|word| !word.is_empty() && !is_one_of(word, words)).collect();
    (!rest.is_empty()).then(|| Value::term(rest.join(" ")))
}

fn aside(item: &Item) -> Option<&'static str> {
    match item.value {
        Value::Text(_) | Value::Term(_) => Some("aside.text"),
        Value::Number(_) if item.unit.is_none() => Some("aside.count"),
        _ => None,
    }
}

fn line(item: &Item) -> &'static str {
    match item.value {
        Value::Date(_) | Value::Moment(..) => "detail.date",
        Value::Time(_) => "detail.time",
        Value::Money(_) => "detail.money",
        Value::Percent(_) => "detail.percent",
        Value::Number(_) if item.unit.is_some() => "detail.measure",
        Value::Number(_) => "detail.count",
        Value::Yes => "detail.flag",
        _ => "detail.text",
    }
}

/// Lower is weightier: what must be done by when, then counts and money, then background.
fn weight(item: &Item, sheet: &Sheet) -> u8 {
    let is_past = |day| sheet.today().is_some_and(|today| day < today) || mentions(&item.label, &["last", "purchas"]);
    match item.value {
        Value::Date(day) | Value::Moment(day, _) if is_past(day) => 6,
        Value::Date(_) | Value::Moment(..) | Value::Time(_) => 0,
        Value::Number(_) if item.is_labelled(&["left", "remaining", "count"]) => 1,
        Value::Number(_) if item.unit.is_none() && is_plural(&item.label) => 1,
        Value::Money(_) => 2,
        Value::Percent(_) | Value::Number(_) => 3,
        Value::Yes => 7,
        _ if item.is_labelled(&["reason", "cause", "text", "quote", "offer"]) => 4,
        _ => 5,
    }
}
