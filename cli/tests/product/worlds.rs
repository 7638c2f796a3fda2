//! Worlds of other trades, new kinds and damaged fields, against their model-labelled expectations.

use serde_json::Value;

use crate::harness::{NOW, run};

const WORLDS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/worlds");

#[test]
fn every_trigger_of_each_world_is_sent_with_its_key_facts_or_held_back() {
    for world in ["services", "trades", "unseen"] {
        let expected: Value =
            serde_json::from_slice(&std::fs::read(format!("{WORLDS}/{world}.expect.json")).unwrap()).unwrap();
        let (_, rows, errors) = run(&["compose", &format!("{WORLDS}/{world}.json"), "--now", NOW, "--out", "-"]);
        assert_eq!(rows.lines().count(), 50, "{errors}");
        for row in rows.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()) {
            let (expected, body) =
                (&expected[row["trigger_id"].as_str().unwrap()], row["body"].as_str().unwrap().to_lowercase());
            let says = |phrase: &Value| body.contains(&phrase.as_str().unwrap().to_lowercase());
            let listed = |field: &str| expected[field].as_array().into_iter().flatten();
            let as_expected = match expected["send"].as_bool() {
                Some(true) => {
                    !body.is_empty() && listed("must_mention").all(|ways| ways.as_array().unwrap().iter().any(says))
                }
                Some(false) => row["send_as"] != "merchant_on_behalf",
                None => true,
            };
            assert!(as_expected && !listed("must_not").any(says), "{row} against {expected}");
        }
    }
}
