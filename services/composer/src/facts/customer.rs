//! The customer's own record, and the times on offer to them.

use jiff::civil::Weekday;
use vera_domain::{Loose, consent, text};
use vera_proto::Slot;

use super::{Definition, Form, Sheet, Value, fact, fields, phrases};

const SERVICE_FIELDS: &[&str] = &["service_due", "service", "service_name", "treatment", "vaccine", "test", "due_for"];
const MOST_SLOTS: usize = 2;

pub const FACTS: &[Definition] = &[
    fact("visits", "the customer's visits", "customer.relationship.visits_total", |s| {
        fields::number(s.relationship().any(&["visits_total", "visits"]))
    }),
    fact("first_visit", "first visit", "customer.relationship.first_visit", |s| {
        s.past(s.relationship().get("first_visit"))
    }),
    fact("last_visit", "last visit", "customer.relationship.last_visit", |s| {
        s.past(s.relationship().get("last_visit"))
    }),
    fact("last_service", "latest service", "customer.relationship.services_received", |s| {
        s.services().last().map(|service| Value::Text(phrases::humanise(service)))
    }),
    fact("favourite", "the customer's favourite", "customer.relationship", |s| {
        s.noted(&["favourite", "favorite"]).and_then(fields::words)
    }),
    fact("goal", "the customer's goal", "trigger.payload or customer.preferences", |s| {
        fields::words(
            s.payload().any(&["previous_focus", "focus", "goal"]).or(s.preferences().any(&["training_focus", "goal"])),
        )
    }),
    fact("state", "the customer's state", "customer.state", |s| fields::words(s.situation.customer().get("state"))),
    fact("preferred_time", "preferred time", "customer.preferences.preferred_slots", |s| s.preferred_time()),
    fact("preferred_part", "preferred part of the day", "customer.preferences.preferred_slots", |s| {
        let preference = s.preferences().get("preferred_slots").text()?;
        ["morning", "afternoon", "evening"].into_iter().find(|part| preference.contains(part)).map(Value::term)
    }),
    fact(
        "suggested_day",
        "a day to ask about, not an open slot",
        "customer.preferences and the request's clock",
        |s| s.suggested_day().map(Value::Weekday),
    ),
    fact("address_saved", "a delivery address is saved", "trigger.payload or customer.preferences", |s| {
        let saved = s.payload().get("delivery_address_saved").flag();
        Value::when(saved.unwrap_or_else(|| s.preferences().get("delivery_address").text().is_some()))
    }),
    fact("takes_offers", "the customer agreed to offers", "customer.consent.scope", |s| {
        Value::when(consent::allows_marketing(s.situation.customer()))
    }),
    fact("service", "the service due", "trigger.payload", |s| {
        s.service().map(|service| Value::Text(phrases::humanise(service)))
    }),
    fact("medicines", "medicines to refill", "trigger.payload", |s| fields::list(s.medicines())),
    fact("slots", "times on offer", "trigger.payload", |s| {
        Value::list(s.slots().iter().map(|slot| Value::text(&slot.label)))
    }),
    fact("slot_1", "first time on offer", "trigger.payload", |s| s.slot(0)),
    fact("slot_2", "second time on offer", "trigger.payload", |s| s.slot(1)),
    fact(
        "slots_suit",
        "the part of day that they prefer and the slots are in",
        "customer.preferences and the slots",
        |s| s.slots_suit(),
    ),
];

impl<'a> Sheet<'a> {
    fn relationship(&self) -> Loose<'a> {
        self.situation.customer().get("relationship")
    }

    fn preferences(&self) -> Loose<'a> {
        self.situation.customer().get("preferences")
    }

    fn noted(&self, stems: &[&str]) -> Option<Loose<'a>> {
        let mut notes = self.relationship().fields().chain(self.preferences().fields());
        notes.find(|(name, _)| phrases::mentions(name, stems)).map(|(_, value)| value)
    }

    /// A visit dated after today is a fault in the record.
    fn past(&self, value: Loose<'a>) -> Option<Value<'a>> {
        Form::Past.apply(fields::date(value)?, self)
    }

    pub(super) fn services(&self) -> impl Iterator<Item = &'a str> {
        self.relationship().get("services_received").texts().filter(|service| service.len() > 3 && service.len() < 40)
    }

    pub(super) fn medicines(&self) -> Loose<'a> {
        self.payload.any(&["molecule_list", "molecules", "medicines", "medications", "medicine", "molecule"])
    }

    pub(super) fn service(&self) -> Option<&'a str> {
        fields::name_of(self.payload().any(SERVICE_FIELDS))
    }

    /// Only a preference made of days and parts of the day reads well in a sentence.
    fn preferred_time(&self) -> Option<Value<'a>> {
        let preference = self.preferences().get("preferred_slots").text()?;
        let days = super::value::WEEKDAYS;
        let spell = |word: &'a str| {
            let periods = ["weekday", "weekend", "morning", "afternoon", "evening", "night", "lunch", "brunch"];
            days.into_iter().chain(periods).find(|known| known.eq_ignore_ascii_case(word))
        };
        let words: Vec<&str> = text::words(preference).map_while(spell).collect();
        (!words.is_empty()).then(|| Value::term(words.join(" ")))
    }

    /// The day that they prefer, or else a working day with a day's notice.
    fn suggested_day(&self) -> Option<Weekday> {
        let preference = self.preferences().get("preferred_slots").text().unwrap_or_default();
        let names = |day: &Weekday| Value::Weekday(*day).mentions(&Vec::from_iter(phrases::topics(preference)));
        let named = Weekday::Monday.cycle_forward().take(7).find(names);
        named.or_else(|| preference.contains("weekend").then_some(Weekday::Saturday)).or_else(|| {
            let mut days = self.today?.weekday().cycle_forward().skip(2);
            days.find(|day| *day != Weekday::Sunday && (*day != Weekday::Saturday || !preference.contains("weekday")))
        })
    }

    /// The times that may be offered: those already proposed, or else the trigger's that are still open.
    pub fn slots(&self) -> &[Slot] {
        self.derived.slots.get_or_init(|| match self.proposal().filter(|proposal| !proposal.slots.is_empty()) {
            Some(proposal) => proposal.slots.clone(),
            None => self.open_slots().map(|(slot, _)| slot).collect(),
        })
    }

    fn open_slots(&self) -> impl Iterator<Item = (Slot, Loose<'a>)> {
        let listed = self.payload.fields().filter(|(name, value)| fields::is_slots(name, *value));
        let slots = listed.flat_map(|(_, slots)| slots.items()).filter_map(|item| {
            let start = item.any(&["iso", "start", "datetime", "time"]).or(item);
            let instant = start.instant();
            if self.today.is_some() && instant.is_some_and(|instant| instant < self.situation.now) {
                return None;
            }
            let label = match item.get("label").text().or(start.text().filter(|_| instant.is_none())) {
                Some(label) => self.render(self.quotable(Value::text(label))?),
                None => {
                    let day = self.render(Value::Day(fields::date_of(start)?));
                    let at = fields::time_of(start).map(|time| format!(", {}", self.render(Value::Time(time))));
                    day + &at.unwrap_or_default()
                }
            };
            let key = instant.map_or_else(|| text::fold(&label), |instant| instant.as_second().to_string());
            (label.chars().count() <= 40 && phrases::has_digit(&label) && !self.case.taken_slots.contains(&key))
                .then_some((Slot { key, label }, start))
        });
        slots.take(MOST_SLOTS)
    }

    fn slot(&self, index: usize) -> Option<Value<'_>> {
        self.slots().get(index).map(|slot| Value::text(&slot.label))
    }

    fn slots_suit(&self) -> Option<Value<'a>> {
        let preference = self.preferences().get("preferred_slots").text()?;
        let parts = [("morning", 5..12), ("afternoon", 12..17), ("evening", 17..22)];
        let (part, hours) = parts.into_iter().find(|(part, _)| preference.contains(part))?;
        let mut starts = self.open_slots().map(|(_, start)| fields::time_of(start)).peekable();
        let suit = starts.peek().is_some() && starts.all(|time| time.is_some_and(|time| hours.contains(&time.hour())));
        suit.then(|| Value::term(part))
    }
}
