//! A field's type and unit, and its name as words.

use vera_domain::{Loose, text};

use super::has;
use crate::facts::{
    Value, fields,
    phrases::{self, is_one_of, is_plural, mentions},
};

const MOST_LISTED: usize = 4;
#[rustfmt::skip]
const MONEY: &[&str] = &[
    "amount", "price", "fee", "fees", "cost", "balance", "fine", "penalty", "rent", "revenue", "mrp", "charge",
    "charges", "refund", "deposit", "premium", "payout", "budget", "dues", "salary", "cashback", "bill", "fare", "tax",
    "estimate", "quote", "advance", "outstanding", "spend", "spent", "emi", "debit", "deduction", "tariff", "topup",
    "money", "payable", "cash", "credit", "compensation", "labour", "cod", "itc", "emd", "billed", "capital",
    "deductible", "pays", "sum", "deducted", "advances", "wages", "contribution", "freight", "quoted", "duty",
    "grant", "subsidy", "liability", "valuation",
];
/// Stems of kinds in which a large figure under one of the `SUMS` is money.
#[rustfmt::skip]
const MONEY_KINDS: &[&str] = &[
    "price", "pay", "settle", "remit", "wallet", "cash", "fee", "bill", "invoice", "refund", "dues", "rate", "tariff",
    "autopay", "mandate", "upgrade", "instal", "emi", "sales", "claim", "estimate", "khata", "udhaar", "fare", "cart",
    "checkout", "deposit", "charge", "receivable", "credit", "rent", "sold",
];
#[rustfmt::skip]
const SUMS: &[&str] = &[
    "total", "gross", "net", "paid", "rate", "target", "per", "extra", "previous", "current", "old", "new", "min",
    "required", "limit", "threshold", "daily", "share", "purchases", "due", "billing", "sales", "discounts", "upi",
    "card", "achieved", "was", "now", "last", "for", "revised",
];
/// Under these, a figure is money only in a kind about money, since goods are received and remain too.
#[rustfmt::skip]
const LOOSE_SUMS: &[&str] = &[
    "claimed", "approved", "received", "remaining", "waived", "bonus", "variance", "payment", "saved", "collected",
    "refunded", "deposited",
];
const SMALLEST_SUM: f64 = 101.0;
const RUPEES: &[&str] = &["inr", "rs", "rupees"];
const PERCENT: &[&str] = &["pct", "percent", "percentage", "yoy", "ratio"];
/// Under these, a number below one is a fraction.
const FRACTIONS: &[&str] = &["rate", "delta", "change", "growth", "drop", "occupancy", "discount", "ctr", "share"];
const COUNTS: &[&str] =
    &["count", "n", "num", "qty", "quantity", "items", "units", "orders", "customers", "points", "credits", "score"];
/// Amounts that a `unit` field beside them describes.
const STOCKS: &[&str] = &["stock", "qty", "quantity", "level", "left", "hand"];
/// Last words of numbers that are names, and so take no commas.
#[rustfmt::skip]
const REFERENCES: &[&str] = &[
    "no", "number", "code", "ref", "pincode", "year", "period", "pnr", "awb", "utr", "last4", "ends", "ending", "tail",
];
const CHECKS: &[&str] = &["approved", "authorised", "authorized", "signed", "insured", "affected", "found", "eligible"];
/// Words that only give a field's type.
const SILENT: &[&str] = &["inr", "rs", "rupees", "pct", "percent", "iso", "num", "list", "name", "is", "ts"];
/// A word of a field's name, and the unit that it stands for.
#[rustfmt::skip]
const UNITS: &[(&str, &str)] = &[
    ("days", "days"), ("hours", "hours"), ("hrs", "hours"), ("minutes", "minutes"), ("mins", "minutes"),
    ("min", "minutes"), ("weeks", "weeks"), ("months", "months"), ("years", "years"), ("kg", "kg"), ("g", "g"),
    ("grams", "g"), ("km", "km"), ("m", "m"), ("mm", "mm"), ("litres", "litres"), ("liters", "litres"),
    ("litre", "litres"), ("l", "litres"), ("ml", "ml"), ("c", "°C"), ("celsius", "°C"), ("sqft", "sq ft"), ("kwh", "kWh"), ("kmph", "km/h"),
    ("meters", "m"), ("metres", "m"), ("ppm", "ppm"), ("gb", "GB"), ("mt", "tonnes"), ("ha", "hectares"),
];

type Typed<'a> = (Value<'a>, Option<&'static str>);

/// A field, with what else bears on its type.
pub struct Field<'k> {
    pub key: &'k str,
    pub kind: &'k str,
    /// The object that holds it.
    pub beside: Loose<'k>,
}

impl Field<'_> {
    fn counts_points(&self) -> bool {
        has(self.kind, &["credits"]) || self.beside.fields().any(|(other, _)| has(other, &["points"]))
    }

    /// Money under a name that does not say so.
    fn is_sum(&self, number: f64) -> bool {
        let Self { key, kind, beside } = *self;
        let is_price = has(key, &["rate"]) && (has(key, &["per"]) || mentions(kind, &["price", "tariff"]));
        let counts = |word: &str| is_one_of(word, COUNTS) || (is_plural(word) && !is_one_of(word, SUMS));
        let is_about_money =
            || mentions(kind, MONEY_KINDS) || beside.fields().any(|(key, _)| has(key, MONEY) || has(key, RUPEES));
        let is_takings = (has(key, &["sales"]) && has(key, &["net", "gross"])) || is_total_of_a_bill(key);
        let is_worth =
            is_takings || (has(key, &["value", "discount", "commission"]) && !beside.get("metric").is_present());
        let is_named = (has(key, SUMS) && is_about_money()) || (has(key, LOOSE_SUMS) && mentions(kind, MONEY_KINDS));
        let is_named = is_named || (has(kind, &["cash"]) && has(key, &["expected", "counted", "difference"]));
        let is_large = number >= SMALLEST_SUM && (is_worth || is_named);
        is_price || (is_large && !text::words(key).any(counts))
    }
}

fn is_total_of_a_bill(key: &str) -> bool {
    key.ends_with("_total") && has(key, &["invoice", "order", "cart", "old", "new", "original", "revised", "unpaid"])
}

pub fn read<'a>(field: &Field, value: Loose<'a>) -> Option<Typed<'a>> {
    let mut each = value.items();
    let value = each.next().filter(|only| fields::date_of(*only).is_some() && each.next().is_none()).unwrap_or(value);
    let written = value.text().unwrap_or_default();
    if let Some((length, unit)) = span_of(written) {
        return Some((Value::Number(length.into()), Some(unit)));
    }
    let is_range = written
        .split_once('-')
        .is_some_and(|ends| <[&str; 2]>::from(ends).iter().all(|end| end.parse::<f64>().is_ok()));
    let plain = match (fields::date_of(value), fields::time_of(value), value.number()) {
        (Some(day), Some(time), _) => Value::Moment(day, time),
        (Some(day), None, _) => Value::Date(day),
        (None, Some(time), _) => Value::Time(time),
        (None, None, Some(number)) => return read_number(field, value, number),
        _ if is_range => return Some((Value::text(written), unit_of(field.key))),
        _ if value.items().all(|day| fields::date_of(day).is_some()) => {
            Value::list(value.items().filter_map(fields::date).take(MOST_LISTED))?
        }
        _ if value.0.is_array() => Value::list(fields::names(value).take(MOST_LISTED))?,
        // "opening_hours.sunday", "upi".
        _ if written.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'.' | b'_'))
            && value.flag().is_none()
            && !phrases::is_link(written) =>
        {
            Value::term(phrases::spell(&phrases::humanise(&value.text()?.replace('.', "_"))).into_owned())
        }
        // That a check was not passed is news, where other flags that are off are none.
        _ if value.flag() == Some(false) && has(field.key, CHECKS) => Value::term("no"),
        _ => value.flag().map_or_else(|| fields::words(value), Value::when)?,
    };
    Some((plain, None))
}

/// "7d" or "48h".
fn span_of(word: &str) -> Option<(u16, &'static str)> {
    let mut units = [('d', "days"), ('h', "hours")].into_iter();
    units.find_map(|(letter, unit)| Some((word.strip_suffix(letter)?.parse().ok()?, unit)))
}

fn unit_of(key: &str) -> Option<&'static str> {
    // In "price_per_kg" the unit is not the number's own.
    let measured = if key.starts_with("per_") { "" } else { key.split("_per_").next().unwrap_or(key) };
    // Nor is it in "held_over_60_days".
    let has_own_figure = text::words(measured).any(|word| word.bytes().all(|byte| byte.is_ascii_digit()));
    let measured = if has_own_figure { "" } else { measured };
    // A leading "min" is a minimum.
    let is_unit = |(name, _): &&(&str, &str)| has(measured, &[name]) && (*name != "min" || key.ends_with("_min"));
    UNITS.iter().find(is_unit).map(|(_, unit)| *unit)
}

fn read_number<'a>(field: &Field, value: Loose<'a>, number: f64) -> Option<Typed<'a>> {
    let key = field.key;
    // "estimate_min" is the low end of a range, where "eta_min" is minutes.
    let is_low_end = key.strip_suffix("_min").is_some_and(|stem| field.beside.get(&format!("{stem}_max")).is_present());
    let stocked_in = || field.beside.get("unit").text().filter(|_| has(key, STOCKS)).and_then(unit_of);
    let (written, unit) = (value.text().unwrap_or_default(), unit_of(key).filter(|_| !is_low_end).or_else(stocked_in));
    let last = text::words(key).last().unwrap_or_default();
    let typed = match () {
        () if is_one_of(last, REFERENCES) && !has(key, &["last", "per", "this"]) && !written.starts_with('₹') => {
            Value::text(if written.is_empty() { number.to_string() } else { written.to_owned() })
        }
        () if number.abs() >= 1e9 => return None,
        // In "scored_above_90_pct" the percentage is the name's, and no label can say so.
        () if has(key, PERCENT) && has(key, &["above", "below"]) => return None,
        // Nor can one say what "over_60_days" counts.
        () if key.starts_with("over_") && key.ends_with("_days") => return None,
        () if has(key, PERCENT) || written.ends_with('%') => fields::percent_named(key, value)?,
        () if has(key, RUPEES) || written.starts_with(['₹', 'R', 'I']) => fields::money(value)?,
        () if unit.is_some() => return Some((Value::Number(number), unit)),
        () if has(key, FRACTIONS) && number.abs() < 1.0 && (number != 0.0 || !has(key, MONEY)) => {
            Value::Percent(number)
        }
        () if has(key, &["estimate"]) && has(field.kind, &["count"]) => Value::Number(number),
        // "topup_lessons: 5".
        () if number < SMALLEST_SUM && is_plural(last) && !is_one_of(last, MONEY) && !has(key, &["per", "for"]) => {
            Value::Number(number)
        }
        () if key.ends_with("balance") && field.counts_points() => Value::Number(number),
        () if key == "reward" && has(field.kind, &["credited", "cashback"]) && !field.counts_points() => {
            fields::money(value)?
        }
        () if (has(key, MONEY) && !has(key, COUNTS)) || field.is_sum(number) => fields::money(value)?,
        // Two decimals would make 0.025 into 0.03.
        () if number.abs() < 0.1 && number != 0.0 => {
            Value::text(format!("{number:.4}").trim_end_matches('0').to_owned())
        }
        () => Value::Number(number),
    };
    Some((typed, None))
}

pub fn label(key: &str, unit: Option<&str>) -> String {
    let is_unit = |word: &str| UNITS.iter().any(|(name, own)| *name == word && Some(*own) == unit);
    let words = text::words(key).filter(|word| !is_one_of(word, SILENT) && !is_unit(word));
    let spelt = words.map(|word| match word {
        "no" | "id" if key.ends_with(word) => "number".into(),
        "n" => "count".into(),
        "last4" | "tail" => "ending".into(),
        "qty" => "quantity".into(),
        "avg" => "average".into(),
        "temp" => "temperature".into(),
        "min" => "minimum".into(),
        "max" => "maximum".into(),
        _ if let Some((length, unit)) = span_of(word) => format!("in {length} {unit}").into(),
        _ => phrases::spell(word),
    });
    spelt.collect::<Vec<_>>().join(" ").replace("no show", "no-show").replace("check in", "check-in")
}
