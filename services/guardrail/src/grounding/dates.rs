//! Each date, weekday and time must be in the evidence, or follow from it, and be said of the right event.

use jiff::{ToSpan, civil::Date};

use super::{
    Audience, Grounds, Objection,
    evidence::{Fact, Origin},
    focus::Focus,
};
use crate::{
    findings::Findings,
    reading::{Mention, Moment, Term, Unit, marks::*},
};

const UNFOUND: Objection = "is not a date or time in the evidence";
/// Keeps the cost linear when the evidence repeats one date many times.
const MOST_CANDIDATES: usize = 32;

pub fn check(grounds: &Grounds, findings: &mut Findings) {
    for mention in &grounds.text.mentions {
        let claim = Claim { grounds, mention, clause: Focus::clause(grounds.text, &mention.tokens) };
        if claim.is_passing_mention() {
            continue;
        }
        let outcome = claim.outcome();
        if outcome.is_ok() || !claim.is_proposal() {
            grounds.judge(mention.tokens.clone(), outcome, findings);
        }
    }
}

struct Claim<'a> {
    grounds: &'a Grounds<'a>,
    mention: &'a Mention,
    clause: Focus,
}

impl<'a> Claim<'a> {
    fn at(&self) -> usize {
        self.mention.tokens.start
    }

    /// "Today" and "tomorrow" claim something only when they date an event: not in "renew today".
    fn is_passing_mention(&self) -> bool {
        let (text, moment) = (self.grounds.text, self.mention.moment);
        if moment != (Moment { relative: moment.relative, either_way: moment.either_way, ..Moment::default() }) {
            return false;
        }
        let marks = text.clause(self.at()).marks;
        let is_dated = || {
            self.grounds.evidence.moments().any(|fact| {
                fact.origin() == Origin::Record
                    && fact.what.day.is_some()
                    && !fact.has(CLOCK_KEY)
                    && self.clause.shared(&fact) & self.clause.specific != 0
            })
        };
        let is_promise =
            marks.has(VOLUNTEER | SUGGEST | REPLY | REVIVE) || (moment.relative == Some(0) && !text.asserts(self.at()));
        let dates_event = marks.has(BE | HAPPENED) || moment.relative != Some(0);
        is_promise || !dates_event || self.grounds.is_drafted(self.at()) || !(marks.has(EVENT) || is_dated())
    }

    /// A day or an hour that we put forward for our own work, rather than a slot or an event.
    fn is_proposal(&self) -> bool {
        let (grounds, moment) = (self.grounds, self.mention.moment);
        let (clause, sentence) = (grounds.text.clause(self.at()).marks, grounds.text.sentence(self.at()));
        let books = Focus::passage(grounds.text, &self.mention.tokens);
        let is_slot = books.has(const { Term::of("slot") })
            || books.has(const { Term::of("book") })
            || grounds.audience == Audience::Customer;
        let has_slots = || {
            self.facts().filter(|fact| fact.origin() != Origin::Background).any(|fact| {
                fact.own_terms().iter().chain(fact.context()).any(|term| *term == const { Term::of("slot") })
            })
        };
        let is_vague = moment.day.is_none() && moment.minute.is_none();
        let is_ours = sentence.marks.has(VOLUNTEER | SUGGEST) || grounds.is_drafted(self.at()) && is_vague;
        let is_reported = clause.has(EVENT | PAST) && clause.has(BE);
        !is_reported
            && ((is_ours && !is_slot && moment.day.is_none())
                || (is_vague && (sentence.question || is_ours) && !(is_slot && has_slots())))
    }

    fn outcome(&self) -> Result<(), Objection> {
        let (claimed, today) = (self.mention.moment, self.grounds.evidence.today);
        let Some(days) = claimed.relative else { return self.dated(claimed) };
        let Some(today) = today else { return self.undated_relative(claimed) };
        let on = |days: i8| {
            let date = today.checked_add(i64::from(days).days()).map_err(|_| UNFOUND)?;
            let is_that_day = claimed.day.is_none_or(|day| day == date.day())
                && claimed.month.is_none_or(|month| month == date.month());
            let resolved = Moment {
                weekday: claimed.weekday,
                minute: claimed.minute,
                either_half: claimed.either_half,
                ..Moment::on(date)
            };
            if !is_that_day {
                return Err("is not that day");
            }
            self.weekday_fits(claimed, Moment::on(date))?;
            let bare = Moment {
                relative: Some(days),
                minute: claimed.minute,
                either_half: claimed.either_half,
                ..Moment::default()
            };
            self.dated(resolved)
                .or_else(|why| if self.has_dated_event() { Err(why) } else { self.as_labelled(bare).map_err(|_| why) })
        };
        on(days).or_else(|why| if claimed.either_way { on(-days).map_err(|_| why) } else { Err(why) })
    }

    fn has_dated_event(&self) -> bool {
        self.facts().any(|fact| {
            fact.origin() == Origin::Record
                && fact.what.day.is_some()
                && !fact.has(CLOCK_KEY | PRIOR)
                && self.clause.among(fact.own_terms()) != 0
        })
    }

    /// The evidence itself says "tomorrow".
    fn as_labelled(&self, claimed: Moment) -> Result<(), Objection> {
        let says_so = self.facts().any(|fact| fact.what.relative == claimed.relative);
        if says_so { self.rest_of(claimed) } else { Err(UNFOUND) }
    }

    fn undated_relative(&self, claimed: Moment) -> Result<(), Objection> {
        if self.grounds.replay {
            self.as_labelled(claimed).map_err(|_| "counts from a today that the evidence does not give")
        } else {
            self.rest_of(claimed)
        }
    }

    fn rest_of(&self, claimed: Moment) -> Result<(), Objection> {
        let rest = Moment { relative: None, either_way: false, ..claimed };
        if rest == Moment::default() { Ok(()) } else { self.dated(rest) }
    }

    fn facts(&self) -> impl Iterator<Item = Fact<'a, Moment>> + Clone {
        self.grounds.evidence.moments()
    }

    /// A fact about the whole trade counts only when the text is about the same thing.
    fn is_relevant(&self, fact: &Fact<Moment>) -> bool {
        fact.origin() != Origin::Background
            || Focus::passage(self.grounds.text, &self.mention.tokens).shared(fact) != 0
            || fact.what.day.is_none()
    }

    fn dated(&self, claimed: Moment) -> Result<(), Objection> {
        let today = self.grounds.evidence.today;
        let has_day = claimed.day.is_some() || claimed.weekday.is_some() || claimed.month.is_some();
        if !has_day {
            let is_there = |fact: Fact<Moment>| same_time(claimed, *fact.what) && self.is_relevant(&fact);
            return if self.facts().any(is_there) { Ok(()) } else { Err(UNFOUND) };
        }
        let mut outcome = Err(UNFOUND);
        for fact in self
            .facts()
            .filter(|fact| same_day(claimed, *fact.what, today) && self.is_relevant(fact))
            .take(MOST_CANDIDATES)
        {
            outcome = self
                .weekday_fits(claimed, *fact.what)
                .and_then(|()| self.time_fits(claimed, &fact))
                .and_then(|()| self.subject_fits(claimed, &fact));
            if outcome.is_ok() {
                return outcome;
            }
        }
        match self.worked_out(claimed) {
            Some(date) if outcome == Err(UNFOUND) || claimed.minute.is_none() => {
                self.weekday_fits(claimed, Moment::on(date))?;
                let time = Moment { minute: claimed.minute, either_half: claimed.either_half, ..Moment::default() };
                let is_loose_time = |fact: Fact<Moment>| same_time(time, *fact.what) && fact.what.day.is_none();
                if claimed.minute.is_none() || self.facts().any(is_loose_time) { Ok(()) } else { Err(UNFOUND) }
            }
            _ => outcome,
        }
    }

    /// A label in the evidence is quoted as given, even where the calendar disagrees.
    fn weekday_fits(&self, claimed: Moment, known: Moment) -> Result<(), Objection> {
        let actual = weekday_of(known, self.grounds.evidence.today);
        let is_right = claimed.weekday.is_none() || claimed.weekday == known.weekday || claimed.weekday == actual;
        let is_unknowable = || {
            known.weekday.is_none()
                && actual.is_none()
                && !self.facts().any(|other| same_day(claimed, *other.what, None) && other.what.year.is_some())
        };
        if is_right || is_unknowable() { Ok(()) } else { Err("is the wrong weekday for that date") }
    }

    fn time_fits(&self, claimed: Moment, fact: &Fact<Moment>) -> Result<(), Objection> {
        let has_no_day = |other: &Fact<Moment>| other.what.day.is_none() && other.what.weekday.is_none();
        let is_apart = |other: Fact<Moment>| {
            let is_taken = || {
                !other.shares_record(fact)
                    && self.facts().any(|day| day.shares_record(&other) && !has_no_day(&day) && !day.has(CLOCK_KEY))
            };
            same_time(claimed, *other.what) && has_no_day(&other) && !is_taken()
        };
        let is_right = claimed.minute.is_none() || same_time(claimed, *fact.what) || self.facts().any(is_apart);
        if is_right { Ok(()) } else { Err("is not the time that the evidence gives for that day") }
    }

    fn subject_fits(&self, claimed: Moment, fact: &Fact<Moment>) -> Result<(), Objection> {
        let (text, today) = (self.grounds.text, self.grounds.evidence.today);
        let is_said_too = |rival: &Fact<Moment>| {
            let in_clause =
                |mention: &&Mention| text.tokens[mention.tokens.start].clause == text.tokens[self.at()].clause;
            text.mentions
                .iter()
                .filter(in_clause)
                .any(|mention| mention.moment.day.is_some() && same_day(mention.moment, *rival.what, today))
        };
        let is_better = |rival: Fact<Moment>| {
            rival.what.day.is_some()
                && rival.origin() == Origin::Record
                && (rival.shares_document(fact) || fact.has(CLOCK_KEY))
                && !rival.has(CLOCK_KEY)
                && !same_day(claimed, *rival.what, today)
                && self.clause.prefers(&rival, fact)
                && !is_said_too(&rival)
        };
        let is_exact = claimed.day.is_some() || fact.has(CLOCK_KEY);
        let is_offered = !text.asserts(self.at()) && !fact.has(CLOCK_KEY | PRIOR);
        if fact.origin() == Origin::Record && is_exact && !is_offered && self.facts().any(is_better) {
            Err("is the date of something else")
        } else {
            Ok(())
        }
    }

    /// The claimed day, if it is today or a stated number of days from today or from a stated date.
    fn worked_out(&self, claimed: Moment) -> Option<Date> {
        let evidence = &self.grounds.evidence;
        let is_it = |date: &Date| same_day(claimed, Moment::on(*date), evidence.today);
        let dates_event =
            self.grounds.text.clause(self.at()).marks.has(EVENT) && claimed.month.is_none_or(|_| claimed.day.is_some());
        let today = evidence.today.filter(|_| !dates_event);
        let spans = evidence.amounts().filter(|span| {
            span.origin() == Origin::Record
                && span.what.unit == Unit::Time
                && !span.what.implied
                && span.what.value >= 1.0
        });
        let spans = spans.filter(|span| !span.is_private() || !span.in_prose()).take(MOST_CANDIDATES);
        let mut counted = spans
            .filter(|_| claimed.day.is_some() || claimed.weekday.is_none() || evidence.is_small())
            .flat_map(|span| {
                let starts = self
                    .facts()
                    .filter(move |start| start.shares_record(&span) || evidence.is_small())
                    .take(MOST_CANDIDATES);
                let days = span.what.value as i64;
                let forwards = starts
                    .filter_map(|start| start.what.date(evidence.today))
                    .flat_map(move |start| after(start, days));
                let from_today =
                    evidence.today.and_then(|today| after(today, if span.has(AGO) { -days } else { days })[0]);
                forwards.filter(move |_| !span.has(AGO | AHEAD)).chain([from_today]).flatten()
            });
        today.filter(is_it).or_else(|| counted.find(is_it))
    }
}

/// The day so many days later, and the same day of the month when those are whole months or years.
pub fn after(start: Date, days: i64) -> [Option<Date>; 2] {
    let months = if days % 365 == 0 { Some(days / 365 * 12) } else { (days % 30 == 0).then_some(days / 30) };
    let span = jiff::Span::new();
    [span.try_days(days).ok(), months.and_then(|months| span.try_months(months).ok())]
        .map(|span| start.checked_add(span?).ok())
}

fn weekday_of(moment: Moment, today: Option<Date>) -> Option<i8> {
    moment.date(today).map(|date| date.weekday().to_monday_one_offset())
}

/// Whether the known moment falls on the claimed day, month or, when only that was given, weekday.
fn same_day(claimed: Moment, known: Moment, today: Option<Date>) -> bool {
    let agree = |claimed: Option<i16>, known: Option<i16>| claimed.is_none() || known.is_none() || claimed == known;
    match (claimed.day, claimed.month) {
        (None, None) => {
            claimed.weekday == known.weekday.or_else(|| weekday_of(known, today))
                || claimed.weekday == weekday_of(known, today)
        }
        (None, month) => month == known.month && agree(claimed.year, known.year),
        (day, month) => {
            day == known.day
                && agree(month.map(i16::from), known.month.map(i16::from))
                && agree(claimed.year, known.year)
        }
    }
}

fn same_time(claimed: Moment, known: Moment) -> bool {
    let Some((said, actual)) = claimed.minute.zip(known.minute) else { return false };
    said == actual || ((claimed.either_half || known.either_half) && said % 720 == actual % 720)
}
