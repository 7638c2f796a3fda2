//! Keys, times and people, as a reader would say them.

use vera_domain::{dates, numbers};
use vera_proto::{Intent, Party, ScamSign, TaskKind};
use vera_runtime::clock;
use xxhash_rust::xxh3::xxh3_64;

/// How many avatar colours the stylesheet has.
const TINTS: u64 = 6;

/// A recipient's name, with what sets them apart.
pub struct Who {
    pub name: String,
    pub about: String,
    pub initial: String,
    pub tint: u64,
}

pub struct Badge {
    pub text: String,
    /// "good", "warn", "bad", "info" or "plain".
    pub tone: &'static str,
}

pub fn badge(text: impl Into<String>, tone: &'static str) -> Badge {
    Badge { text: text.into(), tone }
}

impl Who {
    pub fn new(name: String, about: String) -> Self {
        let initial = name.chars().find(|letter| letter.is_alphanumeric()).unwrap_or('?').to_uppercase().collect();
        Self { tint: xxh3_64(name.as_bytes()) % TINTS, name, about, initial }
    }

    pub fn of(party: &Party) -> Self {
        let recipient = party.recipient.clone().unwrap_or_default();
        let business = name_or_id(&party.merchant_name, &recipient.merchant_id, "Unknown merchant");
        if recipient.is_customer() {
            let name = name_or_id(&party.customer_name, &recipient.customer_id, "Unknown customer");
            Self::new(name, format!("Customer of {business}"))
        } else {
            Self::new(business, joined([spelt(&party.category_slug), party.place.clone()]))
        }
    }
}

fn name_or_id(name: &str, id: &str, unknown: &str) -> String {
    match name {
        "" if id.is_empty() || id.starts_with("unknown:") => unknown,
        "" => id.strip_prefix("whatsapp:").unwrap_or(id),
        name => name,
    }
    .to_owned()
}

/// The parts that are not empty, on one line.
pub fn joined(parts: impl IntoIterator<Item = String>) -> String {
    parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(" · ")
}

pub fn capitalised(text: &str) -> String {
    let mut letters = text.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}

/// A key as words: "perf_dip" is "Performance dip".
pub fn spelt(key: &str) -> String {
    let spell = |word: &str| match word {
        "perf" => "performance".to_owned(),
        "cde" | "cta" | "ctr" | "gbp" | "gst" | "ifsc" | "ipl" | "kyc" | "llm" | "otp" | "upi" => word.to_uppercase(),
        _ => word.to_owned(),
    };
    capitalised(&key.split('_').map(spell).collect::<Vec<_>>().join(" "))
}

pub fn topic(kind: &str) -> String {
    if kind.is_empty() { "They wrote first".into() } else { spelt(kind) }
}

/// Templates pass numbers by reference.
pub fn count(amount: &i64) -> String {
    numbers::grouped(*amount as f64)
}

/// With the year when it is not this one.
pub fn moment(at: &i64) -> String {
    let time = dates::in_india(dates::from_seconds(*at));
    let this_year = time.year() == dates::in_india(clock::now()).year();
    time.strftime(if this_year { "%-d %b, %-I:%M %P" } else { "%-d %b %Y, %-I:%M %P" }).to_string()
}

pub fn written(at: i64, format: &str) -> String {
    dates::in_india(dates::from_seconds(at)).strftime(format).to_string()
}

pub fn span(seconds: u32) -> String {
    let (amount, unit) = match seconds {
        ..3600 => (seconds.div_ceil(60), "minute"),
        3600..86_400 => ((seconds + 1800) / 3600, "hour"),
        _ => (seconds.saturating_add(43_200) / 86_400, "day"),
    };
    several(amount, unit)
}

pub fn several(amount: u32, noun: &str) -> String {
    format!("{} {noun}{}", count(&amount.into()), if amount == 1 { "" } else { "s" })
}

/// What we took their message to mean.
pub fn intent(intent: Intent) -> &'static str {
    match intent {
        Intent::Unspecified => "",
        Intent::Accept => "Said yes",
        Intent::Decline => "Said no",
        Intent::OptOut => "Opted out",
        Intent::OptIn => "Opted back in",
        Intent::Later => "Asked for later",
        Intent::AutoReply => "Auto-reply",
        Intent::Question => "Asked a question",
        Intent::Edit => "Asked for a change",
        Intent::SlotPick => "Picked a time",
        Intent::Reschedule => "Asked for another time",
        Intent::Thanks => "Said thanks",
        Intent::OffTopic => "Off topic",
        Intent::Abuse => "Abusive",
        Intent::WrongPerson => "Wrong person",
        Intent::WantsHuman => "Asked for a person",
        Intent::Emergency => "Emergency",
        Intent::ScamCheck => "About a possible scam",
        Intent::Inform => "Told us something",
        Intent::Unclear => "Unclear",
    }
}

pub fn task_kind(kind: TaskKind) -> &'static str {
    match kind {
        TaskKind::Unspecified => "Task",
        TaskKind::Publish => "Publish",
        TaskKind::Book => "Booking",
        TaskKind::Renew => "Renewal",
        TaskKind::CallBack => "Call back",
        TaskKind::Handoff => "Handoff",
        TaskKind::Order => "Order",
    }
}

pub fn scam_sign(sign: ScamSign) -> &'static str {
    match sign {
        ScamSign::Unspecified => "Reads like known scams",
        ScamSign::AsksSecret => "Asks for an OTP, PIN or card details",
        ScamSign::AsksPayment => "Asks for money",
        ScamSign::AsksApp => "Asks them to install an app",
        ScamSign::AsksCall => "Asks them to call a number",
        ScamSign::UnofficialLink => "Has an unofficial link",
        ScamSign::ClaimsAuthority => "Speaks as a bank or an authority",
        ScamSign::Threat => "Makes a threat",
        ScamSign::Urgency => "Presses for haste",
        ScamSign::Reward => "Promises a reward",
    }
}

/// Takes the name of a `SkipReason`, as the counters hold it, or of the reason why a delivery was withheld.
pub fn skip_reason(name: &str) -> String {
    let words = match name {
        "unknown_trigger" => "The trigger was never pushed",
        "unknown_merchant" => "The merchant was never pushed",
        "unknown_customer" => "The customer is not known",
        "expired" => "The trigger has expired",
        "already_sent" => "It has already been sent",
        "opted_out" => "They have opted out",
        "no_consent" => "The customer has not consented",
        "frequency_cap" => "Three messages are unanswered",
        "taken_over" => "A person has taken over",
        "repeat" => "They have had the same words",
        "held_back" => "Nothing was worth saying",
        "blocked" => "The guardrail blocked it",
        "no_phone" => "They have no usable phone number",
        "stale" => "It waited too long to be still true",
        "window_closed" => "WhatsApp's 24-hour window had closed",
        other => return spelt(other),
    };
    words.into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_and_spans_are_read_out() {
        assert_eq!(["perf_dip", "kyc", "", "दवा_due"].map(spelt), ["Performance dip", "KYC", "", "दवा due"]);
        assert_eq!([60, 3600, 86_400, 180_000].map(span), ["1 minute", "1 hour", "1 day", "2 days"]);
    }
}
