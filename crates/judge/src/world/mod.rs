//! A set of contexts, and how they refer to one another.

mod context;
mod read;

use std::{collections::HashMap, path::PathBuf, sync::Arc};

pub use context::{Context, Scope};
use jiff::{SignedDuration, Timestamp};
use serde::Deserialize;
use vera_domain::{Merchant, Situation, Trigger, dates};
use vera_runtime::clock;

use crate::eval::Case;

/// One line of `test_pairs.json`.
#[derive(Clone, Debug, PartialEq, Deserialize)]
pub struct Pair {
    pub test_id: String,
    pub trigger_id: String,
}

#[derive(Clone, Debug, Default)]
pub struct World {
    /// In the order read. Of several versions of one context, only the highest is kept.
    contexts: Vec<Context>,
    places: HashMap<(Scope, String), usize>,
    pub pairs: Vec<Pair>,
    /// The time at which the data is set, if a file gave `now` beside its lists.
    now: Option<Timestamp>,
    /// Each with its file and line.
    pub(crate) cases: Vec<(Case, PathBuf, usize)>,
}

impl World {
    /// Categories, then merchants, customers and triggers.
    pub fn contexts(&self) -> impl Iterator<Item = &Context> {
        Scope::ALL.into_iter().flat_map(|scope| self.of(scope))
    }

    pub fn of(&self, scope: Scope) -> impl Iterator<Item = &Context> + Clone {
        self.contexts.iter().filter(move |context| context.scope == scope)
    }

    pub fn get(&self, scope: Scope, id: &str) -> Option<&Context> {
        self.contexts.get(*self.places.get(&(scope, id.to_owned()))?)
    }

    pub fn category_of(&self, merchant: &Context) -> Option<&Context> {
        self.get(Scope::Category, Merchant(merchant.fields()).category_slug()?)
    }

    pub fn merchant_of(&self, trigger: &Context) -> Option<&Context> {
        self.get(Scope::Merchant, Trigger(trigger.fields()).merchant_id()?)
    }

    pub fn customer_of(&self, trigger: &Context) -> Option<&Context> {
        self.get(Scope::Customer, Trigger(trigger.fields()).customer_id()?)
    }

    /// The trigger with its merchant, category and customer, where they are known.
    pub fn family<'a>(&'a self, trigger: &'a Context) -> impl Iterator<Item = &'a Context> {
        let merchant = self.merchant_of(trigger);
        let category = merchant.and_then(|merchant| self.category_of(merchant));
        [category, merchant, self.customer_of(trigger), Some(trigger)].into_iter().flatten()
    }

    /// The contexts behind a message to this merchant, or to this customer of theirs.
    pub fn situation(
        &self,
        now: Timestamp,
        merchant: &str,
        customer: Option<&str>,
        trigger: Option<&str>,
    ) -> Situation {
        let payload = |context: Option<&Context>| Arc::new(context.map(|own| own.payload.clone()).unwrap_or_default());
        let merchant = self.get(Scope::Merchant, merchant);
        let trigger = trigger.and_then(|id| self.get(Scope::Trigger, id));
        let customer = customer.map_or_else(|| self.customer_of(trigger?), |id| self.get(Scope::Customer, id));
        Situation {
            now,
            replay: false,
            category: payload(merchant.and_then(|merchant| self.category_of(merchant))),
            merchant: payload(merchant),
            customer: payload(customer),
            trigger: payload(trigger),
        }
    }

    /// The data's own `now`, or the latest 4 pm in India after which every trigger stays live for two hours, or the
    /// present.
    pub fn natural_time(&self) -> Timestamp {
        let expiries = self.of(Scope::Trigger).filter_map(|trigger| Trigger(trigger.fields()).expires_at());
        let afternoon = |expiry: Timestamp| {
            let day = dates::day_in_india(expiry.checked_sub(SignedDuration::from_hours(18)).ok()?);
            dates::from_india(day.at(16, 0, 0, 0))
        };
        self.now.or(expiries.min().and_then(afternoon)).unwrap_or_else(|| dates::from_seconds(clock::now().as_second()))
    }

    /// Adds a context, or replaces a lower version of it.
    pub fn insert(&mut self, context: Context) -> Result<(), String> {
        let place = *self.places.entry((context.scope, context.id.clone())).or_insert(self.contexts.len());
        match self.contexts.get_mut(place) {
            None => self.contexts.push(context),
            Some(held) if held.version < context.version => *held = context,
            Some(held) if held.version == context.version && held.payload != context.payload => {
                return Err(format!("{} `{}` was already given with other content", held.scope.name(), held.id));
            }
            Some(_) => {}
        }
        Ok(())
    }
}
