//! A clause for each field of an unknown payload. The `detail.*` lines hold the words.

use std::mem::discriminant;

use vera_domain::text;

use super::{payload::Item, reading::take};
use crate::{
    facts::{
        Sheet, Value,
        phrases::{is_one_of, mentions, shared},
    },
    wording::Wording,
};

const LONGEST_CLAUSE: usize = 110;
const MOST_ASIDES: usize = 2;
/// Fields that read as one clause: its line, and the words of the first and of the second label.
const PAIRS: [(&str, &[&str], &[&str]); 5] = [
    (
        "detail.change",
        &["old", "previous", "promised", "original", "earlier", "was", "before"],
        &["new", "revised", "current", "now", "after"],
    ),
    ("detail.change", &["current"], &["new", "revised", "proposed"]),
    ("detail.suggestion", &["current"], &["suggested"]),
    ("detail.span", &["from", "start", "starts"], &["to", "end", "ends", "until", "till"]),
    ("detail.rivalry", &["their", "competitor"], &["your", "our", "own", "merchant"]),
];
/// A label that begins or ends with one of these is no noun, and cannot follow "the".
const NOT_NOUNS: &[&str] = &[
    "their", "your", "our", "in", "by", "after", "before", "to", "at", "on", "of", "above", "below", "inside", "when",
    "far",
];

/// The weightiest first.
#[derive(Clone, Default)]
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
        // "previous attendance" goes with a plain "attendance" too.
        let is_later = |item: &Item| {
            item.is_labelled(after)
                || (first.is_labelled(&["previous", "old"])
                    && without(&first.label, before) == without(&item.label, &[]))
        };
        let Some(second) = take(&mut items, |item| is_later(item) && is_alike(item)) else { continue };
        items.retain(|item| item.path != first.path);
        let is_amount = matches!(first.value, Value::Number(_) | Value::Money(_) | Value::Percent(_));
        let line = if is_amount && line == "detail.span" { "detail.change" } else { line };
        let given = [
            ("label", without(&second.label, &[after, &["value", "eta"]].concat())),
            ("unit", second.unit.map(Value::term)),
            ("first", Some(first.value)),
            ("value", Some(second.value)),
        ];
        clauses.extend(say(line, &present(given)));
    }
    items.sort_by_key(|item| weight(item, sheet));
    for item in items {
        let label = label_of(&item, counted);
        let given = present(grammar(&label, &item));
        match aside(&item).filter(|_| asides.len() < MOST_ASIDES).and_then(|line| say(line, &given)) {
            Some(aside) => asides.push(aside),
            None => clauses.extend(say(line(&item), &given)),
        }
    }
    Details { clauses, asides }
}

/// "parcel count" counts parcels, and "posted at" is as good as "posted".
fn label_of(item: &Item, counted: Option<&str>) -> String {
    let label = &item.label;
    match label.strip_suffix(" count") {
        Some(noun) if is_plural(noun) || is_participle(noun) => noun.to_owned(),
        Some(noun) if item.value.size() > Some(1.0) && !noun.ends_with(['s', 'y', 'h']) => format!("{noun}s"),
        _ if label == "count" => counted.filter(|noun| is_plural(noun)).unwrap_or(label).to_owned(),
        _ => [" at", " on"].iter().find_map(|ending| label.strip_suffix(ending)).unwrap_or(label).to_owned(),
    }
}

/// What the `detail.*` lines need to know of a field. In "orders delayed", the `noun` is "orders" and the `state` "delayed".
fn grammar<'a>(label: &'a str, item: &'a Item) -> [(&'static str, Option<Value<'a>>); 7] {
    let ends = [text::words(label).next(), text::words(label).last()];
    let state = ends[1].filter(|last| is_participle(last));
    [
        ("label", without(label, &[])),
        ("noun", without(label, &["left", "remaining", "on", "hand", state.unwrap_or_default()])),
        ("state", state.map(Value::term)),
        ("unit", item.unit.map(Value::term)),
        ("plural", Value::when(text::words(label).take_while(|word| !["of", "per"].contains(word)).any(is_plural))),
        (
            "terse",
            Value::when(ends.into_iter().flatten().any(|word| is_one_of(word, NOT_NOUNS)) || label.contains(" if ")),
        ),
        ("value", Some(item.value.borrowed())),
    ]
}

fn is_participle(word: &str) -> bool {
    (word.len() > 4 && word.ends_with("ed") && !word.ends_with("eed"))
        || is_one_of(
            word,
            &["paid", "spent", "sent", "done", "sold", "held", "ready", "pending", "overdue", "eligible"],
        )
}

fn is_same_sort(one: &Value, other: &Value) -> bool {
    let is_day = |value: &Value| matches!(value, Value::Date(_) | Value::Moment(..));
    discriminant(one) == discriminant(other) || (is_day(one) && is_day(other))
}

pub fn present<'a, const N: usize>(values: [(&'a str, Option<Value<'a>>); N]) -> Vec<(&'a str, Value<'a>)> {
    values.into_iter().filter_map(|(name, value)| Some((name, value?))).collect()
}

pub fn is_plural(noun: &str) -> bool {
    noun.len() > 3
        && noun.ends_with('s')
        && !["ss", "us", "is", "news", "applies"].iter().any(|ending| noun.ends_with(ending))
}

fn without(label: &str, words: &[&str]) -> Option<Value<'static>> {
    let rest: Vec<&str> = label.split(' ').filter(|word| !word.is_empty() && !is_one_of(word, words)).collect();
    (!rest.is_empty()).then(|| Value::term(rest.join(" ")))
}

fn aside(item: &Item) -> Option<&'static str> {
    match item.value {
        Value::Text(_) | Value::Term(_) if item.unit.is_none() => Some("aside.text"),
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
        _ if item.unit.is_some() => "detail.measure",
        Value::Number(_) => "detail.count",
        Value::Yes => "detail.flag",
        Value::List(_) => "detail.list",
        _ => "detail.text",
    }
}

/// Lower is weightier: what must be done by when, then counts and money, then background.
fn weight(item: &Item, sheet: &Sheet) -> u8 {
    let is_past = |day| sheet.today().is_some_and(|today| day < today) || mentions(&item.label, &["last", "purchas"]);
    let echoes_the_kind = || shared(&item.label, &Vec::from_iter(text::words(sheet.situation.trigger().kind()))) > 0;
    match item.value {
        Value::Date(day) | Value::Moment(day, _) if is_past(day) => 6,
        Value::Date(_) | Value::Moment(..) | Value::Time(_) => 0,
        Value::Number(_) if item.is_labelled(&["left", "remaining", "count", "hand"]) => 1,
        Value::Number(_) | Value::Money(_) if echoes_the_kind() => 1,
        Value::Money(_) if item.is_labelled(&["due", "balance", "outstanding", "net", "amount"]) => 1,
        Value::Number(_) if item.unit.is_none() && item.label.split(' ').any(is_plural) => 2,
        Value::Money(_) | Value::List(_) => 2,
        _ if item.is_labelled(&["instruction", "instructions", "issue", "text"]) => 2,
        Value::Percent(_) | Value::Number(_) => 3,
        Value::Yes => 7,
        _ if item.is_labelled(&["reason", "cause", "code", "quote", "offer"]) => 3,
        _ => 5,
    }
}
