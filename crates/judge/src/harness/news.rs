//! The contexts that arrive in the middle of a run, which no bot can have seen before.

use fastrand::Rng;
use jiff::Timestamp;
use serde_json::{Value, json};
use vera_domain::dates::{self, DAY};

use crate::world::{Context, Scope};

const JOURNALS: &[&str] = &["Narmada", "Sahyadri", "Kaveri", "Aravalli", "Nilgiri", "Satpura"];
const FINDINGS: &[&str] = &[
    "A reminder the evening before cuts no-shows by",
    "Answering enquiries within the hour lifts bookings by",
    "A printed price list cuts billing disputes by",
    "A follow-up note after a first visit lifts repeat visits by",
    "A weekly stock check cuts waste by",
];
const NAMES: &[&str] = &["Ketaki", "Lalrin", "Mrinal", "Tsering", "Zoravar", "Yamini", "Bhairav"];

/// New contexts, the last of which is a trigger about the others.
pub struct News {
    pub contexts: Vec<Context>,
    pub trigger_id: String,
    /// A message that uses the news says at least one of these.
    pub marks: Vec<String>,
}

/// Five more digest items for the category, and a trigger that points one merchant to the first.
pub fn digest(category: &Context, merchant: &Context, now: Timestamp, random: &mut Rng) -> News {
    let source = format!("{} Trade Review", random.choice(JOURNALS).unwrap_or(&"Deccan"));
    let gains: Vec<_> = FINDINGS.iter().map(|_| random.u32(21..49)).collect();
    let fresh = FINDINGS.iter().zip(&gains).enumerate().map(|(index, (finding, gain))| {
        json!({
            "id": format!("fresh_{index}"), "kind": "research", "title": format!("{finding} {gain}%"),
            "source": source, "trial_n": random.u32(300..900),
        })
    });
    let items: Vec<_> = category.fields().get("digest").items().map(|item| item.0.to_value()).chain(fresh).collect();
    let trigger = trigger("research_digest", merchant, None, json!({"top_item_id": "fresh_0"}), now);
    news(updated(category, "digest", items.into()), trigger, vec![format!("{}%", gains[0]), source])
}

/// New performance figures, and a trigger that names the metric but leaves the figures to the merchant's context.
pub fn performance(merchant: &Context, rising: bool, now: Timestamp, random: &mut Rng) -> News {
    let percent = random.u32(51..69);
    let change = f64::from(percent) / if rising { 100.0 } else { -100.0 };
    let mut figures = merchant.payload.to_value()["performance"].as_object().cloned().unwrap_or_default();
    let calls = merchant.fields().get("performance").get("calls").number().unwrap_or(40.0);
    figures.insert("calls".into(), json!((calls * (1.0 + change)).round() as i64));
    figures.insert("delta_7d".into(), json!({"calls_pct": change, "views_pct": 0.0}));
    let kind = if rising { "perf_spike" } else { "perf_dip" };
    let trigger = trigger(kind, merchant, None, json!({"metric": "calls", "window": "7d"}), now);
    news(updated(merchant, "performance", figures.into()), trigger, vec![format!("{percent}%")])
}

/// A new customer, and their recall.
pub fn customer(merchant: &Context, now: Timestamp, random: &mut Rng) -> News {
    let (id, name) = (format!("fresh_customer_{}", merchant.id), *random.choice(NAMES).unwrap_or(&"Ketaki"));
    let day = |from_now: i64| dates::day_in_india(dates::from_seconds(now.as_second() + from_now * DAY));
    let payload = json!({
        "customer_id": id, "merchant_id": merchant.id, "state": "lapsed_soft",
        "identity": {"name": name, "language_pref": random.choice(["english", "hi-en mix"])},
        "relationship": {"first_visit": day(-360), "last_visit": day(-178), "visits_total": 3},
        "preferences": {"channel": "whatsapp", "reminder_opt_in": true},
        "consent": {"opted_in_at": day(-360), "scope": ["recall_reminders"]},
    });
    let slot = |from_now| {
        let label = day(from_now).strftime("%a %-d %b, 6pm").to_string();
        json!({"iso": format!("{}T18:00:00+05:30", day(from_now)), "label": label})
    };
    let recall = json!({"last_service_date": day(-178), "due_date": day(4), "available_slots": [slot(3), slot(4)]});
    let trigger = trigger("recall_due", merchant, Some(&id), recall, now);
    news(Context { scope: Scope::Customer, id, version: 1, payload: payload.into() }, trigger, vec![name.to_owned()])
}

fn news(context: Context, trigger: Context, marks: Vec<String>) -> News {
    News { trigger_id: trigger.id.clone(), contexts: vec![context, trigger], marks }
}

fn updated(context: &Context, field: &str, value: Value) -> Context {
    let mut fields = context.payload.to_value().as_object().cloned().unwrap_or_default();
    fields.insert(field.to_owned(), value);
    Context { version: context.version.saturating_add(1), payload: Value::from(fields).into(), ..context.clone() }
}

fn trigger(kind: &str, merchant: &Context, customer: Option<&str>, payload: Value, now: Timestamp) -> Context {
    let id = format!("fresh_{kind}_{}", merchant.id);
    let payload = json!({
        "id": id, "kind": kind, "scope": if customer.is_some() { "customer" } else { "merchant" },
        "source": if kind == "research_digest" { "external" } else { "internal" },
        "merchant_id": merchant.id, "customer_id": customer, "payload": payload, "urgency": 4,
        "suppression_key": id, "expires_at": dates::from_seconds(now.as_second() + 7 * DAY),
    });
    Context { scope: Scope::Trigger, id, version: 1, payload: payload.into() }
}
