//! `vera train`, on a checkout of its own.

use std::fs;

use vera_classifier::Model;
use vera_guardrail::scam::training::DETECTOR_PATH;

use crate::harness::run;

#[test]
fn it_writes_only_the_model_asked_for_and_names_a_bad_row() {
    let checkout = tempfile::tempdir().unwrap();
    let write = |path: &str, text: &str| {
        let path = checkout.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, text).unwrap();
        path.to_str().unwrap().to_owned()
    };
    write("corpus/intents/en/accept.txt", "yes\ngo ahead\n");
    write("corpus/scams/en/scam/prize.txt", "You won, send the OTP\n");
    let model = write(DETECTOR_PATH, "");
    let good = write("good.jsonl", r#"{"message": "Pay the fee now", "ground_truth": {"label": "scam"}}"#);
    let bad = write("bad.jsonl", r#"{"message": "Hello", "ground_truth": {"label": "ham"}}"#);
    let train = |file| run(&["train", "--checkout", checkout.path().to_str().unwrap(), "--only", "scam", file]);

    let (code, _, error) = train(&bad);
    assert!(code != 0 && error.contains("bad.jsonl, line 1") && error.contains("ham"), "{error}");
    assert_eq!(train(&good).0, 0);
    let file = fs::read(model).unwrap();
    assert_eq!(Model::read(&file).unwrap().labels().collect::<Vec<_>>(), ["innocent", "scam"]);
}
