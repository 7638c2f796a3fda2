//! `vera judge` and `vera eval` on Vera herself.

use std::{fs, path::Path};

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::harness::{Vera, free_port, run};

/// Says that calls fell, but no longer by how much.
pub const VAGUE_PLAYBOOK: &str = r#"
version = 2
[[line.fell]]
en = "things are a little slow"
hinglish = "kaam thoda dheema hai"
hi = "काम थोड़ा धीमा है"
"#;

pub fn inside(folder: &TempDir, name: &str) -> String {
    folder.path().join(name).to_str().unwrap().to_owned()
}

pub fn write(folder: &TempDir, name: &str, content: &str) -> String {
    let path = inside(folder, name);
    fs::create_dir_all(Path::new(&path).parent().unwrap()).unwrap();
    fs::write(&path, content).unwrap();
    path
}

#[test]
fn the_judge_finds_no_fault_in_vera_and_can_run_twice() {
    let (vera, scratch) = (Vera::serve(&[]), TempDir::new().unwrap());
    for seed in ["1", "2"] {
        let out = inside(&scratch, seed);
        let (code, printed, errors) = run(&["judge", "--url", &vera.url(), "--out", &out, "--seed", seed, "--strict"]);
        assert_eq!(code, 0, "{printed}{errors}");
        assert!(printed.contains("Replays without a fault: 3 of 3"), "{printed}");
        assert_eq!(printed.contains("already held"), seed == "2");
    }
}

#[test]
fn the_judge_says_why_it_cannot_start() {
    let (url, scratch) = (format!("http://127.0.0.1:{}", free_port()), TempDir::new().unwrap());
    let (code, _, errors) = run(&["judge", "--url", &url, "--out", &inside(&scratch, "out")]);
    assert!(code == 1 && errors.contains("the warm-up failed at /v1/healthz: could not reach"), "{errors}");
}

#[test]
fn the_golden_set_passes_and_a_worsened_playbook_fails_it() {
    let scratch = TempDir::new().unwrap();
    let (before, after) = (inside(&scratch, "before"), inside(&scratch, "after"));
    let (code, printed, errors) = run(&["eval", "--out", &before]);
    assert_eq!(code, 0, "{printed}{errors}");

    write(&scratch, "vague/dips.toml", VAGUE_PLAYBOOK);
    let worsened = ["eval", "--playbooks", &inside(&scratch, "vague"), "--kind", "perf_dip", "--out", &after];
    let (code, printed, _) = run(&worsened);
    assert!(code == 1 && printed.contains(r#"FAIL dip_in_calls: lacks "38%""#), "{printed}");
    let (code, printed, _) = run(&[&worsened[..], &["--min-pass-rate", "0", "--compare", &before]].concat());
    assert!(code == 1 && printed.contains("broken dip_in_calls"), "{printed}");
}

#[test]
fn a_data_set_of_ones_own_is_run_and_its_text_stays_text() {
    let scratch = TempDir::new().unwrap();
    let merchant = json!({"merchant_id": "m", "identity": {"name": "Kite Works", "languages": ["en"]}});
    let trigger = json!({"kind": "perf_dip", "merchant_id": "m", "payload": {"metric": "calls", "delta_pct": -0.45}});
    let case = json!({"case": "<img src=x>", "trigger": trigger, "facts": ["45%"], "replies": [{"say": "<script>"}]});
    let set = write(&scratch, "set.jsonl", &format!("\u{feff}{{\"slug\":\"kites\"}}\r\n{merchant}\r\n\r\n{case}\r\n"));
    let (code, printed, errors) = run(&["eval", "--dataset", &set, "--out", &inside(&scratch, "out")]);
    assert!(code == 0 && printed.contains("1 of 1 cases pass"), "{printed}{errors}");
    let page = fs::read_to_string(scratch.path().join("out/scorecard.html")).unwrap();
    assert!(page.contains("img src=x") && !page.contains("<img") && !page.contains("<script"));

    let set = write(&scratch, "bad.jsonl", &format!("{merchant}\n{}", json!({"case": "a", "trigger": "gone"})));
    let (code, _, errors) = run(&["eval", "--dataset", &set]);
    assert!(code == 1 && errors.contains("bad.jsonl, line 2: case `a`: there is no trigger `gone`"), "{errors}");
}

#[tokio::test]
async fn evaluating_a_running_bot_sends_nothing_and_adds_its_contexts_only_once() {
    let (vera, scratch) = (Vera::with_demo(&[]).await, TempDir::new().unwrap());
    let mut counts = Vec::<Value>::new();
    for _ in 0..2 {
        let (code, printed, errors) = run(&["eval", "--url", &vera.url(), "--out", &inside(&scratch, "out")]);
        assert_eq!(code, 0, "{printed}{errors}");
        counts.push(vera.get("/v1/healthz").await.1["contexts_loaded"].take());
    }
    assert_eq!(counts[0], counts[1]);
    assert_eq!(vera.get("/v1/experiments").await.1, json!({"arms": []}));
    assert_eq!(vera.get("/v1/tasks").await.1["tasks"], json!([]));
    assert_eq!(vera.push("category", "florists", 1, &json!({"slug": "florists"})).await.0, 200);
}
