//! Posts each task to the operator's own systems as it is opened and closed: signed, in order, and at least once.

use std::{sync::Arc, time::Duration};

use reqwest::header::CONTENT_TYPE;
use serde_json::json;
use vera_proto::{Named, Queue, Task, job::Work};
use vera_runtime::{Shutdown, clock};

use super::{
    queue::{self, Next, Pace},
    signature,
};
use crate::{Shared, routes::tasks};

/// The longest pause between tries, in seconds.
const LONGEST_PAUSE: u32 = 900;

pub struct TaskWebhook {
    pub http: reqwest::Client,
    pub url: String,
    pub secret: String,
}

pub fn start(gateway: &Shared, webhook: &Arc<TaskWebhook>, shutdown: &Shutdown) {
    let webhook = webhook.clone();
    let handle = move |gateway: Shared, work| {
        let webhook = webhook.clone();
        async move {
            let Work::Task(task) = work else { return Next::Done };
            webhook.post(task, gateway.settings.deadline()).await
        }
    };
    shutdown.spawn(queue::work(gateway.clone(), Queue::TaskEvents, Pace::default(), shutdown.clone(), handle));
}

impl TaskWebhook {
    async fn post(&self, task: Task, timeout: Duration) -> Next {
        let status = task.status().name();
        let (id, kind) = (format!("{}.{status}", task.id), format!("task.{status}"));
        let body = json!({"id": id, "type": kind, "task": tasks::Task::from(task)}).to_string();
        // The time is signed too, so that a receiver can refuse a recording.
        let now = clock::now().as_second().to_string();
        let signed = signature(&self.secret, &[now.as_bytes(), b".", body.as_bytes()]).unwrap_or_default();
        let request = self.http.post(&self.url).timeout(timeout).header(CONTENT_TYPE, "application/json");
        match request.header("x-vera-timestamp", now).header("x-vera-signature", signed).body(body).send().await {
            Ok(answer) if answer.status().is_success() => return Next::Done,
            Ok(answer) => tracing::warn!(status = answer.status().as_u16(), "the task webhook refused an event"),
            // Its address may hold a secret.
            Err(error) => tracing::warn!(error = ?error.without_url(), "could not reach the task webhook"),
        }
        Next::Failed(LONGEST_PAUSE)
    }
}
