//! Turns as the bubbles of a chat, each of ours opening onto the reasons for it.

use vera_proto::{Action, Delivery, DeliveryStatus, Draft, Fact, Named, NotedTurn, Severity, Turn, Verdict};

use super::words::{self, Badge, badge};

/// What they wrote, if anything, and our move.
pub struct Exchange {
    pub number: u32,
    /// Set on the first exchange of each day.
    pub day: Option<String>,
    pub time: String,
    pub heard: Option<String>,
    pub intent: &'static str,
    pub said: Option<String>,
    pub by_operator: bool,
    /// Absent when WhatsApp is not connected.
    pub delivery: Option<Badge>,
    /// For a wait or an end.
    pub silence: String,
    pub why: Why,
    /// The work that it left for a person.
    pub task: Option<String>,
    pub thumbs_up: Option<bool>,
}

pub struct Why {
    pub rationale: String,
    pub evidence: Vec<Fact>,
    /// The guardrail's verdict on what was sent.
    pub checked: Option<String>,
    pub flags: Vec<Finding>,
    pub scores: Vec<Mark>,
    /// Who wrote it and from what, as labelled lines.
    pub origins: Vec<(&'static str, String)>,
}

pub struct Finding {
    pub badge: Badge,
    pub snippet: String,
    pub detail: String,
}

pub struct Mark {
    pub name: String,
    pub value: f64,
}

pub fn exchanges(turns: impl IntoIterator<Item = NotedTurn>) -> Vec<Exchange> {
    let mut last_day = String::new();
    let exchange = |noted: NotedTurn| {
        let turn = noted.turn.unwrap_or_default();
        let day = words::written(turn.at, "%A, %-d %B %Y");
        let scores = noted.scores.unwrap_or_default().items.into_iter();
        Exchange {
            number: turn.number,
            day: (std::mem::replace(&mut last_day, day.clone()) != day).then_some(day),
            time: words::written(turn.at, "%-I:%M %P"),
            intent: words::intent(turn.intent()),
            by_operator: turn.by_operator,
            delivery: noted.delivery.as_ref().map(delivery),
            silence: match turn.action() {
                Action::Wait => format!("Vera waits {}", words::span(turn.wait_seconds)),
                _ => "Vera ends the conversation".into(),
            },
            why: why(&turn, scores.map(|score| Mark { name: words::spelt(&score.name), value: score.value }).collect()),
            task: (!turn.task_id.is_empty()).then(|| "Left a task for a person".into()),
            thumbs_up: noted.feedback.map(|feedback| feedback.thumbs_up),
            heard: turn.inbound.map(|inbound| inbound.text),
            said: turn.draft.map(|draft| draft.body),
        }
    };
    turns.into_iter().map(exchange).collect()
}

fn delivery(delivery: &Delivery) -> Badge {
    match delivery.status() {
        DeliveryStatus::Queued | DeliveryStatus::Sending => badge("Waiting to go", "plain"),
        DeliveryStatus::Accepted | DeliveryStatus::Sent => badge("Sent", "plain"),
        DeliveryStatus::Delivered => badge("Delivered", "good"),
        DeliveryStatus::Read => badge("Read", "info"),
        DeliveryStatus::Unknown => badge("May not have gone", "warn"),
        DeliveryStatus::Withheld => badge(format!("Not sent. {}", words::skip_reason(&delivery.reason)), "bad"),
        DeliveryStatus::Failed if delivery.error_code == 0 => badge("Failed", "bad"),
        DeliveryStatus::Failed => badge(format!("Failed with WhatsApp error {}", delivery.error_code), "bad"),
    }
}

fn why(turn: &Turn, scores: Vec<Mark>) -> Why {
    let sent = turn.verdict.iter().flat_map(|verdict| findings(verdict, false));
    let mut origins = turn.draft.as_ref().map(authorship).unwrap_or_default();
    let used = turn.contexts.iter().map(|used| format!("{} {} v{}", used.scope().name(), used.id, used.version));
    origins.push(("Contexts", words::joined(used)));
    origins.retain(|(_, value)| !value.is_empty());
    Why {
        rationale: turn.draft.as_ref().map_or(&turn.rationale, |draft| &draft.rationale).clone(),
        evidence: turn.draft.as_ref().map(|draft| draft.evidence.clone()).unwrap_or_default(),
        checked: turn.verdict.as_ref().map(|verdict| match (verdict.supported_claims, verdict.claims) {
            (_, 0) => "It makes no claim that needs evidence.".into(),
            (supported, claims) => format!("Claims found in the contexts: {supported} of {claims}."),
        }),
        flags: sent.chain(turn.blocked.iter().flat_map(|verdict| findings(verdict, true))).collect(),
        scores,
        origins,
    }
}

fn authorship(draft: &Draft) -> Vec<(&'static str, String)> {
    let author = draft.author.clone().unwrap_or_default();
    vec![
        (if author.llm { "Model prompt" } else { "Playbook" }, author.version),
        ("Experiment arm", author.arm),
        ("Template", draft.template.as_ref().map(|template| template.name.clone()).unwrap_or_default()),
    ]
}

/// Of a draft that was blocked, only the errors matter.
fn findings(verdict: &Verdict, blocked: bool) -> impl Iterator<Item = Finding> {
    verdict.flags.iter().filter(move |flag| !blocked || flag.severity() == Severity::Error).map(move |flag| Finding {
        badge: match words::spelt(&flag.r#type) {
            kind if blocked => badge(format!("Blocked a draft: {kind}"), "bad"),
            kind => badge(kind, "warn"),
        },
        snippet: flag.snippet.clone(),
        detail: words::capitalised(&flag.detail),
    })
}
