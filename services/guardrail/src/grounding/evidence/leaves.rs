//! What each number, flag and string of a document vouches for.

use jiff::civil::DateTime;
use vera_domain::dates;

use super::{Amount, Origin, Place, State, Trend, build::Builder, field::Field};
use crate::reading::{Mention, Moment, Shape, Term, Unit, marks::*};

/// How many words on each side of a figure in a string describe it.
const REACH: usize = 10;
/// A string of more tokens is a sentence rather than a status or a value.
const LONGEST_STATUS: usize = 4;
/// How many terms tell one remark from another.
const REMARK: usize = 3;
const FREE_OF_CHARGE: Amount = Amount { value: 0.0, unit: Unit::Money, direction: 0, period: None, implied: false };

impl<'a> Builder<'a> {
    pub(super) fn flag(&mut self, flag: bool, field: &Field, record: usize) {
        self.index.values += 1;
        let place = self.place(field, record);
        if let Some((quality, opposite)) = field.quality {
            self.index.states.push((State { quality, holds: flag != opposite }, place));
        }
        if flag {
            self.free(field, record);
            self.deed(field);
        }
    }

    /// A field such as "sent" or "published_on" records that work.
    fn deed(&mut self, field: &Field) {
        self.index
            .deeds
            .extend(field.quality.filter(|(_, opposite)| field.marks.has(DEED) && !opposite).map(|(deed, _)| deed));
    }

    /// A field such as "free_delivery" or "free_above" says that something is free.
    pub(super) fn free(&mut self, field: &Field, record: usize) {
        if field.marks.has(FREE) {
            self.index.amounts.push((FREE_OF_CHARGE, Place { in_prose: true, ..self.place(field, record) }));
        }
    }

    pub(super) fn number(&mut self, number: f64, field: &Field, at: usize) {
        self.index.values += 1;
        if number != 0.0 {
            self.free(field, at);
            self.deed(field);
        }
        let record = &self.index.records[at];
        let marks = field.marks | record.marks;
        let size = number.abs() * field.scale.unwrap_or(1.0);
        let is_fraction = size < 1.0 || (size == 1.0 && marks.has(SHARE_KEY));
        let counts = field.metrics != 0 || record.metrics != 0 || field.marks.has(PEOPLE | COUNT_KEY);
        // Beside a price or a rate, a record's unit is what it is charged by.
        let beside = self.unit.filter(|(unit, _)| *unit == Unit::Percent || !field.marks.has(MONEY_KEY | SHARE_KEY));
        let is_price = field.marks.has(MONEY_KEY) && !field.marks.has(SHARE_KEY);
        let (unit, value) = match field.unit.or(beside) {
            Some((Unit::Percent, _)) if size <= 1.0 => (Unit::Percent, size * 100.0),
            Some((unit, unit_size)) => (unit, size * unit_size),
            None if is_fraction && size > 0.0 && !is_price => (Unit::Percent, size * 100.0),
            None if field.marks.has(MONEY_KEY) && !field.marks.has(COUNT_KEY) => (Unit::Money, size),
            None if marks.has(OPEN_KEY) => (Unit::Unknown, size),
            None if field.marks.has(SHARE_KEY) && !field.marks.has(PEOPLE | COUNT_KEY) => (Unit::Unknown, size),
            None if marks.has(MONEY_KEY) && !field.marks.has(METRIC | PEOPLE | COUNT_KEY) => (Unit::Money, size),
            None if counts && !marks.has(CHANGE_KEY) && (field.metrics != 0 || field.marks.has(PEOPLE | COUNT_KEY)) => {
                (Unit::Plain, size)
            }
            None => (Unit::Unknown, size),
        };
        let named = if field.marks.has(UP | DOWN) { field.marks.direction() } else { record.marks.direction() };
        let direction = match marks.has(CHANGE_KEY) {
            _ if number < 0.0 => -1,
            true if number > 0.0 && named < 0 && (field.marks.has(DOWN) || size >= 1.0) => -1,
            true if number > 0.0 => 1,
            _ => 0,
        };
        let amount = Amount { value, unit, direction, period: field.period.or(record.period), implied: false };
        let mut place = self.place(field, at);
        // "Reviews: {average: 4.3}" is no count of reviews.
        if unit != Unit::Percent && size.fract() != 0.0 && field.metrics == 0 {
            place.metrics = u32::MAX;
        }
        let other_reading = match unit {
            Unit::Percent if size > 1.0 && size < 3.0 => Some((Unit::Percent, size * 100.0)),
            Unit::Percent if size == 1.0 || (size < 1.0 && field.unit.is_none() && !marks.has(SHARE_KEY)) => {
                Some((Unit::Unknown, size))
            }
            // "customer_share" and "customers_with_dues" may each count people or rupees.
            Unit::Money if field.unit.is_none() && field.terms.len() > 1 && field.marks.has(PEOPLE) => {
                Some((Unit::Unknown, size))
            }
            Unit::Plain if field.marks.has(SHARE_KEY) && size > 100.0 => Some((Unit::Unknown, size)),
            Unit::Unknown if direction != 0 && size < 3.0 && size.fract() != 0.0 => Some((Unit::Percent, size * 100.0)),
            _ => None,
        };
        if let Some((unit, value)) = other_reading {
            self.index.amounts.push((Amount { unit, value, implied: true, ..amount }, place.clone()));
        }
        if direction != 0 {
            self.index.trends.push((Trend(direction), place.clone()));
        }
        self.index.amounts.push((amount, place));
    }

    pub(super) fn string(&mut self, text: &'a str, field: &Field, record: usize) {
        self.index.values += 1;
        let is_timestamp = matches!(text.as_bytes(), [b'1' | b'2', _, _, _, b'-', _, _, b'-', _, _, b'T', ..]);
        let instant = is_timestamp.then(|| dates::parse_instant(text)).flatten();
        match instant {
            Some(_) => self.reading.skim(""),
            None if field.marks.has(FREE) => self.reading.read(text),
            None => self.reading.skim(text),
        }
        match instant {
            Some(instant) => self.timestamp(text, dates::in_india(instant), field, record),
            None => self.figures_and_dates(field, record),
        }
        if field.is_clock {
            let written = || self.reading.mentions.first()?.moment.date(None);
            self.index.today = instant.map(dates::day_in_india).or_else(written).or(self.index.today);
        }
        self.index.vocabulary.extend(self.reading.tokens.iter().filter_map(|token| token.term));
        self.initials();
        self.index.speaks_of_others |= self.reading.marks.has(PEER) && self.reading.tokens.len() > 1;
        if field.marks.has(FREE) && !self.reading.tokens.is_empty() {
            let place = self.place_in_prose(0, field, record);
            self.index.amounts.push((FREE_OF_CHARGE, place));
        }
        if self.index.records[record].origin != Origin::Said {
            self.trends_and_states(field, record);
            self.remarks();
        }
    }

    fn remarks(&mut self) {
        let (reading, end) = (&self.reading, self.reading.tokens.len());
        let remarks =
            (0..end).filter(|at| reading.has(*at, PEER)).map(|at| reading.terms(at..end).take(REMARK).collect());
        self.index.remarks.extend(remarks.filter(|terms: &Vec<Term>| terms.len() == REMARK));
    }

    /// A time in UTC may be quoted on India's clock, or as it was written.
    fn timestamp(&mut self, text: &str, in_india: DateTime, field: &Field, record: usize) {
        let as_written = text.get(..16).and_then(|start| start.parse().ok()).filter(|time| *time != in_india);
        for time in [Some(in_india), as_written].into_iter().flatten() {
            let minute = Some(i16::from(time.hour()) * 60 + i16::from(time.minute()));
            self.index.moments.push((Moment { minute, ..Moment::on(time.date()) }, self.place(field, record)));
        }
    }

    pub(super) fn figures_and_dates(&mut self, field: &Field, record: usize) {
        for at in 0..self.reading.figures.len() {
            let figure = self.reading.figures[at].clone();
            let is_whole_value = figure.tokens.len() == self.reading.tokens.len();
            let place = if is_whole_value {
                self.place(field, record)
            } else {
                self.place_in_prose(figure.tokens.start, field, record)
            };
            let said = self.reading.direction_near(&figure.tokens);
            let is_change = place.marks.has(CHANGE_KEY) && is_whole_value;
            let direction = [figure.sign, said, field.marks.direction(), i8::from(is_change)]
                .into_iter()
                .find(|way| *way != 0)
                .unwrap_or(0);
            let unit = match figure.unit {
                Unit::Plain if self.reading.has(figure.tokens.end, METRIC | PEOPLE) => Unit::Plain,
                Unit::Plain
                    if figure.sign != 0
                        || self.reading.tokens.len() <= LONGEST_STATUS
                        || self.index.origin == Origin::Said =>
                {
                    Unit::Unknown
                }
                unit => unit,
            };
            let period = self.reading.rate(&figure.tokens).or(field.period);
            if direction != 0 {
                self.index.trends.push((Trend(direction), place.clone()));
            }
            self.index.amounts.push((Amount { value: figure.value(), unit, direction, period, implied: false }, place));
        }
        for at in 0..self.reading.mentions.len() {
            let Mention { tokens, moment, ends_range } = self.reading.mentions[at].clone();
            let place = match tokens.len() == self.reading.tokens.len() {
                true => self.place(field, record),
                false => self.place_in_prose(tokens.start, field, record),
            };
            if let Some(from) = self.reading.mentions.get(at.wrapping_sub(1)).filter(|_| ends_range) {
                self.index.moments.extend(between(from.moment, moment).map(|inside| (inside, place.clone())));
            }
            let comes_yearly = self.index.terms[place.own.clone()].contains(&const { Term::of("birthday") });
            if comes_yearly && moment.year.is_some() {
                self.index.moments.push((Moment { year: None, ..moment }, place.clone()));
            }
            self.index.moments.push((moment, place));
        }
    }

    fn place_in_prose(&mut self, at: usize, field: &Field, record: usize) -> Place {
        let clause = self.reading.clause(at);
        let near = clause.tokens.start.max(at.saturating_sub(REACH))..clause.tokens.end.min(at + REACH);
        let start = self.index.terms.len();
        self.index.terms.extend_from_within(field.terms.clone());
        self.index.terms.extend(self.reading.terms(near));
        Place {
            own: start..self.index.terms.len(),
            marks: field.marks | clause.marks.only(PEER | PEOPLE | AVERAGE | TOTAL),
            metrics: if clause.metrics == 0 { field.metrics } else { clause.metrics | field.metrics },
            in_prose: true,
            ..self.place(field, record)
        }
    }

    fn trends_and_states(&mut self, field: &Field, record: usize) {
        self.deed(field);
        // "closed_on: Monday"
        if let Some((quality, opposite)) = field.quality.filter(|(quality, _)| *quality == const { Term::of("open") }) {
            let start = self.index.terms.len();
            self.index.terms.extend(self.reading.tokens.iter().filter_map(|token| token.term).take(REACH));
            let place = Place { own: start..self.index.terms.len(), ..self.place(field, record) };
            self.index.states.push((State { quality, holds: !opposite }, place));
        }
        if !self.reading.marks.has(UP | DOWN | STATE | DEED) {
            return;
        }
        let is_status = self.reading.tokens.len() <= LONGEST_STATUS;
        for at in 0..self.reading.tokens.len() {
            let (token, denied) = (self.reading.tokens[at], self.reading.clause(at).marks.has(NOT));
            if token.has(UP | DOWN) && !denied {
                let place = self.place_in_prose(at, field, record);
                self.index.trends.push((Trend(token.marks.direction()), place));
            }
            let Some(quality) = token.term else { continue };
            if token.has(STATE) && (is_status || (self.index.origin == Origin::Record && self.reading.asserts(at))) {
                let place = self.place_in_prose(at, field, record);
                self.index.states.push((State { quality, holds: token.has(OPPOSITE) == denied }, place));
            }
            if token.has(DEED) && !denied && self.reading.asserts(at) {
                self.index.deeds.push(quality);
            }
        }
    }

    /// "Clinic Standards Board" also vouches for "CSB".
    fn initials(&mut self) {
        let (mut initials, mut count) = ([0; 8], 0);
        for at in (0..=self.reading.tokens.len()).filter(|_| self.reading.tokens.len() > 1) {
            let word = self.reading.word(at);
            let is_word = self.reading.tokens.get(at).is_some_and(|token| token.shape == Shape::Word);
            match (word.bytes().next(), initials.get_mut(count)) {
                (Some(initial @ b'A'..=b'Z'), Some(slot)) if is_word => (*slot, count) = (initial, count + 1),
                _ if ["of", "and", "&"].contains(&word) => {}
                _ => {
                    let run = str::from_utf8(&initials[..count]).ok().filter(|run| run.len() >= 2);
                    self.index.vocabulary.extend(run.map(Term::of));
                    count = 0;
                }
            }
        }
    }
}

/// The weekdays inside "Tue-Thu", or the months inside "Nov-Feb".
fn between(from: Moment, to: Moment) -> impl Iterator<Item = Moment> {
    let inside = |from: Option<i8>, to: Option<i8>, cycle: i8| {
        let steps = from.zip(to).map_or(0, |(from, to)| (to - from).rem_euclid(cycle));
        (1..steps).map(move |step| Some((from.unwrap_or(1) - 1 + step) % cycle + 1))
    };
    let weekdays = inside(from.weekday, to.weekday, 7).map(|weekday| Moment { weekday, ..Moment::default() });
    weekdays.chain(inside(from.month, to.month, 12).map(|month| Moment { month, ..Moment::default() }))
}
