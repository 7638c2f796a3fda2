//! Counts that no commit carries, gathered here and stored once a second.

use std::{
    collections::HashMap,
    sync::{Mutex, MutexGuard, PoisonError},
};

use vera_domain::dates;
use vera_proto::{Count, Counts};

use super::attempt;
use crate::Gateway;

/// By day, arm and name.
type Amounts = HashMap<(u32, String, String), i64>;

#[derive(Default)]
pub struct Tally(Mutex<Amounts>);

impl Tally {
    pub fn add(&self, at: i64, arm: &str, name: String, amount: i64) {
        *self.amounts().entry((dates::day_number(at), arm.to_owned(), name)).or_default() += amount;
    }

    pub fn clear(&self) {
        self.amounts().clear();
    }

    fn amounts(&self) -> MutexGuard<'_, Amounts> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Gateway {
    pub(super) async fn flush_tally(&self) {
        let amounts = std::mem::take(&mut *self.tally.amounts());
        if amounts.is_empty() {
            return;
        }
        let items = amounts.clone().into_iter().map(|((day, arm, name), amount)| Count { day, arm, name, amount });
        let counts = Counts { items: items.collect() };
        if attempt("store the counts", self.settings.deadline(), self.services.context.tally(counts)).await.is_none() {
            let mut kept = self.tally.amounts();
            amounts.into_iter().for_each(|(key, amount)| *kept.entry(key).or_default() += amount);
        }
    }
}
