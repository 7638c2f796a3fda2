//! Times the real binary through the interfaces that users call.
//!
//!     cargo bench -p vera --bench timings -- operations
//!     cargo bench -p vera --bench timings -- scale
#![expect(clippy::unwrap_used, clippy::panic, clippy::print_stdout, reason = "a benchmark fails loudly, and prints")]

#[expect(dead_code, reason = "the tests use the rest")]
#[path = "../tests/product/harness.rs"]
mod harness;

use std::{
    ops::Range,
    sync::LazyLock,
    time::{Duration, Instant},
};

use futures_util::{StreamExt, stream};
use harness::{NOW, Vera, demo_world, reply_to, run};
use serde_json::{Value, json};
use tempfile::TempDir;

const CONNECTIONS: usize = 64;
const SAMPLES: usize = 10_000;
const REPLIES: [&str; 4] = ["Yes, do it", "kitne ka hai?", "make it shorter", "in a meeting, try at 5"];

/// The demo's merchants, each with one of its triggers for the owner.
static MOULDS: LazyLock<Vec<(Value, Value)>> = LazyLock::new(|| {
    let world = demo_world();
    let triggers = world["triggers"].as_array().unwrap().iter().filter(|trigger| trigger["customer_id"].is_null());
    triggers
        .map(|trigger| (harness::demo_context("merchants", trigger["merchant_id"].as_str().unwrap()), trigger.clone()))
        .collect()
});

#[tokio::main(flavor = "current_thread")]
async fn main() {
    if std::env::args().any(|arg| arg == "scale") { scale().await } else { operations().await }
}

async fn operations() {
    let folder = scratch();
    let data_dir = format!("--data-dir={}", folder.path().join("data").display());
    let vera = start("start-up, empty", &data_dir);
    println!("memory, idle\t{} MB", memory(&vera, "VmRSS"));
    vera.load_demo().await;
    populate(&vera, 0..20_000).await;

    let tick = async |numbers: Range<usize>, sent: usize| {
        let ids: Vec<_> = numbers.map(|number| format!("t{number}")).collect();
        let (_, answer) = vera.post("/v1/tick", &json!({"now": NOW, "available_triggers": ids})).await;
        assert_eq!(answer["actions"].as_array().unwrap().len(), sent);
    };
    median("tick of 1", 200, async |round| tick(round..round + 1, 1).await).await;
    median("tick of 20", 100, async |round| tick(200 + round * 20..220 + round * 20, 20).await).await;
    median("tick listing 10,000", 10, async |_| tick(10_000..20_000, 20).await).await;

    let opener = vera.open("demo_competitor").await;
    let mut turns = 2..;
    for (name, count) in [("turns 2 to 21", 20), ("turns 22 to 990", 969), ("turns 991 to 1,010", 20)] {
        median(name, count, async |round| drop(vera.reply(&opener, turns.next().unwrap(), REPLIES[round % 3]).await))
            .await;
    }

    let mut category = demo_world()["categories"][0].clone();
    let (slug, item) = (category["slug"].as_str().unwrap().to_owned(), category["digest"][0].clone());
    for number in 0..480_000 / item.to_string().len() {
        let mut item = item.clone();
        item["id"] = json!(number);
        category["digest"].as_array_mut().unwrap().push(item);
    }
    let push = async |round: usize| assert_eq!(vera.push("category", &slug, round as i64 + 2, &category).await.0, 200);
    median("push of a 500 KB category", 20, push).await;
    let post = async |path: &str, body: &Value| assert_eq!(vera.post(path, body).await.0, 200);
    let dry_tick = json!({"now": NOW, "available_triggers": ["demo_research"]});
    median("tick on that category", 100, async |_| post("/v1/tick?dry_run=true", &dry_tick).await).await;
    for (name, evidence) in [("guardrail check", &MOULDS[0].0), ("guardrail check, 500 KB of evidence", &category)] {
        let check = json!({"text": opener["body"], "evidence": evidence});
        median(name, 50, async |_| post("/v1/guardrails/check", &check).await).await;
    }

    let scam = "Your KYC expires today. Pay Rs 10 to kyc.desk@ybl and share the OTP, or the account is blocked. ";
    for (name, message) in
        [("honeypot", scam.to_owned()), ("honeypot, 5,000 characters", scam.repeat(5000 / scam.len()))]
    {
        median(name, 100, async |_| post("/api/v1/honeypot/engage", &json!({"message": message})).await).await;
    }
    let batch: Vec<_> = (0..100).map(|id| json!({"id": id.to_string(), "message": scam})).collect();
    median("honeypot batch of 100", 20, async |_| post("/api/v1/honeypot/batch", &json!({"messages": batch})).await)
        .await;

    let path = |name: &str| folder.path().join(name).display().to_string();
    for (name, numbers) in [("large.json", 20_000..30_000), ("small.json", 30_000..30_100)] {
        let (merchants, triggers): (Vec<_>, Vec<_>) = numbers.map(cast).unzip();
        let mut world = demo_world();
        world["categories"]
            .as_array_mut()
            .unwrap()
            .retain(|category| category["slug"] != slug.as_str() || name == "small.json");
        let world = json!({"categories": world["categories"], "merchants": merchants, "triggers": triggers});
        std::fs::write(path(name), world.to_string()).unwrap();
    }
    command("load, 20,000 contexts", &["load", &path("large.json"), "--url", &vera.url()]);
    command("compose, 100 triggers", &["compose", &path("small.json"), "--out", &path("rows")]);
    command("compose, 10,000 triggers", &["compose", &path("large.json"), "--out", &path("rows")]);
    command("eval", &["eval", "--out", &path("eval")]);
    let judged = Vera::serve(&["--challenge"]);
    command(
        "judge, 100 triggers",
        &["judge", "--url", &judged.url(), "--data", &path("small.json"), "--out", &path("judged")],
    );
    drop(vera);
    command("export, 60,000 contexts", &["export", &path("backup"), &data_dir]);
    command("import, 60,000 contexts", &["import", &path("backup"), "--data-dir", &path("restored")]);
}

/// The same work at 100,000 merchants and at 1,000,000, on merchants drawn from the whole range.
async fn scale() {
    let folder = scratch();
    let (data_dir, mut held) = (format!("--data-dir={}", folder.path().display()), 0);
    let mut vera = Vera::with_demo(&[&data_dir]).await;
    for (offset, merchants) in [100_000, 1_000_000].into_iter().enumerate() {
        println!("\n{merchants} merchants, each with a trigger");
        let started = Instant::now();
        populate(&vera, held..merchants).await;
        println!("pushes a second\t{:.0}", 2.0 * (merchants - held) as f64 / started.elapsed().as_secs_f64());
        println!("memory, peak while loading\t{} MB", memory(&vera, "VmHWM"));
        held = merchants;
        drop(vera);
        vera = start("start-up after kill -9", &data_dir);
        // Lets the store finish compacting what the load left.
        tokio::time::sleep(Duration::from_secs(15)).await;

        let drawn = (0..SAMPLES).map(|sample| sample * (merchants / SAMPLES) + offset);
        let tick = async |number| {
            vera.post("/v1/tick", &json!({"now": NOW, "available_triggers": [format!("t{number}")]})).await.1
        };
        let sent = throughput("ticks a second", drawn, tick).await;
        let reply = async |(index, sent): (usize, &Value)| {
            assert_eq!(vera.post("/v1/reply", &reply_to(&sent["actions"][0], 2, REPLIES[index % 4])).await.0, 200);
        };
        throughput("replies a second", sent.iter().enumerate(), reply).await;
        for page in ["/v1/healthz", "/console", "/console/conversations", "/console/inbox", "/console/playground"] {
            median(page, 100, async |_| assert_eq!(vera.get(page).await.0, 200)).await;
        }
        println!("memory, peak while serving\t{} MB", memory(&vera, "VmHWM"));
    }
}

/// Under the build's folder, not in /tmp, which is often memory: an `fsync` has to reach a disk.
fn scratch() -> TempDir {
    TempDir::new_in(env!("CARGO_TARGET_TMPDIR")).unwrap()
}

/// A merchant and a trigger of their own for each number.
fn cast(number: usize) -> (Value, Value) {
    let (mut merchant, mut trigger) = MOULDS[number % MOULDS.len()].clone();
    (merchant["merchant_id"], trigger["merchant_id"]) = (json!(format!("m{number}")), json!(format!("m{number}")));
    (merchant["performance"]["views"], trigger["id"]) = (json!(500 + number % 9000), json!(format!("t{number}")));
    (merchant, trigger)
}

async fn populate(vera: &Vera, numbers: Range<usize>) {
    let push = async |number| {
        let (merchant, trigger) = cast(number);
        assert_eq!(vera.push("merchant", &format!("m{number}"), 1, &merchant).await.0, 200);
        assert_eq!(vera.push("trigger", &format!("t{number}"), 1, &trigger).await.0, 200);
    };
    stream::iter(numbers).for_each_concurrent(CONNECTIONS, &push).await;
}

fn start(name: &str, data_dir: &str) -> Vera {
    let started = Instant::now();
    let vera = Vera::serve(&[data_dir]);
    report(name, started.elapsed());
    vera
}

fn command(name: &str, args: &[&str]) {
    let started = Instant::now();
    let (code, _, errors) = run(args);
    assert_eq!(code, 0, "{errors}");
    report(name, started.elapsed());
}

async fn median(name: &str, rounds: usize, mut work: impl AsyncFnMut(usize)) {
    let mut times = Vec::new();
    for round in 0..rounds {
        let started = Instant::now();
        work(round).await;
        times.push(started.elapsed());
    }
    times.sort();
    report(name, times[rounds / 2]);
}

async fn throughput<I, T>(name: &str, inputs: impl Iterator<Item = I>, work: impl AsyncFn(I) -> T) -> Vec<T> {
    let started = Instant::now();
    let outputs: Vec<T> = stream::iter(inputs).map(|input| work(input)).buffer_unordered(CONNECTIONS).collect().await;
    println!("{name}\t{:.0}", outputs.len() as f64 / started.elapsed().as_secs_f64());
    outputs
}

fn report(name: &str, time: Duration) {
    println!("{name}\t{:.2} ms", time.as_secs_f64() * 1e3);
}

fn memory(vera: &Vera, field: &str) -> u64 {
    let status = std::fs::read_to_string(format!("/proc/{}/status", vera.process.0.id())).unwrap();
    let line = status.lines().find(|line| line.starts_with(field)).unwrap();
    line.split_whitespace().nth(1).unwrap().parse::<u64>().unwrap() / 1024
}
