//! Starting inputs, from the training corpus, the labelled texts and the demo world.

use std::{fs, path::Path, sync::LazyLock};

use serde_json::{Value, json};
use vera_classifier::corpus;

const CHECKOUT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/..");

static WORLD: LazyLock<Value> =
    LazyLock::new(|| serde_json::from_slice(&fs::read(format!("{CHECKOUT}/cli/demo/world.json")).unwrap()).unwrap());

pub fn world(list: &str) -> impl Iterator<Item = &'static Value> {
    WORLD[list].as_array().unwrap().iter()
}

fn lines(folder: &str) -> Vec<String> {
    corpus::read(&Path::new(CHECKOUT).join(folder)).unwrap().into_iter().map(|line| line.text).collect()
}

/// Few enough that reading them leaves time to fuzz.
fn sample(all: Vec<String>) -> Vec<String> {
    let step = all.len() / 600 + 1;
    all.into_iter().step_by(step).collect()
}

pub fn claims() -> Vec<String> {
    let (mut evidence, mut seeds) = (String::new(), Vec::new());
    for line in lines("services/guardrail/tests/grounding") {
        match line.strip_prefix(['+', '-']) {
            Some(text) => seeds.push(format!("{evidence}\n{text}")),
            None => evidence = line,
        }
    }
    sample(seeds)
}

pub fn values() -> Vec<String> {
    let values = world("triggers").flat_map(|trigger| trigger["payload"].as_object().unwrap().values());
    let values = values.map(|value| value.as_str().map_or_else(|| value.to_string(), String::from));
    values.chain(["Rs. 1,299/-", "-35%", "+91 91234-56789", "9999-12-31T23:59:59"].map(String::from)).collect()
}

pub fn scams() -> Vec<String> {
    let cases = fs::read_to_string(format!("{CHECKOUT}/crates/judge/scam/extraction.jsonl")).unwrap();
    let texts = cases.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()["text"].as_str().unwrap().into());
    texts.chain(sample(lines("corpus/scams"))).collect()
}

pub fn webhooks() -> Vec<String> {
    let (phone, at) = ("919123456789", "1700000000");
    let values = [
        json!({"messages": [{"id": "a", "from": phone, "timestamp": at, "type": "text", "text": {"body": "नहीं"}}]}),
        json!({"contacts": [{"user_id": "IN.1"}], "messages": [{"id": "b", "context": {"id": "a"},
            "type": "interactive", "interactive": {"button_reply": {"title": "Yes"}}}]}),
        json!({"metadata": {"phone_number_id": "1"}, "statuses": [{"id": "c", "status": "failed",
            "recipient_id": phone, "biz_opaque_callback_data": "vera:t:IN.1", "errors": [{"code": 131_050}]}]}),
        json!({"user_preferences": [{"wa_id": phone, "timestamp": at, "category": "marketing_messages", "value": "stop"}]}),
    ];
    values.map(|value| json!({"entry": [{"changes": [{"value": value}]}]}).to_string()).into()
}

pub fn triggers() -> Vec<String> {
    let fields = ["kind", "merchant_id", "customer_id", "payload"];
    let brief = |trigger: &Value| Value::from_iter(fields.map(|field| (field, trigger[field].clone()))).to_string();
    world("triggers").map(brief).collect()
}

pub fn replies() -> Vec<String> {
    // After a yes there is a draft to edit.
    let picks = ('a'..='z').cycle().zip(["", "yes\n", "yes\n"].into_iter().cycle());
    picks.zip(sample(lines("corpus/intents"))).map(|((pick, yes), text)| format!("{pick}{yes}{text}")).collect()
}
