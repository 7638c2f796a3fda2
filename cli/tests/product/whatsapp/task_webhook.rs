//! Tasks posted to the operator's own systems.

use serde_json::json;
use wiremock::{Mock, MockServer, ResponseTemplate, matchers::path};

use super::{meta::sign, *};

#[tokio::test]
async fn each_event_arrives_signed_and_in_order_despite_a_refusal_and_a_kill() {
    let (receiver, folder) = (MockServer::start().await, tempfile::tempdir().unwrap());
    let start = || {
        let mut command = command(&["serve", "--deadline-seconds=4", "--task-webhook-secret=between-us"]);
        command.env("VERA_TASK_WEBHOOK_URL", receiver.uri() + "/tasks").env("VERA_DATA_DIR", folder.path());
        command.env("NO_PROXY", "127.0.0.1");
        Vera::start(command)
    };
    let vera = start();
    vera.load_demo().await;
    let action = vera.open("demo_recall").await;
    vera.reply(&action, 2, "1").await;
    vera.reply(&action, 3, "sorry, make it 2").await;
    let booking = vera.get("/v1/tasks").await.1["tasks"][0].clone();
    vera.post(&format!("/v1/tasks/{}/close", text(&booking["id"])), &json!({})).await;
    // Until a mock is mounted, the receiver answers 404.
    metric(&vera, r#"vera_jobs_total{queue="task_events",outcome="failed"}"#).await;
    drop(vera);

    receiver.reset().await;
    Mock::given(path("/tasks")).respond_with(ResponseTemplate::new(204)).mount(&receiver).await;
    let _vera = start();
    let posts =
        eventually("four events", async || receiver.received_requests().await.filter(|posts| posts.len() >= 4)).await;
    let mut events: Vec<Value> = Vec::new();
    for post in posts {
        let (header, body) = (|name| post.headers[name].to_str().unwrap(), str::from_utf8(&post.body).unwrap());
        assert_eq!(header("x-vera-signature"), sign("between-us", &format!("{}.{body}", header("x-vera-timestamp"))));
        events.push(serde_json::from_str(body).unwrap());
    }
    let (kept, replaced): (Vec<_>, Vec<_>) = events.iter().partition(|event| event["task"]["id"] == booking["id"]);
    let types = |events: &[&Value]| events.iter().map(|event| text(&event["type"])).collect::<Vec<_>>();
    assert_eq!([types(&replaced), types(&kept)], [["task.open", "task.cancelled"], ["task.open", "task.done"]]);
    assert_eq!(kept[0]["task"], booking);
}
