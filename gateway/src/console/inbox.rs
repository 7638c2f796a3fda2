//! The tasks and handoffs that wait for a person.

use askama::Template;
use axum::{extract::State, response::Redirect};
use serde::Deserialize;
use vera_proto::{Listed, Party, Row, Task, TaskKind, TaskStatus};

use super::{
    conversations::Which,
    lists::{Browsing, Choice, Controls},
    page::{Form, Frame, Page, back_to, render},
    words::{self, Badge, Who, badge},
};
use crate::{Shared, error::ApiError, extract::Query};

pub const LIST: &str = "/console/inbox";
pub const CHOICES: [Choice; 2] = [("Open", "", Listed::OpenTasks), ("Closed", "closed", Listed::ClosedTasks)];

/// A task, as it is shown.
pub struct Job {
    pub id: String,
    /// The address of its conversation.
    pub href: String,
    pub who: Who,
    pub detail: String,
    pub when: String,
    pub badges: Vec<Badge>,
    pub open: bool,
    pub urgent: bool,
    /// They are waiting to hear from a person.
    pub handoff: bool,
}

impl Job {
    pub fn new(task: Task, party: &Party) -> Self {
        let (status, request) = (task.status(), task.request.unwrap_or_default());
        let (open, handoff) =
            (status == TaskStatus::Open, matches!(request.kind(), TaskKind::Handoff | TaskKind::CallBack));
        let standing = match status {
            TaskStatus::Open => request.urgent.then(|| badge("Urgent", "bad")),
            TaskStatus::Done => Some(badge("Done", "good")),
            TaskStatus::Cancelled => Some(badge("Cancelled", "plain")),
        };
        let kind = badge(words::task_kind(request.kind()), if handoff { "warn" } else { "info" });
        let slot = request.slot.map(|slot| badge(slot.label, "plain"));
        Self {
            id: task.id,
            href: Which::of(task.conversation.as_ref()).address(""),
            who: Who::of(party),
            detail: request.detail,
            when: words::moment(&task.created_at),
            badges: [standing, Some(kind), slot].into_iter().flatten().collect(),
            open,
            urgent: open && request.urgent,
            handoff,
        }
    }

    pub fn from_row(row: Row) -> Self {
        Self::new(row.task.unwrap_or_default(), &row.party.unwrap_or_default())
    }
}

#[derive(Template)]
#[template(path = "inbox.html")]
struct InboxPage {
    frame: Frame,
    jobs: Vec<Job>,
    controls: Controls,
}

#[derive(Deserialize)]
pub struct Closing {
    id: String,
    cancelled: bool,
    /// The page that the form was on.
    back: String,
}

pub async fn list(State(gateway): State<Shared>, frame: Frame, Query(browsing): Query<Browsing>) -> Page {
    let (rows, controls) = gateway.browse(LIST, &CHOICES, browsing).await?;
    render(InboxPage { frame, jobs: rows.into_iter().map(Job::from_row).collect(), controls })
}

pub async fn close(State(gateway): State<Shared>, Form(closing): Form<Closing>) -> Result<Redirect, ApiError> {
    gateway.close_task(closing.id, closing.cancelled).await?;
    Ok(back_to(&closing.back))
}
