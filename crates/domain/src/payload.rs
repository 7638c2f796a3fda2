//! Undoes the ways in which programs encode a trigger's payload, so that the composer and the guardrail both read
//! rupees, dates and plain names. The stored context stays as it was pushed.

use jiff::{
    Timestamp,
    civil::{Date, DateTime},
};

use crate::{Json, Loose, dates, json::Member, text};

/// Objects that only wrap the real fields.
const ENVELOPES: [&str; 6] = ["data", "object", "attributes", "details", "payload", "properties"];
/// The numbers that a `currency` or a `unit` beside them describes.
const AMOUNTS: [&str; 4] = ["amount", "value", "price", "total"];
#[rustfmt::skip]
const TIMES: &[&str] = &[
    "at", "on", "by", "ts", "time", "timestamp", "date", "epoch", "from", "until", "till", "since", "expiry", "expires",
    "deadline", "due",
];
#[rustfmt::skip]
const SHORT_FORMS: &[(&str, &str)] = &[
    ("amt", "amount"), ("bal", "balance"), ("cnt", "count"), ("curr", "current"), ("desc", "description"),
    ("docs", "documents"), ("est", "estimated"), ("dt", "date"), ("msg", "message"), ("prev", "previous"),
    ("upto", "until"), ("wef", "effective"), ("antim", "last"), ("bakaya", "outstanding"), ("grahak", "customer"),
    ("kul", "total"), ("rashi", "amount"), ("sankhya", "count"), ("tarikh", "date"), ("tithi", "date"),
    ("baki", "outstanding"), ("chq", "cheque"), ("diff", "difference"), ("doj", "journey_date"), ("edd", "expected_date"),
    ("gms", "grams"), ("inst", "instalment"), ("mtr", "metres"), ("tat", "turnaround"), ("txn", "transaction"),
    ("uom", "unit"),
];
/// The ending of a number's name, the ending of its plain form, and what to multiply and then divide it by.
#[rustfmt::skip]
const SCALES: &[(&str, &str, f64, f64)] = &[
    ("_paise", "_inr", 1.0, 100.0), ("_paisa", "_inr", 1.0, 100.0), ("_minor", "_inr", 1.0, 100.0),
    ("_lakh", "_inr", 1e5, 1.0), ("_lakhs", "_inr", 1e5, 1.0), ("_crore", "_inr", 1e7, 1.0), ("_k", "", 1e3, 1.0),
    ("_bps", "_pct", 1.0, 1e4), ("_sec", "_minutes", 1.0, 60.0), ("_secs", "_minutes", 1.0, 60.0),
    ("_seconds", "_minutes", 1.0, 60.0),
];
/// Things that are counted in lakhs and are no rupees.
const CROWDS: [&str; 7] = ["followers", "views", "plays", "reach", "footfall", "visitors", "population"];
/// How Google's reviews give their stars.
const STARS: [&str; 5] = ["ONE", "TWO", "THREE", "FOUR", "FIVE"];

/// A context with its `kind` and its `payload`, if it has them, in plain form.
pub fn decoded(mut context: Json) -> Json {
    let Json::Object(members) = &mut context else { return context };
    for (name, value) in members {
        match (name.as_str(), value.as_str()) {
            ("kind" | "type", Some(kind)) => *value = Json::String(snake_case(kind).into()),
            ("payload", text) => {
                let inside_text = text.map(|text| Json::parse(text.as_bytes())).filter(Json::is_object);
                *value = plain(inside_text.unwrap_or_else(|| std::mem::take(value)));
            }
            _ => {}
        }
    }
    context
}

/// "dueDate", "DUE-DATE" and "due.date" are all "due_date".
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

fn plain(value: Json) -> Json {
    match value {
        Json::Array(items) => list(items.into_iter().map(plain).collect()),
        Json::Object(members) => object(members),
        other => other,
    }
}

/// A list of `{key, value}` is an object.
fn list(items: Vec<Json>) -> Json {
    let pair = |item: &Json| match item.members() {
        [(first, key), (second, value)] if first == "key" && second == "value" => {
            Some((key.as_str()?.into(), value.clone()))
        }
        _ => None,
    };
    let pairs = items.iter().map(pair).collect::<Option<Vec<_>>>().filter(|pairs| !pairs.is_empty());
    pairs.map_or(Json::Array(items), object)
}

fn object(members: Vec<Member>) -> Json {
    let (mut unwrapped, mut own) = (Vec::new(), Vec::with_capacity(members.len()));
    for (name, value) in members {
        match field(spelt_out(&name), plain(value)) {
            (name, Json::Object(inner)) if ENVELOPES.contains(&name.as_str()) => unwrapped.extend(inner),
            member => own.push(member),
        }
    }
    // An object's own field comes last, so it wins over one of the same name from an envelope.
    unwrapped.append(&mut own);
    let mut object = Json::object(unwrapped);
    apply_unit(&mut object);
    single_value(Loose(&object)).or_else(|| table(Loose(&object))).unwrap_or(object)
}

fn spelt_out(name: &str) -> String {
    let key = snake_case(if name.eq_ignore_ascii_case("w.e.f.") { "wef" } else { name });
    let long = |word| SHORT_FORMS.iter().find(|(short, _)| *short == word).map(|(_, long)| *long);
    if key.split('_').any(|word| long(word).is_some()) {
        return key.split('_').map(|word| long(word).unwrap_or(word)).collect::<Vec<_>>().join("_");
    }
    key
}

/// What a field's name says of its encoding.
fn field(name: String, value: Json) -> Member {
    let has = |words: &[&str]| name.split('_').any(|word| words.contains(&word));
    let written = value.as_str().unwrap_or_default();
    if let Some(time) = has(TIMES).then(|| time_in(Loose(&value).number()?)).flatten() {
        let stem = ["_ms", "_seconds", "_sec", "_epoch"].iter().fold(&*name, |stem, unit| stem.trim_end_matches(unit));
        (stem.into(), Json::String(time.into()))
    } else if let Some(member) = rescaled(&name, &value) {
        member
    } else if let Some(time) = has(TIMES).then(|| official_time(written)).flatten() {
        (name.into(), Json::String(time.into()))
    } else if let Some(stars) = STARS.iter().position(|word| *word == written).filter(|_| has(&["rating"])) {
        (name.into(), Json::number(stars as f64 + 1.0))
    } else if let Some(month) = has(&["month", "period"]).then(|| month_in(written)).flatten() {
        (name.into(), Json::String(month.strftime("%b %Y").to_string().into()))
    } else if let Some(days) = written.strip_prefix('P').and_then(|span| span.strip_suffix('D')?.parse::<u16>().ok()) {
        (name.into(), Json::String(format!("{days}d").into()))
    } else {
        (name.into(), value)
    }
}

/// Paise and lakhs in rupees, and seconds in minutes where they come to whole ones.
fn rescaled(name: &str, value: &Json) -> Option<Member> {
    let (ending, plain, times, per) = SCALES.iter().find(|(ending, ..)| name.ends_with(ending))?;
    let (stem, number) = (name.strip_suffix(ending)?, Loose(value).number()? * times);
    let number = if *times > 1.0 { number.round() } else { number / per };
    let is_crowd = stem.split('_').any(|word| CROWDS.contains(&word));
    let name = [stem, if is_crowd { "" } else { plain }].concat();
    (*plain != "_minutes" || number.fract() == 0.0).then(|| (name.into(), Json::number(number)))
}

/// "16-MAY-2026" or "26/04/2026 11:59:00 PM", as government portals write them.
fn official_time(text: &str) -> Option<String> {
    let moment = |format| DateTime::strptime(format, text).ok().map(|time| format!("{time}+05:30"));
    let day = || Date::strptime("%d-%b-%Y", text).ok().filter(|day| day.year() > 1900).map(|day| day.to_string());
    let has_year = text.len() > 10;
    has_year.then(|| ["%d/%m/%Y %I:%M:%S %p", "%d/%m/%Y %H:%M:%S"].into_iter().find_map(moment).or_else(day))?
}

/// 20260505, or seconds or milliseconds since 1970, from 2017 to 2039. A phone number is larger.
fn time_in(number: f64) -> Option<String> {
    let seconds = match number {
        20_170_101.0..20_400_101.0 => return Some(Date::strptime("%Y%m%d", number.to_string()).ok()?.to_string()),
        1.5e9..2.2e9 => number,
        1.5e12..2.2e12 => number / 1e3,
        _ => return None,
    };
    Timestamp::from_second(seconds as i64).ok().map(|time| format!("{}+05:30", dates::in_india(time)))
}

/// "2026-04", or "042026" as the GST portal writes it.
fn month_in(text: &str) -> Option<Date> {
    let (year, month) = text.split_once('-').or_else(|| text.split_at_checked(2).map(|(month, year)| (year, month)))?;
    Date::new(year.parse().ok().filter(|year| (2000..2100).contains(year))?, month.parse().ok()?, 1).ok()
}

/// Amounts take on the `currency` or `unit` beside them, unless that is a measure. Another currency is never rupees.
fn apply_unit(object: &mut Json) {
    let Some(unit) = Loose(object).any(&["unit", "currency"]).text().map(str::to_ascii_uppercase) else { return };
    let is_currency = Loose(object).get("currency").text().is_some_and(|code| code.eq_ignore_ascii_case(&unit));
    let Json::Object(members) = object else { return };
    for (_, value) in members.iter_mut().filter(|(name, _)| AMOUNTS.contains(&name.as_str())) {
        let Some(number) = Loose(value).number() else { continue };
        let written = match unit.as_str() {
            "PAISE" | "PAISA" => format!("₹{}", number / 100.0),
            "INR" | "RS" | "₹" => format!("₹{number}"),
            "%" => format!("{number}%"),
            _ if is_currency => format!("{unit} {number}"),
            _ => continue,
        };
        *value = Json::String(written.into());
    }
}

/// An object that is one amount, one range or one day.
fn single_value(object: Loose) -> Option<Json> {
    let part = |name| object.get(name).0.as_f64();
    let names: Vec<&str> = object.fields().map(|(name, _)| name).take(4).collect();
    let text = match names[..] {
        ["amount", "currency" | "unit"] | ["currency" | "unit", "value"] => {
            object.any(&["amount", "value"]).text()?.to_owned()
        }
        ["max", "min"] => format!("{}-{}", part("min")?, part("max")?),
        ["day", "month", "year"] => {
            Date::new(part("year")? as i16, part("month")? as i8, part("day")? as i8).ok()?.to_string()
        }
        _ => return None,
    };
    Some(Json::String(text.into()))
}

/// `columns` and `rows` become `items`, a list of objects.
fn table(whole: Loose) -> Option<Json> {
    // Each row repeats the names, so long ones would multiply the payload's size.
    let columns: Vec<&str> = whole.get("columns").texts().take_while(|name| name.len() <= 40).collect();
    let row = |row: Loose| {
        let Json::Array(cells) = row.0 else { return None };
        Some(object(columns.iter().zip(cells).map(|(name, cell)| ((*name).into(), cell.clone())).collect()))
    };
    let rows = whole.get("rows").items().take(100).map(row).collect::<Option<Vec<_>>>();
    let rows = rows.filter(|rows| !rows.is_empty() && !columns.is_empty())?;
    let rest = whole.0.members().iter().filter(|(name, _)| name != "rows" && name != "columns").cloned();
    Some(Json::object(rest.chain([("items".into(), Json::Array(rows))]).collect()))
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn read(payload: Value) -> Value {
        decoded(json!({"payload": payload}).into()).to_value()["payload"].take()
    }

    #[test]
    fn money_is_in_rupees_or_names_its_currency() {
        assert_eq!(read(json!({"feePaise": 45050, "minor": 3})), json!({"fee_inr": 450.5, "minor": 3}));
        let wrapped =
            json!({"deposit": {"amount": 70000, "unit": "paise"}, "duty": {"value": "12.00", "currency": "usd"}});
        assert_eq!(read(wrapped), json!({"deposit": "₹700", "duty": "USD 12"}));
        assert_eq!(read(json!({"price": 48, "unit": "metre"})), json!({"price": 48, "unit": "metre"}));
    }

    #[test]
    fn times_are_read_only_under_the_name_of_a_time() {
        let times =
            json!({"DUE_DT": 20260712, "slot_epoch_ms": 1_783_830_600_000_u64, "month": "2026-07", "awb": 20260712});
        let expected = json!({"due_date": "2026-07-12", "slot": "2026-07-12T10:00:00+05:30", "month": "Jul 2026", "awb": 20260712});
        assert_eq!(read(times), expected);
        assert_eq!(read(json!({"due": {"year": 2026, "month": 7, "day": 12}})), json!({"due": "2026-07-12"}));
        assert_eq!(read(json!({"due_on": 20261340, "period": "7-14"})), json!({"due_on": 20261340, "period": "7-14"}));
    }

    #[test]
    fn scaled_numbers_are_in_everyday_units() {
        let scaled = json!({"limit_lakh": 2.3, "fee_bps": 150, "eta_sec": 900, "gap_sec": 45, "followers_lakh": 1.2});
        let plain = json!({"limit_inr": 230_000.0, "fee_pct": 0.015, "eta_minutes": 15.0, "gap_sec": 45, "followers": 120_000.0});
        assert_eq!(read(scaled), plain);
        assert_eq!(read(json!({"starRating": "TWO", "size": "TWO"})), json!({"star_rating": 2.0, "size": "TWO"}));
    }

    #[test]
    fn the_dates_of_government_portals_are_read() {
        let official = json!({"DUE_DATE": "16-JUL-2026", "validUpto": "03/07/2026 11:30:00 PM"});
        assert_eq!(read(official), json!({"due_date": "2026-07-16", "valid_until": "2026-07-03T23:30:00+05:30"}));
    }

    #[test]
    fn a_kind_is_in_snake_case() {
        let trigger = decoded(json!({"kind": "Order.OutForDelivery"}).into());
        assert_eq!(Loose(&trigger).get("kind").text(), Some("order_out_for_delivery"));
    }

    #[test]
    fn wrappers_come_off() {
        let expected = json!({"bay": "2", "cars": 5});
        assert_eq!(read(json!({"data": {"object": {"cars": 5, "bay": "9"}}, "bay": "2"})), expected);
        assert_eq!(read(json!(r#"{"bay": "2", "cars": 5}"#)), expected);
        assert_eq!(read(json!([{"key": "bay", "value": "2"}, {"key": "cars", "value": 5}])), expected);
        assert_eq!(read(json!({"columns": ["bay", "cars"], "rows": [["2", 5]]})), json!({"items": [expected]}));
    }
}
