//! What a copywriter can do with a folder of files, and what they are told when they slip.

use std::{collections::HashSet, error::Error};

use serde_json::json;
use tempfile::TempDir;
use vera_composer::Settings;

use crate::scene::{Scene, composer};

const LIFT: &str = r#"
version = 4

[fields]
floor = { number = ["floor", "level"] }

[playbook.lift]
kinds = ["lift_*"]
angles = ["plain_post"]

[[playbook.lift.lead]]
when = "floor>1"
why = "The lift is out."
all = "the lift to floor {floor} is out[ in {locality}][ since {event_date}]."
"#;

fn folder(content: &str) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("mine.toml"), content).unwrap();
    folder
}

fn overriding(folder: &TempDir) -> Settings {
    Settings { playbooks: Some(folder.path().into()), ..Settings::default() }
}

#[test]
fn a_folder_adds_a_playbook_and_replaces_a_line() {
    let folder = folder(&format!("{LIFT}\n[[line.reader]]\nall = \"friend\"\n"));
    let opening =
        Scene::owner("lift_broken", json!({"level": "3"})).opening_from(&composer(&overriding(&folder)).unwrap());
    let draft = &opening.drafts[0];
    assert!(draft.body.contains(" friend, the lift to floor 3 is out in College Road. "), "{}", draft.body);
    assert_eq!(draft.author.as_ref().unwrap().version, "mine@4");
    assert_eq!(draft.evidence[0].source, "trigger.payload.level");
    let built_in = Scene::owner("perf_dip", json!({})).opening_from(&composer(&overriding(&folder)).unwrap());
    assert_eq!(built_in.drafts[0].author.as_ref().unwrap().version, "performance@5+mine@4");
}

#[test]
fn a_folder_adds_a_role_and_its_playbook_comes_before_the_built_in_ones() {
    let folder = folder(
        r#"
        version = 1
        given = ["type", "label"]
        roles = { bank = "type=text label=bank|lender" }

        [playbook.my_payout]
        kinds = ["*"]
        when = "kind=payout"
        reads = ["bank", "sum"]
        angles = ["next_steps"]
        lead = [{ why = "Names the bank.", all = "{bank} is sitting on {sum}.{@rest}" }]
        "#,
    );
    let payload = json!({"bank_name": "Ganga Bank", "net_inr": 640, "retry_on": "2026-06-09"});
    let opening = Scene::owner("payout_failed", payload).opening_from(&composer(&overriding(&folder)).unwrap());
    let body = &opening.drafts[0].body;
    assert!(body.contains("Ganga Bank is sitting on ₹640. The next try is on 9 Jun."), "{body}");
}

#[test]
fn a_mistake_is_refused_at_start_with_its_file_and_cause() {
    let template = |text: &str| {
        let head =
            "version = 1\ngiven = [\"message\"]\n[template.t]\nask = \"a\"\ncta = \"none\"\ncategory = \"utility\"";
        format!("{head}\nsample = [\"a\", \"b\", \"c\"]\nen = \"{text}\"\nhinglish = \"{text}\"\nhi = \"{text}\"")
    };
    let mistakes = [
        (LIFT.replace("{locality}", "{localty}"), "playbook `lift`: there is no fact `localty`"),
        (LIFT.replace("{locality}]", "{locality}"), "`[` is never closed"),
        (LIFT.replace("all =", "en ="), "has no `hinglish` wording"),
        (LIFT.replace("plain_post", "nope"), "there is no angle `nope`"),
        (LIFT.replace("angles =", "reads = [\"nope\"]\nangles ="), "there is no role `nope`"),
        (LIFT.replace("floor>1", "floor>high"), "must compare with a number"),
        (LIFT.replace("why =", "wy ="), "line 13: unknown field `wy`"),
        ("version = 1\n[[line.a]]\nall = \"{@b}\"\n[[line.b]]\nall = \"[{@a}]\"".into(), "uses itself"),
        ("version = 1\n[phrasebook]\n\"buy *\" = [\"$2 lijiye\", \"$1 लीजिए\"]".into(), "must come back once"),
        (template("{message} is all there is"), "must begin and end with fixed words"),
        (template("Hi there, my friend {name} {message} and so goodbye"), "side by side"),
        (template("Hi {message} bye"), "more than two fixed words"),
    ];
    for (content, cause) in mistakes {
        let error = composer(&overriding(&folder(&content))).err().expect(cause).source().unwrap().to_string();
        assert!(error.contains("mine.toml") && error.contains(cause), "{error}");
    }
}

#[test]
fn an_experiment_splits_merchants_stably_by_its_share() {
    let folder = folder(LIFT);
    let in_experiment = |share: f64| -> HashSet<u32> {
        let settings =
            Settings { experiment: Some(folder.path().into()), experiment_share: share, ..Settings::default() };
        let composer = composer(&settings).unwrap();
        let is_in = |merchant: &u32| {
            let mut scene = Scene::owner("lift_broken", json!({"floor": 2}));
            scene.case.recipient.as_mut().unwrap().merchant_id = format!("m{merchant}");
            let draft = scene.opening_from(&composer).drafts.remove(0);
            let is_in = draft.author.unwrap().arm != "control";
            assert_eq!(is_in, draft.body.contains("lift to floor"));
            is_in
        };
        (0..300).filter(is_in).collect()
    };
    let (few, more) = (in_experiment(0.2), in_experiment(0.5));
    assert!((35..85).contains(&few.len()) && (120..180).contains(&more.len()), "{} and {}", few.len(), more.len());
    assert!(few.is_subset(&more));
}

#[test]
fn an_experiment_may_not_change_an_approved_template() {
    let text = "Hi there, {message} That is all.";
    let head = "version = 1\ngiven = [\"message\"]\n[template.verify]\nask = \"verify\"\ncta = \"none\"\ncategory = \"utility\"";
    let folder = folder(&format!(
        "{head}\nsample = [\"a\", \"b\", \"c\"]\nen = \"{text}\"\nhinglish = \"{text}\"\nhi = \"{text}\""
    ));
    let error = composer(&Settings { experiment: Some(folder.path().into()), ..Settings::default() }).err().unwrap();
    assert!(error.source().unwrap().to_string().contains("give it a new name"), "{error}");
}

#[test]
fn every_exported_template_has_a_sample_for_each_variable() {
    for template in vera_composer::templates(&Settings::default()).unwrap() {
        let body = &template["components"][0];
        let samples = body["example"]["body_text"][0].as_array().unwrap();
        assert_eq!(samples.len(), body["text"].as_str().unwrap().matches("{{").count(), "{template}");
        assert!(["MARKETING", "UTILITY"].contains(&template["category"].as_str().unwrap()));
    }
}

#[test]
fn a_file_may_spell_kinds_and_fields_as_the_sender_does() {
    let theirs = LIFT.replace("lift_*", "LiftTxn*").replace(r#"["floor", "level"]"#, r#"["currFloor"]"#);
    let scene = Scene::owner("lift_transaction_stuck", json!({"current_floor": 3}));
    let opening = scene.opening_from(&composer(&overriding(&folder(&theirs))).unwrap());
    assert!(opening.drafts[0].body.contains("the lift to floor 3 is out"), "{opening:?}");
}

#[test]
fn no_built_in_file_replaces_a_name_from_another() {
    let mut names = HashSet::new();
    let folders = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/wording")).unwrap();
    for file in folders.flat_map(|folder| std::fs::read_dir(folder.unwrap().path()).unwrap()) {
        let path = file.unwrap().path();
        let sections: toml::Table = toml::from_str(&std::fs::read_to_string(&path).unwrap()).unwrap();
        for (section, entries) in sections.iter().filter(|(section, _)| *section != "fields") {
            for name in entries.as_table().into_iter().flat_map(toml::Table::keys) {
                assert!(names.insert(format!("{section}.{name}")), "{section} `{name}` again in {}", path.display());
            }
        }
    }
}
