//! Sending one message through the Graph API, and what its answer means.

use std::time::Duration;

use reqwest::StatusCode;
use serde_json::{Value, json};
use vera_domain::{Json, Loose, phone, text::REPLY_LIMIT};
use vera_proto::{Cta, DeliveryStatus, Dispatch, Draft, Language, Report, Slot};

use super::webhook;

const MOST_BUTTONS: usize = 3;
const LONGEST_TITLE: usize = 20;
/// Refusals that pass by themselves: Meta is busy, down, or limiting our rate.
const PASSING: [u32; 11] = [1, 2, 4, 80_007, 130_429, 131_000, 131_016, 131_048, 131_056, 131_057, 133_004];
/// Refusals that the operator can mend while messages wait: the token, a permission, or the bill.
const MENDABLE: [u32; 6] = [0, 3, 10, 190, 200, 131_042];
/// Free text outside the 24-hour window. The next try uses the template, if there is one.
const WINDOW_CLOSED: u32 = 131_047;

pub struct Graph {
    pub http: reqwest::Client,
    pub url: String,
    pub token: String,
}

impl Graph {
    /// The report's status is queued only when Meta certainly did not take the message, and might later.
    pub async fn send(&self, dispatch: &Dispatch, timeout: Duration) -> Report {
        let user = Some(webhook::user_at(&dispatch.address));
        let mut report = Report { user, token: dispatch.token.clone(), ..Report::default() };
        let request = self.http.post(&self.url).bearer_auth(&self.token).timeout(timeout).json(&message(dispatch));
        let status = match request.send().await {
            Ok(answer) => read_answer(answer.status(), &answer.json().await.unwrap_or_default(), &mut report),
            Err(error) => {
                let status = if error.is_connect() { DeliveryStatus::Queued } else { DeliveryStatus::Unknown };
                tracing::warn!(error = ?error.without_url(), "WhatsApp did not answer");
                status
            }
        };
        report.set_status(status);
        report
    }
}

fn read_answer(http: StatusCode, body: &Json, report: &mut Report) -> DeliveryStatus {
    let id = Loose(body).get("messages").items().next().and_then(|message| message.get("id").text());
    if let Some(id) = id.filter(|_| http.is_success()) {
        id.clone_into(&mut report.message_id);
        return DeliveryStatus::Accepted;
    }
    let code = Loose(body).get("error").get("code").number().map(|code| code as u32);
    // Meta's words for an error can quote the message or the number, so only its code is logged.
    tracing::warn!(status = http.as_u16(), code, "WhatsApp did not accept a message");
    report.error_code = code.unwrap_or_default();
    match code {
        Some(code) if PASSING.contains(&code) || MENDABLE.contains(&code) || code == WINDOW_CLOSED => {
            DeliveryStatus::Queued
        }
        Some(_) => DeliveryStatus::Failed,
        // With no code it came from a proxy, which for a 5xx may have passed the message on.
        None if http.is_success() || http.is_server_error() => DeliveryStatus::Unknown,
        None => DeliveryStatus::Queued,
    }
}

fn message(dispatch: &Dispatch) -> Value {
    let draft = dispatch.draft.clone().unwrap_or_default();
    let buttons = buttons(&draft, &dispatch.slots);
    let (kind, content) = match &draft.template {
        Some(template) if dispatch.as_template => {
            let parameters: Vec<_> = template.params.iter().map(|text| json!({"type": "text", "text": text})).collect();
            let components = json!([{"type": "body", "parameters": parameters}]);
            (
                "template",
                json!({"name": template.name, "language": {"code": template.language}, "components": components}),
            )
        }
        _ if !buttons.is_empty() && draft.body.chars().count() <= REPLY_LIMIT => {
            let button = |(index, title)| json!({"type": "reply", "reply": {"id": format!("{index}"), "title": title}});
            let buttons: Vec<_> = (1..).zip(buttons).map(button).collect();
            ("interactive", json!({"type": "button", "body": {"text": draft.body}, "action": {"buttons": buttons}}))
        }
        _ => ("text", json!({"body": draft.body, "preview_url": false})),
    };
    json!({
        "messaging_product": "whatsapp",
        "recipient_type": "individual",
        (if phone::is_number(&dispatch.address) { "to" } else { "recipient" }): dispatch.address,
        "biz_opaque_callback_data": webhook::callback_data(&dispatch.token, &dispatch.address),
        "type": kind,
        kind: content,
    })
}

/// A tap comes back as its title, so each title is something that they could have typed.
fn buttons(draft: &Draft, slots: &[Slot]) -> Vec<String> {
    let pair = match (draft.cta(), draft.language()) {
        (Cta::BinaryYesNo, Language::Hindi) => ["हाँ", "नहीं"],
        (Cta::BinaryYesNo, Language::Hinglish) => ["Haan", "Nahi"],
        (Cta::BinaryYesNo, _) => ["Yes", "No"],
        (Cta::BinaryConfirmCancel, _) => ["Confirm", "Cancel"],
        (Cta::MultiChoiceSlot, _) if slots.len() <= MOST_BUTTONS => {
            let labels: Vec<_> = slots.iter().map(|slot| slot.label.trim().to_owned()).collect();
            let fits = |(index, label): (usize, &String)| {
                (1..=LONGEST_TITLE).contains(&label.chars().count()) && !labels[..index].contains(label)
            };
            let numbers = (1..=slots.len()).map(|number| number.to_string());
            return if labels.iter().enumerate().all(fits) { labels } else { numbers.collect() };
        }
        _ => return Vec::new(),
    };
    pair.map(str::to_owned).into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn slots_become_buttons_only_within_metas_limits() {
        let titles = |labels: &[&str]| {
            let slots: Vec<_> = labels.iter().map(|label| Slot { label: (*label).into(), ..Slot::default() }).collect();
            buttons(&Draft { cta: Cta::MultiChoiceSlot.into(), ..Draft::default() }, &slots)
        };
        assert_eq!(titles(&["Wed 29 Apr, 6:30pm", "Thu 7pm"]), ["Wed 29 Apr, 6:30pm", "Thu 7pm"]);
        assert_eq!(titles(&["Wednesday 29 April, 6:30pm", "Thu 7pm"]), ["1", "2"]);
        assert_eq!(titles(&["Thu 7pm", "Thu 7pm"]), ["1", "2"]);
        assert_eq!(titles(&["1pm", "2pm", "3pm", "4pm"]), [""; 0]);
    }
}
