//! The day and time that a message names.

use jiff::{
    ToSpan,
    civil::{Date, DateTime, Time},
};
use vera_domain::phrases::Hit;

use super::cues::{Cue, Message};

/// When a day's work begins, for a follow-up on a day with no hour named.
const OPENING: Time = Time::constant(10, 0, 0, 0);

#[derive(Clone, Debug, Default, PartialEq)]
pub struct When {
    /// Monday is 1. Any of them will do.
    pub weekdays: Vec<i8>,
    pub days_ahead: Option<i8>,
    pub day_of_month: Option<i8>,
    pub month: Option<i8>,
    pub clock: Option<Time>,
    /// The clock came with "am" or "pm".
    pub half_is_known: bool,
    /// The usual hour of the part of the day that was named.
    pub part_of_day: Option<i8>,
    /// A length of time from now, in minutes.
    pub span: Option<u32>,
    /// "next week", which begins on Monday.
    pub next_week: bool,
    /// Numbers with no unit, which may be a choice, an hour or a date.
    pub numbers: Vec<i8>,
}

impl When {
    /// From the words of the message for which `counts` holds.
    pub fn read(message: &Message, counts: impl Fn(usize) -> bool) -> Self {
        let mut when = Self::default();
        let mut used = vec![false; message.words.len()];
        let hits = || message.hits.iter().filter(|hit| counts(hit.words.start));
        let mut clock = None;
        for hit in hits() {
            let (at, before) = (hit.words.start, hit.words.start.checked_sub(1));
            let mut take = |at: usize| number(message, at).inspect(|_| used[at] = true);
            match hit.cue {
                Cue::Weekday(day) => when.weekdays.push(day),
                Cue::Weekend => when.weekdays.extend([6, 7]),
                Cue::DaysAhead(days) => when.days_ahead = when.days_ahead.max(Some(days)),
                Cue::Date => when.day_of_month = take(at).and_then(day_of_month),
                Cue::Month(month) => {
                    let day = before.and_then(&mut take).or_else(|| take(at + 1)).and_then(day_of_month);
                    (when.month, when.day_of_month) = (Some(month), day.or(when.day_of_month));
                }
                Cue::Clock => clock = Some(hit),
                Cue::HourOfDay(hour) => when.part_of_day = Some(hour),
                Cue::Minutes(10_080) if hits().any(|next| next.cue == Cue::Next && next.words.end == at) => {
                    when.next_week = true;
                }
                Cue::Minutes(unit) => {
                    let after_of = before.filter(|at| message.words[*at].key == "of").and_then(|at| at.checked_sub(1));
                    let count = after_of.or(before).and_then(take);
                    when.span = when.span.max(Some(unit.saturating_mul(count.unwrap_or(1))));
                }
                Cue::Headcount | Cue::Nth(_) => used[hit.words.clone()].fill(true),
                _ => {}
            }
        }
        let has_minutes = |at: &usize| counts(*at) && message.words[*at].key.contains([':', '.']);
        if let Some(at) = clock.map(|hit: &Hit<Cue>| hit.words.start).or_else(|| (0..used.len()).find(has_minutes)) {
            used[at] = true;
            let half = message.words.get(at + 1).map(|next| &*next.key).filter(|next| matches!(*next, "am" | "pm"));
            when.half_is_known = half.is_some();
            when.clock = hour_and_minute(message, at)
                .and_then(|(hour, minute)| on_the_clock(hour, minute, half.map(|half| half == "pm"), when.part_of_day));
        }
        let loose = (0..used.len()).filter(|at| counts(*at) && !used[*at]);
        when.numbers = loose.filter_map(|at| message.words[at].key.parse().ok()).collect();
        when
    }

    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// The moment meant, for someone who asks to be left until then. Of several days, the furthest counts.
    pub fn moment(&self, now: DateTime) -> Option<DateTime> {
        let today = now.date();
        let after = |days: i8| today.checked_add(days.days()).ok();
        let weekday = today.weekday().to_monday_one_offset();
        let by_weekday = self.weekdays.first().and_then(|day| after((day - weekday + 6) % 7 + 1));
        let by_span = self.span.and_then(|minutes| now.checked_add(i64::from(minutes).min(1 << 20).minutes()).ok());
        let day = [
            self.days_ahead.and_then(after),
            by_weekday,
            self.next_week.then(|| after(7 - weekday + self.weekdays.first().unwrap_or(&1))).flatten(),
            self.calendar_day(today),
            by_span.filter(|_| self.span >= Some(24 * 60)).map(DateTime::date),
        ];
        let hour = self.numbers.first().and_then(|hour| on_the_clock(*hour, 0, None, self.part_of_day));
        let time = self.clock.or(hour).or_else(|| Time::new(self.part_of_day?, 0, 0, 0).ok());
        match (day.into_iter().flatten().max().filter(|day| *day > today), time) {
            (Some(day), time) => Some(day.to_datetime(time.unwrap_or(OPENING))),
            (None, _) if by_span.is_some() => by_span,
            (None, Some(time)) if time > now.time() => Some(today.to_datetime(time)),
            (None, Some(time)) => Some(after(1)?.to_datetime(time)),
            (None, None) => None,
        }
    }

    /// The next day with this date.
    fn calendar_day(&self, today: Date) -> Option<Date> {
        let day = self.day_of_month.or(self.month.map(|_| 1))?;
        let months = today.first_of_month().series(1.month()).take(13);
        let months = months.filter(|first| self.month.is_none_or(|month| month == first.month()));
        months.filter_map(|first| first.with().day(day).build().ok()).find(|day| *day > today)
    }
}

fn day_of_month(number: u32) -> Option<i8> {
    (1..=31).contains(&number).then_some(number as i8)
}

/// In digits or in words.
fn number(message: &Message, at: usize) -> Option<u32> {
    let in_words = |hit: &Hit<Cue>| if let Cue::Count(count) = hit.cue { Some(count) } else { None };
    let in_digits = message.words.get(at)?.key.parse().ok();
    in_digits.or_else(|| message.hits.iter().filter(|hit| hit.words.start == at).find_map(in_words))
}

fn hour_and_minute(message: &Message, at: usize) -> Option<(i8, i8)> {
    match message.words[at].key.split_once([':', '.']) {
        Some((hour, minute)) => Some((hour.parse().ok()?, minute.parse().ok()?)),
        None => Some((i8::try_from(number(message, at)?).ok()?, 0)),
    }
}

/// With nothing to go by, an hour is within a shop's day: 9 is in the morning and 8 in the evening.
fn on_the_clock(hour: i8, minute: i8, is_pm: Option<bool>, part_of_day: Option<i8>) -> Option<Time> {
    let is_pm = is_pm.or(part_of_day.map(|usual| usual >= 12)).unwrap_or(!(9..12).contains(&hour));
    let hour = if (1..=12).contains(&hour) { hour % 12 + if is_pm { 12 } else { 0 } } else { hour };
    Time::new(hour, minute, 0, 0).ok()
}

#[cfg(test)]
mod tests {
    use jiff::civil::date;

    use super::{super::Lexicon, *};

    #[test]
    fn a_named_time_is_placed_on_the_calendar() {
        let (lexicon, wednesday) = (Lexicon::new().unwrap(), date(2026, 4, 29).at(16, 0, 0, 0));
        for (text, moment) in [
            ("in 20 mins", "2026-04-29T16:20"),
            ("do ghante baad", "2026-04-29T18:00"),
            ("aadhe ghante me", "2026-04-29T16:30"),
            ("a couple of hours", "2026-04-29T18:00"),
            ("after 7", "2026-04-29T19:00"),
            ("raat 9 baje ke baad", "2026-04-29T21:00"),
            ("at 11am", "2026-04-30T11:00"),
            ("aaj busy hu, kal shaam ko", "2026-04-30T18:00"),
            ("day after tomorrow", "2026-05-01T10:00"),
            ("परसों सुबह ८ बजे", "2026-05-01T08:00"),
            ("Wednesday 3:30", "2026-05-06T15:30"),
            ("next week", "2026-05-04T10:00"),
            ("next week friday", "2026-05-08T10:00"),
            ("15 tarikh ke baad", "2026-05-15T10:00"),
            ("after June 3", "2026-06-03T10:00"),
            ("3 din baad", "2026-05-02T10:00"),
        ] {
            let when = When::read(&lexicon.scan(text), |_| true);
            assert_eq!(when.moment(wednesday), moment.parse().ok(), "{text}");
        }
        assert_eq!(When::read(&lexicon.scan("later, may be"), |_| true).moment(wednesday), None);
    }
}
