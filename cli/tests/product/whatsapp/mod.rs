//! WhatsApp, the scheduler and the task webhook, against stand-ins on loopback.

mod consent;
mod incoming;
mod meta;
mod outgoing;
mod scheduler;
mod set_up;
mod task_webhook;

use meta::{Meta, now, text};
use serde_json::{Value, json};
use vera_domain::dates;

use crate::harness::{Vera, command, demo_context, demo_world, eventually};

/// The owner of `demo_m_neemleaf`, its customer `demo_c_tanvi`, and the owner of `demo_m_lighthouse`.
const OWNER: &str = "915550000001";
const CUSTOMER: &str = "915550000002";
const OTHER_OWNER: &str = "915550000003";

fn connected(meta: &Meta, args: &[&str]) -> Vera {
    let mut command = command(&[&["serve"], args].concat());
    command.envs(meta.settings());
    Vera::start(command)
}

/// A connected Vera that knows the three people, and sends a trigger only when a tick lists it.
async fn without_scheduler(args: &[&str]) -> (Meta, Vera) {
    let meta = Meta::start().await;
    let vera = connected(&meta, &[&["--no-scheduler"], args].concat());
    push_people(&vera).await;
    (meta, vera)
}

async fn push_people(vera: &Vera) {
    for category in demo_world()["categories"].as_array().unwrap() {
        vera.push("category", &text(&category["slug"]), 1, category).await;
    }
    push_person(vera, "merchant", "demo_m_neemleaf", 1, "+91 55500 00001").await;
    push_person(vera, "customer", "demo_c_tanvi", 1, "5550000002").await;
    push_person(vera, "merchant", "demo_m_lighthouse", 1, OTHER_OWNER).await;
}

async fn push_person(vera: &Vera, scope: &str, id: &str, version: i64, phone: &str) {
    let mut record = demo_context(&format!("{scope}s"), id);
    record["identity"]["phone"] = phone.into();
    assert_eq!(vera.push(scope, id, version, &record).await.0, 200);
}

fn in_hours(hours: i64) -> String {
    dates::from_seconds(now() + hours * dates::HOUR).to_string()
}

/// One of the demo's triggers, moved to the present.
fn trigger(id: &str) -> Value {
    let mut trigger = demo_context("triggers", id);
    trigger["expires_at"] = in_hours(48).into();
    if id == "demo_recall" {
        let slot = |hours| json!({"iso": in_hours(hours)});
        trigger["payload"] = json!({"service_due": "6_month_scaling", "available_slots": [slot(72), slot(96)]});
    }
    trigger
}

async fn push_trigger(vera: &Vera, trigger: &Value) {
    let push = json!({"scope": "trigger", "context_id": trigger["id"], "version": 1, "payload": trigger, "delivered_at": in_hours(0)});
    assert_eq!(vera.post("/v1/context", &push).await.0, 200);
}

/// Pushes a trigger, unless it is there already, and ticks it, giving the whole answer.
async fn tick(vera: &Vera, id: &str) -> Value {
    vera.push("trigger", id, 1, &trigger(id)).await;
    vera.tick_at(&in_hours(0), &[id]).await
}

/// The action that a trigger brings.
async fn open(vera: &Vera, id: &str) -> Value {
    let answer = tick(vera, id).await;
    answer["actions"].get(0).unwrap_or_else(|| panic!("nothing was sent: {answer}")).clone()
}

async fn skip_reason(vera: &Vera, id: &str) -> Value {
    tick(vera, id).await["skipped"][0]["reason"].clone()
}

async fn transcript(vera: &Vera, action: &Value) -> Value {
    vera.get(&format!("/v1/conversations/{}", text(&action["conversation_id"]))).await.1
}

/// Waits for a turn of the action's conversation, from 1.
async fn turn(vera: &Vera, action: &Value, number: usize) -> Value {
    eventually(&format!("turn {number}"), async || transcript(vera, action).await["turns"].get(number - 1).cloned())
        .await
}

/// Waits until a turn's message has left the outbox, one way or another.
async fn delivery(vera: &Vera, action: &Value, number: usize) -> Value {
    let settled = |delivery: &Value| delivery["status"] != "queued" && delivery["status"] != "sending";
    eventually("a delivery", async || Some(turn(vera, action, number).await["delivery"].clone()).filter(settled)).await
}

/// Waits until a line of `/metrics` begins with this.
async fn metric(vera: &Vera, start: &str) {
    eventually(start, async || {
        text(&vera.get("/metrics").await.1).lines().any(|line| line.starts_with(start)).then_some(())
    })
    .await;
}

/// Quiet hours that began an hour ago.
fn quiet_now() -> String {
    let clock =
        |hours: i64| dates::in_india(dates::from_seconds(now() + hours * dates::HOUR)).strftime("%H:%M").to_string();
    format!("--quiet-hours={}-{}", clock(-1), clock(1))
}
