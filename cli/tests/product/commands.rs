//! `vera demo`, `load` and `compose`.

use serde_json::Value;
use tempfile::TempDir;

use crate::harness::{Vera, command, demo_world, run};

fn saved(folder: &TempDir, world: &Value) -> String {
    let path = folder.path().join("world.json");
    std::fs::write(&path, world.to_string()).unwrap();
    path.display().to_string()
}

#[tokio::test]
async fn the_demo_holds_conversations_and_keeps_serving() {
    let demo = Vera::start(command(&["demo"]));
    assert!(
        demo.printed.matches("\nVera: ").count() >= 12 && !demo.printed.contains("nothing was sent"),
        "{}",
        demo.printed
    );
    assert_eq!(demo.get("/v1/healthz").await.0, 200);
}

#[tokio::test]
async fn load_can_be_repeated_and_replaces_a_changed_context_only_when_told_to() {
    let (vera, folder, mut world) = (Vera::serve(&[]), TempDir::new().unwrap(), demo_world());
    let load =
        |world: &Value, more: &[&str]| run(&[&["load", &saved(&folder, world), "--url", &vera.url()], more].concat());
    for _ in 0..2 {
        assert!(load(&world, &[]).1.starts_with("Loaded 4 categories, 6 merchants, 6 customers"));
    }
    world["merchants"][0]["identity"]["name"] = "Renamed".into();
    let (code, _, errors) = load(&world, &[]);
    assert!(code == 1 && errors.contains("merchant demo_m_neemleaf: the bot holds a newer or different"), "{errors}");
    assert_eq!(load(&world, &["--replace"]).0, 0);
}

#[test]
fn compose_writes_the_same_row_for_each_trigger_every_time() {
    let (folder, world) = (TempDir::new().unwrap(), demo_world());
    let [first, second] = [(); 2].map(|()| run(&["compose", &saved(&folder, &world), "--out", "-"]).1);
    assert_eq!(first, second);
    let rows: Vec<Value> = first.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!(rows.len(), world["triggers"].as_array().unwrap().len());
    let recall = rows.iter().find(|row| row["test_id"] == "demo_recall").unwrap();
    assert!(
        recall["send_as"] == "merchant_on_behalf" && recall["body"].as_str().unwrap().contains("Tanvi"),
        "{recall}"
    );
}
