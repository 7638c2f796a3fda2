//! Times that are written as numbers or in a portal's own format.

use jiff::{
    Timestamp,
    civil::{Date, Time},
    fmt::rfc2822,
};

use super::names::has;
use crate::{Json, Loose, dates, json::Member};

#[rustfmt::skip]
const TIMES: &[&str] = &[
    "at", "on", "by", "ts", "time", "timestamp", "date", "epoch", "from", "until", "till", "since", "expiry", "expires",
    "deadline", "due", "start", "starts", "end", "ends", "opens", "closes", "when", "eta",
];
const ENCODINGS: [&str; 6] = ["_ms", "_seconds", "_sec", "_epoch", "_unix", "_hhmm"];
/// Day first, as in India.
const DAYS: [&str; 7] = ["%d/%m/%y", "%d-%b-%y", "%d/%m/%Y", "%d-%m-%Y", "%d.%m.%Y", "%d-%b-%Y", "%d%b%Y"];
const CLOCKS: [&str; 4] = ["%I:%M:%S %p", "%I:%M %p", "%H:%M:%S", "%H:%M"];

/// The field as it is, unless its name or its value shows a time.
pub fn plain(name: String, value: Json) -> Member {
    let (written, number) = (value.as_str().unwrap_or_default(), || Loose(&value).number());
    let is_clock = name.ends_with("_hhmm") || (written.len() == 4 && has(&name, &["time", "at"]));
    let time = match () {
        () if is_clock => number().and_then(clock),
        () if has(&name, &["month", "period"])
            && let Some(month) = month_in(written) =>
        {
            Some(month.strftime("%b %Y").to_string())
        }
        () if has(&name, TIMES)
            && let Some(number) = number() =>
        {
            time_in(number).or_else(|| day_in(written, "%d%m%Y"))
        }
        () => official_time(written).or_else(|| span_in(written)),
    };
    let stem = || ENCODINGS.iter().fold(&*name, |stem, encoding| stem.trim_end_matches(encoding));
    time.map(|time| (stem().into(), Json::String(time.into()))).unwrap_or_else(|| (name.as_str().into(), value))
}

fn clock(hhmm: f64) -> Option<String> {
    let (hour, minute) = (hhmm as u16 / 100, hhmm as u16 % 100);
    (hhmm >= 0.0 && hour < 24 && minute < 60).then(|| format!("{hour:02}:{minute:02}"))
}

/// "P7D" or "PT26H".
fn span_in(text: &str) -> Option<String> {
    let between = |head, tail| text.strip_prefix(head)?.strip_suffix(tail)?.parse::<u16>().ok();
    between("P", 'D').map(|days| format!("{days}d")).or_else(|| Some(format!("{}h", between("PT", 'H')?)))
}

/// "16-MAY-26" or "26/04/2026 11:59 PM" as portals write them, or a date from an HTTP header.
fn official_time(text: &str) -> Option<String> {
    if text.ends_with(" GMT") {
        return rfc2822::parse(text).ok().map(|time| time.timestamp().to_string());
    }
    let (day, time) = text.split_once(' ').unwrap_or((text, ""));
    let may_be_one = matches!(day.as_bytes(), [b'0'..=b'3', _, third, _, _, _, _, _, ..] if !third.is_ascii_digit());
    let day = may_be_one.then(|| DAYS.iter().find_map(|format| day_in(day, format)))??;
    if time.is_empty() {
        return Some(day);
    }
    CLOCKS.iter().find_map(|format| Time::strptime(format, time).ok()).map(|time| format!("{day}T{time}+05:30"))
}

fn day_in(text: &str, format: &str) -> Option<String> {
    Date::strptime(format, text).ok().filter(|day| (2000..2100).contains(&day.year())).map(|day| day.to_string())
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
