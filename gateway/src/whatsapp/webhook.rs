//! Reading Meta's webhooks. One can hold a thousand updates, and an item that cannot be read spoils no other.

use vera_domain::{Json, Loose, phone};
use vera_proto::{DeliveryStatus, Events, Preference, Received, Report, User};

/// Tells our callback data from that of another app on the same number.
const OURS: &str = "vera:";
/// In bytes: far above WhatsApp's 4,096 characters in any script.
const LONGEST_TEXT: usize = 20_000;

/// Meta repeats this in each status, which finds the message even when the answer to its send was lost.
pub fn callback_data(token: &str, address: &str) -> String {
    format!("{OURS}{token}:{address}")
}

pub fn user_at(address: &str) -> User {
    let (phone, id) = if phone::is_number(address) { (address, "") } else { ("", address) };
    User { phone: phone.to_owned(), id: id.to_owned() }
}

/// The events for this phone number. No time in them is later than `now`.
pub fn read(body: &Json, phone_id: &str, now: i64) -> Events {
    let mut events = Events::default();
    let changes = Loose(body).get("entry").items().flat_map(|entry| entry.get("changes").items());
    for value in changes.map(|change| change.get("value")) {
        // One app hears every number of the business.
        if value.get("metadata").get("phone_number_id").text().is_none_or(|id| id == phone_id) {
            events.messages.extend(value.get("messages").items().filter_map(|item| message(item, value, now)));
            events.reports.extend(value.get("statuses").items().filter_map(report));
            events.preferences.extend(value.get("user_preferences").items().filter_map(|item| preference(item, now)));
        }
    }
    events
}

fn message(item: Loose, value: Loose, now: i64) -> Option<Received> {
    let only_contact = || {
        let mut contacts = value.get("contacts").items();
        contacts.next().filter(|_| contacts.next().is_none()).and_then(|contact| user(contact, ["wa_id", "user_id"]))
    };
    let text = text(item)?;
    Some(Received {
        user: Some(user(item, ["from", "from_user_id"]).or_else(only_contact)?),
        id: item.get("id").text()?.to_owned(),
        quoted_id: item.get("context").get("id").text().unwrap_or_default().to_owned(),
        at: time(item, now),
        text: text[..text.floor_char_boundary(LONGEST_TEXT)].to_owned(),
    })
}

/// What they wrote or tapped, or a note of what they sent instead. Nothing for what needs no answer.
fn text(item: Loose<'_>) -> Option<&str> {
    let kind = item.get("type").text()?;
    let content = item.get(kind);
    let caption = content.get("caption").text();
    match kind {
        "text" => content.get("body").text(),
        "button" => content.any(&["text", "payload"]).text(),
        "interactive" => content.any(&["button_reply", "list_reply"]).get("title").text(),
        "reaction" | "sticker" | "system" | "request_welcome" => None,
        "audio" | "voice" => Some("[voice note]"),
        "image" => caption.or(Some("[image]")),
        _ => caption.or(Some("[attachment]")),
    }
}

fn report(item: Loose) -> Option<Report> {
    let status = match item.get("status").text()? {
        "sent" => DeliveryStatus::Sent,
        "delivered" => DeliveryStatus::Delivered,
        "read" | "played" => DeliveryStatus::Read,
        "failed" => DeliveryStatus::Failed,
        _ => return None,
    };
    let ours = item.get("biz_opaque_callback_data").text().and_then(|data| data.strip_prefix(OURS)?.split_once(':'));
    let (token, address) = ours.unwrap_or_default();
    let mut user = user(item, ["recipient_id", "recipient_user_id"]).unwrap_or_default();
    // The number that we sent to ties their id to their phone, even when Meta no longer shows it.
    if phone::is_number(address) {
        address.clone_into(&mut user.phone);
    } else if user.id.is_empty() {
        address.clone_into(&mut user.id);
    }
    Some(Report {
        user: Some(Some(user).filter(|user| *user != User::default())?),
        token: token.to_owned(),
        message_id: item.get("id").text()?.to_owned(),
        status: status.into(),
        error_code: item.get("errors").items().find_map(|error| error.get("code").number()).unwrap_or_default() as u32,
    })
}

fn preference(item: Loose, now: i64) -> Option<Preference> {
    let stop = match (item.get("category").text()?, item.get("value").text()?) {
        ("marketing_messages", "stop") => true,
        ("marketing_messages", "resume") => false,
        _ => return None,
    };
    let user = Some(user(item, ["wa_id", "user_id"])?);
    Some(Preference { user, at: time(item, now), stop, marketing_only: true, recipient: None })
}

/// Either field may be missing, and the first may hold an id in place of a number.
fn user(item: Loose, fields: [&str; 2]) -> Option<User> {
    let addresses = fields.map(|field| item.get(field).text().map(|address| address.trim_start_matches('+')));
    let find = |number| addresses.into_iter().flatten().rfind(|address| phone::is_number(address) == number);
    let [phone, id] = [true, false].map(|number| find(number).unwrap_or_default().to_owned());
    Some(User { phone, id }).filter(|user| *user != User::default())
}

fn time(item: Loose, now: i64) -> i64 {
    item.get("timestamp").number().map(|at| at as i64).filter(|at| (1..now).contains(at)).unwrap_or(now)
}

#[cfg(test)]
mod tests {
    use proptest::{
        prelude::*,
        test_runner::{Config, RngSeed},
    };
    use serde_json::{Value, json};

    use super::*;

    const NOW: i64 = 1_800_000_000;
    const WORDS: [&str; 28] = [
        "id",
        "from",
        "from_user_id",
        "type",
        "text",
        "body",
        "timestamp",
        "context",
        "button",
        "interactive",
        "button_reply",
        "title",
        "image",
        "caption",
        "audio",
        "status",
        "failed",
        "errors",
        "code",
        "recipient_id",
        "biz_opaque_callback_data",
        "vera:a:",
        "category",
        "marketing_messages",
        "value",
        "stop",
        "wa_id",
        "919123456789",
    ];

    fn batch(phone_id: &str, mut value: Value) -> Json {
        value["metadata"] = json!({"phone_number_id": phone_id});
        json!({"entry": [{"changes": [{"value": value}]}]}).into()
    }

    fn junk() -> impl Strategy<Value = Value> {
        let word = || prop_oneof![4 => prop::sample::select(&WORDS[..]).prop_map(String::from), 1 => any::<String>()];
        let leaf = prop_oneof![
            4 => word().prop_map(Value::from),
            1 => any::<i64>().prop_map(Value::from),
            1 => any::<f64>().prop_map(Value::from),
            1 => Just(Value::Null),
        ];
        leaf.prop_recursive(3, 24, 6, move |inner| {
            prop_oneof![
                prop::collection::vec(inner.clone(), 0..3).prop_map(Value::from),
                prop::collection::vec((word(), inner), 0..6).prop_map(Value::from_iter),
            ]
        })
    }

    /// An item that reads as a message, a status and a preference, until some of its fields are overwritten.
    fn damaged() -> impl Strategy<Value = Value> {
        prop::collection::vec((prop::sample::select(&WORDS[..]), junk()), 0..8).prop_map(|damage| {
            let mut item = json!({
                "id": "other", "from": "919123456780", "type": "text", "text": {"body": "hello"}, "timestamp": "1",
                "status": "read", "recipient_id": "919123456780",
                "category": "marketing_messages", "value": "stop", "wa_id": "919123456780",
            });
            damage.into_iter().for_each(|(field, value)| item[field] = value);
            item
        })
    }

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() })]

        #[test]
        fn no_item_spoils_a_stop_or_gives_an_event_that_cannot_be_stored(
            mut items in prop::collection::vec(prop_oneof![junk(), damaged()], 0..8),
            place: prop::sample::Index,
        ) {
            let stop = json!({"id": "wamid.1", "from": "919123456789", "type": "text", "text": {"body": "STOP"}});
            items.insert(place.index(items.len() + 1), stop);
            let events = read(&batch("1", json!({"messages": items, "statuses": items, "user_preferences": items})), "1", NOW);

            prop_assert!(events.messages.iter().any(|message| message.id == "wamid.1" && message.text == "STOP"));
            for message in &events.messages {
                prop_assert!(!message.id.is_empty() && !message.text.is_empty() && (1..=NOW).contains(&message.at));
            }
            let users = events.messages.into_iter().map(|message| message.user);
            let users = users.chain(events.reports.into_iter().map(|report| report.user));
            for user in users.chain(events.preferences.into_iter().map(|preference| preference.user)) {
                let User { phone, id } = user.unwrap_or_default();
                prop_assert!(phone::is_number(&phone) || (phone.is_empty() && !id.is_empty()));
            }
        }
    }

    #[test]
    fn each_kind_of_message_gives_its_words() {
        let kinds = [
            ("button", json!({"text": "Yes", "payload": "p"}), Some("Yes")),
            ("interactive", json!({"type": "button_reply", "button_reply": {"id": "2", "title": "No"}}), Some("No")),
            ("audio", json!({"voice": true}), Some("[voice note]")),
            ("image", json!({}), Some("[image]")),
            ("image", json!({"caption": "stop"}), Some("stop")),
            ("location", json!({}), Some("[attachment]")),
            ("reaction", json!({"emoji": "👍"}), None),
        ];
        for (kind, content, words) in kinds {
            assert_eq!(text(Loose(&json!({"type": kind, kind: content}).into())), words, "{kind}");
        }
    }

    #[test]
    fn another_number_of_the_business_is_not_ours_to_answer() {
        let value = json!({"messages": [{"id": "a", "from": "IN.123", "type": "text", "text": {"body": "hi"}}]});
        assert_eq!(read(&batch("2", value.clone()), "1", NOW), Events::default());
        assert_eq!(read(&batch("1", value), "1", NOW).messages[0].user, Some(user_at("IN.123")));
    }
}
