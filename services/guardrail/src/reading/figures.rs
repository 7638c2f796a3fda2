//! Finds the figures in a text: "₹1.5 lakh", "about 2%", "teen hafte", "free".

use std::ops::Range;

use super::{Reading, Role, Shape, Token, Unit, marks::*};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bound {
    Exact,
    About,
    Over,
    Under,
    /// "Hundreds": this many, or up to ten times as many.
    Many,
}

#[derive(Clone, Debug)]
pub struct Figure {
    pub tokens: Range<usize>,
    /// As written, with any "lakh" multiplied out.
    pub number: f64,
    /// What its last digit is worth.
    pub step: f64,
    pub unit: Unit,
    /// The written unit in base units: 7 for weeks.
    pub size: f64,
    pub sign: i8,
    pub bound: Bound,
    /// In words rather than digits.
    pub spelled: bool,
    /// The percentage that it makes with its neighbour, in "1 in 4".
    pub share: Option<f64>,
}

impl Figure {
    /// In base units.
    pub fn value(&self) -> f64 {
        self.number * self.size
    }

    pub fn is_free(&self) -> bool {
        self.unit == Unit::Money && self.number == 0.0
    }

    /// Whether this is a fair way to write a value, given in base units.
    pub fn states(&self, value: f64) -> bool {
        let actual = value.abs() / self.size;
        let error = (actual - self.number).abs();
        if error <= 1e-6 * actual.min(1e3) {
            return true;
        }
        let rounds = error <= self.step * 0.500_001;
        // 38 days are "5 weeks", and 200 days are "6 months".
        let whole_periods = self.unit == Unit::Time && self.size > 1.0 && (rounds || actual.floor() == self.number);
        match self.bound {
            Bound::Exact => (rounds && error <= 0.05 * actual) || (whole_periods && error <= 0.15 * actual),
            Bound::About => error <= 0.07 * actual || ((rounds || whole_periods) && error <= 0.25 * actual),
            Bound::Over => actual > self.number && (error <= 0.25 * actual || whole_periods),
            Bound::Under => actual < self.number && error <= 0.25 * self.number,
            Bound::Many => actual > self.number && actual < self.number * 10.0,
        }
    }
}

pub(super) fn find(reading: &mut Reading) {
    reading.figures.clear();
    let mut at = 0;
    while at < reading.tokens.len() {
        let Some(mut figure) = core(reading, at) else {
            at += 1;
            continue;
        };
        if !figure.spelled || figure.unit == Unit::Plain {
            take_unit(reading, &mut figure);
        }
        take_bound(reading, &mut figure);
        at = figure.tokens.end;
        // "Halved" and "doubled" also give a direction, which their clause must keep.
        if !reading.has(figure.tokens.start, UP | DOWN) || figure.bound != Bound::Exact {
            reading.spend(figure.tokens.clone());
        }
        link_to_previous(reading, &mut figure);
        reading.figures.push(figure);
    }
}

fn core(reading: &Reading, at: usize) -> Option<Figure> {
    let token = reading.tokens.get(at).filter(|token| !token.spent)?;
    let figure = |number, step, unit, bound| Figure {
        tokens: at..at + 1,
        number,
        step,
        unit,
        size: 1.0,
        sign: 0,
        bound,
        spelled: true,
        share: None,
    };
    let next = reading.tokens.get(at + 1);
    match (token.shape, token.role) {
        (Shape::Number { value, decimals, sign }, _) => {
            let step = 0.1_f64.powi(decimals.into());
            let country_code = sign == 1 && value == 91.0 && next.is_some_and(is_number);
            let number = if (91e10..92e10).contains(&value) { value - 91e10 } else { value };
            (!country_code).then(|| Figure { sign, spelled: false, ..figure(number, step, Unit::Plain, Bound::Exact) })
        }
        (_, Role::Number(number)) => {
            let counts = |next: &Token| {
                matches!(next.role, Role::Unit(..) | Role::Scale(_))
                    || (number > 1.0 && next.has(METRIC | PEOPLE | PEER))
            };
            let in_ratio =
                reading.has(at + 1, OUT_OF) || is_ratio_word(reading, at + 1) || reading.has(at.wrapping_sub(1), AMONG);
            let mut figure = figure(number, if number.fract() == 0.0 { 1.0 } else { 0.1 }, Unit::Plain, Bound::Exact);
            if let Role::Number(ones @ ..10.0) = reading.role(at + 1)
                && number >= 20.0
            {
                (figure.number, figure.tokens.end) = (number + ones, at + 2);
            }
            (!token.has(AMBIGUOUS) || next.is_some_and(counts) || in_ratio).then_some(figure)
        }
        (_, Role::Multiple(times)) => {
            let compares = next.is_some_and(|next| next.has(OWN | METRIC) || (next.listed && next.term.is_none()));
            let how_often = next.is_some_and(|next| next.has(PER));
            ((compares || !token.has(AMBIGUOUS)) && !how_often).then(|| figure(times, 0.4, Unit::Times, Bound::About))
        }
        // "A month ago."
        (_, Role::Period(days))
            if reading.word(at).starts_with(['a', 'A']) && next.is_some_and(|next| next.has(AGO | AHEAD)) =>
        {
            Some(Figure { size: days, ..figure(1.0, 1.0, Unit::Time, Bound::About) })
        }
        (_, Role::Fraction(percent)) => Some(figure(percent, 6.0, Unit::Percent, Bound::About)),
        (_, Role::Many(least)) => Some(figure(least, 1.0, Unit::Plain, Bound::Many)),
        // "Sugar-free" is no price.
        _ if token.has(FREE) && !token.hyphened => Some(figure(0.0, 0.0, Unit::Money, Bound::Exact)),
        _ => None,
    }
}

fn is_number(token: &Token) -> bool {
    matches!(token.shape, Shape::Number { .. }) || matches!(token.role, Role::Number(_))
}

/// The "in" of "1 in 4", which is not that of "9 in 30 days".
fn is_ratio_word(reading: &Reading, at: usize) -> bool {
    matches!(reading.word(at), "in" | "/" | "of")
        && reading.tokens.get(at + 1).is_some_and(is_number)
        && !matches!(reading.role(at + 2), Role::Unit(..))
}

fn take_unit(reading: &Reading, figure: &mut Figure) {
    let Range { start, end } = &mut figure.tokens;
    if let Role::Adds(part) = reading.role(start.wrapping_sub(1)) {
        (figure.number, figure.step, *start) = (figure.number + part, 0.1, *start - 1);
    }
    let sign_at = start.wrapping_sub(if reading.is_sign(start.wrapping_sub(1), ".") { 2 } else { 1 });
    if let Some(Token { role: Role::Unit(unit @ (Unit::Money | Unit::Foreign), _), spent: false, .. }) =
        reading.tokens.get(sign_at)
    {
        (figure.unit, *start) = (*unit, sign_at);
    }
    loop {
        let scale = match reading.role(*end) {
            Role::Scale(scale) => scale,
            Role::Unit(Unit::Volume, _) if figure.unit == Unit::Money && reading.word(*end) == "L" => 1e5,
            _ => break,
        };
        (figure.number, figure.step, *end) = (figure.number * scale, figure.step * scale, *end + 1);
    }
    if reading.is_sign(*end, "+") && matches!(reading.role(*end + 1), Role::Unit(..)) {
        (figure.bound, *end) = (Bound::Over, *end + 1);
    }
    // "5 more days" and "3 working days" are still days.
    let skips = ["more", "aur", "और", "working", "business", "full"].contains(&reading.word(*end));
    let unit_at = *end + usize::from(skips);
    if let Role::Unit(unit, size) = reading.role(unit_at)
        && figure.unit == Unit::Plain
        && !(unit == Unit::Money
            && reading.tokens.get(unit_at + 1).is_some_and(is_number)
            && reading.is_sign(unit_at, "₹"))
    {
        // "Visited 4 times" is a count; "4 times more" is a multiple.
        let counts = reading.has(unit_at, AMBIGUOUS)
            && !reading.has(unit_at + 1, UP | DOWN | OWN)
            && !["the", "as"].contains(&reading.word(unit_at + 1));
        (figure.unit, figure.size, *end) = (if counts { Unit::Plain } else { unit }, size, unit_at + 1);
    }
}

fn take_bound(reading: &Reading, figure: &mut Figure) {
    if figure.is_free() {
        return;
    }
    let Range { start, end } = &mut figure.tokens;
    let before = reading.before(*start).filter(|token| !token.spent).map(|token| token.marks).unwrap_or_default();
    if let Some((_, bound)) = [(ABOUT, Bound::About), (OVER, Bound::Over), (UNDER, Bound::Under)]
        .into_iter()
        .find(|(mark, _)| before.has(*mark))
    {
        // "The past 30 days" is no lower bound.
        let bound = if figure.unit == Unit::Time && reading.word(*start - 1) == "past" { Bound::Exact } else { bound };
        (figure.bound, *start) = (bound, *start - 1);
    }
    let adds_next = reading.tokens.get(*end + 1).is_some_and(|next| is_number(next) || next.is_sign("₹"));
    if reading.has(*end, OVER_AFTER) && !adds_next {
        (figure.bound, *end) = (Bound::Over, *end + 1);
    } else if reading.has(*end, UNDER_AFTER) {
        (figure.bound, *end) = (Bound::Under, *end + 1);
    }
}

/// The ends of a range share their unit, and the parts of "3 out of 4" their share.
fn link_to_previous(reading: &mut Reading, figure: &mut Figure) {
    let Some(between) = reading.figures.last().map(|previous| previous.tokens.end..figure.tokens.start) else { return };
    let link = (between.len() == 1).then_some(between.start);
    let hyphened = between.is_empty() && reading.tokens.get(between.end).is_some_and(|token| token.hyphened);
    let is_range = hyphened || link.is_some_and(|link| reading.has(link, RANGE));
    let part_first = link.is_some_and(|link| reading.has(link, OUT_OF) || is_ratio_word(reading, link));
    let whole_first = link.is_some_and(|link| reading.has(link, AMONG));
    let is_margin =
        between.len() <= 2 && reading.has(figure.tokens.end, THAN) && reading.has(figure.tokens.end, UP | DOWN);
    let Some(previous) = reading.figures.last_mut() else { return };
    if is_range
        && previous.unit == Unit::Plain
        && (hyphened || figure.unit != Unit::Time || previous.number < figure.number)
    {
        (previous.unit, previous.size) = (figure.unit, figure.size);
    } else if is_range && previous.unit == Unit::Money && figure.unit == Unit::Plain {
        figure.unit = Unit::Money;
    } else if is_margin && previous.unit == Unit::Time && figure.unit == Unit::Plain {
        // "47 minutes, 17 more than promised."
        (figure.unit, figure.size) = (previous.unit, previous.size);
    } else if (part_first || whole_first) && previous.unit == Unit::Plain && figure.unit == Unit::Plain {
        let (part, whole) =
            if part_first { (previous.number, figure.number) } else { (figure.number, previous.number) };
        let share = (part <= whole && whole > 0.0).then(|| 100.0 * part / whole);
        (previous.share, figure.share) = (share, share);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> Vec<(f64, Unit)> {
        Reading::of(text).figures.iter().map(|figure| (figure.value(), figure.unit)).collect()
    }

    #[test]
    fn figures_carry_their_units() {
        assert_eq!(
            read("₹1.5 lakh, Rs. 299 or डेढ़ लाख रुपये"),
            [(150_000.0, Unit::Money), (299.0, Unit::Money), (150_000.0, Unit::Money)]
        );
        assert_eq!(read("10-15% in teen hafte"), [(10.0, Unit::Percent), (15.0, Unit::Percent), (21.0, Unit::Time)]);
        assert_eq!(read("1.2 km, free parking"), [(1200.0, Unit::Length), (0.0, Unit::Money)]);
    }

    #[test]
    fn words_that_only_look_like_figures_are_left() {
        assert_eq!(read("Feel free to do one thing: ek sugar-free post bhej do, on 5 May at 6pm"), []);
    }
}
