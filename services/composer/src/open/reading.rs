//! Putting an unknown trigger into words: a sentence for the event, and a clause for each detail that it leaves out.

use vera_domain::{payload::snake_case, text};
use vera_proto::Fact;

use super::{
    details::{self, Details},
    payload::{self, Item},
};
use crate::{
    facts::{
        Sheet, Value,
        phrases::{self, is_one_of, mentions},
    },
    wording::Wording,
};

const DETAILS: [&str; 5] = ["detail_1", "detail_2", "detail_3", "detail_4", "detail_5"];
const LONGEST_EVENT: usize = 200;
const LONGEST_NAME: usize = 60;
/// Labels of the thing that a trigger is about, best first. A field with no label was called "name".
#[rustfmt::skip]
const SUBJECTS: &[&str] = &[
    "product", "", "title", "service", "items", "products", "equipment", "test", "treatment", "work", "course",
    "package", "medicine", "dish", "topic", "event", "document", "vehicle", "device", "plan", "class", "program",
    "part", "asset", "commodity", "article", "model", "order", "item description", "staff",
];
const HEADLINES: &[&str] =
    &["headline", "summary", "message", "description", "alert", "notice", "news", "title", "rule", "event", "advisory"];
/// Stems of the words of a kind that say what happened, as against to what. The line `event` puts them into words.
#[rustfmt::skip]
const HAPPENINGS: &[&str] = &[
    "expir", "ending", "due", "overdue", "ready", "delay", "running", "low", "announc", "chang", "nearly", "almost",
    "full", "awaiting", "approval", "launch", "pending", "fail", "spike", "surge", "drop", "shortage", "available",
    "complete", "upcoming", "reminder", "alert", "soon", "hike", "increase", "follow", "today", "tomorrow", "unpaid",
    "nearby", "remaining", "start", "feedback", "dip", "lapsing", "revision", "notice", "warning", "summary", "nudge",
    "deadline", "filling", "resuming", "found", "mismatch", "moved", "closure",
];
/// Words that go after "is", as a past participle does.
const STATES: &[&str] = &["high", "absent", "incomplete", "open", "down", "offline", "missing", "broken", "late"];
#[rustfmt::skip]
const FILLER: &[&str] = &[
    "new", "customer", "merchant", "is", "up", "back", "in", "for", "update", "post", "weather", "local", "near", "hit",
];

/// The placeholders that a playbook with `reads_payload` gets.
#[derive(Clone, Default)]
pub struct Reading {
    event: Option<String>,
    topic: Option<String>,
    details: Details,
    facts: Vec<Fact>,
}

impl Reading {
    pub fn of(wording: &Wording, sheet: &Sheet) -> Self {
        let render = |value: &Value| wording.render(value.borrowed(), sheet);
        let mut items = payload::items(wording, sheet);
        let stated = items.iter().filter(|item| item.value != Value::Yes);
        let fact =
            |item: &Item| Fact { subject: item.label.clone(), value: render(&item.value), source: item.path.clone() };
        let facts = stated.map(fact).collect();

        let kind = snake_case(sheet.situation.trigger().kind());
        let (nouns, state) = split(&kind);
        let is_sentence = |item: &Item| {
            item.value.as_text().is_some_and(|text| text.split(' ').count() > 3 && !text.contains(['?', '@']))
        };
        let headline = take(&mut items, |item| is_one_of(&item.label, HEADLINES) && is_sentence(item));
        let subject = take_subject(&mut items, &nouns);
        let item = subject.as_ref().map(|subject| render(&subject.value));
        let named: Vec<&str> =
            subject.iter().map(|subject| &subject.label).chain(&item).flat_map(|name| text::words(name)).collect();
        let is_named = |noun: &str| named.contains(&noun) || phrases::shared(noun, &named) > 0;
        // "boiler permit" says all that "trade_permit" does.
        let is_head_of =
            |(item, head): (&String, &&str)| phrases::holds_phrase(item, head) || phrases::shared(item, &[head]) > 0;
        let is_whole = item.as_ref().zip(nouns.last()).is_some_and(is_head_of);
        let matter = phrase(nouns.iter().filter(|noun| !is_whole && !is_named(noun)), sheet);
        let thing = joined([item.as_deref(), matter.as_ref().map(render).as_deref()]);
        let topic = joined([item.as_deref(), matter.as_ref().and_then(Value::as_text)]);
        let noun = phrase(nouns.iter(), sheet);

        let is_proper = matter.is_none() && item.as_ref().is_some_and(|name| !name.starts_with(char::is_lowercase));
        let given = [
            ("thing", thing.as_deref().map(Value::text)),
            ("item", item.as_deref().map(Value::text)),
            ("noun", noun.clone()),
            ("state", state.map(Value::term)),
            ("proper", Value::when(is_proper)),
            ("plural", Value::when(thing.as_deref().is_some_and(details::is_plural) && !is_proper)),
            ("headline", headline.as_ref().map(|item| item.value.borrowed())),
            ("date", main_date(&items, &kind).map(|item| item.value.borrowed())),
        ];
        let event = wording.say("event", sheet, &details::present(given), LONGEST_EVENT).map(|said| said.text);

        let known = ["business", "city", "name", "dependant"].map(|fact| sheet.get(fact));
        items.retain(|item| match &item.value {
            Value::Number(_) => true,
            value if known.iter().flatten().any(|known| known.as_text() == value.as_text()) => false,
            value => !event.as_ref().is_some_and(|event| phrases::holds_phrase(event, &render(value))),
        });
        let details = details::of(items, noun.as_ref().and_then(Value::as_text), wording, sheet);
        Self { event, topic, details, facts }
    }

    pub fn given(&self) -> Vec<(&str, Value<'_>)> {
        let Details { clauses, asides } = &self.details;
        let named = details::present([
            ("event", self.event.as_deref().map(Value::text)),
            ("topic", self.topic.as_deref().map(Value::text)),
            ("asides", (!asides.is_empty()).then(|| Value::text(asides.join("; ")))),
        ]);
        DETAILS.into_iter().zip(clauses.iter().map(Value::text)).chain(named).collect()
    }

    /// Without each detail in turn, and then without any, so that one which the guardrail doubts does not cost the message.
    pub fn thinned(&self) -> Vec<Self> {
        let Details { clauses, asides } = &self.details;
        let parts = clauses.iter().take(DETAILS.len()).chain(asides);
        let less = |part: &String, all: &[String]| all.iter().filter(|other| *other != part).cloned().collect();
        let thinned = parts.map(|part| Details { clauses: less(part, clauses), asides: less(part, asides) });
        let bare = (clauses.len() + asides.len() > 1).then(Details::default);
        thinned.chain(bare).map(|details| Self { details, ..self.clone() }).collect()
    }

    pub fn evidence_in(&self, body: &str) -> impl Iterator<Item = Fact> {
        self.facts.iter().filter(|fact| phrases::holds_phrase(body, &fact.value)).cloned()
    }
}

/// A kind's nouns, and its state, if any: "ad_budget_exhausted" is "ad budget" and "exhausted".
fn split(kind: &str) -> (Vec<&str>, Option<&str>) {
    let is_state = |word: &str| is_one_of(word, STATES) || (word.len() > 5 && word.ends_with("ed"));
    let is_happening = |word: &str| mentions(word, HAPPENINGS) || is_state(word);
    let mut words: Vec<&str> = text::words(kind).filter(|word| !is_one_of(word, FILLER)).collect();
    let state = words.iter().skip(1).rev().find(|word| is_state(word)).copied();
    if let Some(out_of) = words.windows(2).position(|pair| pair == ["out", "of"]) {
        words.truncate(out_of);
    }
    if words.ends_with(&["feedback", "request"]) || words.ends_with(&["out", "delivery"]) {
        words.truncate(words.len() - 2);
    }
    // "planned_power_cut" leads with what happened. In "abandoned_bookings" the first word is part of the name.
    let leads = |first: &&str| mentions(first, HAPPENINGS) || ["planned", "uncollected"].contains(first);
    let is_led =
        words.len() > 1 && words.first().is_some_and(leads) && !words.last().is_some_and(|last| is_happening(last));
    if is_led {
        words.remove(0);
    }
    // What follows the happening is no part of the name: "order_ready_for_pickup", "inventory_low_stock".
    let named = words.iter().skip(1).position(|word| is_happening(word)).map_or(words.len(), |place| place + 1);
    words.truncate(named);
    words.pop_if(|only| is_happening(only));
    (words, state)
}

fn phrase<'w>(words: impl Iterator<Item = &'w &'w str>, sheet: &Sheet) -> Option<Value<'static>> {
    let phrase = words.take(4).map(|word| phrases::spell(word)).collect::<Vec<_>>().join(" ");
    sheet.quotable(Value::term(phrase.replace("no show", "no-show")))
}

fn joined(parts: [Option<&str>; 2]) -> Option<String> {
    Some(parts.into_iter().flatten().collect::<Vec<_>>().join(" ")).filter(|text| !text.is_empty())
}

pub(super) fn take<'a>(items: &mut Vec<Item<'a>>, is_wanted: impl Fn(&Item) -> bool) -> Option<Item<'a>> {
    items.iter().position(is_wanted).map(|place| items.remove(place))
}

/// The field that names what the trigger is about: one that the kind itself names, or one with a usual name.
fn take_subject<'a>(items: &mut Vec<Item<'a>>, nouns: &[&str]) -> Option<Item<'a>> {
    let is_name = |item: &Item| match &item.value {
        Value::List(names) => names.len() <= 3 && names.iter().all(|name| name.as_text().is_some()),
        value => value.as_text().is_some_and(|text| text.chars().count() <= LONGEST_NAME),
    };
    let is_named_by_kind = |item: &Item| {
        let label = item.label.trim_end_matches(" type").trim_end_matches(" title");
        let is_aside = is_one_of(label, &["supplier", "reviewer", "status", "slots", "instructions", "duplicate"]);
        !label.contains(' ') && !is_aside && (nouns.contains(&label) || phrases::shared(label, nouns) > 0)
    };
    take(items, |item| is_name(item) && item.label == "item")
        .or_else(|| take(items, |item| is_name(item) && is_named_by_kind(item)))
        .or_else(|| SUBJECTS.iter().find_map(|label| take(items, |item| is_name(item) && item.label == *label)))
}

/// The date on which the event falls: one whose label echoes the kind, or is plain.
fn main_date<'i, 'a>(items: &'i [Item<'a>], kind: &str) -> Option<&'i Item<'a>> {
    let stems: &[&str] = match () {
        () if mentions(kind, &["expir", "ending", "lapsing"]) => &["expir", "end", "valid", "due"],
        () if mentions(kind, &["due", "overdue", "unpaid"]) => &["due", "deadline"],
        () if mentions(kind, &["launch", "chang", "hike", "increase", "start"]) => &["from", "effective", "start"],
        () if mentions(kind, &["clos"]) => &["clos"],
        () if mentions(kind, &["resum"]) => &["resum"],
        () => &["scheduled", "forecast", "expected", "shift", "visit"],
    };
    let is_date = |item: &&Item| matches!(item.value, Value::Date(_) | Value::Moment(..));
    let dates = items.iter().filter(is_date);
    if mentions(kind, &["deadline"]) {
        return dates.clone().find(|item| item.is_labelled(&["deadline", "last", "due", "by"]));
    }
    // The start of a span is told with its end, and an estimate as an estimate.
    let has_end = dates.clone().any(|item| item.is_labelled(&["to", "until", "end"]));
    let is_closed_span = mentions(kind, &["clos"]) && dates.clone().any(|item| item.is_labelled(&["from", "start"]));
    if has_end && is_closed_span {
        return None;
    }
    let is_aside = |item: &Item| {
        item.is_labelled(&["last", "previous", "next", "new", "old"])
            || item.label == "expected by"
            || (has_end && item.is_labelled(&["from", "to", "start"]))
    };
    let dates = dates.filter(|item| !is_aside(item));
    // "repair_date" may be the date of a "repair_due", but "repaired_on" is an earlier one's.
    let echoes =
        |item: &&Item| text::words(&item.label).any(|word| word.len() > 3 && text::words(kind).any(|own| own == word));
    let by_stem = dates.clone().find(|item| mentions(&item.label, stems));
    by_stem.or_else(|| dates.clone().find(echoes)).or_else(|| dates.clone().find(|item| item.label == "date"))
}
