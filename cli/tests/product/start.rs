//! Settings, and starting and stopping.

use crate::harness::{Vera, command, free_port, run};

#[test]
fn every_bad_setting_is_named_at_once() {
    let (code, _, errors) = run(&[
        "serve",
        "--listen=0.0.0.0:8080",
        "--deadline-seconds=soon",
        "--retention-days=forever",
        "--redis-url=localhost",
    ]);
    assert_eq!(code, 2);
    for flag in ["--api-key", "--deadline-seconds", "--retention-days", "--redis-url"] {
        assert!(errors.contains(flag), "{flag} is not in: {errors}");
    }
}

#[test]
fn a_service_off_loopback_needs_the_token() {
    let (code, _, errors) = run(&["composer", "--listen=0.0.0.0:0"]);
    assert!(code == 2 && errors.contains("--service-token"), "{errors}");
}

#[test]
fn the_challenge_refuses_a_real_store() {
    let (code, _, errors) = run(&["serve", "--challenge", &format!("--redis-url=redis://127.0.0.1:{}", free_port())]);
    assert!(code == 2 && errors.contains("refuses --redis-url"), "{errors}");
}

#[test]
fn a_second_vera_cannot_open_the_same_folder() {
    let folder = tempfile::tempdir().unwrap();
    let data_dir = format!("--data-dir={}", folder.path().display());
    let _first = Vera::serve(&[&data_dir]);
    let (code, _, errors) = run(&["serve", "--listen=127.0.0.1:0", &data_dir]);
    assert!(code == 1 && errors.contains("another Vera is using it"), "{errors}");
}

#[tokio::test]
async fn an_empty_variable_is_unset_and_a_switch_takes_1() {
    let mut serve = command(&["serve"]);
    serve.envs([("VERA_CHALLENGE", "1"), ("VERA_REDIS_URL", ""), ("VERA_DEADLINE_SECONDS", "")]);
    assert_eq!(Vera::start(serve).get("/v1/tasks").await.0, 404);
}
