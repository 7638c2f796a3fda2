//! Which of the offered times a customer means.

use jiff::civil::Date;
use vera_domain::dates;
use vera_proto::Slot;

use crate::understanding::{Cue, Lexicon, Message, Sign, When};

#[derive(Debug, PartialEq)]
pub enum Choice {
    /// An index into the offered slots.
    Slot(usize),
    /// They will take any of them.
    Any,
    /// What they said fits more than one.
    Several,
    /// They named a time that was not offered.
    Another,
    /// They named no time.
    None,
}

pub fn choose(message: &Message, slots: &[Slot], lexicon: &Lexicon, today: Date) -> Choice {
    let refused = refused_words(message);
    let wish = When::read(message, |at| !refused[at]);
    let wanted = || message.hits.iter().filter(|hit| !refused[hit.words.start]).map(|hit| hit.cue);
    let nth = wanted().find_map(|cue| match cue {
        Cue::Nth(..0) => Some(slots.len()),
        Cue::Nth(place) => Some(place as usize),
        _ => None,
    });
    if wish.is_empty() && nth.is_none() {
        return if wanted().any(|cue| cue == Cue::AnyTime) { Choice::Any } else { Choice::None };
    }
    let is_meant = |index: &usize| {
        let offered = times_of(&slots[*index], lexicon, today);
        nth.is_none_or(|place| place == index + 1) && fits(&wish, &offered, *index, slots.len())
    };
    let is_a_bound = message.find(Cue::Sign(Sign::Until)).is_some_and(|hit| !refused[hit.words.start]) && nth.is_none();
    match (0..slots.len()).filter(is_meant).collect::<Vec<_>>()[..] {
        [] => Choice::Another,
        // "After the 5th" names a slot's date without choosing it.
        [_] if is_a_bound => Choice::Another,
        [index] => Choice::Slot(index),
        _ => Choice::Several,
    }
}

/// The slot as its label gives it, since that is what they read. Its instant fills in what the label leaves out.
fn times_of(slot: &Slot, lexicon: &Lexicon, today: Date) -> When {
    let mut when = When::read(&lexicon.scan(&slot.label), |_| true);
    if let Ok(seconds) = slot.key.parse() {
        let start = dates::in_india(dates::from_seconds(seconds));
        if when.weekdays.is_empty() {
            when.weekdays.push(start.weekday().to_monday_one_offset());
        }
        when.days_ahead = i8::try_from(dates::days_between(today, start.date())).ok();
        when.day_of_month.get_or_insert(start.day());
        when.month.get_or_insert(start.month());
        when.clock.get_or_insert(start.time());
    }
    when
}

fn fits(wish: &When, slot: &When, index: usize, count: usize) -> bool {
    let agrees = |wished: Option<i8>, offered: Option<i8>| wished.is_none() || wished == offered;
    let hour = slot.clock.map(|clock| clock.hour());
    let is_number = |number: &i8| match usize::try_from(*number) {
        Ok(place) if place <= count => place == index + 1,
        _ => slot.day_of_month == Some(*number) || hour.is_some_and(|hour| hour % 12 == number % 12 && *number <= 12),
    };
    // "8 baje" does not say which half of the day, and no shop offers both.
    let same_time = |wished: jiff::civil::Time| {
        slot.clock.is_some_and(|clock| {
            clock == wished
                || (!wish.half_is_known && clock.hour() % 12 == wished.hour() % 12 && clock.minute() == wished.minute())
        })
    };
    (wish.weekdays.is_empty() || slot.weekdays.iter().any(|day| wish.weekdays.contains(day)))
        && agrees(wish.days_ahead, slot.days_ahead)
        && agrees(wish.day_of_month, slot.day_of_month)
        && agrees(wish.month, slot.month)
        && wish.clock.is_none_or(same_time)
        && wish
            .part_of_day
            .is_none_or(|usual| hour.or(slot.part_of_day).is_some_and(|hour| (usual - 3..=usual + 2).contains(&hour)))
        && wish.numbers.iter().all(is_number)
        && !wish.next_week
        && wish.span.is_none()
}

/// For each word, whether it is in a part of the message that turns a time down: the "Wed" of "not Wed, Thu".
fn refused_words(message: &Message) -> Vec<bool> {
    let is_day = |cue: Cue| matches!(cue, Cue::Weekday(_) | Cue::DaysAhead(_) | Cue::Nth(_) | Cue::Weekend);
    let mut refused = vec![false; message.words.len()];
    for hit in message.hits.iter().filter(|hit| hit.cue == Cue::RuledOut) {
        let is_idiom = |other: &&vera_domain::phrases::Hit<Cue>| other.cue == Cue::Sign(Sign::NoObjection);
        if message.hits.iter().filter(is_idiom).any(|idiom| idiom.words.contains(&hit.words.start)) {
            continue;
        }
        let mut part = message.clause_around(hit);
        // "Nahi nahi, Thursday kar do", typed without its comma.
        let opens =
            message.words[part.start..hit.words.end].iter().all(|word| word.key == message.words[part.start].key);
        if opens && message.shows(&[Sign::No]) && message.shows(&[Sign::Go, Sign::Pick, Sign::Okay]) {
            continue;
        }
        for but in message.hits.iter().filter(|but| but.cue == Cue::Sign(Sign::But)) {
            if part.contains(&but.words.start) {
                part = if but.words.start < hit.words.start {
                    but.words.end..part.end
                } else {
                    part.start..but.words.start
                };
            }
        }
        let days = || message.hits.iter().filter(|day| is_day(day.cue) && part.contains(&day.words.start));
        let (before, after) =
            (days().any(|day| day.words.start < hit.words.start), days().find(|day| day.words.start >= hit.words.end));
        // Between two days, English "not" and "instead of" rule out the second, and any other negative the first.
        let looks_ahead = matches!(&*message.words[hit.words.start].key, "not" | "instead" | "rather");
        let part = match after {
            Some(day) if before && looks_ahead && day.words.start <= hit.words.end + 1 => hit.words.start..part.end,
            Some(_) if before => part.start..hit.words.end,
            _ => part,
        };
        refused.iter_mut().take(part.end).skip(part.start).for_each(|word| *word = true);
    }
    refused
}

#[cfg(test)]
mod tests {
    use jiff::civil::date;

    use super::{Choice::*, *};

    #[test]
    fn only_an_offered_time_is_chosen() {
        let slot = |start: &str, label: &str| vera_proto::Slot {
            key: dates::parse_instant(start).unwrap().as_second().to_string(),
            label: label.into(),
        };
        let slots = [slot("2026-05-06T18:00", "Wed 6 May, 6pm"), slot("2026-05-07T08:30", "गुरुवार 7 मई, सुबह 8:30 बजे")];
        let lexicon = Lexicon::new().unwrap();
        for (text, choice) in [
            ("2", Slot(1)),
            ("option 1 please", Slot(0)),
            ("the later one", Slot(1)),
            ("pehla wala", Slot(0)),
            ("बुधवार ठीक है", Slot(0)),
            ("kal aa jaungi", Slot(0)),
            ("6 baje", Slot(0)),
            ("8:30 works", Slot(1)),
            ("7th is fine, 2 people", Slot(1)),
            ("morning is better", Slot(1)),
            ("can't do Wed, Thursday works", Slot(1)),
            ("wed nahi thu kar do", Slot(1)),
            ("thu not wed", Slot(1)),
            ("Thursday instead of Wednesday", Slot(1)),
            ("wed no problem", Slot(0)),
            ("either is fine", Any),
            ("wed or thu", Several),
            ("Sunday 3am", Another),
            ("Wednesday 6am", Another),
            ("Wednesday at 7", Another),
            ("Thursday evening", Another),
            ("next week wednesday", Another),
            ("after the 7th", Another),
            ("3", Another),
            ("Wednesday is not possible", None),
            ("I'm busy on Thursday", None),
            ("yes", None),
        ] {
            assert_eq!(choose(&lexicon.scan(text), &slots, &lexicon, date(2026, 5, 5)), choice, "{text}");
        }
    }
}
