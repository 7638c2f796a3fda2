//! Daily counters, kept in each partition beside the commits that move them.

use std::collections::BTreeMap;

use vera_domain::dates;
use vera_proto::{Count, Counts, GetCountsRequest};
use vera_runtime::clock;

use crate::{
    Context, Error,
    keys::Table,
    store::{Change, Key, Partition, Range, decode_count},
};

/// A key is its partition, its table and eight bytes of day, then the arm and the name.
const DAY_BYTES: std::ops::Range<usize> = 2..10;

pub fn add(change: &mut Change, partition: Partition, at: i64, arm: &str, name: &str, amount: i64) {
    change.add(key(partition, dates::day_number(at), arm, name), amount);
}

/// A simulated clock may run ahead, and must not push the real days off the charts.
fn key(partition: Partition, day: u32, arm: &str, name: &str) -> Key {
    let today = dates::day_number(clock::now().as_second());
    Table::DailyCount.at(partition).number(day.min(today)).text(arm).text(name)
}

fn day_of(key: &Key) -> u32 {
    let bytes = key.bytes().get(DAY_BYTES).and_then(|bytes| bytes.try_into().ok());
    bytes.map_or(0, u64::from_be_bytes) as u32
}

impl Context {
    pub(crate) async fn tally(&self, counts: Counts) -> Result<(), Error> {
        let mut change = Change::default();
        for Count { day, arm, name, amount } in &counts.items {
            change.add(key(Partition::FIRST, *day, arm, name), *amount);
        }
        self.store.commit(change).await.map(drop)
    }

    pub(crate) async fn get_counts(&self, request: GetCountsRequest) -> Result<Counts, Error> {
        let newest = self.store.walk_all(|at| Range::under(Table::DailyCount.at(at), 1).reversed()).await?;
        let first_day = newest.first().map_or(0, |(key, _)| day_of(key) + 1).saturating_sub(request.days);
        let days = |at| {
            let table = Table::DailyCount.at(at);
            Range { start: table.clone().number(first_day), ..Range::under(table, i32::MAX as usize) }
        };
        let mut totals = BTreeMap::new();
        for (key, amount) in self.store.walk_all(days).await? {
            let mut texts = key.texts(DAY_BYTES.end);
            let (arm, name) = (texts.next().unwrap_or_default(), texts.next().unwrap_or_default());
            *totals.entry((day_of(&key), arm, name)).or_default() += decode_count(&amount);
        }
        Ok(Counts {
            items: totals.into_iter().map(|((day, arm, name), amount)| Count { day, arm, name, amount }).collect(),
        })
    }
}
