//! The trigger's own dates, sums and reasons, in the words that an opener would use for them.

use super::Turn;
use crate::{
    facts::{
        Value,
        phrases::{mentions, shared},
    },
    open::{
        details,
        payload::{self, Item},
    },
};

const MOST_CLAUSES: usize = 3;
/// Words of fields that only make sense inside a playbook's own sentence.
const WORKINGS: &[&str] =
    &["metric", "delta", "baseline", "window", "message", "topic", "relevance", "value", "trends"];

fn is_date(item: &Item) -> bool {
    matches!(item.value, Value::Date(_) | Value::Moment(..) | Value::Time(_))
}

pub fn is_sum(item: &Item) -> bool {
    matches!(item.value, Value::Money(_))
}

impl<'a> Turn<'a> {
    fn items(&self) -> Vec<Item<'a>> {
        let mut items = payload::items(&self.library.wording, &self.sheet);
        items.retain(|item| item.value != Value::Yes && !item.is_labelled(WORKINGS));
        items
    }

    /// What is turned down gives its reason as the policy that it broke.
    pub(super) fn is_cause(&self, item: &Item) -> bool {
        let is_refusal = || mentions(self.sheet.situation.trigger().kind(), &["rejected", "disapproved"]);
        item.is_labelled(&["reason", "cause", "driver"]) || (item.is_labelled(&["policy", "violation"]) && is_refusal())
    }

    pub(super) fn names_hours(&self) -> bool {
        self.items().iter().any(|item| matches!(item.value, Value::Time(_)))
    }

    pub(super) fn is_ahead(&self, item: &Item) -> bool {
        let has_passed = item.value.day().zip(self.sheet.today()).is_some_and(|(day, today)| day < today);
        is_date(item) && !has_passed && !item.is_labelled(&["last", "previous", "since"])
    }

    /// A clause for each of the fields wanted.
    pub(super) fn particulars(&self, is_wanted: impl Fn(&Item) -> bool) -> Option<Value<'static>> {
        let items = self.items().into_iter().filter(is_wanted).collect();
        let details = details::of(items, None, Some(Vec::new()), &self.library.wording, &self.sheet);
        Value::list(details.clauses.into_iter().chain(details.asides).take(MOST_CLAUSES).map(Value::text))
    }

    /// The fields that they named, or the dates and sums of the thing that they named.
    pub(super) fn particulars_of(&self, subjects: &[&str]) -> Option<Value<'static>> {
        let is_named = |item: &Item| item.value.as_text().is_some_and(|text| shared(text, subjects) > 0);
        // A short word must be exact: "car" is not "card".
        let long: Vec<&str> = subjects.iter().copied().filter(|word| word.len() > 3).collect();
        self.particulars(|item| item.is_labelled(subjects) || shared(&item.label, &long) > 0).or_else(|| {
            self.items().iter().any(is_named).then(|| self.particulars(|item| is_date(item) || is_sum(item)))?
        })
    }

    /// What a checklist is built around.
    pub(super) fn give_particulars(&mut self) {
        let items = self.items();
        let next = items.iter().filter(|item| self.is_ahead(item)).filter_map(|item| item.value.day()).min();
        self.give("next_date", next.map(Value::Date));
        self.give("cause", items.into_iter().find(|item| self.is_cause(item)).map(|item| item.value));
        self.give("sums", self.particulars(is_sum));
    }
}
