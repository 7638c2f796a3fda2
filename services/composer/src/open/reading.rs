//! Putting a payload into words: the fields that a playbook states itself, and a clause for each of the rest.

use vera_proto::Fact;

use super::{
    details::{self, Details},
    event::Event,
    payload::{self, Item},
    roles::Reads,
};
use crate::{
    facts::{Sheet, Value, phrases},
    wording::Wording,
};

const DETAILS: [&str; 5] = ["detail_1", "detail_2", "detail_3", "detail_4", "detail_5"];
const LEFT_FOR_EACH_TAKEN: usize = 2;

/// The placeholders that a playbook with `reads` gets.
#[derive(Clone, Default)]
pub struct Reading<'a> {
    named: Vec<(&'a str, Value<'a>)>,
    /// The event as a sentence, and in the kind's own words if that differs.
    event: Option<String>,
    headline: Option<String>,
    details: Details,
    facts: Vec<Fact>,
}

impl<'a> Reading<'a> {
    /// Absent if the roles leave most of the payload over, since it is then some other event than its kind suggests.
    pub fn of(reads: &'a Reads, wording: &Wording, sheet: &Sheet<'a>) -> Option<Self> {
        let render = |value: &Value| wording.render(value.borrowed(), sheet);
        let mut items = payload::items(wording, sheet);
        let stated = items.iter().filter(|item| item.value != Value::Yes);
        let fact =
            |item: &Item| Fact { subject: item.label.clone(), value: render(&item.value), source: item.path.clone() };
        let facts = stated.map(fact).collect();

        let fields = items.len();
        let mut named = reads.cast(&mut items, wording, sheet);
        let event = Event::of(&items, wording, sheet);
        let sentence = reads.event.then(|| event.sentence("event", wording, sheet)).flatten();
        let headline = sentence
            .as_ref()
            .and_then(|said| event.sentence("event.headline", wording, sheet).filter(|own| own != said));
        let is_said = |value: &Value| sentence.as_ref().is_some_and(|said| phrases::holds_phrase(said, &render(value)));
        // A name with brackets of its own cannot go in brackets, so it stays a detail.
        let has_place = |name: &Value| reads.item || (reads.event && (is_said(name) || !render(name).contains('(')));
        let is_subject = |item: &Item| event.subject.as_ref() == Some(&item.path) && has_place(&item.value);
        let subject = take(&mut items, is_subject).filter(|subject| reads.event && !is_said(&subject.value));
        let taken = fields - items.len();
        items.retain(|item| {
            adds_something(item, reads, sheet) && (matches!(item.value, Value::Number(_)) || !is_said(&item.value))
        });

        let counted = event.given.iter().find(|(name, _)| *name == "noun").and_then(|(_, noun)| noun.as_text());
        let asides = reads.event.then(|| Vec::from_iter(subject.map(|subject| render(&subject.value))));
        let details = details::of(items, counted, asides, wording, sheet);
        named.extend(event.given);
        let fits = reads.event || details.clauses.len() <= LEFT_FOR_EACH_TAKEN * taken;
        fits.then_some(Self { named, event: sentence, headline, details, facts })
    }

    pub fn given(&self) -> Vec<(&str, Value<'_>)> {
        let Details { clauses, asides } = &self.details;
        let asides = (!asides.is_empty()).then(|| ("asides", Value::text(asides.join(", "))));
        let named = self.named.iter().map(|(name, value)| (*name, value.borrowed()));
        let event = self.event.as_ref().map(|event| ("event", Value::text(event)));
        DETAILS.into_iter().zip(clauses.iter().map(Value::text)).chain(asides).chain(event).chain(named).collect()
    }

    /// Without each detail in turn, then as a headline, then with no details, so that a part which the guardrail doubts
    /// does not cost the message.
    pub fn thinned(&self) -> Vec<Self> {
        let Details { clauses, asides } = &self.details;
        let parts = clauses.iter().take(DETAILS.len()).chain(asides);
        let less = |part: &String, all: &[String]| all.iter().filter(|other| *other != part).cloned().collect();
        let thinned = parts.map(|part| Details { clauses: less(part, clauses), asides: less(part, asides) });
        let bare = (clauses.len() + asides.len() > 1).then(Details::default);
        let with = |details| Self { details, ..self.clone() };
        let headlined = self.headline.clone().map(|headline| Self { event: Some(headline), ..self.clone() });
        thinned.map(with).chain(headlined).chain(bare.map(with)).collect()
    }

    pub fn evidence_in(&self, body: &str) -> impl Iterator<Item = Fact> {
        self.facts.iter().filter(|fact| phrases::holds_phrase(body, &fact.value)).cloned()
    }
}

/// Whether a field is worth a clause of its own. A playbook's sentences need fewer beside them than a headline does.
fn adds_something(item: &Item, reads: &Reads, sheet: &Sheet) -> bool {
    let text = item.value.as_text();
    let is_fact = |fact: &str| text.is_some() && sheet.get(fact).is_some_and(|known| known.as_text() == text);
    let is_over = item.value.day().is_some_and(|day| Some(day) <= sheet.today())
        && !item.is_labelled(&["by", "due", "until", "next", "oldest"]);
    !["business", "city", "locality", "name"].into_iter().any(is_fact)
        && (reads.event || !(is_over || is_fact("dependant")))
}

pub(super) fn take<'a>(items: &mut Vec<Item<'a>>, is_wanted: impl Fn(&Item) -> bool) -> Option<Item<'a>> {
    items.iter().position(is_wanted).map(|place| items.remove(place))
}
