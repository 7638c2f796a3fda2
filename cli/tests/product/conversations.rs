//! Plays the scripts in `tests/conversations`. Run with `--nocapture` to read the transcripts.
//!
//! ```text
//! == A title: demo_renewal                 a trigger to open with, or a merchant who writes first
//! > how much is it?                        what they write
//! < send question +handoff: ₹5,400; !YES   the action, then perhaps the intent, the task, and words to find or not
//! ```
//!
//! In every conversation no body repeats, no draft is blocked, and no task is opened but those named.

use serde_json::{Value, json};

use crate::harness::Vera;

#[tokio::test]
async fn scripted_conversations_go_as_written() {
    let (vera, mut faults, mut played) = (Vera::serve(&[]), Vec::new(), 0);
    for file in std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/conversations")).unwrap() {
        for script in std::fs::read_to_string(file.unwrap().path()).unwrap().split("== ").skip(1) {
            assert_eq!(vera.post("/v1/teardown", &json!({})).await.0, 200);
            vera.load_demo().await;
            faults.extend(play(&vera, script).await);
            played += 1;
        }
    }
    assert!(played > 30, "only {played} scripts were found");
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[expect(clippy::print_stdout, reason = "the transcript is for reading")]
async fn play(vera: &Vera, script: &str) -> Vec<String> {
    let lines: Vec<&str> = script.lines().filter(|line| !line.is_empty()).collect();
    let (title, start) = lines[0].rsplit_once(": ").unwrap();
    let opener = match start.starts_with("demo_m_") {
        true => json!({"conversation_id": "theirs", "merchant_id": start, "body": ""}),
        false => vera.open(start).await,
    };
    let mut bodies = vec![opener["body"].as_str().unwrap().to_owned()];
    println!("\n== {title}\n< {}", bodies[0]);
    let mut faults = Vec::new();
    for (number, exchange) in (2..).zip(lines[1..].chunks(2)) {
        let message = exchange[0].strip_prefix("> ").unwrap();
        let answer = vera.reply(&opener, number, message).await;
        let text = answer["body"].as_str().or(answer["rationale"].as_str()).unwrap().to_owned();
        println!("> {message}\n< {text}");
        let turn = latest_turn(vera, &opener).await;
        let mut found = unmet(exchange[1].strip_prefix("< ").unwrap(), &turn, task_of(vera, &turn).await, &text);
        if turn["blocked"].as_array().is_some_and(|flags| !flags.is_empty()) {
            found.push(format!("blocked: {}", turn["blocked"]));
        }
        if answer["action"] == "send" {
            found.extend(bodies.contains(&text).then(|| "repeated".to_owned()));
            bodies.push(text);
        }
        faults.extend(found.into_iter().map(|fault| format!("{title}, after \"{message}\": {fault}")));
    }
    faults
}

async fn latest_turn(vera: &Vera, opener: &Value) -> Value {
    let (_, conversation) =
        vera.get(&format!("/v1/conversations/{}", opener["conversation_id"].as_str().unwrap())).await;
    conversation["turns"].as_array().unwrap().last().unwrap().clone()
}

/// As a script writes it: "+book", or "+urgent".
async fn task_of(vera: &Vera, turn: &Value) -> Option<String> {
    let (_, open) = vera.get("/v1/tasks").await;
    let task = open["tasks"].as_array().unwrap().iter().find(|task| task["id"] == turn["task_id"])?;
    Some(format!("+{}", if task["urgent"] == true { "urgent" } else { task["kind"].as_str().unwrap() }))
}

fn unmet(expected: &str, turn: &Value, task: Option<String>, text: &str) -> Vec<String> {
    let (labels, phrases) = expected.split_once(": ").unwrap_or((expected, ""));
    let actual = [turn["action"].as_str(), turn["intent"].as_str(), task.as_deref()];
    let wrong = labels.split(' ').filter(|label| !actual.contains(&Some(label)));
    let mut faults: Vec<String> = wrong.map(|label| format!("expected {label}, got {actual:?}")).collect();
    faults.extend(task.iter().filter(|task| !labels.contains(*task)).map(|task| format!("unexpected {task}")));
    for phrase in phrases.split("; ").filter(|phrase| !phrase.is_empty()) {
        if text.to_lowercase().contains(&phrase.trim_start_matches('!').to_lowercase()) == phrase.starts_with('!') {
            faults.push(format!("expected {phrase} in: {text}"));
        }
    }
    faults
}
