//! The fact sheet: everything that a message may state, typed, with where it came from.
//!
//! A fact is worked out only when it is asked for. `docs/playbooks.md` lists them.

mod advice;
mod care;
mod customer;
mod digest;
pub(crate) mod fields;
mod history;
pub(crate) mod kind;
mod market;
mod offers;
mod people;
mod performance;
pub(crate) mod phrases;
mod standing;
mod trigger;
mod value;
mod voiding;

use std::sync::{LazyLock, OnceLock};

use foldhash::HashMap;
use jiff::civil::Date;
use vera_domain::{Loose, Situation, dates};
use vera_proto::{Case, Fact, Language, Proposal, Slot};

pub(crate) use self::{
    fields::Field,
    value::{Form, Style},
};
pub use self::{offers::Offer, value::Value};

/// One kind of fact.
pub struct Definition {
    /// Its placeholder.
    pub name: &'static str,
    pub subject: &'static str,
    pub source: &'static str,
    pub(crate) read: Read,
}

type Read = for<'s> fn(&'s Sheet<'_>) -> Option<Value<'s>>;

const fn fact(name: &'static str, subject: &'static str, source: &'static str, read: Read) -> Definition {
    Definition { name, subject, source, read }
}

pub fn definitions() -> impl Iterator<Item = &'static Definition> {
    [
        people::FACTS,
        kind::FACTS,
        trigger::FACTS,
        customer::FACTS,
        offers::FACTS,
        performance::FACTS,
        standing::FACTS,
        history::FACTS,
        digest::FACTS,
        market::FACTS,
        advice::FACTS,
        care::FACTS,
    ]
    .into_iter()
    .flatten()
}

pub(crate) fn definition(name: &str) -> Option<&'static Definition> {
    static BY_NAME: LazyLock<HashMap<&str, &Definition>> =
        LazyLock::new(|| definitions().map(|definition| (definition.name, definition)).collect());
    BY_NAME.get(name).copied()
}

/// The facts for one message to one reader.
pub struct Sheet<'a> {
    pub situation: &'a Situation,
    pub case: &'a Case,
    /// The language to write in. It starts as the reader's language for openers.
    pub language: Language,
    /// Chooses among wordings that take turns.
    pub seed: u32,
    for_customer: bool,
    today: Option<Date>,
    payload: Loose<'a>,
    kind: &'a str,
    trade: Option<&'a str>,
    identity: Loose<'a>,
    derived: Derived<'a>,
}

/// What several facts share, worked out once.
#[derive(Default)]
struct Derived<'a> {
    taboos: OnceLock<Vec<&'a str>>,
    topics: OnceLock<Vec<&'a str>>,
    offer: OnceLock<Option<Offer<'a>>>,
    service_offer: OnceLock<Option<Offer<'a>>>,
    idea: OnceLock<Option<Offer<'a>>>,
    digest: OnceLock<Loose<'a>>,
    praise: OnceLock<Option<Loose<'a>>>,
    complaint: OnceLock<Option<Loose<'a>>>,
    tip: OnceLock<Option<Loose<'a>>>,
    beat: OnceLock<Option<Loose<'a>>>,
    seasonal_item: OnceLock<Option<Loose<'a>>>,
    trend: OnceLock<Loose<'a>>,
    slots: OnceLock<Vec<Slot>>,
    comparisons: OnceLock<Vec<performance::Comparison>>,
}

impl<'a> Sheet<'a> {
    /// For the case's recipient.
    pub fn new(situation: &'a Situation, case: &'a Case) -> Self {
        Self::for_reader(situation, case, case.is_for_customer())
    }

    /// For the owner, whoever the case's recipient is.
    pub fn for_owner(situation: &'a Situation, case: &'a Case) -> Self {
        Self::for_reader(situation, case, false)
    }

    fn for_reader(situation: &'a Situation, case: &'a Case, for_customer: bool) -> Self {
        Self {
            situation,
            case,
            language: people::opener_language(situation, for_customer),
            seed: case.history.as_ref().map_or(0, |history| history.openers),
            for_customer,
            today: (!situation.replay).then(|| dates::day_in_india(situation.now)),
            payload: situation.trigger().payload(),
            kind: situation.trigger().kind(),
            trade: situation.merchant().category_slug().or_else(|| situation.category().get("slug").text()),
            identity: situation.merchant().get("identity"),
            derived: Derived::default(),
        }
    }

    pub fn is_for_customer(&self) -> bool {
        self.for_customer
    }

    /// Absent in a replay.
    pub fn today(&self) -> Option<Date> {
        self.today
    }

    pub fn payload(&self) -> Loose<'a> {
        self.payload
    }

    /// What the conversation so far has proposed. Its offer, digest item and slots are then the sheet's.
    pub fn proposal(&self) -> Option<&'a Proposal> {
        self.case.thread.as_ref()?.dialogue.as_ref()?.proposal.as_ref()
    }

    /// The only way to the merchant's private figures. It is closed on a customer's sheet, so they cannot leak.
    fn private(&self, field: &str) -> Loose<'a> {
        if self.for_customer { Loose::ABSENT } else { self.situation.merchant().get(field) }
    }

    /// One fact by its placeholder name, fit to quote.
    pub fn get(&self, name: &str) -> Option<Value<'_>> {
        self.quotable((definition(name)?.read)(self)?)
    }

    /// One fact's text exactly as the contexts give it.
    pub(crate) fn verbatim(&self, name: &str) -> Option<String> {
        (definition(name)?.read)(self)?.as_text().map(str::to_owned)
    }

    /// One fact as the reader would see it.
    pub fn text(&self, name: &str) -> Option<String> {
        self.get(name).map(|value| self.render(value))
    }

    /// Every fact that has a value, for a prompt. This is the slow way to read the sheet.
    pub fn all(&self) -> Vec<Fact> {
        let stated = |definition: &Definition| {
            let value = match self.quotable((definition.read)(self)?)? {
                Value::Yes => "yes".into(),
                value => self.render(value),
            };
            Some(Fact { subject: definition.subject.into(), value, source: definition.source.into() })
        };
        definitions().filter_map(stated).collect()
    }

    fn render(&self, value: Value) -> String {
        value.render(Style { language: self.language, today: self.today, wording: None }).into_owned()
    }

    /// The value with its text tidied. Text that uses one of the trade's taboo phrases is not quoted at all.
    pub fn quotable<'v>(&self, value: Value<'v>) -> Option<Value<'v>> {
        let clean = |text| {
            let taboos = self.derived.taboos.get_or_init(|| self.situation.category().taboos().collect());
            phrases::tidy(text).filter(|text| !taboos.iter().any(|taboo| phrases::holds_phrase(text, taboo)))
        };
        let each = |items: Vec<Value<'v>>| {
            let items: Vec<_> = items.into_iter().filter_map(|item| self.quotable(item)).collect();
            (!items.is_empty()).then_some(items)
        };
        match value {
            Value::Text(text) => clean(text).map(Value::Text),
            Value::Term(term) => clean(term).map(Value::Term),
            Value::Prose(text) => clean(text).map(Value::Prose),
            Value::List(items) => each(items).map(Value::List),
            Value::Choice(items) => each(items).map(Value::Choice),
            other => Some(other),
        }
    }

    /// Whether the payload has a number, date or list that a message built from the record alone would ignore.
    fn has_figures(&self) -> bool {
        let is_news = |name: &str| !name.ends_with("id") && !["window", "period", "metric_or_topic"].contains(&name);
        let is_figure = |value: Loose| value.number().is_some() || value.text().is_some_and(phrases::has_digit);
        self.payload.fields().any(|(name, value)| {
            is_news(name)
                && value.items().any(|item| is_figure(item) || item.fields().any(|(_, inner)| is_figure(inner)))
        })
    }

    /// The words that say what the trigger is about, by which offers and digest items are matched to it.
    fn topics(&self) -> &[&'a str] {
        self.derived.topics.get_or_init(|| {
            let is_topical = |name: &str| !phrases::mentions(name, &["id", "category", "metric", "city", "venue"]);
            let fields = self.payload().fields().filter(|(name, _)| is_topical(name));
            fields
                .flat_map(|(_, value)| value.items().filter_map(fields::name_of))
                .flat_map(phrases::topics)
                .take(24)
                .collect()
        })
    }
}
