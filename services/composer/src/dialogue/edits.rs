//! Changing a draft as asked. What cannot be done by rule goes with the draft to the person who will publish it.

use std::ops::Range;

use vera_domain::{numbers, phrases, text};
use vera_proto::{Change, Language, Move, Revision, Stage, TaskKind, Work};

use super::{Turn, work::WORDS_IN_A_NAME};
use crate::{
    facts::{
        Value,
        phrases::{sentences, shared},
    },
    understanding::{Cue, Edit, Message, Sign, Topic},
};

const MOST_CHANGES: usize = 8;
const MOST_NOTES: usize = 3;
const LONGEST_INSERT: usize = 80;
const LONGEST_DRAFT: usize = 700;
const POSTPOSITIONS: [&str; 7] = ["pe", "par", "me", "mein", "पे", "पर", "में"];
/// Words that name a part of a draft, and are not themselves text to put in it.
const PARTS: &[&str] = &[
    "photo",
    "pic",
    "picture",
    "image",
    "logo",
    "emoji",
    "emojis",
    "address",
    "number",
    "phone",
    "timing",
    "timings",
    "name",
    "naam",
    "link",
    "location",
    "my",
    "mera",
    "meri",
    "something",
    "kuch",
    "hashtags",
    "फोटो",
    "पता",
    "नंबर",
    "नाम",
    "मेरा",
];

impl Turn<'_> {
    pub(super) fn edit(&mut self) -> Option<Move> {
        if self.needs_no_draft() {
            self.pass_on(TaskKind::Handoff, "They want different terms");
            return self
                .say("reply.passed_on", "They want terms that only a person can agree to, so it is handed over.");
        }
        if self.work() == Work::Summary {
            return self.deliver();
        }
        if self.stage() == Stage::Requested {
            self.pass_on(TaskKind::Handoff, "Hold the request made in this conversation, since they want a change");
        }
        // A change that the guardrail blocked must not cost them the draft that they had.
        if self.plain && !self.dialogue.draft.is_empty() {
            self.attach_note();
            self.enter(Stage::Drafted);
            self.give("seen", Value::Yes);
            return self.say("reply.edit_noted", "The change could not be checked, so it is attached to the draft.");
        }
        let message = &self.reading.message;
        let names_an_edit = message.hits.iter().any(|hit| matches!(hit.cue, Cue::Edit(_)));
        match self.wanted_work() {
            Some(work) if work != Work::Post && !names_an_edit => return self.switch_to(work),
            Some(work) if self.dialogue.draft.is_empty() => self.proposal().set_work(work),
            _ => {}
        }
        self.write_draft()?;
        let before = self.dialogue.draft.clone();
        let is_allowed = self.plain || self.revise();
        self.write_draft()?;
        if !is_allowed {
            return self.show_draft("reply.edit_refused", "The edit needs a link or a claim that the trade forbids.");
        }
        if self.dialogue.draft != before {
            return self
                .show_draft("reply.edited", "They asked for a change, so the changed draft is sent to confirm.");
        }
        let names_a_change = names_an_edit || message.shows(&[Sign::Change]);
        if self.stage() == Stage::Proposed && message.shows(&[Sign::Go]) && !names_a_change && message.words.len() <= 4
        {
            return self.deliver();
        }
        if objects_to_price(message, &before) && !self.has_said("reply.which_price") {
            return self.say("reply.which_price", "They object to the price but name no other. Asking for one.");
        }
        self.attach_note();
        self.show_draft("reply.edit_noted", "Only a person can make this change, so it is attached to the draft.")
    }

    fn attach_note(&mut self) {
        let note = self.their_words();
        let notes = &mut self.revision().notes;
        notes.drain(..notes.len().saturating_sub(MOST_NOTES - 1));
        notes.push(note);
    }

    fn revision(&mut self) -> &mut Revision {
        self.dialogue.revision.get_or_insert_default()
    }

    /// Records the edits that the message asks for. False if one of them may not be made.
    fn revise(&mut self) -> bool {
        let message = &self.reading.message;
        let asks = |edit| message.find(Cue::Edit(edit)).is_some();
        let revision = self.revision();
        revision.brief |= asks(Edit::Shorter);
        revision.take = revision.take.wrapping_add(asks(Edit::Reword).into()) % 6;
        let languages =
            [(Edit::Hinglish, Language::Hinglish), (Edit::Hindi, Language::Hindi), (Edit::English, Language::English)];
        if let Some((_, language)) = languages.into_iter().find(|(edit, _)| asks(*edit)) {
            revision.set_language(language);
        }
        if let Some(subject) =
            new_subject(message).filter(|subject| self.sheet.quotable(Value::text(subject)).is_some())
        {
            self.proposal().answer = subject;
        }
        let draft = &self.dialogue.draft;
        let named = self.dialogue.proposal.as_ref().map_or("", |proposal| &proposal.answer);
        let price = price_for(message, named, draft).or_else(|| new_price(message, draft));
        let swap = if price.is_none() { replacement(message, draft) } else { None };
        let business = self.sheet.situation.merchant().name().unwrap_or_default();
        let (cut, added) = (removal(message, draft, business), addition(message));
        let added = added.filter(|added| swap.is_none() && (price.is_none() || !added.new.contains(char::is_numeric)));
        let mut changes: Vec<Change> = [price, swap, cut, added].into_iter().flatten().collect();
        // "Minimum order 20 plates" is a term of the plan, as it stands.
        let is_term = message.words.iter().any(|word| word.is_number())
            && !message.asks()
            && !message.shows(&[Sign::Change, Sign::Negation]);
        if changes.is_empty() && is_term && self.work() == Work::Plan {
            changes.extend(insert(message, 0..message.words.len()).map(|new| Change { old: String::new(), new }));
        }
        let is_allowed = |new: &str| self.sheet.quotable(Value::text(new)) == Some(Value::text(new));
        if !changes.iter().all(|change| change.new.is_empty() || is_allowed(&change.new)) {
            return false;
        }
        let kept = &mut self.revision().changes;
        kept.extend(changes.into_iter().take(MOST_CHANGES.saturating_sub(kept.len())));
        true
    }

    /// The draft with every recorded change made.
    pub(super) fn revised(&self, mut draft: String) -> String {
        let changes = self.dialogue.revision.iter().flat_map(|revision| &revision.changes);
        for Change { old, new } in changes {
            let changed = match old.is_empty() {
                true => with_sentence(&draft, new),
                false => draft.replace(old, new).replace("  ", " ").replace("\n\n", "\n").trim().to_owned(),
            };
            if (1..=LONGEST_DRAFT).contains(&changed.chars().count()) {
                draft = changed;
            }
        }
        draft
    }
}

/// A new sentence goes before the closing one, which is the call to action.
fn with_sentence(draft: &str, words: &str) -> String {
    let mut letters = words.chars();
    let mut sentence: String = letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect();
    sentence.push(if words.contains(text::is_devanagari) { '।' } else { '.' });
    let closing = sentences(draft).skip(1).last().and_then(|last| draft.rfind(last));
    match closing.filter(|_| !draft.contains('\n')) {
        Some(at) => format!("{}{sentence} {}", &draft[..at], &draft[at..]),
        None => format!("{draft}{}{sentence}", if draft.contains('•') { "\n• " } else { " " }),
    }
}

/// The first price in a draft, as it is written there.
fn price_in(draft: &str) -> Option<&str> {
    let price = &draft[draft.find('₹')?..];
    let end = price.find(|letter: char| !matches!(letter, '₹' | '0'..='9' | ',')).unwrap_or(price.len());
    Some(price[..end].trim_end_matches(','))
}

/// "Post about eye tests", "facial ke baare mein likho".
fn new_subject(message: &Message) -> Option<String> {
    let words = message.hits.iter().find_map(|hit| match hit.cue {
        Cue::Edit(Edit::About) => Some(hit.words.end..message.clause_around(hit).end),
        Cue::Edit(Edit::AboutBefore) => Some(message.clause_around(hit).start..hit.words.start),
        _ => None,
    })?;
    let words = trimmed(message, words);
    let is_named =
        message.subjects().iter().any(|subject| message.words[words.clone()].iter().any(|word| word.key == *subject));
    insert(message, words.clone()).filter(|_| is_named && words.len() <= WORDS_IN_A_NAME)
}

/// "999 is too low", which names no better price.
fn objects_to_price(message: &Message, draft: &str) -> bool {
    let Some(price) = price_in(draft).and_then(numbers::parse) else { return false };
    let mut amounts = message.words.iter().filter_map(|word| numbers::parse(&word.key)).peekable();
    (amounts.peek().is_some() || message.find(Cue::Topic(Topic::Price)).is_some())
        && amounts.all(|amount| amount == price)
}

/// A price for the thing that they named, which the draft gives none.
fn price_for(message: &Message, named: &str, draft: &str) -> Option<Change> {
    message.find(Cue::Topic(Topic::Price)).filter(|_| !named.is_empty() && !draft.contains(&format!("{named} @")))?;
    let amount = message.words.iter().find_map(|word| numbers::parse(&word.key))?;
    let is_about_the_rest = shared(&draft.replace(named, ""), &message.subjects()) > 0;
    (!is_about_the_rest)
        .then(|| Change { old: named.to_owned(), new: format!("{named} @ {}", numbers::rupees(amount)) })
}

/// "Make it 249", "299 ki jagah 249".
fn new_price(message: &Message, draft: &str) -> Option<Change> {
    let old = price_in(draft)?;
    let key = |at: Option<usize>| at.and_then(|at| message.words.get(at)).map_or("", |word| &word.key);
    let subjects = message.subjects();
    let counts = |at: usize| {
        let noun = message.words.get(at + 1).filter(|next| next.clause == message.words[at].clause);
        message.find(Cue::Topic(Topic::Price)).is_none() && noun.is_some_and(|noun| subjects.contains(&&*noun.key))
    };
    let has_other_unit = |at: usize| {
        let timed = message.hits.iter().any(|hit| hit.cue.names_a_time() && hit.words.start.abs_diff(at) <= 1);
        !matches!(key(at.checked_sub(1)), "₹" | "rs")
            && (timed || counts(at) || matches!(key(Some(at + 1)), "%" | "percent" | "years"))
    };
    let is_discount = |at: usize| matches!(key(Some(at + 1)), "off" | "kam" | "less" | "कम");
    let amounts = (0..message.words.len()).filter(|at| !has_other_unit(*at) && !is_discount(*at));
    let amounts = amounts.filter_map(|at| numbers::parse(&message.words[at].key));
    // A number of another size is a count, a year or a phone number.
    let was = numbers::parse(old)?;
    let mut prices = amounts.filter(|amount| *amount != was && (was / 8.0..=was * 5.0).contains(amount));
    Some(Change { old: old.to_owned(), new: numbers::rupees(prices.next_back()?) })
}

/// "B instead of A", "A ki jagah B", "change A to B".
fn replacement(message: &Message, draft: &str) -> Option<Change> {
    let (old, new) = message.hits.iter().find_map(|hit| {
        let clause = message.clause_around(hit);
        let (before, after) = (clause.start..hit.words.start, hit.words.end..clause.end);
        match hit.cue {
            Cue::Edit(Edit::InsteadOf) => Some((after, before)),
            Cue::Edit(Edit::InItsPlace) => Some((before, after)),
            Cue::Edit(Edit::Replace) => {
                let joint = after.clone().find(|at| matches!(&*message.words[*at].key, "to" | "with"))?;
                Some((after.start..joint, joint + 1..after.end))
            }
            _ => None,
        }
    })?;
    let old = message.quote(trimmed(message, old)).to_ascii_lowercase();
    let start = draft.to_ascii_lowercase().find(&old).filter(|_| old.len() > 2)?;
    Some(Change { old: draft[start..start + old.len()].to_owned(), new: insert(message, new)? })
}

/// "Remove the price", "quote hata do".
fn removal(message: &Message, draft: &str, business: &str) -> Option<Change> {
    let clause = message.clause_around(message.find(Cue::Edit(Edit::Remove))?);
    let is_about = |topic| message.find(Cue::Topic(topic)).is_some_and(|hit| clause.contains(&hit.words.start));
    let named: Vec<&str> = message.subjects();
    let named: Vec<&str> =
        message.words[clause.clone()].iter().map(|word| &*word.key).filter(|key| named.contains(key)).collect();
    let old = if is_about(Topic::Price) {
        let price = price_in(draft)?;
        [" @ ", " at ", " for ", ""].map(|mark| format!("{mark}{price}")).into_iter().find(|old| draft.contains(old))?
    } else {
        let is_meant = |sentence: &&str| match () {
            () if is_about(Topic::Offers) => sentence.contains(['₹', '%']),
            () if is_about(Topic::Reviews) || named.contains(&"quote") => sentence.contains('“'),
            () => shared(sentence, &named) > 0,
        };
        let sentence = draft
            .lines()
            .flat_map(sentences)
            .filter(|sentence| business.is_empty() || !sentence.contains(business))
            .find(is_meant)?;
        let rest = &draft[draft.find(sentence)?..];
        let stop = rest[sentence.len()..].chars().next().filter(|stop| *stop != '\n');
        rest[..sentence.len() + stop.map_or(0, char::len_utf8)].to_owned()
    };
    Some(Change { old, new: String::new() })
}

/// "Add that we open on Sundays", "free parking bhi likh do".
fn addition(message: &Message) -> Option<Change> {
    let words = message.hits.iter().find_map(|hit| {
        let clause = message.clause_around(hit);
        let is_other_edit = |other: &phrases::Hit<Cue>| {
            clause.contains(&other.words.start)
                && matches!(other.cue, Cue::Edit(edit) if !matches!(edit, Edit::Add | Edit::AddAfter))
        };
        match hit.cue {
            _ if message.hits.iter().any(is_other_edit) => None,
            Cue::Edit(Edit::AddAfter) if hit.words.end == clause.end => {
                // "..., ye likh do" points at the clause before.
                let end = trimmed(message, 0..hit.words.start).end;
                let said_in = message.words[end.checked_sub(1)?].clause;
                Some(message.words.partition_point(|word| word.clause < said_in)..end)
            }
            Cue::Edit(Edit::Add | Edit::AddAfter) if hit.words.end < clause.end => Some(hit.words.end..clause.end),
            _ => None,
        }
    })?;
    Some(Change { old: String::new(), new: insert(message, words)? })
}

/// Words to put into a draft as they were typed, unless they only describe what to put there.
fn insert(message: &Message, words: Range<usize>) -> Option<String> {
    let words = trimmed(message, words);
    let describes = message.words[words.clone()].iter().any(|word| PARTS.contains(&&*word.key));
    // "In Kannada" and "Zomato pe" say how or where, and not what.
    let ends = message.words[words.clone()].first().zip(message.words[words.clone()].last());
    let places = ends.is_some_and(|(first, last)| {
        matches!(&*first.key, "in" | "on" | "into" | "to") || POSTPOSITIONS.contains(&&*last.key)
    });
    let quote = message.quote(words);
    (!describes && !places && (2..=LONGEST_INSERT).contains(&quote.chars().count())).then(|| quote.to_owned())
}

/// Without the words of asking at either end.
fn trimmed(message: &Message, mut words: Range<usize>) -> Range<usize> {
    let is_padding = |at: usize| message.hits.iter().any(|hit| hit.cue == Cue::Padding && hit.words.contains(&at));
    while !words.is_empty() && is_padding(words.start) {
        words.start += 1;
    }
    while !words.is_empty() && is_padding(words.end - 1) {
        words.end -= 1;
    }
    words
}
