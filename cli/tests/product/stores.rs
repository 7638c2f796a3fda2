//! One suite that every store passes.

use std::cell::Cell;

use futures_util::future::join_all;
use vera_context::store::{Change, Key, Partition, Range, Store, decode_count};

use crate::redis::Redis;

#[tokio::test]
async fn the_embedded_store() {
    suite(Store::throw_away().unwrap()).await;
}

#[tokio::test]
async fn a_reader_never_sees_half_a_commit() {
    let store = Store::throw_away().unwrap();
    let (keys, done) = ([key("a"), key("z")], Cell::new(false));
    let write = async {
        for round in 1..=50_u32 {
            let mut change = Change::default();
            keys.iter().for_each(|key| change.put(key.clone(), &round));
            (0..200).for_each(|filler| change.put(key("m").number(filler), &round));
            store.commit(change).await.unwrap();
        }
        done.set(true);
    };
    let read = async {
        while !done.get() {
            let [first, last] = store.read_array(&keys).await.unwrap();
            assert_eq!(first, last);
            tokio::task::yield_now().await;
        }
    };
    tokio::join!(write, read);
    assert_eq!(store.get(key("z")).await.unwrap(), Some(50_u32));
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn a_single_redis() {
    let redis = Redis::start(&[]);
    suite(Store::redis(&redis.url(), false).await.unwrap()).await;
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn a_redis_cluster() {
    let nodes = Redis::cluster();
    suite(Store::redis(&nodes[0].url(), false).await.unwrap()).await;
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn a_redis_that_could_lose_data_is_refused_unless_it_is_throw_away() {
    let redis = Redis::start(&["--appendfsync", "everysec", "--maxmemory-policy", "allkeys-lru"]);
    let refusal = Store::redis(&redis.url(), false).await.err().unwrap().to_string();
    assert!(refusal.contains("`appendfsync always`, `maxmemory-policy noeviction`"), "{refusal}");
    assert!(Store::redis(&redis.url(), true).await.is_ok());
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn the_first_command_after_redis_closes_the_connection_succeeds() {
    let mut redis = Redis::start(&[]);
    let store = Store::redis(&redis.url(), false).await.unwrap();
    assert!(put(&store, key("kept"), "before").await);
    assert_eq!(redis.ask(&["client", "kill", "type", "normal"]).trim(), "1");
    assert!(put(&store, key("more"), "after").await);
    redis.restart();
    assert_eq!(value(&store, key("more")).await.as_deref(), Some("after"));
}

async fn suite(store: Store) {
    a_failed_guard_writes_nothing(&store).await;
    one_racing_writer_wins_and_every_increment_counts(&store).await;
    walks_keep_to_their_range_and_order(&store).await;
    any_id_makes_a_key_of_its_own(&store).await;
    a_large_change_is_applied_in_order(&store).await;
    store.clear().await.unwrap();
    assert_eq!(value(&store, key("guarded")).await, None);
    assert_eq!(store.walk_all(|at| Range::under(at.key(), 1)).await.unwrap(), []);
}

fn key(name: &str) -> Key {
    Partition::numbered(7).key().text(name)
}

async fn put(store: &Store, key: Key, value: &str) -> bool {
    let mut change = Change::default();
    change.put(key, &value.to_owned());
    store.commit(change).await.unwrap()
}

async fn value(store: &Store, key: Key) -> Option<String> {
    store.get(key).await.unwrap()
}

async fn a_failed_guard_writes_nothing(store: &Store) {
    for before in [None, Some("old")] {
        if let Some(before) = before {
            put(store, key("guarded"), before).await;
        }
        let mut change = Change::default();
        store.watch(&mut change, [key("guarded")]).await.unwrap();
        change.put(key("other"), &"lost".to_owned());
        change.delete(key("guarded"));
        put(store, key("guarded"), "new").await;
        assert!(!store.commit(change).await.unwrap());
        assert_eq!(
            (value(store, key("guarded")).await.as_deref(), value(store, key("other")).await),
            (Some("new"), None)
        );
    }
}

async fn one_racing_writer_wins_and_every_increment_counts(store: &Store) {
    let race = |guarded: bool| {
        join_all((0..50_u32).map(move |racer| {
            let mut change = Change::default();
            if guarded {
                change.guard(key("prize"), None);
                change.put(key("prize"), &racer);
            }
            change.add(key("count"), 2);
            store.commit(change)
        }))
    };
    assert_eq!(race(true).await.into_iter().filter(|won| *won.as_ref().unwrap()).count(), 1);
    race(false).await;
    let shares = store.read(&Vec::from_iter(Partition::all().map(|at| key("count").moved_to(at)))).await.unwrap();
    assert_eq!(shares.iter().flatten().map(|share| decode_count(share)).sum::<i64>(), 102);
}

async fn a_large_change_is_applied_in_order(store: &Store) {
    let (mut change, entry) = (Change::default(), |number: u32| key("large").number(number));
    (0..9000).for_each(|number| change.put(entry(number), &number));
    (1..9000).for_each(|number| change.delete(entry(number)));
    change.put(entry(5), &55_u32);
    assert!(store.commit(change).await.unwrap());
    let left = store.walk(&Range::under(key("large"), 9)).await.unwrap();
    assert_eq!(left.into_iter().map(|(key, _)| key).collect::<Vec<_>>(), [0, 5].map(entry));
    assert_eq!(store.get(entry(5)).await.unwrap(), Some(55_u32));
}

async fn walks_keep_to_their_range_and_order(store: &Store) {
    let entry = |number: u64| Partition::numbered(number % 3).key().text("list").number(number);
    for number in [300, 3, 255, 256, 0, 1] {
        put(store, entry(number), "x").await;
    }
    let mut change = Change::default();
    change.delete(entry(0));
    store.commit(change).await.unwrap();
    let keys = |entries: Vec<(Key, _)>| entries.into_iter().map(|(key, _)| key).collect::<Vec<_>>();
    let list = |at: Partition, limit| Range::under(at.key().text("list"), limit);
    assert_eq!(keys(store.walk(&list(Partition::FIRST, 9).before(entry(300))).await.unwrap()), [3, 255].map(entry));
    assert_eq!(keys(store.walk(&list(Partition::FIRST, 2).reversed()).await.unwrap()), [300, 255].map(entry));
    assert_eq!(keys(store.walk_all(|at| list(at, 9)).await.unwrap()), [1, 3, 255, 256, 300].map(entry));
}

async fn any_id_makes_a_key_of_its_own(store: &Store) {
    let ids = ["", "}", "{a}", "a\0b", "दुकान", &"x".repeat(100_000), &"x".repeat(100_001)].map(str::to_owned);
    let key = |id: &str| Partition::of(id).key().text(id).text("field");
    for (index, id) in ids.iter().enumerate() {
        put(store, key(id), &index.to_string()).await;
    }
    for (index, id) in ids.iter().enumerate() {
        assert_eq!(value(store, key(id)).await, Some(index.to_string()));
    }
}
