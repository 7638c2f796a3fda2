//! What was acknowledged stays: across a crash, a full disk, a backup and retention.

use std::{path::Path, process::Command};

use serde_json::json;
use tempfile::TempDir;
use vera_context::{Context, Settings, store::Store};
use vera_proto::{Nothing, context_service_server::ContextService};

use crate::{
    harness::{Vera, run},
    redis::Redis,
};

fn data_dir(folder: &Path) -> String {
    format!("--data-dir={}", folder.display())
}

/// Leaves contexts, a used suppression key and an opt-out behind, then dies as by `kill -9`.
async fn live_and_die(store: &str) {
    let vera = Vera::with_demo(&[store]).await;
    vera.open("demo_dip").await;
    vera.reply(&vera.open("demo_competitor").await, 2, "STOP").await;
}

async fn assert_remembered(store: &str) {
    let vera = Vera::serve(&[store]);
    assert_eq!(vera.get("/v1/healthz").await.1["contexts_loaded"]["merchant"], 6);
    assert_eq!(vera.skip_reason("demo_dip").await, "already_sent");
    assert_eq!(vera.skip_reason("demo_research").await, "opted_out");
    vera.open("demo_renewal").await;
}

#[tokio::test]
async fn the_embedded_store_survives_kill_9() {
    let folder = TempDir::new().unwrap();
    live_and_die(&data_dir(folder.path())).await;
    assert_remembered(&data_dir(folder.path())).await;
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn redis_survives_kill_9() {
    let mut redis = Redis::start(&[]);
    live_and_die(&redis.flag()).await;
    redis.restart();
    assert_remembered(&redis.flag()).await;
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn state_moves_whole_to_a_redis_cluster_and_back() {
    let (folder, cluster) = (TempDir::new().unwrap(), Redis::cluster());
    let [first, second] = ["first", "second"].map(|name| folder.path().join(name).display().to_string());
    let [from, to] = ["from", "to"].map(|name| data_dir(&folder.path().join(name)));
    live_and_die(&from).await;
    let redis = cluster[0].flag();
    for args in
        [["export", &first, &from], ["import", &first, &redis], ["export", &second, &redis], ["import", &second, &to]]
    {
        assert_eq!(run(&args).0, 0, "{args:?}");
    }
    assert!(std::fs::read(first).unwrap() == std::fs::read(second).unwrap());
    assert_remembered(&redis).await;
    assert_remembered(&to).await;
}

#[tokio::test]
async fn only_a_whole_backup_is_imported_and_only_into_an_empty_store() {
    let folder = TempDir::new().unwrap();
    let [from, to] = ["from", "to"].map(|name| data_dir(&folder.path().join(name)));
    let file = folder.path().join("backup").display().to_string();
    assert!(run(&["export", &file, &from]).2.contains("there is no data folder"));
    live_and_die(&from).await;
    run(&["export", &file, &from]);
    assert!(run(&["import", &file, &from]).2.contains("already holds data"));

    let whole = std::fs::read(&file).unwrap();
    let renamed = whole.iter().map(|byte| if *byte == b'Q' { b'X' } else { *byte }).chain([0]).collect::<Vec<_>>();
    let (half, twice) = (&whole[..whole.len() / 2], whole.repeat(2));
    for (bytes, cause) in [(half, "cut short"), (&renamed, "the backup is"), (&twice, "goes on"), (b"{}", "not a file")]
    {
        std::fs::write(&file, bytes).unwrap();
        assert!(run(&["import", &file, &to]).2.contains(cause), "{cause}");
    }
    std::fs::write(&file, whole).unwrap();
    assert_eq!(run(&["import", &file, &to]).0, 0);
    assert_remembered(&to).await;
}

#[tokio::test]
async fn retention_drops_conversations_but_never_an_opt_out_or_a_used_key() {
    let folder = TempDir::new().unwrap();
    live_and_die(&data_dir(folder.path())).await;
    for (retention_days, swept) in [(1, 0), (0, 2)] {
        let context =
            Context::new(Store::on_disk(folder.path()).unwrap(), &Settings { retention_days, no_frequency_cap: false });
        let erased = ContextService::sweep(&context, tonic::Request::new(Nothing {})).await.unwrap();
        assert_eq!(erased.get_ref().conversations, swept);
    }
    Vera::with_demo(&[&data_dir(folder.path())]).await;
    assert_remembered(&data_dir(folder.path())).await;
}

#[tokio::test]
#[ignore = "needs root, to mount a small disk"]
async fn a_full_disk_refuses_writes_and_loses_nothing() {
    let disk = SmallDisk::mount();
    let store = data_dir(&disk.0.path().join("data"));
    live_and_die(&store).await;
    let vera = Vera::serve(&[&store]);
    let mut accepted = 0;
    let refusal = loop {
        let noise: String = std::iter::repeat_with(fastrand::alphanumeric).take(100_000).collect();
        match vera.push("category", &accepted.to_string(), 1, &json!({"noise": noise})).await {
            (200, _) => accepted += 1,
            refusal => break refusal,
        }
    };
    assert!(refusal.0 == 503 && refusal.1["error"]["message"].as_str().unwrap().contains("full"), "{refusal:?}");
    drop(vera);

    disk.run("mount", &["-o", "remount,size=64m"]);
    assert_eq!(Vera::serve(&[&store]).get("/v1/healthz").await.1["contexts_loaded"]["category"], 4 + accepted);
    assert_remembered(&store).await;
}

struct SmallDisk(TempDir);

impl SmallDisk {
    fn mount() -> Self {
        let disk = Self(TempDir::new().unwrap());
        disk.run("mount", &["-t", "tmpfs", "-o", "size=2m", "tmpfs"]);
        disk
    }

    fn run(&self, program: &str, args: &[&str]) {
        assert!(Command::new(program).args(args).arg(self.0.path()).status().unwrap().success());
    }
}

impl Drop for SmallDisk {
    fn drop(&mut self) {
        self.run("umount", &["--lazy"]);
    }
}

/// The folder was written by the first version, and must never be regenerated.
#[tokio::test]
async fn a_data_folder_of_format_1_opens_whole() {
    let folder = TempDir::new().unwrap();
    let stored = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/formats/1/.");
    assert!(Command::new("cp").args(["-R", stored]).arg(folder.path()).status().unwrap().success());
    assert_remembered(&data_dir(folder.path())).await;

    let vera = Vera::serve(&[&data_dir(folder.path())]);
    let turn = &vera.get("/v1/conversations/booking").await.1["turns"][0];
    assert_eq!((&turn["message"], &turn["intent"]), (&json!("1"), &json!("slot_pick")));
    assert_eq!(vera.get("/v1/tasks").await.1["tasks"][0]["id"], turn["task_id"]);
    assert!(vera.get("/api/v1/identifiers").await.1.to_string().contains("claim.now@ybl"));
}
