//! The work that conversations leave for people.

use axum::extract::State;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use vera_proto::{CloseTaskRequest, ListTasksRequest, Named, Queue};

use super::views::Whose;
use crate::{
    Gateway, Shared,
    error::ApiError,
    extract::{self, Body, Path, Query, Time},
};

const PAGE: u32 = 100;

#[derive(Default, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(default)]
pub struct Filter {
    /// List the closed tasks, not the open ones.
    closed: bool,
    /// The `next` of the previous page.
    after: String,
}

#[derive(Serialize, ToSchema)]
pub struct Tasks {
    tasks: Vec<Task>,
    /// Null on the last page.
    next: Option<String>,
}

#[derive(Serialize, ToSchema)]
pub struct Task {
    id: String,
    /// "publish", "book", "order", "renew", "call_back" or "handoff".
    kind: String,
    detail: String,
    urgent: bool,
    slot: Option<String>,
    /// "open", "done" or "cancelled".
    status: String,
    created_at: Time,
    #[serde(flatten)]
    whose: Whose,
}

#[derive(Default, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Closing {
    /// The work will not be done. A booking's slot is freed.
    cancelled: bool,
}

/// List tasks, newest first
///
/// Open tasks that are urgent come before the rest.
#[utoipa::path(get, path = "/v1/tasks", params(Filter), responses((status = 200, body = Tasks)))]
pub async fn list(State(gateway): State<Shared>, Query(filter): Query<Filter>) -> Result<axum::Json<Tasks>, ApiError> {
    let request = ListTasksRequest { closed: filter.closed, after: filter.after, limit: PAGE };
    let tasks = gateway.services.context.list_tasks(request).await?.into_inner().tasks;
    let next = tasks.get(PAGE as usize - 1).map(|last| last.id.clone());
    Ok(axum::Json(Tasks { tasks: tasks.into_iter().map(Task::from).collect(), next }))
}

/// Close a task
///
/// Until then, Vera says that the work was requested, never that it is done.
#[utoipa::path(
    post,
    path = "/v1/tasks/{id}/close",
    params(("id" = String, Path)),
    request_body = Option<Closing>,
    responses((status = 200, body = Task)),
)]
pub async fn close(
    State(gateway): State<Shared>,
    Path(id): Path<String>,
    Body(body): Body,
) -> Result<axum::Json<Task>, ApiError> {
    let Closing { cancelled } = if body.is_empty() { Closing::default() } else { extract::parse(&body)? };
    Ok(axum::Json(gateway.close_task(id, cancelled).await?.into()))
}

impl Gateway {
    pub(crate) async fn close_task(&self, id: String, cancelled: bool) -> Result<vera_proto::Task, ApiError> {
        let announce = self.settings.connections.announces();
        let task = self.services.context.close_task(CloseTaskRequest { id, cancelled, announce }).await?;
        self.settings.connections.wake(Queue::TaskEvents, announce);
        Ok(task.into_inner())
    }
}

impl From<vera_proto::Task> for Task {
    fn from(task: vera_proto::Task) -> Self {
        let (status, request) = (task.status().name(), task.request.unwrap_or_default());
        Self {
            id: task.id,
            kind: request.kind().name(),
            detail: request.detail,
            urgent: request.urgent,
            slot: request.slot.map(|slot| slot.label),
            status,
            created_at: Time(task.created_at),
            whose: task.conversation.into(),
        }
    }
}
