//! What the words of a trigger's kind say has happened, and whether that can be taken at face value.

use vera_domain::{Loose, text};

use super::{Definition, Sheet, Value, fact, fields, people::is_short, phrases};

const KIND: &str = "trigger.kind";
/// Endings that add nothing to what happened.
#[rustfmt::skip]
const TAILS: &[&str] = &[
    "_alert", "_notice", "_summary", "_update", "_nudge", "_detected", "_identified", "_flagged", "_reported",
    "_for_pickup", "_for_collection", "_piling_up", "_after_hours", "_digest", "_rollup", "_by_customer",
    "_on_profile", "_on_listing", "_by_business", "_by_client", "_by_patient", "_by_guest", "_by_merchant",
];
/// Words that say an event is off or over.
#[rustfmt::skip]
pub(super) const UNDOING: &[&str] = &[
    "cancelled", "canceled", "resolved", "restored", "cleared", "reversed", "reverted", "retracted", "withdrawn",
    "denied", "lifted", "waived", "settled", "paid", "recovered", "fixed", "revoked", "void", "removed", "stopped",
    "successfully", "reinstated", "resumed", "averted", "dismissed",
];
/// Words that say an event is not so, not certain or only asked for, or is somebody else's.
#[rustfmt::skip]
const HEDGES: &[&str] = &[
    "not", "no", "never", "too", "almost", "partial", "partially", "short", "may", "might", "possible", "risk",
    "tentative", "proposed", "requested", "rejected", "declined", "error", "normal", "off", "competitor", "rival",
    "supplier", "vendor", "rider", "insurer", "spouse", "friend", "outbound",
];
/// Phrases in which those words hedge nothing.
#[rustfmt::skip]
const IDIOMS: &[&str] = &[
    "no_show", "quote_requested", "supplier_price", "vendor_price", "supplier_invoice", "almost_full", "rider_absent",
    "payout_rejected", "settlement_rejected", "payment_declined", "day_off", "refer_a_friend", "churn_risk",
    "invoice_paid", "bill_paid", "fee_paid", "taking_off",
];

pub const FACTS: &[Definition] = &[
    fact("kind", "kind of trigger", KIND, |s| {
        let kind = s.kind;
        (!kind.is_empty() && is_short(kind)).then(|| Value::term(phrases::humanise(kind)))
    }),
    fact("happening", "the last word of the kind, which says what happened", KIND, |s| {
        Some(Value::text(happening(s.kind)?))
    }),
    fact("hedged", "the event is off, uncertain, only asked for or somebody else's", KIND, |s| {
        Value::when(s.is_hedged())
    }),
];

/// English puts it last: "payout_hold_released" is a release, and no hold.
pub fn happening(kind: &str) -> Option<&str> {
    let kind = TAILS.iter().find_map(|tail| kind.strip_suffix(tail)).unwrap_or(kind);
    let is_under_way = |head: &&str| head.ends_with("ing") || head.ends_with("due");
    text::words(kind.strip_suffix("_soon").filter(is_under_way).unwrap_or(kind)).last()
}

impl Sheet<'_> {
    pub fn is_hedged(&self) -> bool {
        self.is_hedged_beyond(|_| false)
    }

    /// Whether anything hedges the event, other than words of the kind that the caller expects.
    pub fn is_hedged_beyond(&self, is_expected: impl Fn(&str) -> bool) -> bool {
        let kind = IDIOMS.iter().fold(self.kind.to_owned(), |kind, idiom| kind.replace(idiom, ""));
        let has_another_payer = self.for_customer && self.payload.any(&["payer", "billed_to"]).is_present();
        has_another_payer
            || self.payload.fields().any(|(name, value)| self.is_qualified_by(name, value))
            || text::words(&kind).any(|word| (UNDOING.contains(&word) || HEDGES.contains(&word)) && !is_expected(word))
    }

    /// Whether a field says that the event is in hand, over, not theirs, or the merchant's own doing.
    fn is_qualified_by(&self, name: &str, value: Loose) -> bool {
        let is_news = |word: &str| name.contains(word) && !self.kind.contains(word.trim_start_matches("on_"));
        let is_over = || ["cleared", "resolved", "waived"].into_iter().any(is_news);
        match fields::flag_of(value) {
            Some(true) => name.contains("already") || name == "auto_renew" || is_news("on_hold") || is_over(),
            Some(false) => name == "affected",
            None if name == "drawer" || name.ends_with("_by") => {
                !self.for_customer && value.text().is_some() && value.text() == self.situation.merchant().name()
            }
            None => name.ends_with("_on") && !name.starts_with("last") && value.is_present() && is_over(),
        }
    }
}
