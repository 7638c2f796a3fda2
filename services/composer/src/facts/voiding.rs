//! Fields by which a payload says that its message must not go.

use vera_domain::{Loose, text};

use super::{
    Sheet,
    fields::flag_of,
    kind::UNDOING,
    phrases::{holds_phrase, is_one_of, mentions},
};

/// Flags that, when set, say the event does not stand.
const VOIDING: &[&str] = &["paid", "cancelled", "canceled", "resolved", "test", "spam"];
/// Parts of the names of flags that, when set, say to leave the reader alone.
const LEAVE_ALONE: &[&str] = &["opted_out", "opt_out", "do_not_contact", "do_not_send", "unsubscribed", "deceased"];
const DEATH: &[&str] = &["passed away", "deceased", "has died"];

impl Sheet<'_> {
    /// `status: "paid"` on a "fee_due", say, or `opted_out: true` on anything.
    pub fn voiding_field(&self) -> Option<&str> {
        let voids = |(name, value): &(&str, Loose)| {
            let name = name.trim_start_matches("is_");
            self.takes_back(name, *value) || self.is_not_for_the_reader(name, *value)
        };
        self.payload.fields().find(voids).map(|(name, _)| name)
    }

    fn takes_back(&self, name: &str, value: Loose) -> bool {
        // An order that is paid for is still ready; only a demand for money ends with its payment.
        let is_demand = || {
            mentions(self.kind, &["due", "overdue", "unpaid", "outstanding"])
                || (self.kind.contains("reminder") && mentions(self.kind, &["invoice", "bill", "payment", "fee"]))
        };
        let ends_it = |word: &str| match word {
            _ if self.kind.contains(word) => false,
            "paid" | "settled" => is_demand(),
            "collected" | "delivered" => mentions(self.kind, &["ready", "uncollected", "unclaimed"]),
            "declined" => mentions(self.kind, &["follow", "reminder"]),
            _ => is_one_of(word, UNDOING) || VOIDING.contains(&name),
        };
        let is_own_status = name.strip_suffix("status").is_some_and(|of| self.kind.contains(of.trim_end_matches('_')));
        if is_own_status && let Some(status) = value.text().filter(|status| !mentions(status, &["not", "partial"])) {
            return text::words(status).any(|word| ends_it(&word.to_lowercase()));
        }
        match flag_of(value) {
            Some(true) => VOIDING.contains(&name) && ends_it(name),
            Some(false) => name == "livemode" || (name.contains('_') && self.kind.ends_with(name)),
            None => false,
        }
    }

    fn is_not_for_the_reader(&self, name: &str, value: Loose) -> bool {
        let names_a_customer = |words: &str| mentions(words, &["customer", "patient", "client", "member", "contact"]);
        // An owner is still told that a customer has opted out.
        let is_about_reader = |part: &str| {
            self.for_customer
                || mentions(name, &["merchant", "owner"])
                || !(self.kind.contains(part)
                    || names_a_customer(self.kind)
                    || names_a_customer(&name.replace(part, "")))
        };
        match (flag_of(value), value.text()) {
            (Some(true), _) => LEAVE_ALONE.iter().any(|part| name.contains(part) && is_about_reader(part)),
            (Some(false), _) => {
                self.for_customer && mentions(name, &["share", "notify", "send"]) && names_a_customer(name)
            }
            (None, Some(words)) if ["visibility", "audience"].contains(&name) => words.eq_ignore_ascii_case("internal"),
            (None, Some(words)) => self.for_customer && DEATH.iter().any(|phrase| holds_phrase(words, phrase)),
            (None, None) => false,
        }
    }
}
