//! Reading a payload of an unknown kind by the names, types and units of its fields.

use vera_domain::{Loose, text};

use crate::facts::{
    Sheet, Value, fields,
    phrases::{self, is_one_of},
};

const MOST_FIELDS: usize = 24;
const MOST_LISTED: usize = 4;
const LONGEST_KEY: usize = 40;
/// Words of fields that are for machines, or that tell us what to write.
#[rustfmt::skip]
const UNSPOKEN: &[&str] = &[
    "id", "ids", "uuid", "url", "link", "href", "placeholder", "category", "slug", "suggested", "template", "prompt",
    "instruction", "instructions", "token", "key", "otp", "password", "lat", "lng", "internal", "version", "debug",
    "currency", "timezone", "phone", "email", "scope", "urgency", "priority", "cta", "confidence",
];
/// Words of fields that are the merchant's own business.
#[rustfmt::skip]
const PRIVATE: &[&str] = &[
    "margin", "revenue", "profit", "views", "ctr", "leads", "calls", "churn", "lifetime", "ltv", "merchant", "owner",
    "wholesale", "supplier", "segment", "propensity", "risk", "customers", "members", "sales", "retention", "peer",
];
#[rustfmt::skip]
const MONEY: &[&str] = &[
    "amount", "price", "fee", "fees", "cost", "balance", "fine", "penalty", "rent", "revenue", "mrp", "charge",
    "charges", "refund", "deposit", "premium", "payout", "budget", "dues", "salary", "cashback", "bill", "fare", "tax",
    "estimate", "quote", "advance", "outstanding", "spend", "spent", "emi",
];
const RUPEES: &[&str] = &["inr", "rs", "rupees"];
const PERCENT: &[&str] = &["pct", "percent", "percentage", "yoy", "share", "ratio"];
/// Under these, a number below one is a fraction.
const FRACTIONS: &[&str] = &["rate", "delta", "change", "growth", "drop", "occupancy", "discount", "ctr"];
const COUNTS: &[&str] = &["count", "num", "qty", "quantity", "items", "units", "orders", "customers", "points"];
/// Last words of numbers that are names, and so take no commas.
const REFERENCES: &[&str] = &["no", "number", "code", "ref", "pincode", "pin", "year", "pnr"];
/// Words that only give a field's type.
const SILENT: &[&str] = &["inr", "rs", "rupees", "pct", "percent", "iso", "num", "list", "name", "is", "ts"];
/// A word of a field's name, and the unit that it stands for.
#[rustfmt::skip]
const UNITS: &[(&str, &str)] = &[
    ("days", "days"), ("hours", "hours"), ("hrs", "hours"), ("minutes", "minutes"), ("mins", "minutes"),
    ("min", "minutes"), ("weeks", "weeks"), ("months", "months"), ("years", "years"), ("kg", "kg"), ("km", "km"),
    ("m", "m"), ("mm", "mm"), ("litres", "litres"), ("liters", "litres"), ("ml", "ml"), ("c", "°C"),
    ("celsius", "°C"), ("sqft", "sq ft"), ("kwh", "kWh"), ("kmph", "km/h"),
];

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
}

/// The payload's fields, and those of the objects directly inside it.
pub fn items<'a>(sheet: &Sheet<'a>) -> Vec<Item<'a>> {
    let mut items = Vec::new();
    for (name, value) in speakable(sheet, sheet.payload()) {
        if value.0.is_object() && fields::date_of(value).is_none() {
            items.extend(speakable(sheet, value).filter_map(|(inner, value)| {
                // An object's name or amount is the object's own.
                let is_own = is_one_of(inner, &["name", "title", "label", "value", "amount", "date", "count"]);
                let key = if is_own { format!("{name}_{inner}") } else { inner.to_owned() };
                item(sheet, &key, format!("trigger.payload.{name}.{inner}"), value)
            }));
        } else {
            items.extend(item(sheet, name, format!("trigger.payload.{name}"), value));
        }
    }
    items
}

fn speakable<'a>(sheet: &Sheet, object: Loose<'a>) -> impl Iterator<Item = (&'a str, Loose<'a>)> + use<'a> {
    let for_customer = sheet.is_for_customer();
    object.fields().take(MOST_FIELDS).filter(move |(name, value)| {
        let key = snake_case(name);
        let is_reference = key.ends_with("_id") && value.text().is_some_and(is_printed_reference);
        let is_private = has(&key, PRIVATE) || key == "cost_price";
        // The times on offer go in the ask.
        let is_on_offer = fields::is_slots(name, *value);
        (is_reference || !has(&key, UNSPOKEN))
            && !(for_customer && (is_private || is_on_offer))
            && key != "metric_or_topic"
            && key.len() <= LONGEST_KEY
    })
}

fn item<'a>(sheet: &Sheet, name: &str, path: String, value: Loose<'a>) -> Option<Item<'a>> {
    let key = snake_case(name);
    let (value, unit) = read(&key, value)?;
    Some(Item { path, label: label(&key, unit), value: sheet.quotable(value)?, unit })
}

fn has(key: &str, words: &[&str]) -> bool {
    text::words(key).any(|word| is_one_of(word, words))
}

/// "INV-204" is printed on a bill; "m_017_shop" is a database's.
fn is_printed_reference(id: &str) -> bool {
    id.len() <= 16 && phrases::has_digit(id) && id.bytes().all(|byte| matches!(byte, b'A'..=b'Z' | b'0'..=b'9' | b'-'))
}

pub fn snake_case(name: &str) -> String {
    let mut key = String::with_capacity(name.len());
    let mut after_lower = false;
    for letter in name.chars() {
        if letter.is_ascii_uppercase() && after_lower {
            key.push('_');
        }
        after_lower = letter.is_ascii_lowercase();
        key.push(if text::is_word_part(letter) { letter.to_ascii_lowercase() } else { '_' });
    }
    key
}

fn read<'a>(key: &str, value: Loose<'a>) -> Option<(Value<'a>, Option<&'static str>)> {
    if let Some(days) = value.text().and_then(|text| text.strip_suffix('d')?.parse::<u16>().ok()) {
        return Some((Value::Number(days.into()), Some("days")));
    }
    let plain = match (fields::date_of(value), fields::time_of(value), value.number()) {
        (Some(day), Some(time), _) => Value::Moment(day, time),
        (Some(day), None, _) => Value::Date(day),
        (None, Some(time), _) => Value::Time(time),
        (None, None, Some(number)) => return read_number(key, value, number).filter(|_| number.abs() < 1e11),
        _ if value.0.is_array() => Value::list(fields::names(value).take(MOST_LISTED))?,
        _ => value.flag().map_or_else(|| fields::words(value), Value::when)?,
    };
    Some((plain, None))
}

fn read_number<'a>(key: &str, value: Loose<'a>, number: f64) -> Option<(Value<'a>, Option<&'static str>)> {
    let written = value.text().unwrap_or_default();
    let last = text::words(key).last().unwrap_or_default();
    // In "price_per_kg" the unit is not the number's own.
    let measured = if key.starts_with("per_") { "" } else { key.split("_per_").next().unwrap_or(key) };
    // A leading "min" is a minimum.
    let is_unit = |(name, _): &&(&str, &str)| has(measured, &[name]) && (*name != "min" || last == "min");
    let unit = UNITS.iter().find(is_unit).map(|(_, unit)| *unit);
    let typed = match () {
        // Under a name that says "percent", a whole number is in percent already.
        () if has(key, PERCENT) && value.0.is_i64() && number.abs() > 1.0 => Value::Percent(number / 100.0),
        () if has(key, PERCENT) || written.ends_with('%') => fields::percent(value)?,
        () if has(key, RUPEES) || written.starts_with(['₹', 'R', 'I']) => fields::money(value)?,
        () if unit.is_some() => return Some((Value::Number(number), unit)),
        () if is_one_of(last, REFERENCES) && !has(key, &["last", "per", "this"]) => {
            Value::text(if written.is_empty() { number.to_string() } else { written.to_owned() })
        }
        () if has(key, FRACTIONS) && number.abs() < 1.0 => Value::Percent(number),
        () if has(key, MONEY) && !has(key, COUNTS) => fields::money(value)?,
        // Two decimals would make 0.025 into 0.03.
        () if number.abs() < 0.1 && number != 0.0 => {
            Value::text(format!("{number:.4}").trim_end_matches('0').to_owned())
        }
        () => Value::Number(number),
    };
    Some((typed, None))
}

fn label(key: &str, unit: Option<&str>) -> String {
    let is_unit = |word: &str| UNITS.iter().any(|(name, own)| *name == word && Some(*own) == unit);
    let words = text::words(key).filter(|word| !is_one_of(word, SILENT) && !is_unit(word));
    let spelt = words.map(|word| match word {
        "no" | "id" if key.ends_with(word) => "number".into(),
        "qty" => "quantity".into(),
        "avg" => "average".into(),
        "temp" => "temperature".into(),
        _ => phrases::spell(word),
    });
    spelt.collect::<Vec<_>>().join(" ").replace("no show", "no-show")
}
