//! Putting an unknown payload into sentences: one for the event, and a clause for each detail that it leaves out.

use vera_domain::text;
use vera_proto::Fact;

use super::payload::{self, Item};
use crate::{
    facts::{
        Sheet, Value,
        phrases::{self, is_one_of, mentions},
    },
    wording::Wording,
};

const DETAILS: [&str; 5] = ["detail_1", "detail_2", "detail_3", "detail_4", "detail_5"];
const LONGEST_EVENT: usize = 200;
const LONGEST_DETAIL: usize = 110;
const LONGEST_NAME: usize = 60;
/// Labels of the thing that a trigger is about, best first. A field with no label was called "name".
const SUBJECTS: &[&str] = &[
    "item",
    "product",
    "",
    "title",
    "service",
    "items",
    "products",
    "equipment",
    "test",
    "work",
    "course",
    "package",
    "medicine",
    "dish",
    "topic",
    "event",
    "document",
    "vehicle",
    "device",
    "plan",
    "class",
    "program",
    "programme",
];
const HEADLINES: &[&str] = &["headline", "summary", "message", "description", "alert", "notice", "news", "title"];
/// Words of a kind that say what happened, as against to what. The line `event` puts them into words.
const HAPPENINGS: &[&str] = &[
    "expir",
    "ending",
    "due",
    "overdue",
    "ready",
    "delay",
    "running",
    "low",
    "announc",
    "chang",
    "nearly",
    "almost",
    "full",
    "awaiting",
    "approval",
    "uncollected",
    "launch",
    "pending",
    "fail",
    "cancel",
    "received",
    "scheduled",
    "detected",
    "spike",
    "surge",
    "drop",
    "shortage",
    "available",
    "complet",
    "confirmed",
    "shipped",
    "dispatched",
    "planned",
    "upcoming",
    "reminder",
    "alert",
    "soon",
    "missed",
    "hike",
    "increase",
    "rescheduled",
    "followup",
    "today",
    "tomorrow",
    "needed",
    "required",
    "approved",
    "rejected",
    "unpaid",
    "arrived",
    "restocked",
    "opened",
    "reached",
];
const FILLER: &[&str] =
    &["new", "customer", "merchant", "is", "up", "follow", "back", "in", "out", "of", "for", "update"];

/// The placeholders that a playbook with `reads_payload` gets.
#[derive(Default)]
pub struct Reading {
    texts: Vec<(&'static str, String)>,
    facts: Vec<Fact>,
}

impl Reading {
    pub fn of(wording: &Wording, sheet: &Sheet) -> Self {
        let mut items = payload::items(sheet);
        let render = |item: &Item| wording.render(item.value.borrowed(), sheet);
        let fact = |item: &Item| Fact { subject: item.label.clone(), value: render(item), source: item.path.clone() };
        let facts = items.iter().filter(|item| item.value != Value::Yes).map(fact).collect();

        let headline = take(&mut items, |item| {
            is_one_of(&item.label, HEADLINES) && words(item).is_some_and(|text| text.split(' ').count() > 3)
        });
        let subject = take_subject(&mut items, sheet.situation.trigger().kind());
        let matter = matter(sheet.situation.trigger().kind(), subject.as_ref());
        let subject = subject.map(|item| render(&item));
        let matter = sheet.quotable(Value::term(matter)).filter(|matter| *matter != Value::term(""));
        let names = [subject.clone(), matter.clone().map(|matter| wording.render(matter, sheet))];
        let thing = names.into_iter().flatten().collect::<Vec<_>>().join(" ");
        let topic = [subject.as_deref(), matter.as_ref().and_then(Value::as_text)]
            .into_iter()
            .flatten()
            .collect::<Vec<_>>()
            .join(" ");

        let mut given = vec![];
        given.extend((!thing.is_empty()).then(|| ("thing", Value::text(&thing))));
        given.extend(subject.as_deref().map(|subject| ("item", Value::text(subject))));
        given.extend(matter.map(|matter| ("matter", matter)));
        given.extend(headline.as_ref().map(|item| ("headline", item.value.borrowed())));
        given.extend(main_date(&items, sheet).map(|item| ("date", item.value.borrowed())));
        let event = wording.say("event", sheet, &given, LONGEST_EVENT).map(|said| said.text);

        let is_told = |item: &Item| {
            let is_known = words(item).is_some_and(|text| {
                ["business", "city", "name", "dependant"].iter().any(|fact| sheet.text(fact).as_deref() == Some(text))
            });
            let is_figure = matches!(item.value, Value::Number(_));
            is_known || (!is_figure && event.as_ref().is_some_and(|event| phrases::holds_phrase(event, &render(item))))
        };
        let rest: Vec<Item> = items.iter().filter(|item| !is_told(item)).cloned().collect();
        let mut texts: Vec<_> = DETAILS.into_iter().zip(details(rest, wording, sheet)).collect();
        texts.extend(event.map(|event| ("event", event)));
        texts.extend((!topic.is_empty()).then_some(("topic", topic)));
        texts.extend(
            (!items.is_empty()).then(|| ("labels", items.iter().flat_map(|item| [&item.label, " "]).collect())),
        );
        Self { texts, facts }
    }

    pub fn given(&self) -> Vec<(&str, Value<'_>)> {
        self.texts.iter().map(|(name, text)| (*name, Value::text(text))).collect()
    }

    pub fn evidence_in(&self, body: &str) -> impl Iterator<Item = Fact> {
        self.facts.iter().filter(|fact| phrases::holds_phrase(body, &fact.value)).cloned()
    }
}

fn words<'a>(item: &'a Item) -> Option<&'a str> {
    item.value.as_text()
}

fn take<'a>(items: &mut Vec<Item<'a>>, is_wanted: impl Fn(&Item) -> bool) -> Option<Item<'a>> {
    items.iter().position(is_wanted).map(|place| items.remove(place))
}

/// The field that names what the trigger is about: one that the kind itself names, or one with a usual name.
fn take_subject<'a>(items: &mut Vec<Item<'a>>, kind: &str) -> Option<Item<'a>> {
    let is_name = |item: &Item| match &item.value {
        Value::List(names) => names.len() <= 3,
        value => value.as_text().is_some_and(|text| text.chars().count() <= LONGEST_NAME),
    };
    let kind: Vec<&str> = text::words(kind).collect();
    let is_named_by_kind = |item: &Item| {
        let label = item.label.trim_end_matches(" type").trim_end_matches(" title");
        !label.contains(' ')
            && phrases::shared(label, &kind) > 0
            && !is_one_of(label, &["supplier", "customer", "status"])
    };
    take(items, |item| is_name(item) && is_named_by_kind(item))
        .or_else(|| SUBJECTS.iter().find_map(|label| take(items, |item| is_name(item) && item.label == *label)))
}

/// The nouns of the kind that the subject does not make needless: "warranty" of "warranty_expiring".
fn matter(kind: &str, subject: Option<&Item>) -> String {
    let named =
        subject.iter().flat_map(|item| text::words(&item.label).chain(text::words(words(item).unwrap_or_default())));
    let named: Vec<&str> = named.collect();
    let kind = kind.to_lowercase();
    let is_noun =
        |word: &&str| !mentions(word, HAPPENINGS) && !is_one_of(word, FILLER) && phrases::shared(word, &named) == 0;
    text::words(&kind).filter(is_noun).take(4).map(phrases::spell).collect::<Vec<_>>().join(" ")
}

/// The date on which the event falls: one whose label is plain, or echoes the kind.
fn main_date<'i, 'a>(items: &'i [Item<'a>], sheet: &Sheet) -> Option<&'i Item<'a>> {
    let kind = sheet.situation.trigger().kind();
    let stems: &[&str] = match () {
        () if mentions(kind, &["expir", "ending"]) => &["expir", "end", "valid", "due"],
        () if mentions(kind, &["due", "overdue", "unpaid"]) => &["due", "deadline"],
        () if mentions(kind, &["launch", "chang", "hike", "increase"]) => &["from", "effective", "launch", "start"],
        () => &["scheduled"],
    };
    let dates = items.iter().filter(|item| matches!(item.value, Value::Date(_) | Value::Moment(..)));
    dates
        .clone()
        .find(|item| mentions(&item.label, stems))
        .or_else(|| dates.into_iter().find(|item| item.label == "date"))
}

/// A clause for each item, the weightiest first.
fn details(mut items: Vec<Item>, wording: &Wording, sheet: &Sheet) -> Vec<String> {
    let mut clauses = Vec::new();
    let pairs: [(&str, &[&str], &[&str]); 2] = [
        (
            "detail.change",
            &["old", "previous", "promised", "original", "earlier"],
            &["new", "revised", "current", "now"],
        ),
        ("detail.span", &["from", "start", "starts"], &["to", "end", "ends", "until", "till"]),
    ];
    for (line, before, after) in pairs {
        let has = |item: &Item, words: &[&str]| text::words(&item.label).any(|word| is_one_of(word, words));
        let Some(first) = items.iter().find(|item| has(item, before)).cloned() else { continue };
        let is_alike = |item: &Item| std::mem::discriminant(&item.value) == std::mem::discriminant(&first.value);
        let Some(second) = take(&mut items, |item| item.path != first.path && has(item, after) && is_alike(item))
        else {
            continue;
        };
        items.retain(|item| item.path != first.path);
        let label = text::words(&second.label).filter(|word| !is_one_of(word, after)).collect::<Vec<_>>().join(" ");
        let mut given = vec![("first", first.value), ("value", second.value)];
        given.extend((!label.is_empty()).then(|| ("label", Value::term(label))));
        given.extend(second.unit.map(|unit| ("unit", Value::term(unit))));
        clauses.extend(wording.say(line, sheet, &given, LONGEST_DETAIL));
    }
    items.sort_by_key(|item| weight(item, sheet));
    let said = items.into_iter().filter_map(|item| {
        let line = match item.value {
            Value::Date(_) | Value::Moment(..) | Value::Time(_) => "detail.date",
            Value::Money(_) => "detail.money",
            Value::Percent(_) => "detail.percent",
            Value::Number(_) if item.unit.is_some() => "detail.measure",
            Value::Number(_) => "detail.count",
            Value::Yes => "detail.flag",
            _ => "detail.text",
        };
        let is_plural = text::words(&item.label)
            .take(2)
            .any(|word| word.ends_with('s') && !word.ends_with("ss") && word != "status");
        let mut given = vec![("value", item.value)];
        given.extend(Value::when(is_plural).map(|yes| ("plural", yes)));
        given.extend(item.unit.map(|unit| ("unit", Value::term(unit))));
        let noun = text::words(&item.label)
            .filter(|word| !is_one_of(word, &["left", "remaining"]))
            .collect::<Vec<_>>()
            .join(" ");
        given.extend((!noun.is_empty()).then(|| ("noun", Value::term(noun))));
        given.extend((!item.label.is_empty()).then(|| ("label", Value::term(item.label))));
        wording.say(line, sheet, &given, LONGEST_DETAIL)
    });
    clauses.into_iter().chain(said).take(DETAILS.len()).map(|said| said.text).collect()
}

/// Lower is weightier: what must be done by when, then money and counts, then background.
fn weight(item: &Item, sheet: &Sheet) -> u8 {
    let is_past = |day| sheet.today().is_some_and(|today| day < today) || mentions(&item.label, &["last", "purchas"]);
    match item.value {
        Value::Date(day) | Value::Moment(day, _) if is_past(day) => 6,
        Value::Date(_) | Value::Moment(..) | Value::Time(_) => 0,
        Value::Number(_) if mentions(&item.label, &["left", "remaining"]) => 1,
        Value::Number(_) if item.unit.is_none() && item.label.ends_with('s') => 1,
        Value::Money(_) => 2,
        Value::Percent(_) | Value::Number(_) => 3,
        Value::Yes => 7,
        _ if mentions(&item.label, &["reason", "cause"]) => 4,
        _ => 5,
    }
}
