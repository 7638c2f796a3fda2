//! The occasion for writing: the trigger, the day, and what has been proposed so far.

use vera_proto::{Named, Withheld};

use super::{Definition, Value, fact};

pub const FACTS: &[Definition] = &[
    fact("figures", "the payload has figures of its own", "trigger.payload", |s| Value::when(s.has_figures())),
    fact("urgency", "urgency, 1 to 5", "trigger.urgency", |s| {
        Some(Value::Number(s.situation.trigger().urgency().into()))
    }),
    fact("proposed", "what we proposed", "the conversation", |s| {
        Some(&s.proposal()?.subject).filter(|subject| !subject.is_empty()).map(Value::text)
    }),
    fact("proposed_work", "the kind of work that we proposed", "the conversation", |s| {
        Some(Value::text(s.proposal()?.work().name()))
    }),
    fact("today", "today", "the request's clock", |s| s.today.map(Value::Date)),
    fact("tomorrow", "tomorrow", "the request's clock", |s| s.today?.tomorrow().ok().map(Value::Date)),
    fact("withheld", "why the customer is not messaged", "customer.consent and preferences", |s| {
        Some(Value::text(match s.case.withheld() {
            Withheld::Unspecified => return None,
            Withheld::NoConsent => "no consent",
            Withheld::RemindersOff => "reminders off",
            Withheld::NoMarketingConsent => "no marketing consent",
        }))
    }),
];
