//! Reading a payload of an unknown kind by the names, types and units of its fields.

use vera_domain::{Loose, text};

use crate::facts::{
    Sheet, Value, fields,
    phrases::{self, is_one_of, mentions},
};

const MOST_FIELDS: usize = 24;
/// Words of fields that are for machines, or that tell us what to write.
const UNSPOKEN: &[&str] = &[
    "id",
    "ids",
    "uuid",
    "url",
    "link",
    "href",
    "placeholder",
    "category",
    "slug",
    "suggested",
    "template",
    "prompt",
    "instruction",
    "instructions",
    "token",
    "key",
    "otp",
    "password",
    "lat",
    "lng",
    "internal",
    "version",
    "debug",
    "currency",
    "timezone",
    "phone",
    "email",
    "slots",
    "slot",
    "options",
    "scope",
    "urgency",
    "priority",
    "cta",
];
/// Words of fields that are the merchant's own business.
const PRIVATE: &[&str] = &[
    "margin",
    "revenue",
    "profit",
    "views",
    "ctr",
    "leads",
    "calls",
    "churn",
    "lifetime",
    "ltv",
    "merchant",
    "owner",
    "wholesale",
    "supplier",
    "segment",
    "score",
    "risk",
    "customers",
    "members",
    "sales",
    "retention",
    "peer",
];
const MONEY: &[&str] = &[
    "inr",
    "rs",
    "rupees",
    "amount",
    "price",
    "fee",
    "fees",
    "cost",
    "balance",
    "fine",
    "penalty",
    "rent",
    "revenue",
    "mrp",
    "charge",
    "charges",
    "refund",
    "deposit",
    "premium",
    "payout",
    "budget",
    "dues",
    "salary",
    "cashback",
    "bill",
    "fare",
    "tax",
    "estimate",
    "quote",
    "advance",
    "outstanding",
];
const PERCENT: &[&str] = &["pct", "percent", "percentage", "yoy", "share", "ratio"];
/// Words of numbers that are names, and so take no commas.
const REFERENCE: &[&str] = &["no", "number", "code", "ref", "pincode", "pin", "year", "invoice", "pnr"];
/// Words that only give a field's type.
const SILENT: &[&str] = &["inr", "rs", "rupees", "pct", "percent", "iso", "count", "num", "list", "name", "is", "ts"];
/// A word of a field's name, and the unit that it stands for.
const UNITS: &[(&str, &str)] = &[
    ("days", "days"),
    ("hours", "hours"),
    ("hrs", "hours"),
    ("minutes", "minutes"),
    ("mins", "minutes"),
    ("weeks", "weeks"),
    ("months", "months"),
    ("years", "years"),
    ("kg", "kg"),
    ("km", "km"),
    ("m", "m"),
    ("mm", "mm"),
    ("litres", "litres"),
    ("liters", "litres"),
    ("ml", "ml"),
    ("c", "°C"),
    ("celsius", "°C"),
    ("sqft", "sq ft"),
    ("kwh", "kWh"),
    ("kmph", "km/h"),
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

pub fn items<'a>(sheet: &Sheet<'a>) -> Vec<Item<'a>> {
    let mut items = Vec::new();
    collect(sheet, sheet.payload(), "", &mut items);
    items
}

fn collect<'a>(sheet: &Sheet<'a>, object: Loose<'a>, parent: &str, items: &mut Vec<Item<'a>>) {
    for (name, value) in object.fields().take(MOST_FIELDS) {
        let key = snake_case(name);
        let has = |words: &[&str]| text::words(&key).any(|word| is_one_of(word, words));
        let is_reference = key.ends_with("_id") && value.text().is_some_and(is_printed_reference);
        let is_private = sheet.is_for_customer() && (has(PRIVATE) || key == "cost_price");
        if (has(UNSPOKEN) && !is_reference && !value.0.is_number())
            || is_private
            || key == "metric_or_topic"
            || key.len() > 40
        {
            continue;
        }
        if value.0.is_object() && fields::date_of(value).is_none() {
            if parent.is_empty() {
                collect(sheet, value, &key, items);
            }
        } else if !(value.0.is_number() && has(UNSPOKEN) && !has(&["slots"])) {
            let path = if parent.is_empty() {
                format!("trigger.payload.{name}")
            } else {
                format!("trigger.payload.{parent}.{name}")
            };
            // An object's name or amount is the object's own.
            let is_generic = is_one_of(&key, &["name", "title", "label", "value", "amount", "date", "count"]);
            let key = if is_generic && !parent.is_empty() { format!("{parent}_{key}") } else { key };
            items.extend(read(&key, value).and_then(|(value, unit)| {
                Some(Item { path, label: label(&key, unit), value: sheet.quotable(value)?, unit })
            }));
        }
    }
}

/// "INV-204" is printed on a bill; "m_017_shop" is a database's.
fn is_printed_reference(id: &str) -> bool {
    id.len() <= 16 && phrases::has_digit(id) && id.bytes().all(|byte| matches!(byte, b'A'..=b'Z' | b'0'..=b'9' | b'-'))
}

fn snake_case(name: &str) -> String {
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
    let has = |words: &[&str]| text::words(key).any(|word| is_one_of(word, words));
    let written = value.text().unwrap_or_default();
    if let Some(flag) = value.0.as_bool() {
        return Value::when(flag).map(|yes| (yes, None));
    }
    if let Some(day) = fields::date_of(value) {
        return Some((fields::time_of(value).map_or(Value::Date(day), |time| Value::Moment(day, time)), None));
    }
    if let Some(time) = fields::time_of(value) {
        return Some((Value::Time(time), None));
    }
    let Some(number) = value.number().filter(|number| number.abs() < 1e11) else {
        let words = if value.0.is_array() { fields::list(value).map(first_few) } else { fields::words(value) };
        return words.filter(|_| value.number().is_none()).map(|words| (words, None));
    };
    let unit = text::words(key).find_map(|word| UNITS.iter().find(|(name, _)| *name == word)).map(|(_, unit)| *unit);
    let is_count = has(&["count", "num", "qty", "quantity", "items", "units", "orders", "customers"]);
    Some(match unit {
        _ if has(PERCENT) || written.ends_with('%') => (percent(key, value)?, None),
        _ if has(&["inr", "rs", "rupees"]) || written.starts_with(['₹', 'R']) => (fields::money(value)?, None),
        Some(_) if !mentions(key, &["per"]) => (Value::Number(number), unit),
        _ if has(MONEY) && !is_count && !has(&["no", "number"]) => (fields::money(value)?, None),
        _ if text::words(key).last().is_some_and(|last| is_one_of(last, REFERENCE)) => {
            (Value::text(number.to_string()), None)
        }
        _ if has(&["rate", "delta", "change", "growth", "drop", "occupancy"]) && number.abs() < 1.0 => {
            (Value::Percent(number), None)
        }
        _ => (Value::Number(number), None),
    })
}

/// Under a name that says "percent", a whole number is in percent already.
fn percent<'a>(key: &str, value: Loose<'a>) -> Option<Value<'a>> {
    match value.0.as_u64() {
        Some(2) if !key.contains("ratio") => Some(Value::Percent(0.02)),
        _ => fields::percent(value),
    }
}

fn first_few(list: Value) -> Value {
    match list {
        Value::List(items) => Value::List(items.into_iter().take(4).collect()),
        other => other,
    }
}

fn label(key: &str, unit: Option<&str>) -> String {
    let is_unit = |word: &str| UNITS.iter().any(|(name, own)| *name == word && Some(*own) == unit);
    let words: Vec<&str> = text::words(key).filter(|word| !is_one_of(word, SILENT) && !is_unit(word)).collect();
    let spelt = words.into_iter().map(|word| match word {
        "no" | "id" => "number".into(),
        "qty" => "quantity".into(),
        "avg" => "average".into(),
        "temp" => "temperature".into(),
        _ => phrases::spell(word),
    });
    spelt.collect::<Vec<_>>().join(" ")
}
