//! What an unknown trigger is about and what happened to it, from the words of its kind.

use vera_domain::text;

use super::{details::present, payload::Item};
use crate::{
    facts::{
        Sheet, Value, kind,
        phrases::{self, is_one_of, is_plural, mentions},
    },
    wording::Wording,
};

const LONGEST_EVENT: usize = 200;
const LONGEST_NAME: usize = 60;
/// Labels of the thing that a trigger is about, best first. A field with no label was called "name".
#[rustfmt::skip]
const SUBJECTS: &[&str] = &[
    "product", "", "title", "service", "items", "products", "equipment", "test", "treatment", "work", "course",
    "package", "medicine", "dish", "topic", "event", "document", "vehicle", "device", "plan", "class", "program",
    "part", "asset", "commodity", "article", "model", "order", "item description", "staff",
    "garment", "piece", "handset", "machine", "material", "room", "procedure", "offer title", "job", "flower",
    "product title", "part description", "ingredient", "SKU",
];
const HEADLINES: &[&str] =
    &["headline", "summary", "message", "description", "alert", "notice", "news", "title", "rule", "event"];
/// Stems of the words of a kind that say what happened, as against to what. The line `event` puts them into words.
#[rustfmt::skip]
const HAPPENINGS: &[&str] = &[
    "expir", "ending", "due", "overdue", "ready", "delay", "running", "low", "announc", "chang", "nearly", "almost",
    "full", "awaiting", "approval", "launch", "pending", "fail", "spike", "surge", "drop", "shortage", "available",
    "complete", "upcoming", "reminder", "alert", "soon", "hike", "increase", "follow", "today", "tomorrow", "unpaid",
    "nearby", "remaining", "start", "feedback", "dip", "lapsing", "revision", "notice", "warning", "summary", "nudge",
    "deadline", "filling", "resuming", "found", "mismatch", "moved", "closure", "nearing", "rise", "rising", "shutdown",
    "discrepancy", "variance", "escalation",
];
/// Words that go after "is", as a past participle does.
const STATES: &[&str] =
    &["high", "absent", "incomplete", "open", "down", "offline", "missing", "broken", "late", "short"];
#[rustfmt::skip]
const FILLER: &[&str] = &[
    "new", "customer", "merchant", "is", "up", "back", "in", "for", "update", "post", "weather", "local", "near", "hit",
    "to", "about", "unusually", "validity",
];

/// Words that make a kind more than a heap of nouns.
#[rustfmt::skip]
const LINKS: &[&str] = &[
    "not", "no", "never", "may", "might", "almost", "too", "to", "be", "being", "for", "by", "in", "on", "of", "at",
    "after", "before", "with", "is", "was", "has", "yet", "still", "and", "but", "will", "double", "already", "soon",
];

/// Words of a kind that tell how a program came to know of the event, and nothing of the event.
const BOOKKEEPING: &[&str] = &["detected", "identified", "flagged", "summary", "nudge", "trigger", "merchant"];

pub struct Event<'a> {
    /// The path of the field that names what the trigger is about.
    pub subject: Option<String>,
    /// What the line `event` needs to know.
    pub given: Vec<(&'a str, Value<'a>)>,
}

impl<'a> Event<'a> {
    pub fn of(items: &[Item<'a>], wording: &Wording, sheet: &Sheet) -> Self {
        let render = |value: &Value| wording.render(value.borrowed(), sheet);
        let kind = sheet.situation.trigger().kind();
        let (mut nouns, state) = split(kind);
        if sheet.get("dependant").is_some() {
            nouns.retain(|noun| !is_one_of(noun, &["pet", "child", "student"]));
        }
        let is_sentence = |item: &Item| {
            item.value.as_text().is_some_and(|text| text.split(' ').count() > 3 && !text.contains(['?', '@']))
        };
        let headline = items.iter().find(|item| is_one_of(&item.label, HEADLINES) && is_sentence(item));
        let subject = subject(items, &nouns).filter(|subject| headline.is_none_or(|line| line.path != subject.path));
        let item = subject.map(|subject| render(&subject.value));
        let named: Vec<&str> =
            subject.iter().map(|subject| &subject.label).chain(&item).flat_map(|name| text::words(name)).collect();
        let is_named = |noun: &str| named.contains(&noun) || phrases::shared(noun, &named) > 0;
        // "boiler permit" says all that "trade_permit" does.
        let is_head_of =
            |(item, head): (&String, &&str)| phrases::holds_phrase(item, head) || phrases::shared(item, &[head]) > 0;
        let is_whole = item.as_ref().zip(nouns.last()).is_some_and(is_head_of);
        let names_its_sort = subject.zip(nouns.last()).filter(|(subject, head)| subject.is_labelled(&[head]));
        let matter = match names_its_sort {
            _ if is_whole => None,
            // "learner" needs its "licence", but "FSSAI registration" stands alone.
            Some((_, head)) => phrase(item.iter().filter(|name| is_qualifier(name)).map(|_| head), sheet),
            None => phrase(nouns.iter().filter(|noun| !is_named(noun)), sheet),
        };
        let is_heap =
            names_its_sort.is_none() && matter.as_ref().is_some_and(|rest| nouns.len() > 2 || has_space(rest));
        let noun = phrase(nouns.iter(), sheet);
        // "steel frame warranty" reads well, but a longer heap of nouns does not, so the name goes in brackets.
        let (name, matter) = if is_heap { (None, noun.clone()) } else { (item.as_deref(), matter) };
        let thing = joined([name, matter.as_ref().map(render).as_deref()]);
        let topic = joined([name, matter.as_ref().and_then(Value::as_text)]);
        let is_proper = matter.is_none() && item.as_ref().is_some_and(|name| !name.starts_with(char::is_lowercase));
        let is_list = subject.is_some_and(|subject| subject.value.size() > Some(1.0));
        let is_several = is_list && matter.is_none();
        let mut news: Vec<&str> = text::words(kind).filter(|word| !is_one_of(word, BOOKKEEPING)).collect();
        if news.ends_with(&["new"]) {
            news.rotate_right(1);
        }
        news.pop_if(|last| *last == "by");
        let verb = state.map(|state| format!("be {state}")).filter(|verb| wording.knows(verb)).map(Value::term);
        let object = object(&news, state);
        let head = object.as_ref().and_then(|words| words.last().copied());
        let given = present([
            ("plural", Value::when(is_several || (thing.as_deref().is_some_and(is_plural) && !is_proper))),
            (
                "item_is_plural",
                Value::when(is_list || item.as_deref().or(nouns.last().copied()).is_some_and(is_plural)),
            ),
            ("thing", thing.map(Value::text)),
            ("topic", topic.map(Value::text)),
            ("item", item.map(Value::text)),
            ("noun", noun),
            ("news", phrase(news.iter(), sheet)),
            ("object", object.as_ref().and_then(|words| phrase(words.iter(), sheet))),
            ("head", head.map(|head| Value::text(head.to_owned()))),
            ("head_is_plural", Value::when(head.is_some_and(is_plural))),
            ("verb", verb.filter(|_| object.is_some())),
            ("state", state.map(|state| Value::term(state.to_owned()))),
            ("proper", Value::when(is_proper)),
            ("headline", headline.map(|item| item.value.clone())),
            ("date", main_date(items, kind).map(|item| item.value.clone())),
        ]);
        Self { subject: subject.map(|subject| subject.path.clone()), given }
    }

    /// The line is `event`, or `event.headline` for the kind's own words.
    pub fn sentence(&self, line: &str, wording: &Wording, sheet: &Sheet) -> Option<String> {
        wording.say(line, sheet, &self.given, LONGEST_EVENT).map(|said| said.text)
    }
}

/// A kind's nouns, and its state, if any: "ad_budget_exhausted" is "ad budget" and "exhausted".
fn split(kind: &str) -> (Vec<&str>, Option<&str>) {
    let is_state = |word: &str| {
        is_one_of(word, STATES)
            || (word.len() > 5 && word.ends_with("ed"))
            || ["withdrawn", "hidden", "sent", "frozen"].contains(&word)
    };
    let is_happening = |word: &str| mentions(word, HAPPENINGS) || is_state(word);
    let mut words: Vec<&str> = text::words(kind).filter(|word| !is_one_of(word, FILLER)).collect();
    words.pop_if(|last| ["alert", "notice", "warning", "reminder", "summary", "recall", "wish"].contains(last));
    let state = kind::happening(kind).filter(|word| words.len() > 1 && is_state(word));
    if let Some(out_of) = words.windows(2).position(|pair| pair == ["out", "of"]) {
        words.truncate(out_of);
    }
    if words.ends_with(&["stock", "out"]) {
        words.pop();
    }
    if words.ends_with(&["feedback", "request"]) || words.ends_with(&["out", "delivery"]) {
        words.truncate(words.len() - 2);
    }
    // In "filter_change_due", the change is what is due.
    if words.len() > 1 && words.pop_if(|last| ["due", "overdue"].contains(last)).is_some() {
        return (words, state);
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

/// What a kind's closing verb was done to: "payout hold" in "payout_hold_released". Absent unless that is all nouns.
fn object<'k>(words: &[&'k str], state: Option<&str>) -> Option<Vec<&'k str>> {
    let (last, nouns) = words.split_last()?;
    let nouns: Vec<&str> = nouns.iter().copied().filter(|word| !["new", "auto"].contains(word)).collect();
    let is_noun = |word: &&str| !is_one_of(word, LINKS) && !word.ends_with("ly");
    (Some(*last) == state && (1..=4).contains(&nouns.len()) && nouns.iter().all(is_noun)).then_some(nouns)
}

fn phrase<'w>(words: impl Iterator<Item = &'w &'w str>, sheet: &Sheet) -> Option<Value<'static>> {
    let phrase = words.take(5).map(|word| phrases::spell(word)).collect::<Vec<_>>().join(" ");
    sheet.quotable(Value::term(phrase.replace("no show", "no-show")))
}

fn has_space(term: &Value) -> bool {
    term.as_text().is_some_and(|words| words.contains(' '))
}

fn is_qualifier(name: &str) -> bool {
    name.split(' ').count() <= if name.starts_with(char::is_lowercase) { 2 } else { 1 }
}

fn joined(parts: [Option<&str>; 2]) -> Option<String> {
    Some(parts.into_iter().flatten().collect::<Vec<_>>().join(" ")).filter(|text| !text.is_empty())
}

/// The field that names what the trigger is about: one that the kind itself names, or one with a usual name.
fn subject<'i, 'a>(items: &'i [Item<'a>], nouns: &[&str]) -> Option<&'i Item<'a>> {
    let is_name = |item: &Item| match &item.value {
        Value::List(names) => names.len() <= 3 && names.iter().all(|name| name.as_text().is_some()),
        value => value.as_text().is_some_and(|text| text.chars().count() <= LONGEST_NAME),
    };
    let is_named_by_kind = |item: &Item| {
        let label = item.label.trim_end_matches(" type").trim_end_matches(" title");
        let is_aside = is_one_of(
            label,
            &["supplier", "reviewer", "status", "slots", "instructions", "duplicate", "pet", "staff", "member"],
        );
        !label.contains(' ') && !is_aside && (nouns.contains(&label) || phrases::shared(label, nouns) > 0)
    };
    let names = || items.iter().filter(|item| is_name(item));
    names()
        .find(|item| item.label == "item")
        .or_else(|| names().find(|item| is_named_by_kind(item)))
        .or_else(|| SUBJECTS.iter().find_map(|label| names().find(|item| item.label == *label)))
}

/// The date on which the event falls: one whose label echoes the kind, or is plain.
fn main_date<'i, 'a>(items: &'i [Item<'a>], kind: &str) -> Option<&'i Item<'a>> {
    let stems: &[&str] = match () {
        () if mentions(kind, &["expir", "ending", "lapsing"]) => {
            &["expir", "end", "valid", "due", "laps", "best", "sell", "release", "until", "till", "delet"]
        }
        () if mentions(kind, &["due", "overdue", "unpaid"]) => &["due", "deadline"],
        () if mentions(kind, &["launch", "chang", "hike", "increase", "start", "revis", "rise"]) => {
            &["from", "effective", "start"]
        }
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
        item.is_labelled(&["last", "previous", "next", "new", "old", "since"])
            || (item.is_labelled(&["ends", "end"]) && mentions(kind, &["launch", "start"]))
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
