//! Whether a customer has agreed to the message that a trigger would bring.

use crate::{Customer, Trigger, text};

/// Words that make a kind marketing, whatever else it says. Matched as prefixes.
const MARKETING_KINDS: &[&str] = &[
    "offer",
    "promo",
    "winback",
    "lapse",
    "discount",
    "sale",
    "deal",
    "festiv",
    "birthday",
    "anniversar",
    "referral",
    "upsell",
    "campaign",
    "launch",
    "loyalty",
    "reactivat",
];
/// Words of the kinds that are about something the customer booked, bought or is due.
const SERVICE_KINDS: &[&str] = &["recall", "appointment", "refill", "followup", "order", "booking", "refund"];
const MARKETING_SCOPES: &[&str] = &["promo", "offer", "winback", "marketing", "special", "deal", "discount"];
/// Words of a scope or kind that name no topic.
const FILLER: &[&str] = &["reminder", "update", "alert", "notification", "due", "customer", "content", "new", "for"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    Service,
    Marketing,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Refusal {
    NoConsent,
    RemindersOff,
    NoMarketingConsent,
}

/// Says why the customer may not be messaged about this trigger, if they may not.
pub fn check(customer: Customer, trigger: Trigger) -> Result<(), Refusal> {
    if scopes(customer).next().is_none() {
        return Err(Refusal::NoConsent);
    }
    let reminders_off = customer.get("preferences").get("reminder_opt_in").flag() == Some(false);
    match purpose(customer, trigger) {
        Purpose::Service if reminders_off => Err(Refusal::RemindersOff),
        Purpose::Marketing if !allows_marketing(customer) && !asked_for(customer, trigger) => {
            Err(Refusal::NoMarketingConsent)
        }
        _ => Ok(()),
    }
}

pub fn allows_marketing(customer: Customer) -> bool {
    scopes(customer).any(|scope| mentions(&scope, MARKETING_SCOPES))
}

/// Marketing of one sort may have a scope of its own: "birthday_wishes", "slot_alerts".
fn asked_for(customer: Customer, trigger: Trigger) -> bool {
    let kind = normalise(trigger.kind());
    let sorts = text::words(&kind).filter(|word| mentions(word, MARKETING_KINDS) || mentions(word, &["slot"]));
    scopes(customer).any(|scope| topics(&scope).any(|topic| sorts.clone().any(|sort| same_stem(sort, topic))))
}

/// A kind that we do not know is service only if one of the customer's scopes names its topic: a word of the kind, or
/// something that its payload gives the id of, as `order_id` does.
pub fn purpose(customer: Customer, trigger: Trigger) -> Purpose {
    let kind = normalise(trigger.kind());
    let open_slot = mentions(&kind, &["slot"]) && mentions(&kind, &["open", "free", "avail", "unplanned"]);
    let named_by_a_scope = || {
        let references = trigger.payload().fields().filter_map(|(name, _)| name.rsplit_once('_'));
        let references = references.filter(|(_, last)| ["id", "no", "number", "ref"].contains(last));
        let own: Vec<_> = topics(&kind).chain(references.flat_map(|(thing, _)| topics(thing))).collect();
        let mut service_scopes = scopes(customer).filter(|scope| !mentions(scope, MARKETING_SCOPES));
        service_scopes.any(|scope| topics(&scope).any(|topic| own.iter().any(|own| same_stem(own, topic))))
    };
    let is_arranged = mentions(&kind, SERVICE_KINDS) || kind.ends_with("scheduled");
    if !open_slot && !mentions(&kind, MARKETING_KINDS) && (is_arranged || named_by_a_scope()) {
        Purpose::Service
    } else {
        Purpose::Marketing
    }
}

fn scopes(customer: Customer) -> impl Iterator<Item = String> {
    let consent = customer.get("consent");
    let withdrawn = consent.any(&["opted_out_at", "revoked_at", "withdrawn_at"]).text().is_some();
    let listed = consent.any(&["scope", "scopes"]).texts().filter(move |_| !withdrawn);
    listed.flat_map(|scopes| scopes.split(',')).map(normalise).filter(|scope| !is_negative(scope))
}

/// "none" and "no_promotions" grant nothing.
fn is_negative(scope: &str) -> bool {
    matches!(text::words(scope).next(), None | Some("no" | "not" | "none" | "null"))
}

fn normalise(key: &str) -> String {
    text::fold(key).replace(['-', ' '], "_").replace("follow_up", "followup").replace("win_back", "winback")
}

fn mentions(key: &str, prefixes: &[&str]) -> bool {
    text::words(key).any(|word| prefixes.iter().any(|prefix| word.starts_with(prefix)))
}

fn topics(key: &str) -> impl Iterator<Item = &str> {
    text::words(key).filter(|word| !FILLER.contains(&word.trim_end_matches('s')))
}

/// "vaccine" and "vaccination" share a stem; "report" and "repair" do not.
fn same_stem(one: &str, other: &str) -> bool {
    let shared = one.chars().zip(other.chars()).take_while(|(a, b)| a == b).count();
    shared >= 5 || one.trim_end_matches('s') == other.trim_end_matches('s')
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::{Refusal::*, *};
    use crate::Loose;

    fn verdict(kind: &str, scope: Value, reminders: Value) -> Result<(), Refusal> {
        let customer = json!({"consent": {"scope": scope}, "preferences": {"reminder_opt_in": reminders}});
        check(Customer(Loose(&customer.into())), Trigger(Loose(&json!({"kind": kind}).into())))
    }

    #[test]
    fn service_needs_any_scope_and_reminders_left_on() {
        assert_eq!(verdict("recall_due", json!(["promotional_offers"]), Value::Null), Ok(()));
        assert_eq!(verdict("trial_follow_up", json!("program_updates"), json!("false")), Err(RemindersOff));
        assert_eq!(verdict("recall_due", json!([]), json!(true)), Err(NoConsent));
        assert_eq!(verdict("recall_due", json!(["none"]), json!(true)), Err(NoConsent));
    }

    #[test]
    fn marketing_needs_its_own_scope() {
        assert_eq!(verdict("customer_lapsed_soft", json!(["winback_offers"]), json!(false)), Ok(()));
        assert_eq!(verdict("birthday_today", json!(["birthday_wishes"]), json!(true)), Ok(()));
        for kind in ["customer_lapsed_soft", "appointment_slot_open", "order_again_offer"] {
            assert_eq!(
                verdict(kind, json!(["appointment_reminders", "no_offers"]), json!(true)),
                Err(NoMarketingConsent)
            );
        }
    }

    #[test]
    fn an_unknown_kind_is_service_only_when_a_scope_names_its_topic() {
        assert_eq!(verdict("vaccination_due", json!(["vaccine_reminders"]), json!(true)), Ok(()));
        assert_eq!(verdict("grooming_reminder", json!(["vaccine_reminders"]), json!(true)), Err(NoMarketingConsent));
        let customer = json!({"consent": {"scope": ["order_updates"]}});
        let trigger = json!({"kind": "frames_ready", "payload": {"order_id": "A7"}});
        assert_eq!(purpose(Customer(Loose(&customer.into())), Trigger(Loose(&trigger.into()))), Purpose::Service);
    }
}
