//! Numbers in everyday units. Money is in rupees, or keeps the code of its currency.

use std::collections::HashSet;

use super::names::has;
use crate::{Json, Loose, json::Member};

/// Words of the numbers that a `currency` or a `unit` beside them describes.
#[rustfmt::skip]
const AMOUNTS: &[&str] = &[
    "amount", "value", "price", "total", "fee", "fees", "balance", "cost", "charge", "charges", "refund", "budget",
    "deposit", "rent", "fare", "tax", "premium", "dues",
];
/// Words that make one of those something other than money, as any other plural does.
const NOT_MONEY: &[&str] = &["inr", "pct", "percent", "count", "qty", "quantity", "kg", "number", "no", "id", "rate"];
const CURRENCIES: &[&str] = &["usd", "eur", "gbp", "aed", "sgd", "thb", "aud", "cad", "npr", "jpy"];
/// Fractions of a currency, and how many make one.
#[rustfmt::skip]
const MINOR_UNITS: &[(&str, f64)] = &[
    ("in_paise", 1e2), ("paise", 1e2), ("paisa", 1e2), ("minor_units", 1e2), ("minor", 1e2), ("subunits", 1e2),
    ("cents", 1e2), ("micros", 1e6),
];
/// The ending of a number's name, the ending of its plain form, and what to multiply and then divide it by.
#[rustfmt::skip]
const SCALES: &[(&str, &str, f64, f64)] = &[
    ("lakh", "_inr", 1e5, 1.0), ("lakhs", "_inr", 1e5, 1.0), ("lac", "_inr", 1e5, 1.0), ("lacs", "_inr", 1e5, 1.0),
    ("crore", "_inr", 1e7, 1.0), ("k", "", 1e3, 1.0), ("thousands", "", 1e3, 1.0), ("bps", "_pct", 1.0, 1e4),
    ("sec", "_minutes", 1.0, 60.0), ("secs", "_minutes", 1.0, 60.0), ("seconds", "_minutes", 1.0, 60.0),
    ("h", "_hours", 1.0, 1.0),
];
/// Things that are counted in lakhs and are no rupees.
const CROWDS: &[&str] = &["followers", "views", "plays", "reach", "footfall", "visitors", "population"];
/// How Google's reviews give their stars.
const STARS: [&str; 5] = ["ONE", "TWO", "THREE", "FOUR", "FIVE"];

pub fn plain(mut object: Json) -> Json {
    let changed =
        |(place, (name, value)): (usize, &Member)| Some((place, restated(name, Loose(value), Loose(&object))?));
    let changes: Vec<_> = object.members().iter().enumerate().filter_map(changed).collect();
    let Json::Object(members) = &mut object else { return object };
    if changes.is_empty() {
        return object;
    }
    let units: HashSet<String> = changes.iter().map(|(_, (name, _))| format!("{name}_unit")).collect();
    for (place, member) in changes {
        members[place] = member;
    }
    members.retain(|(name, _)| !units.contains(name.as_str()));
    Json::object(std::mem::take(members))
}

fn restated(name: &str, value: Loose, beside: Loose) -> Option<Member> {
    if let Some(stars) = STARS.iter().position(|word| value.0.as_str() == Some(word)) {
        return has(name, &["rating"]).then(|| (name.into(), Json::number(stars as f64 + 1.0)));
    }
    let number = value.number()?;
    let written = |name: &str, text: String| Some((name.into(), Json::String(text.into())));
    let code = beside.get("currency").text().map(str::to_ascii_uppercase).filter(|code| !is_rupees(code));
    if let Some((stem, parts)) = MINOR_UNITS.iter().find_map(|(unit, parts)| Some((stem(name, unit)?, parts))) {
        return match code {
            Some(code) => written(stem, format!("{code} {}", number / parts)),
            None => Some(([stem, "_inr"].concat().into(), Json::number(number / parts))),
        };
    }
    if !is_amount(name) {
        return rescaled(name, number);
    }
    if let Some((stem, code)) = CURRENCIES.iter().find_map(|code| Some((stem(name, code)?, code))) {
        return written(stem, format!("{} {number}", code.to_ascii_uppercase()));
    }
    rescaled(name, number).or_else(|| {
        let unit = beside.any(&[&format!("{name}_unit"), "amount_unit", "unit"]).text().unwrap_or_default();
        let parts = MINOR_UNITS.iter().find(|(minor, _)| unit.eq_ignore_ascii_case(minor)).map(|(_, parts)| *parts);
        let is_money = parts.is_some() || is_rupees(unit) || beside.get("currency").is_present();
        match code {
            _ if unit == "%" => written(name, format!("{number}%")),
            Some(code) => written(name, format!("{code} {}", number / parts.unwrap_or(1.0))),
            None => is_money.then(|| written(name, format!("₹{}", number / parts.unwrap_or(1.0))))?,
        }
    })
}

/// Lakhs in rupees, and seconds in minutes where they come to whole ones.
fn rescaled(name: &str, number: f64) -> Option<Member> {
    let (stem, (_, plain, times, per)) = SCALES.iter().find_map(|scale| Some((stem(name, scale.0)?, scale)))?;
    let number = if *times > 1.0 { (number * times).round() } else { number / per };
    let name = [stem, if has(stem, CROWDS) { "" } else { plain }].concat();
    (*plain != "_minutes" || number.fract() == 0.0).then(|| (name.into(), Json::number(number)))
}

fn is_amount(name: &str) -> bool {
    let is_other_plural =
        |word: &str| word.ends_with('s') && !word.ends_with("ss") && !word.ends_with("us") && !AMOUNTS.contains(&word);
    has(name, AMOUNTS) && !has(name, NOT_MONEY) && !name.split('_').any(is_other_plural)
}

fn stem<'n>(name: &'n str, ending: &str) -> Option<&'n str> {
    name.strip_suffix(ending)?.strip_suffix('_')
}

fn is_rupees(unit: &str) -> bool {
    ["INR", "Rs", "₹", "rupees"].iter().any(|rupees| unit.eq_ignore_ascii_case(rupees))
}
