//! Dates and times, on India's clock.

use jiff::{
    Timestamp,
    civil::{Date, DateTime},
    tz::Offset,
};

pub const HOUR: i64 = 3600;
pub const DAY: i64 = 24 * HOUR;

/// India has one time zone and no daylight saving.
fn ist() -> Offset {
    Offset::from_seconds(19_800).unwrap_or(Offset::UTC)
}

/// Reads an ISO 8601 date or time. One without an offset is on India's clock.
pub fn parse_instant(text: &str) -> Option<Timestamp> {
    text.parse().ok().or_else(|| from_india(text.parse().ok()?))
}

/// The instant for a time in a proto. One out of range is the epoch.
pub fn from_seconds(seconds: i64) -> Timestamp {
    Timestamp::from_second(seconds).unwrap_or_default()
}

pub fn from_india(time: DateTime) -> Option<Timestamp> {
    ist().to_timestamp(time).ok()
}

pub fn in_india(instant: Timestamp) -> DateTime {
    ist().to_datetime(instant)
}

pub fn day_in_india(instant: Timestamp) -> Date {
    in_india(instant).date()
}

/// The day in India of a time in a proto, counted from the epoch.
pub fn day_number(seconds: i64) -> u32 {
    u32::try_from(seconds.saturating_add(ist().seconds().into()) / DAY).unwrap_or_default()
}

/// Negative when `to` is the earlier day.
pub fn days_between(from: Date, to: Date) -> i64 {
    to.duration_since(from).as_hours() / 24
}

#[cfg(test)]
mod tests {
    use jiff::civil::date;

    use super::*;

    #[test]
    fn days_turn_at_midnight_in_india() {
        let day = |text| parse_instant(text).map(day_in_india);
        assert_eq!(day("2026-04-27T19:00:00Z"), Some(date(2026, 4, 28)));
        assert_eq!(day("2026-04-28"), Some(date(2026, 4, 28)));
        assert_eq!(day("next week"), None);
        assert_eq!(days_between(date(2026, 4, 28), date(2026, 4, 26)), -2);
    }
}
