//! Who may be messaged now, and how each message changes that. A load and a commit apply the same rules.

use vera_domain::{Trigger, dates::DAY, text::fingerprint};
use vera_proto::{Action, FollowUp, History, Intent, Language, Person, SkipReason, Turn};

/// The frequency cap: this many unanswered openers in a day. It also ends follow-ups, however old they are.
const UNANSWERED_LIMIT: usize = 3;
/// How many bodies are remembered for each recipient, so that none is sent twice.
const REMEMBERED_BODIES: usize = 128;

#[derive(Clone, Copy)]
pub struct Policy {
    pub frequency_cap: bool,
}

impl Policy {
    pub fn may_open(self, person: &Person, now: i64, urgent: bool) -> Result<(), SkipReason> {
        let recent = person.unanswered.iter().filter(|at| now.saturating_sub(**at) < DAY).count();
        if has_opted_out(person) {
            Err(SkipReason::OptedOut)
        } else if person.taken_over {
            Err(SkipReason::TakenOver)
        } else if self.frequency_cap && !urgent && recent >= UNANSWERED_LIMIT {
            Err(SkipReason::FrequencyCap)
        } else {
            Ok(())
        }
    }

    /// The conversation to follow up, if one is due and may be.
    pub fn due_follow_up(self, person: &Person, now: i64) -> Option<&FollowUp> {
        let allowed = person.unanswered.len() < UNANSWERED_LIMIT && self.may_open(person, now, false).is_ok();
        person.follow_up.as_ref().filter(|follow_up| allowed && follow_up.due <= now)
    }
}

pub fn has_opted_out(person: &Person) -> bool {
    person.history.as_ref().is_some_and(|history| history.opted_out)
}

pub fn stops_openers(intent: Intent) -> bool {
    matches!(intent, Intent::OptOut | Intent::WrongPerson)
}

#[derive(Clone, Copy, PartialEq)]
pub enum Freshness {
    Live,
    /// Delivered after its own expiry and still listed: old data that is being played again.
    Replay,
    Expired,
}

pub fn freshness(trigger: Trigger, delivered_at: Option<i64>, now: i64) -> Freshness {
    match trigger.expires_at().map(|expiry| expiry.as_second()) {
        Some(expiry) if now > expiry && delivered_at.is_some_and(|delivered| delivered > expiry) => Freshness::Replay,
        Some(expiry) if now > expiry => Freshness::Expired,
        _ => Freshness::Live,
    }
}

/// What the composer is told of a recipient.
pub fn history(person: &Person, now: i64) -> History {
    let window_open = person.last_inbound_at.is_some_and(|at| now.saturating_sub(at) < DAY);
    History { window_open, ..person.history.clone().unwrap_or_default() }
}

pub fn has_been_sent(person: &Person, body: &str) -> bool {
    person.history.as_ref().is_some_and(|history| history.bodies.contains(&fingerprint(body)))
}

pub fn note_opener(person: &mut Person, conversation_id: &str, turn: &Turn) {
    push_bounded(&mut person.unanswered, turn.at, UNANSWERED_LIMIT);
    person.history.get_or_insert_default().openers += 1;
    note_sent(person, conversation_id, turn);
}

pub fn note_reply(person: &mut Person, conversation_id: &str, turn: &Turn, language: Language) {
    let history = person.history.get_or_insert_default();
    let heard = turn.inbound.as_ref().map_or(0, |inbound| fingerprint(&inbound.text));
    history.last_inbound_count = if history.last_inbound == heard { history.last_inbound_count + 1 } else { 1 };
    history.last_inbound = heard;
    // A machine's answer opens WhatsApp's window, but does not show that anyone has read us.
    if turn.intent() == Intent::AutoReply {
        history.auto_replies += 1;
    } else {
        history.auto_replies = 0;
        person.unanswered.clear();
        if language != Language::Unspecified {
            history.set_language(language);
        }
    }
    history.opted_out = stops_openers(turn.intent()) || (history.opted_out && turn.intent() != Intent::OptIn);
    let follow_up = turn.action() == Action::Wait && !history.opted_out && !person.taken_over;
    let due = turn.at.saturating_add(turn.wait_seconds.into());
    // Thanks, or a machine's answer, after "tomorrow" leaves the time that they named standing.
    let keeps_the_last = matches!(turn.intent(), Intent::Thanks | Intent::AutoReply);
    if !keeps_the_last
        || (person.follow_up.is_none() && turn.intent() == Intent::AutoReply)
        || history.auto_replies >= 3
    {
        person.follow_up = follow_up.then(|| FollowUp { due, conversation_id: conversation_id.to_owned() });
    }
    person.last_inbound_at = person.last_inbound_at.max(Some(turn.at));
    note_sent(person, conversation_id, turn);
}

fn note_sent(person: &mut Person, conversation_id: &str, turn: &Turn) {
    conversation_id.clone_into(&mut person.latest_conversation_id);
    if let Some(draft) = &turn.draft {
        push_bounded(&mut person.history.get_or_insert_default().bodies, fingerprint(&draft.body), REMEMBERED_BODIES);
    }
}

/// Keeps the latest `limit` items.
pub fn push_bounded<T>(items: &mut Vec<T>, item: T, limit: usize) {
    items.push(item);
    items.drain(..items.len().saturating_sub(limit));
}
