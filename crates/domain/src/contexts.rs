//! The four pushed contexts. Each view names the fields that several parts read, and derefs to [`Loose`] for the rest.

use std::{ops::Deref, sync::Arc};

use jiff::Timestamp;

use crate::{Json, Loose};

macro_rules! views {
    ($($name:ident),*) => {$(
        #[derive(Clone, Copy, Debug)]
        pub struct $name<'a>(pub Loose<'a>);

        impl<'a> Deref for $name<'a> {
            type Target = Loose<'a>;

            fn deref(&self) -> &Loose<'a> {
                &self.0
            }
        }
    )*};
}

views!(Category, Merchant, Customer, Trigger, Offer);

/// The contexts behind one message, parsed. A context that was never pushed reads as absent.
#[derive(Clone, Debug, Default)]
pub struct Situation {
    /// The request's clock.
    pub now: Timestamp,
    /// The trigger is old data: nothing may be worked out from `now`.
    pub replay: bool,
    pub category: Arc<Json>,
    pub merchant: Arc<Json>,
    pub customer: Arc<Json>,
    pub trigger: Arc<Json>,
}

impl Situation {
    pub fn category(&self) -> Category<'_> {
        Category(Loose(&self.category))
    }

    pub fn merchant(&self) -> Merchant<'_> {
        Merchant(Loose(&self.merchant))
    }

    pub fn customer(&self) -> Customer<'_> {
        Customer(Loose(&self.customer))
    }

    pub fn trigger(&self) -> Trigger<'_> {
        Trigger(Loose(&self.trigger))
    }
}

impl<'a> Category<'a> {
    /// Phrases that the trade must not use, without the note in brackets that some carry.
    pub fn taboos(self) -> impl Iterator<Item = &'a str> {
        let voice = self.get("voice");
        let listed = ["vocab_taboo", "taboos"].into_iter().flat_map(move |name| voice.get(name).texts());
        listed.filter_map(|taboo| taboo.split('(').next()).map(str::trim).filter(|taboo| !taboo.is_empty())
    }

    pub fn digest_item(self, id: &str) -> Option<Loose<'a>> {
        self.get("digest").items().find(|item| item.get("id").text() == Some(id))
    }
}

impl<'a> Merchant<'a> {
    pub fn category_slug(self) -> Option<&'a str> {
        self.any(&["category_slug", "category"]).text()
    }

    /// The name of the business.
    pub fn name(self) -> Option<&'a str> {
        self.get("identity").any(&["name", "business_name"]).or(self.get("name")).text()
    }

    pub fn offers(self) -> impl Iterator<Item = Offer<'a>> + Clone {
        self.get("offers").items().map(Offer)
    }
}

impl<'a> Offer<'a> {
    pub fn title(self) -> Option<&'a str> {
        self.any(&["title", "name"]).or(self.0).text()
    }

    /// Whether customers can have it now. An offer with no status is taken to be running.
    pub fn is_live(self) -> bool {
        match self.get("status").text() {
            Some(status) => ["active", "live", "running"].iter().any(|live| status.eq_ignore_ascii_case(live)),
            None => self.any(&["active", "is_active"]).flag().unwrap_or(true),
        }
    }
}

impl<'a> Customer<'a> {
    pub fn merchant_id(self) -> Option<&'a str> {
        self.get("merchant_id").text()
    }

    /// The name as it was recorded, with any title or note in brackets.
    pub fn name(self) -> Option<&'a str> {
        self.get("identity").get("name").or(self.get("name")).text()
    }
}

impl<'a> Trigger<'a> {
    pub fn kind(self) -> &'a str {
        self.any(&["kind", "type"]).text().unwrap_or_default()
    }

    pub fn payload(self) -> Loose<'a> {
        self.get("payload")
    }

    pub fn merchant_id(self) -> Option<&'a str> {
        self.field("merchant_id").text()
    }

    /// The customer to write to. A trigger for the merchant may name a customer without being addressed to them.
    pub fn customer_id(self) -> Option<&'a str> {
        self.field("customer_id").text().filter(|_| !self.has_scope("merchant"))
    }

    pub fn has_scope(self, scope: &str) -> bool {
        self.get("scope").text().is_some_and(|own| own.eq_ignore_ascii_case(scope))
    }

    /// From 1 to 5.
    pub fn urgency(self) -> u8 {
        let urgency = self.get("urgency");
        let by_name = || match urgency.text().map(str::to_ascii_lowercase).as_deref() {
            Some("critical" | "urgent") => 5.0,
            Some("high") => 4.0,
            Some("medium") => 3.0,
            _ => 1.0,
        };
        urgency.number().unwrap_or_else(by_name).clamp(1.0, 5.0) as u8
    }

    pub fn suppression_key(self) -> Option<&'a str> {
        self.get("suppression_key").text()
    }

    pub fn expires_at(self) -> Option<Timestamp> {
        self.get("expires_at").instant()
    }

    fn field(self, name: &str) -> Loose<'a> {
        self.get(name).or(self.payload().get(name))
    }
}
