//! The store in Redis. A partition is a hash of its values and a sorted set of its keys, in one hash slot.

use std::{collections::HashMap, sync::LazyLock, time::Duration};

use bytes::Bytes;
use futures_util::future::try_join_all;
use redis::{
    Client, Cmd, ErrorKind, FromRedisValue, InfoDict, RedisResult, Script, ServerErrorKind, Value,
    aio::{ConnectionManager, ConnectionManagerConfig},
    cluster::ClusterClient,
    cluster_async::ClusterConnection,
    cluster_routing::{Route, RoutingInfo, SingleNodeRoutingInfo, SlotAddr},
    cmd,
};
use tracing::{Instrument, field::Empty};

use super::{Change, Entry, Key, Partition, Range, Write};
use crate::Error;

const COMMIT: &str = include_str!("commit.lua");
static COMMIT_SCRIPT: LazyLock<Script> = LazyLock::new(|| Script::new(COMMIT));

/// Writes of one kind share a command, and Lua can pass one only a few thousand arguments.
const LONGEST_RUN: usize = 500;
const CONNECT_TIMEOUT: Duration = Duration::from_secs(1);
/// Long enough for an `fsync` on a busy disk.
const RESPONSE_TIMEOUT: Duration = Duration::from_secs(3);
/// Without these, an acknowledged opt-out could be lost to a crash or to eviction.
const DURABLE: [(&str, &str); 3] =
    [("appendonly", "yes"), ("appendfsync", "always"), ("maxmemory-policy", "noeviction")];

pub enum Redis {
    Single(ConnectionManager),
    Cluster(ClusterConnection),
}

impl Redis {
    pub async fn connect(url: &str, throw_away: bool) -> Result<Self, Error> {
        vera_runtime::web::install_tls();
        let store = Self::reach(url).await.map_err(|error| Error::Open(format!("cannot reach Redis: {error}")))?;
        if !throw_away {
            store.check_durability().await?;
        }
        Ok(store)
    }

    async fn reach(url: &str) -> RedisResult<Self> {
        // A failed attempt is not repeated in the background: the next command tries again, so recovery is prompt.
        let config = ConnectionManagerConfig::new()
            .set_number_of_retries(0)
            .set_connection_timeout(Some(CONNECT_TIMEOUT))
            .set_response_timeout(Some(RESPONSE_TIMEOUT));
        let mut single = ConnectionManager::new_with_config(Client::open(url)?, config).await?;
        let info: InfoDict = cmd("INFO").arg("cluster").query_async(&mut single).await?;
        if info.get::<u8>("cluster_enabled") != Some(1) {
            return Ok(Self::Single(single));
        }
        let cluster = ClusterClient::builder([url]).connection_timeout(CONNECT_TIMEOUT).retries(3).max_retry_wait(200);
        Ok(Self::Cluster(
            cluster.min_retry_wait(20).response_timeout(RESPONSE_TIMEOUT).build()?.get_async_connection().await?,
        ))
    }

    /// Asks the server behind each partition. A managed Redis may forbid `CONFIG`; then we can only warn.
    async fn check_durability(&self) -> Result<(), Error> {
        let mut wrong = Vec::new();
        for (name, wanted) in DURABLE {
            let ask = cmd("CONFIG").arg("GET").arg(name).clone();
            match try_join_all(Partition::all().map(|at| self.send::<HashMap<String, String>>(at, &ask))).await {
                Ok(answers) if answers.iter().flat_map(|answer| answer.get(name)).all(|value| value == wanted) => {}
                Ok(_) => wrong.push(format!("`{name} {wanted}`")),
                Err(error) => tracing::warn!(%error, "cannot read Redis's settings; it must have `{name} {wanted}`"),
            }
        }
        if wrong.is_empty() {
            return Ok(());
        }
        let wrong = wrong.join(", ");
        Err(Error::Open(format!("this Redis could lose opt-outs: set {wrong}, or pass --redis-throw-away")))
    }

    pub async fn read(&self, keys: &[Key]) -> Result<Vec<Option<Bytes>>, Error> {
        let runs = keys.chunk_by(|one, other| one.partition() == other.partition()).map(|run| async move {
            let partition = run.first().map_or(Partition::FIRST, Key::partition);
            let mut read = cmd("HMGET");
            read.arg(values(partition)).arg(run.iter().map(Key::bytes).collect::<Vec<_>>());
            self.send::<Vec<Option<Bytes>>>(partition, &read).await
        });
        Ok(traced("HMGET", try_join_all(runs)).await?.concat())
    }

    pub async fn commit(&self, partition: Partition, change: Change) -> Result<bool, Error> {
        let script = |command, source| {
            let mut script = cmd(command);
            script.arg(source).arg(2).arg(values(partition)).arg(order(partition)).arg(change.guards.len());
            for (key, expected) in &change.guards {
                let test = if expected.is_some() { "is" } else { "absent" };
                script.arg(test).arg(key.bytes()).arg(expected.as_deref().unwrap_or_default());
            }
            let is_alike = |one: &(Key, Write), other: &(Key, Write)| {
                matches!((&one.1, &other.1), (Write::Put(_), Write::Put(_)) | (Write::Delete, Write::Delete))
            };
            for run in change.writes.chunk_by(is_alike).flat_map(|run| run.chunks(LONGEST_RUN)) {
                match run[0].1 {
                    Write::Put(_) => script.arg("HSET").arg(2 * run.len()),
                    Write::Delete => script.arg("HDEL").arg(run.len()),
                    Write::Add(_) => script.arg("HINCRBY").arg(2),
                };
                for (key, write) in run {
                    match write {
                        Write::Put(value) => script.arg(key.bytes()).arg(&value[..]),
                        Write::Delete => script.arg(key.bytes()),
                        Write::Add(amount) => script.arg(key.bytes()).arg(amount),
                    };
                }
            }
            script
        };
        let commit = async {
            match self.send(partition, &script("EVALSHA", COMMIT_SCRIPT.get_hash())).await {
                Err(error) if error.kind() == ErrorKind::Server(ServerErrorKind::NoScript) => {
                    self.send(partition, &script("EVAL", COMMIT)).await
                }
                outcome => outcome,
            }
        };
        traced("EVALSHA", commit).await
    }

    pub async fn walk(&self, range: &Range) -> Result<Vec<Entry>, Error> {
        let partition = range.start.partition();
        let (start, end) = ([b"[", range.start.bytes()].concat(), [b"(", range.end.bytes()].concat());
        let (command, from, to) =
            if range.reverse { ("ZREVRANGEBYLEX", end, start) } else { ("ZRANGEBYLEX", start, end) };
        let mut list = cmd(command);
        list.arg(order(partition)).arg(from).arg(to).arg("LIMIT").arg(0).arg(range.limit);
        let keys: Vec<Bytes> = traced(command, self.send(partition, &list)).await?;
        let keys: Vec<_> = keys.into_iter().map(|key| Key::from_stored(key.into())).collect();
        let values = if keys.is_empty() { Vec::new() } else { self.read(&keys).await? };
        Ok(keys.into_iter().zip(values).filter_map(|(key, value)| Some((key, value?))).collect())
    }

    pub async fn clear(&self) -> Result<(), Error> {
        let unlink = |at| async move { self.send::<()>(at, cmd("UNLINK").arg(values(at)).arg(order(at))).await };
        traced("UNLINK", try_join_all(Partition::all().map(unlink))).await.map(drop)
    }

    /// The first command after a break fails and starts the reconnection, so a broken link gets more tries.
    /// A commit that had gone through fails its guards when repeated, and its caller then finds its own write.
    async fn send<T: FromRedisValue>(&self, partition: Partition, command: &Cmd) -> RedisResult<T> {
        let mut answer = self.send_once(partition, command).await;
        for _ in 0..2 {
            if answer.as_ref().is_err_and(|error| error.is_unrecoverable_error() && !error.is_timeout()) {
                answer = self.send_once(partition, command).await;
            }
        }
        Ok(T::from_redis_value(answer?.extract_error()?)?)
    }

    async fn send_once(&self, partition: Partition, command: &Cmd) -> RedisResult<Value> {
        match self {
            Self::Single(link) => link.clone().send_packed_command(command).await,
            Self::Cluster(link) => {
                let route = Route::with_key(values(partition), SlotAddr::Master);
                let routing = RoutingInfo::SingleNode(SingleNodeRoutingInfo::SpecificNode(route));
                link.clone().route_command(command.clone(), routing).await
            }
        }
    }
}

fn values(partition: Partition) -> String {
    format!("vera:{{{}}}:values", partition.0)
}

fn order(partition: Partition) -> String {
    format!("vera:{{{}}}:order", partition.0)
}

async fn traced<T>(operation: &'static str, work: impl Future<Output = RedisResult<T>>) -> Result<T, Error> {
    let span = tracing::info_span!(
        "redis",
        otel.name = operation,
        otel.kind = "client",
        otel.status_code = Empty,
        db.system.name = "redis",
        db.operation.name = operation,
    );
    let outcome = work.instrument(span.clone()).await;
    if outcome.is_err() {
        span.record("otel.status_code", "error");
    }
    Ok(outcome?)
}
