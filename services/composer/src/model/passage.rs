//! The part of a playbook's draft that a model may rewrite, and what the rewrite has to keep.

use serde_json::{Value, json};
use vera_llm::{Prompt, Session};
use vera_proto::{Author, Draft, Fact};

use super::writing::{self, Slot};
use crate::facts::{
    Sheet,
    phrases::{self, holds_phrase},
};

/// From this urgency a message is an alert, from which no fact may be dropped.
const ALERT: u8 = 4;
/// Bounds what one pushed field can add to the cost of a call.
const LONGEST_FACT: usize = 400;
/// How the brief speaks of things, which a weak model copies into the message.
const BRIEF_WORDS: &[&str] = &["the reader", "the customer", "the owner", "live offer is", "trigger", "Hinglish"];

pub struct Passage<'a> {
    plan: &'a Draft,
    before: &'a str,
    text: &'a str,
    after: &'a str,
    sheet: Sheet<'a>,
    /// In characters.
    room: usize,
}

impl<'a> Passage<'a> {
    /// `text` is a part of the plan's body, which may grow to `limit` characters.
    pub fn of(plan: &'a Draft, text: &str, mut sheet: Sheet<'a>, limit: usize) -> Option<Self> {
        let (before, rest) = plan.body.split_at(plan.body.find(text).filter(|_| !text.is_empty())?);
        let (text, after) = rest.split_at(text.len());
        let room = limit.checked_sub(before.chars().count() + after.chars().count())?;
        sheet.language = plan.language();
        Some(Self { plan, before, text, after, sheet, room })
    }

    /// The model's text, and the draft that holds it. Absent when the model fails, strays or changes nothing.
    pub async fn reword(&self, session: &Session<'_>, prompt: &Prompt) -> Option<(String, Draft)> {
        let mut facts = self.plan.evidence.clone();
        facts.extend(self.sheet.all().into_iter().filter(|fact| !self.plan.evidence.contains(fact)));
        facts.retain(|fact| fact.value.len() <= LONGEST_FACT);
        let (slot, brief) = (Slot { original: self.text, room: self.room }, self.brief(&facts));
        let text = slot.fill(session, prompt, &brief, |text| self.fault_in(text)).await?;
        let body = [self.before, &text, self.after].concat();
        let is_stated = |fact: &Fact| holds_phrase(&body, &fact.value) && phrases::has_digit(&fact.value);
        facts.retain(|fact| self.plan.evidence.contains(fact) || is_stated(fact));
        let playbook = self.plan.author.clone().unwrap_or_default();
        let draft = Draft {
            rationale: format!("{} Worded by a model from the plan of {}.", self.plan.rationale, playbook.version),
            author: Some(Author { llm: true, version: prompt.id(), ..playbook }),
            evidence: facts,
            body,
            ..self.plan.clone()
        };
        Some((text, draft))
    }

    fn brief(&self, facts: &[Fact]) -> Value {
        let category = self.sheet.situation.category();
        let short = |text: &&str| text.len() <= LONGEST_FACT;
        json!({
            "reader": if self.sheet.is_for_customer() { "a customer" } else { "the owner" },
            "language": writing::name_of(self.plan.language()),
            "tone": category.get("voice").get("tone").text().filter(short).map(phrases::humanise),
            "avoid": category.taboos().filter(short).take(20).collect::<Vec<_>>(),
            "facts": facts.iter().map(|fact| format!("{}: {}", fact.subject, fact.value)).collect::<Vec<_>>(),
            "conversation": vera_llm::transcript(self.sheet.case),
            "why": self.plan.rationale,
            "before": self.before,
            "draft": self.text,
            "after": self.after,
            "keep": self.essentials(),
            "max_characters": self.room,
        })
    }

    /// The facts that the passage states.
    fn stated(&self) -> impl Iterator<Item = &'a str> + Clone {
        self.plan.evidence.iter().map(|fact| fact.value.as_str()).filter(|value| holds_phrase(self.text, value))
    }

    /// What the ask, or the reader's safety, depends on.
    fn essentials(&self) -> Vec<String> {
        let mut kept = Vec::from_iter(self.sheet.text("digest_source"));
        if let Some(proposal) = self.plan.dialogue.as_ref().and_then(|dialogue| dialogue.proposal.as_ref()) {
            kept.push(proposal.offer.clone());
            kept.extend(proposal.slots.iter().map(|slot| slot.label.clone()));
        }
        if self.sheet.is_for_customer() || self.sheet.situation.trigger().urgency() >= ALERT {
            kept.extend(self.stated().map(str::to_owned));
        }
        kept.retain(|phrase| !phrase.is_empty() && holds_phrase(self.text, phrase));
        kept.sort();
        kept.dedup();
        kept
    }

    fn fault_in(&self, text: &str) -> Option<&'static str> {
        let figures = self.stated().filter(|value| phrases::has_digit(value));
        let keeps_figures = 2 * figures.clone().filter(|figure| holds_phrase(text, figure)).count() >= figures.count();
        let keeps_essentials = self.essentials().iter().all(|phrase| holds_phrase(text, phrase));
        if keeps_figures && keeps_essentials { strays(self.text, text, self.after) } else { Some("drops_a_fact") }
    }
}

/// How a text that has the right facts can still fail to be the planned message.
fn strays(planned: &str, text: &str, after: &str) -> Option<&'static str> {
    let opening = phrases::sentences(planned).next().unwrap_or(planned);
    let (event, written): (Vec<_>, Vec<_>) = (phrases::topics(opening).collect(), phrases::topics(text).collect());
    let sentences: Vec<_> = phrases::sentences(text).chain(phrases::sentences(after)).collect();
    let faults = [
        ("drops_the_point", !event.is_empty() && phrases::shared(opening, &written) == 0),
        ("drops_the_point", planned.contains('?') && !text.contains('?')),
        ("repeats", sentences.iter().enumerate().any(|(at, sentence)| sentences[..at].contains(sentence))),
        (
            "pastes_the_brief",
            BRIEF_WORDS.iter().any(|words| holds_phrase(text, words) && !holds_phrase(planned, words)),
        ),
    ];
    faults.into_iter().find(|(_, found)| *found).map(|(fault, _)| fault)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rewrite_must_still_be_the_planned_message() {
        let planned = "a new competitor has opened nearby. Your 88 calls lead the area. What sells best?";
        let fault = |text| strays(planned, text, " Tell me in a word.");
        assert_eq!(fault("a competitor is in town, but your 88 calls lead. What sells best?"), None);
        assert_eq!(fault("Your 88 calls lead the area. What sells best?"), Some("drops_the_point"));
        assert_eq!(fault("a competitor is in town, but your 88 calls lead."), Some("drops_the_point"));
        assert_eq!(fault("a competitor is in town. What sells best? Tell me in a word."), Some("repeats"));
        assert_eq!(
            fault("a competitor is in town. The reader's name is Om. What sells best?"),
            Some("pastes_the_brief")
        );
    }
}
