//! Finds the dates and times in a text: "Wed 5 Nov, 6pm", "kal shaam 6 baje", "Apr-Jun".

use std::ops::Range;

use jiff::civil::Date;

use super::{Reading, Role, Shape, Term, marks::*};

/// As much of a date and a time as was given.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Moment {
    pub year: Option<i16>,
    pub month: Option<i8>,
    pub day: Option<i8>,
    /// From Monday, which is 1.
    pub weekday: Option<i8>,
    /// From midnight.
    pub minute: Option<i16>,
    /// The time may be morning or evening: "6 baje".
    pub either_half: bool,
    /// Days from today.
    pub relative: Option<i8>,
    /// It may be that many days ago instead: "kal".
    pub either_way: bool,
}

#[derive(Clone, Debug)]
pub struct Mention {
    pub tokens: Range<usize>,
    pub moment: Moment,
    /// It ends a range that the mention before it began.
    pub ends_range: bool,
}

impl Moment {
    pub fn on(date: Date) -> Self {
        Self { year: Some(date.year()), month: Some(date.month()), day: Some(date.day()), ..Self::default() }
    }

    /// The day meant. Without a year, it is the one nearest to `today`.
    pub fn date(&self, today: Option<Date>) -> Option<Date> {
        let in_year = |year| Date::new(year, self.month?, self.day?).ok();
        if let Some(year) = self.year {
            return in_year(year);
        }
        let today = today?;
        (today.year() - 1..=today.year() + 1).filter_map(in_year).min_by_key(|date| date.duration_since(today).abs())
    }

    /// Both together, unless they give the same part twice.
    fn joined(self, other: Self) -> Option<Self> {
        fn one<T>(left: Option<T>, right: Option<T>) -> Option<Option<T>> {
            (left.is_none() || right.is_none()).then(|| left.or(right))
        }
        Some(Self {
            year: one(self.year, other.year)?,
            month: one(self.month, other.month)?,
            day: one(self.day, other.day)?,
            weekday: one(self.weekday, other.weekday)?,
            minute: one(self.minute, other.minute)?,
            relative: one(self.relative, other.relative)?,
            either_half: self.either_half || other.either_half,
            either_way: self.either_way || other.either_way,
        })
    }
}

pub(super) fn find(reading: &mut Reading) {
    reading.mentions.clear();
    let mut at = 0;
    while at < reading.tokens.len() {
        let Some((mut moment, mut end)) = part(reading, at) else {
            at += 1;
            continue;
        };
        reading.spend(at..end);
        while let Some((joined, part)) = next_part(reading, moment, end) {
            (moment, end) = (joined, part.end);
            reading.spend(part);
        }
        let ends_range = reading.mentions.last().is_some_and(|previous| match at - previous.tokens.end {
            0 => reading.tokens[at].hyphened,
            1 => reading.has(at - 1, RANGE) || reading.is_sign(at - 1, "-"),
            _ => false,
        });
        reading.mentions.push(Mention { tokens: at..end, moment, ends_range });
        at = end;
    }
}

fn next_part(reading: &Reading, so_far: Moment, end: usize) -> Option<(Moment, Range<usize>)> {
    let is_glue = |at: usize| reading.has(at, GLUE | DAYPART) || reading.is_sign(at, ",(@");
    let (start, (next, after)) =
        (end..end + 4).take_while(|at| *at == end || is_glue(at - 1)).find_map(|at| Some((at, part(reading, at)?)))?;
    // In "5 Nov, Thu 6 Nov" the weekday opens the second date.
    let opens_another = so_far.day.is_some()
        && next.weekday.is_some()
        && part(reading, after).is_some_and(|(then, _)| then.day.is_some());
    // "Today is 5 Nov" is one date, but "due today, 5 Nov slot" and "May, on Monday" need not be.
    let loose_month = |moment: Moment| moment.month.is_some() && moment.day.is_none();
    if opens_another || loose_month(so_far) || loose_month(next) {
        return None;
    }
    Some((so_far.joined(next)?, start..after))
}

/// One part of a date that starts at this token, and where it ends.
fn part(reading: &Reading, at: usize) -> Option<(Moment, usize)> {
    let token = reading.tokens.get(at)?;
    let none = Moment::default();
    match (token.shape, token.role) {
        (Shape::Date { year, month, day }, _) => {
            Some((Moment { year: Some(year), month: Some(month), day: Some(day), ..none }, at + 1))
        }
        (Shape::Clock(_) | Shape::Number { .. }, _) | (_, Role::Number(_)) => {
            time(reading, at).or_else(|| day_first(reading, at))
        }
        (_, Role::Adds(_)) => time(reading, at + 1),
        (_, Role::Month(month)) => month_first(reading, at, month),
        (_, Role::Weekday(weekday)) if is_meant(reading, at) => {
            Some((Moment { weekday: Some(weekday), ..none }, at + 1))
        }
        (_, Role::Relative(days)) => {
            Some((Moment { relative: Some(days), either_way: token.has(AMBIGUOUS), ..none }, at + 1))
        }
        _ => None,
    }
}

/// "Sat" and "May" are a weekday and a month; "sat" and "may" are, only in a field's name or beside a number.
fn is_meant(reading: &Reading, at: usize) -> bool {
    let asks = reading.has(at + 1, SPEAKER);
    !reading.has(at, AMBIGUOUS)
        || (reading.is_capitalised(at) && !asks)
        || whole(reading, at + 1).is_some()
        || (!reading.text.contains(' ') && !asks)
}

fn whole(reading: &Reading, at: usize) -> Option<f64> {
    match reading.tokens.get(at)?.shape {
        Shape::Number { value, decimals: 0, .. } => Some(value),
        _ => None,
    }
}

fn is_priced(reading: &Reading, at: usize) -> bool {
    reading.before(at).is_some_and(|before| matches!(before.role, Role::Unit(super::Unit::Money, _)))
}

/// A day of the month, with its "th", and where it ends.
fn day(reading: &Reading, at: usize) -> Option<(i8, usize)> {
    let day = whole(reading, at).filter(|day| (1.0..=31.0).contains(day) && !is_priced(reading, at))?;
    Some((day as i8, at + 1 + usize::from(reading.has(at + 1, ORDINAL))))
}

fn with_year(reading: &Reading, moment: Moment, end: usize) -> (Moment, usize) {
    let at = end + usize::from(reading.is_sign(end, ","));
    let counts = reading.has(at + 1, METRIC | PEOPLE) && at > end;
    match whole(reading, at)
        .filter(|year| (1990.0..2100.0).contains(year) && !counts && reading.word(at).chars().count() == 4)
    {
        Some(year) => (Moment { year: Some(year as i16), ..moment }, at + 1),
        None => (moment, end),
    }
}

fn day_first(reading: &Reading, at: usize) -> Option<(Moment, usize)> {
    let (number, end) = day(reading, at)?;
    let dated = |month| Moment { day: Some(number), month, ..Moment::default() };
    let month_at = end + usize::from(reading.word(end) == "of");
    if let Role::Month(month) = reading.role(month_at)
        && (reading.word(month_at) != "may"
            || !reading.tokens.get(month_at + 1).is_some_and(|next| next.shape == Shape::Word && !next.has(HINDI)))
    {
        return Some(with_year(reading, dated(Some(month)), month_at + 1));
    }
    // The first day of "5-7 May" and "5 or 6 May".
    let other_at = end + usize::from(reading.has(end, RANGE | EITHER));
    if let Some((other, other_end)) = day(reading, other_at)
        && let Role::Month(month) = reading.role(other_end)
        && other > number
        && (other_at > end || reading.tokens[other_at].hyphened)
    {
        return Some((dated(Some(month)), end));
    }
    // "The 20th" is a date; "your 20th visit" is not.
    let counts = reading.tokens.get(end).is_some_and(|next| next.term.is_some() || matches!(next.role, Role::Unit(..)));
    let says_date = !reading.word(at + 1).is_ascii() || reading.word(at + 1).len() > 2;
    (end > at + 1 && (!counts || says_date) && !reading.word(at + 1).starts_with('व')).then(|| (dated(None), end))
}

fn month_first(reading: &Reading, at: usize, month: i8) -> Option<(Moment, usize)> {
    let moment = Moment { month: Some(month), ..Moment::default() };
    let measures =
        |end: usize| matches!(reading.role(end), Role::Unit(..) | Role::Month(_)) || reading.has(end, FLOW | PEOPLE);
    match day(reading, at + 1).filter(|(_, end)| !measures(*end) && time(reading, at + 1).is_none()) {
        Some((day, end)) => Some(with_year(reading, Moment { day: Some(day), ..moment }, end)),
        None => is_meant(reading, at).then(|| with_year(reading, moment, at + 1)),
    }
}

fn time(reading: &Reading, at: usize) -> Option<(Moment, usize)> {
    let token = reading.tokens.get(at)?;
    let written = match (token.shape, token.role) {
        (Shape::Clock(minute), _) => f64::from(minute),
        (Shape::Number { value: value @ ..=24.0, decimals: 0 | 2, .. }, _) => {
            value.trunc() * 60.0 + (value.fract() * 100.0).round()
        }
        (_, Role::Number(hour @ ..=12.0)) => hour * 60.0,
        _ => return None,
    };
    let (start, minute) = match reading.role(at.wrapping_sub(1)) {
        Role::Adds(part) => (at - 1, (written + part * 60.0) as i16),
        _ => (at, written as i16),
    };
    let marker = |at: usize| match reading.role(at) {
        Role::Meridiem(hours) if !reading.has(at, DAYPART) => Some(Some(hours)),
        _ => reading.has(at, OCLOCK).then_some(None),
    };
    let daypart = |at: usize| match reading.role(at) {
        // "Raat 2 baje" is after midnight.
        Role::Meridiem(_) if reading.tokens[at].is(const { Term::of("night") }) && minute % 720 < 300 => Some(0),
        Role::Meridiem(hours) if reading.has(at, DAYPART) => Some(hours),
        _ => None,
    };
    // The first time of "10-11am" and "5 se 7 baje" leans on the second.
    let other_at = at + 1 + usize::from(reading.has(at + 1, RANGE));
    let leans = reading.tokens.get(other_at).is_some_and(|other| {
        (other.hyphened || other_at > at + 1)
            && matches!(other.shape, Shape::Number { .. } | Shape::Clock(_))
            && marker(other_at + 1).is_some()
    });
    let leans = leans || (daypart(start.wrapping_sub(1)).is_some() && reading.has(at + 1, RANGE | EITHER));
    // "On Saturday at 5."
    let follows_day = reading.word(at.wrapping_sub(1)) == "at"
        && matches!(reading.role(at.wrapping_sub(2)), Role::Weekday(_) | Role::Month(_) | Role::Relative(_));
    let leans = leans
        || (follows_day
            && minute <= 720
            && matches!(reading.role(at + 1), Role::None)
            && !reading.has(at + 1, METRIC | PEOPLE));
    let own = marker(at + 1);
    if is_priced(reading, at) || (own.is_none() && !leans && !matches!(token.shape, Shape::Clock(_))) {
        return None;
    }
    let hours = own
        .flatten()
        .or_else(|| daypart(start.wrapping_sub(1)))
        .or_else(|| daypart(start.wrapping_sub(2)).filter(|_| reading.has(start - 1, GLUE)));
    let moment = Moment {
        minute: Some(hours.map_or(minute, |hours| minute % 720 + hours * 60)),
        either_half: hours.is_none() && minute < 780 && !reading.word(at).starts_with('0'),
        ..Moment::default()
    };
    Some((moment, at + 1 + usize::from(own.is_some())))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> Vec<Moment> {
        Reading::of(text).mentions.iter().map(|mention| mention.moment).collect()
    }

    #[test]
    fn the_parts_of_a_date_are_joined() {
        let slot =
            Moment { weekday: Some(3), day: Some(5), month: Some(11), minute: Some(18 * 60), ..Moment::default() };
        for text in ["Wed 5 Nov, 6pm", "6 PM on Wednesday, November 5th", "बुधवार, ५ नवंबर को शाम 6 बजे"]
        {
            assert_eq!(read(text), [slot], "{text}");
        }
    }

    #[test]
    fn neighbouring_dates_stay_apart() {
        let days: Vec<_> =
            read("5 Nov, Thu 6 Nov or 8-9 Dec").iter().map(|moment| (moment.day, moment.weekday)).collect();
        assert_eq!(days, [(Some(5), None), (Some(6), Some(4)), (Some(8), None), (Some(9), None)]);
    }

    #[test]
    fn ordinary_words_are_not_dates() {
        assert_eq!(read("May I ask? It may help: I am out in the sun on your 10th visit, and 5 may come."), []);
    }
}
