//! `vera train`, on a checkout of its own.

use std::{fs, path::Path};

use vera_classifier::{Model, language};
use vera_composer::understanding;
use vera_guardrail::scam::training::{DETECTOR_PATH, TYPES_PATH};

use crate::harness::run;

fn write(checkout: &Path, path: &str, text: &str) -> String {
    let path = checkout.join(path);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(&path, text).unwrap();
    path.to_str().unwrap().to_owned()
}

#[test]
fn each_model_takes_its_labels_from_the_corpus() {
    let checkout = tempfile::tempdir().unwrap();
    let write = |path, text| write(checkout.path(), path, text);
    write("corpus/intents/en/accept.txt", "yes\ngo ahead\n");
    write("corpus/intents/hinglish/decline.txt", "nahi chahiye\nrehne do\n");
    write("corpus/scams/en/scam/prize.txt", "You won, send the OTP\n");
    write("corpus/scams/en/scam/kyc.txt", "Update your KYC or be blocked\n");
    let models = [
        (understanding::MODEL_PATH, ["accept", "decline"]),
        (language::MODEL_PATH, ["en", "hinglish"]),
        (TYPES_PATH, ["kyc", "prize"]),
        (DETECTOR_PATH, ["innocent", "scam"]),
    ]
    .map(|(path, labels)| (write(path, ""), labels));

    let (code, _, error) = run(&["train", "--checkout", checkout.path().to_str().unwrap()]);
    assert_eq!(code, 0, "{error}");
    for (path, labels) in models {
        assert_eq!(Model::read(&fs::read(path).unwrap()).unwrap().labels().collect::<Vec<_>>(), labels);
    }
}

#[test]
fn it_writes_only_the_model_asked_for_and_names_a_bad_row() {
    let checkout = tempfile::tempdir().unwrap();
    let write = |path, text| write(checkout.path(), path, text);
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
