//! Typed readings of loose values, which wording files name under `[fields]`.

use jiff::civil::{Date, Time};
use serde::Deserialize;
use vera_domain::{Loose, dates, text};

use super::{Value, phrases, value::MONTHS};

/// Longer text is a document, not something to put in a sentence.
const LONGEST_TEXT: usize = 170;
const TERMS: &[&str] = &["interest", "fee", "commission", "discount", "tax", "gst", "cashback", "charge", "mdr"];

/// A payload field: its type, and the names that it goes by.
#[derive(Clone, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Field {
    Text(Names),
    Number(Names),
    Money(Names),
    Percent(Names),
    Date(Names),
    Time(Names),
    List(Names),
    Flag(Names),
}

/// In plain form, as a payload's are, so that a file may write "dueDt" as its sender does.
#[derive(Clone, Deserialize)]
#[serde(from = "Vec<String>")]
pub struct Names(Vec<String>);

impl From<Vec<String>> for Names {
    fn from(paths: Vec<String>) -> Self {
        Self(paths.iter().map(|path| phrases::in_plain_form(path, ".")).collect())
    }
}

impl Field {
    pub fn read<'a>(&self, payload: Loose<'a>) -> Option<Value<'a>> {
        self.find(payload).map(|(_, value)| value)
    }

    pub fn source(&self, payload: Loose) -> String {
        format!("trigger.payload.{}", self.find(payload).map(|(name, _)| name).unwrap_or_default())
    }

    fn find<'a>(&self, payload: Loose<'a>) -> Option<(&str, Value<'a>)> {
        let (names, read): (_, fn(&str, Loose<'a>) -> Option<Value<'a>>) = match self {
            Self::Text(names) => (names, |_, value| words(value)),
            Self::Number(names) => (names, |_, value| number(value)),
            Self::Money(names) => (names, |_, value| money(value)),
            Self::Percent(names) => (names, percent_named),
            Self::Date(names) => (names, |_, value| date(value)),
            Self::Time(names) => (names, |_, value| time_of(value).map(Value::Time)),
            Self::List(names) => (names, |_, value| list(value)),
            Self::Flag(names) => (names, |_, value| Value::when(value.flag()?)),
        };
        names.0.iter().find_map(|name| Some((name.as_str(), read(name, name.split('.').fold(payload, Loose::get))?)))
    }
}

/// Whether a payload field holds times on offer.
pub fn is_slots(name: &str, value: Loose) -> bool {
    let has_hour = |text: &str| text.contains(':') || ["am", "pm", "AM", "PM"].iter().any(|half| text.ends_with(half));
    let names_a_day = |text: &str| text::words(text).any(|word| word.len() == 3 && month_of(word).is_some());
    let is_time = |item: Loose| {
        item.0.is_object()
            || date_of(item).is_some()
            || item.text().is_some_and(|text| has_hour(text) || names_a_day(text))
    };
    let are_times = || value.items().any(is_time);
    (name.contains("slot") || ((name.ends_with("_options") || name == "alternatives") && are_times()))
        && !phrases::mentions(name, &["prefer", "old", "previous", "original", "earlier", "missed", "taken"])
        && value.is_present()
        && value.number().is_none()
}

/// A text, or the name of an object.
pub fn name_of(value: Loose<'_>) -> Option<&str> {
    let text = value.text().or_else(|| value.any(&["name", "title", "label", "item", "product"]).text())?;
    (text.len() <= LONGEST_TEXT || text.chars().count() <= LONGEST_TEXT).then_some(text)
}

/// A key is made into words, and may be translated.
pub fn words(value: Loose<'_>) -> Option<Value<'_>> {
    name_of(value).map(|text| Value::Term(phrases::humanise(text.trim_end_matches(['.', '।']))))
}

/// A count or a measure. One that is negative or absurd is a fault in the data.
pub fn amount_of(value: Loose) -> Option<f64> {
    value.number().filter(|number| (0.0..1e11).contains(number))
}

pub fn number(value: Loose<'_>) -> Option<Value<'_>> {
    amount_of(value).map(Value::Number)
}

pub fn money(value: Loose<'_>) -> Option<Value<'_>> {
    amount_of(value).map(Value::Money)
}

pub fn ratio_of(value: Loose) -> Option<f64> {
    value.ratio().filter(|ratio| ratio.abs() < 100.0)
}

pub fn percent(value: Loose<'_>) -> Option<Value<'_>> {
    ratio_of(value).map(Value::Percent)
}

/// A change of 1.5 may be 150%, but a rate or a discount of 1.5 is 1.5%, and so is any whole number under a name that
/// says "percent". A rate is a term of business, so it is not rounded.
pub fn percent_named<'a>(name: &str, value: Loose<'a>) -> Option<Value<'a>> {
    let (number, ratio) = (value.number()?, ratio_of(value)?);
    let is_term = (1.0..100.0).contains(&number)
        && phrases::mentions(name, TERMS)
        && !phrases::mentions(name, &["chang", "delta", "growth"]);
    let is_whole =
        value.0.is_i64() && number.abs() > 1.0 && phrases::mentions(name, &["pct", "percent", "yoy", "ratio"]);
    Some(match () {
        () if is_term && (number * 100.0).round() % 10.0 != 0.0 => Value::text(format!("{number:.2}%")),
        () if is_term || is_whole => Value::Percent(number / 100.0),
        () => Value::Percent(ratio),
    })
}

/// "paid: 10000" is a part payment, and no flag.
pub fn flag_of(value: Loose) -> Option<bool> {
    value.flag().filter(|_| value.number().is_none_or(|number| number == 0.0 || number == 1.0))
}

pub fn date(value: Loose<'_>) -> Option<Value<'_>> {
    date_of(value).map(Value::Date)
}

pub fn list(value: Loose<'_>) -> Option<Value<'_>> {
    Value::list(names(value))
}

/// The items of a list, or of one text with commas.
pub fn names(value: Loose<'_>) -> impl Iterator<Item = Value<'_>> {
    let separator = if value.0.is_array() { "\n" } else { ", " };
    let items = value.items().filter_map(name_of).flat_map(move |text| text.split(separator));
    items.filter(|item| *item != "...").map(|item| Value::Text(phrases::humanise(item.trim().trim_end_matches('.'))))
}

/// ISO 8601, "15 June 2026", "June 15, 2026" or "19/04/2026", which is day first, as in India.
pub fn date_of(value: Loose) -> Option<Date> {
    let text = value.text().or_else(|| value.get("iso").text()).filter(|text| (8..40).contains(&text.len()))?;
    if text.as_bytes()[4] == b'-' && text.as_bytes()[7] == b'-' {
        return if text.len() == 10 { text.parse().ok() } else { dates::parse_instant(text).map(dates::day_in_india) };
    }
    let mut words = text::words(text);
    let (first, second, year) = (words.next()?, words.next()?, words.next().filter(|year| year.len() == 4)?);
    let (day, month) = match month_of(first) {
        Some(month) => (second, month),
        None => (first, month_of(second).or_else(|| second.parse().ok())?),
    };
    let day = day.trim_end_matches(char::is_alphabetic).parse().ok()?;
    Date::new(year.parse().ok()?, month, day).ok().filter(|_| words.next().is_none())
}

pub fn month_of(word: &str) -> Option<i8> {
    MONTHS.iter().position(|month| phrases::starts_with(word, month)).map(|index| index as i8 + 1)
}

/// The time of day in India, from "15:00", "3 PM" or a timestamp. Midnight is how programs write a date with no time.
pub fn time_of(value: Loose) -> Option<Time> {
    let text = value.text().or_else(|| value.get("iso").text()).filter(|text| text.contains(':') || text.len() <= 5)?;
    if text.len() <= 8 {
        let clock = text.trim_end_matches(|letter: char| letter.is_ascii_alphabetic()).trim_end();
        let (hour, rest) = clock.split_once(':').or((clock.len() < text.len()).then_some((clock, "00")))?;
        let (hour, minute): (i8, i8) = (hour.parse().ok()?, rest.get(..2)?.parse().ok()?);
        let hour = match text[clock.len()..].trim().to_ascii_lowercase().as_str() {
            "" => hour,
            "am" => hour % 12,
            "pm" => hour % 12 + 12,
            _ => return None,
        };
        return Time::new(hour, minute, 0, 0).ok();
    }
    let time = dates::in_india(dates::parse_instant(text)?).time();
    (!text.contains("T00:00") && !text.contains("T23:59")).then_some(time)
}
