//! The parsers that need no conversation.

use std::{collections::HashSet, sync::LazyLock};

use serde_json::{Value, json};
use vera_domain::{Json, Loose, dates, numbers, phone};
use vera_guardrail::{Checker, scam::Screen};
use vera_proto::{CheckTextRequest, IdentifierKind, Severity, Suspect};

pub static CHECKER: LazyLock<Checker> = LazyLock::new(Checker::default);
pub static SCREEN: LazyLock<Screen> = LazyLock::new(|| Screen::built_in().unwrap());

/// A line of evidence, then the text. Evidence that is not JSON is used as a note.
pub fn claims(input: &str) {
    let (evidence, text) = input.split_once('\n').unwrap_or(("", input));
    let check = |evidence: String| {
        CHECKER.text(&CheckTextRequest { text: text.into(), evidence: evidence.into(), ..Default::default() })
    };
    let verdict = check(evidence.into()).or_else(|_| check(json!({"note": evidence}).to_string())).unwrap();
    assert!(verdict.supported_claims <= verdict.claims && (0.0..=1.0).contains(&verdict.hallucination_score));
    assert_eq!(verdict.passed, verdict.flags.iter().all(|flag| flag.severity() != Severity::Error));
}

/// A number, a date or a phone number reads the same once Vera has written it.
pub fn values(input: &str) {
    let given = serde_json::from_str(input).unwrap_or_else(|_| json!(input));
    let value = Json::from(given.clone());
    assert_eq!(value.to_value(), given);
    if let Some(number) = Loose(&value).number() {
        for written in [numbers::grouped(number), numbers::rupees(number)] {
            let error = (numbers::parse(&written).unwrap() - number).abs();
            assert!(error <= 0.0051 + number.abs() * 1e-12, "{number} was written as {written}");
        }
    }
    assert!(Loose(&value).ratio().is_none_or(f64::is_finite));
    if let Some(instant) = Loose(&value).instant() {
        assert_eq!(dates::parse_instant(&dates::in_india(instant).to_string()), Some(instant));
    }
    let phone = |written: Value| phone::of(Loose(&json!({"identity": {"phone": written}}).into()));
    if let Some(number) = phone(given) {
        assert_eq!(phone(format!("+{number}").into()), Some(number));
    }
}

/// Each identifier is given once, in its canonical form.
pub fn identifiers(input: &str) {
    let earlier = input.lines().skip(1).take(1).map(String::from).collect();
    let screening = SCREEN.screen(&Suspect { text: input.into(), earlier, extract: true });
    assert!((0.0..=1.0).contains(&screening.confidence));
    let is_digits = |text: &str| text.bytes().all(|byte| byte.is_ascii_digit());
    let mut seen = HashSet::new();
    for found in &screening.identifiers {
        let value = &*found.value;
        let is_canonical = match found.kind() {
            IdentifierKind::UpiId => {
                matches!(value.split('@').collect::<Vec<_>>()[..], [name, bank] if !name.is_empty() && !bank.is_empty())
            }
            IdentifierKind::BankAccount => (9..=18).contains(&value.len()) && is_digits(value),
            IdentifierKind::IfscCode => value.len() == 11 && value.get(4..5) == Some("0"),
            IdentifierKind::PhoneNumber => phone::is_number(value.trim_start_matches('+')),
            IdentifierKind::PhishingLink => value.contains('.'),
            IdentifierKind::Unspecified => false,
        };
        assert!(is_canonical && !value.contains(char::is_whitespace) && seen.insert((found.kind, value)), "{found:?}");
    }
}

/// Every event can be stored: it has a sender, and no message is from the future.
pub fn webhooks(input: &str) {
    const NOW: i64 = 1_800_000_000;
    let Ok(body) = serde_json::from_str(input) else { return };
    let events = vera_gateway::read_webhook(&body, "1", NOW);
    for message in &events.messages {
        assert!(!message.id.is_empty() && !message.text.is_empty() && (1..=NOW).contains(&message.at));
    }
    let users = events.messages.into_iter().map(|message| message.user);
    let users = users.chain(events.reports.into_iter().map(|report| report.user));
    for user in users.chain(events.preferences.into_iter().map(|preference| preference.user)).map(Option::unwrap) {
        assert!(phone::is_number(&user.phone) || (user.phone.is_empty() && !user.id.is_empty()), "{user:?}");
    }
}
