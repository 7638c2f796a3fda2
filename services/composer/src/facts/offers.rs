//! Offers: the merchant's live ones, lapsed ones, and ideas from the trade's catalogue.

use jiff::civil::Weekday;
use vera_domain::{consent, contexts, numbers, text};

use super::{Definition, Sheet, Value, fact, fields, phrases, value::WEEKDAYS};

const LONGEST_TITLE: usize = 70;
/// A plan suggests group orders in multiples of this, up to five of them.
const GROUP: f64 = 10.0;
const OFFERS: &str = "merchant.offers";
const CATALOGUE: &str = "category.offer_catalog";

pub const FACTS: &[Definition] = &[
    fact("offer", "live offer", OFFERS, |s| s.offer().map(Offer::value)),
    fact("offer_name", "what the live offer is for", OFFERS, |s| Some(Value::text(s.offer()?.name()))),
    fact("offer_price", "price of the live offer", OFFERS, |s| s.offer()?.price().map(Value::Money)),
    fact("group_size", "a suggested minimum for a group order", "a suggestion", |s| s.group_size().map(Value::Number)),
    fact("group_beats_a_day", "that order is more than a day's sales", "merchant.conversation_history", |s| {
        Value::when(s.group_size()? > s.daily_sales()?)
    }),
    fact("group_total", "that many at the live offer's price", "a suggestion times the live offer's price", |s| {
        Some(Value::Money(s.offer()?.price()? * s.group_size()?))
    }),
    fact("top_offer", "the dearest live offer", OFFERS, |s| {
        phrases::best(s.live_offers().filter(|_| !s.for_customer), |offer| offer.price()).map(Offer::value)
    }),
    fact("offers", "live offers", OFFERS, |s| Value::list(s.live_offers().take(3).map(Offer::value))),
    fact("no_offer", "no offer is live", OFFERS, |s| {
        Value::when(s.private("offers").0.is_array() && !s.situation.merchant().offers().any(contexts::Offer::is_live))
    }),
    fact("topic_offer", "live offer on the trigger's topic", OFFERS, |s| {
        s.offer().filter(|offer| phrases::shared(offer.title, s.topics()) > 0).map(Offer::value)
    }),
    fact("service_offer", "live offer for the service due", OFFERS, |s| s.service_offer().map(Offer::value)),
    fact("service_price", "price of the service due", "trigger.payload or merchant.offers", |s| {
        let quoted = fields::amount_of(s.payload().any(&["price_inr", "price", "cost_inr", "cost"]));
        quoted.or_else(|| s.service_offer()?.price()).map(Value::Money)
    }),
    fact("delivery_terms", "delivery terms", OFFERS, |s| s.live_offer_about("deliver").map(Offer::value)),
    fact("senior_terms", "terms for a senior citizen", OFFERS, |s| {
        s.live_offer_about("senior").filter(|_| s.is_senior()).map(Offer::value)
    }),
    fact(
        "offer_misses_event",
        "the live offer does not run on the event's day",
        "merchant.offers and the event's date",
        |s| Value::when(!s.offer()?.runs_on(s.event_date()?.weekday())),
    ),
    fact("old_offer", "offer that has ended", OFFERS, |s| {
        let ended = s.private("offers").items().map(contexts::Offer).filter(|offer| !offer.is_live());
        ended.filter_map(Offer::new).last().map(Offer::value)
    }),
    fact("offer_is_over", "the offer that the trigger names has ended", OFFERS, |s| {
        let id = s.payload().get("offer_id").text()?;
        let named = s.situation.merchant().offers().find(|offer| offer.0.get("id").text() == Some(id))?;
        Value::when(!named.is_live())
    }),
    fact("idea", "offer idea, not live", CATALOGUE, |s| s.idea().map(Offer::value)),
    fact("topic_idea", "offer idea on the trigger's topic, not live", CATALOGUE, |s| {
        s.idea().filter(|idea| phrases::shared(idea.title, s.topics()) > 0).map(Offer::value)
    }),
    fact("idea_demand", "rise in a year of searches for that idea", "category.trend_signals", |s| {
        s.trend_rise().filter(|_| s.idea().is_some_and(|idea| s.answers_search(idea.title)))
    }),
    fact("rival_offer", "the competitor's offer", "trigger.payload", |s| s.rival_offer().map(Offer::value)),
    fact("rival_price", "price of the competitor's offer", "trigger.payload", |s| {
        s.rival_offer()?.price().map(Value::Money)
    }),
    fact("rival_undercut", "how far the competitor undercuts", "the live offer's price less the competitor's", |s| {
        s.price_gap().filter(|gap| *gap > 0.0).map(Value::Money)
    }),
    fact(
        "rival_premium",
        "how much more the competitor charges",
        "the competitor's price less the live offer's",
        |s| s.price_gap().filter(|gap| *gap < 0.0).map(|gap| Value::Money(-gap)),
    ),
];

/// An offer, read from its title: "Lunch Box @ ₹179 (Mon-Thu)".
#[derive(Clone, Copy, Debug)]
pub struct Offer<'a> {
    pub title: &'a str,
}

impl<'a> Offer<'a> {
    pub(super) fn new(offer: contexts::Offer<'a>) -> Option<Self> {
        offer.title().filter(|title| title.chars().count() <= LONGEST_TITLE).map(|title| Self { title })
    }

    fn value(self) -> Value<'a> {
        Value::text(self.title)
    }

    pub fn name(self) -> &'a str {
        self.title.split(['@', '(']).next().unwrap_or(self.title).trim()
    }

    /// What it costs. The amount in "Free Delivery > ₹499" or "₹100 off" is no price.
    pub fn price(self) -> Option<f64> {
        let (_, after) = ["@", " at ₹", " for ₹"].into_iter().find_map(|mark| self.title.split_once(mark))?;
        let mut runs = after.split(|letter: char| !letter.is_ascii_digit() && letter != ',');
        numbers::parse(runs.find(|run| !run.is_empty())?).filter(|_| !after.contains('%') || after.contains('₹'))
    }

    /// True unless the title names other days.
    pub fn runs_on(self, day: Weekday) -> bool {
        let day = day.to_monday_zero_offset() as usize;
        let index = |word: &str| {
            WEEKDAYS.iter().position(|name| word.len() >= 3 && phrases::starts_with(name, word.trim_end_matches('s')))
        };
        let named: Vec<usize> = text::words(self.title).filter_map(index).collect();
        let is_range = self.title.contains(['-', '–']) || self.title.contains(" to ");
        match named[..] {
            [] if phrases::mentions(self.title, &["weekday"]) => day < 5,
            [] if phrases::mentions(self.title, &["weekend"]) => day >= 5,
            [] => true,
            [from, to] if is_range => (day + 7 - from) % 7 <= (to + 7 - from) % 7,
            _ => named.contains(&day),
        }
    }
}

impl<'a> Sheet<'a> {
    pub fn live_offers(&self) -> impl Iterator<Item = Offer<'a>> + Clone + use<'a> {
        self.situation.merchant().offers().filter(|offer| offer.is_live()).filter_map(Offer::new)
    }

    /// The live offer to feature: the one already proposed, or the nearest to the trigger's topic. A customer is shown
    /// one only if they agreed to offers and could take it.
    pub fn offer(&self) -> Option<Offer<'a>> {
        *self.derived.offer.get_or_init(|| {
            if let Some(proposed) =
                self.proposal().and_then(|_| self.live_offers().find(|offer| self.is_proposed(*offer)))
            {
                return Some(proposed);
            }
            if !self.for_customer {
                return phrases::best(self.live_offers(), |offer| phrases::shared(offer.title, self.topics()));
            }
            let used: Vec<&str> = self.services().flat_map(phrases::topics).collect();
            let allowed = consent::allows_marketing(self.situation.customer());
            let offers =
                self.live_offers().filter(|offer| allowed && self.could_take(*offer) && !self.is_for_newcomers(*offer));
            phrases::best(offers, |offer| {
                (phrases::shared(offer.title, self.topics()), phrases::shared(offer.title, &used))
            })
        })
    }

    /// An offer from the catalogue that the merchant does not run. A customer is never shown one.
    pub fn idea(&self) -> Option<Offer<'a>> {
        *self.derived.idea.get_or_init(|| {
            let ideas = self.ideas().map(|(idea, _)| idea);
            let name = self.situation.merchant().name().into_iter().flat_map(phrases::topics);
            let own: Vec<&str> = name.filter(|word| !self.is_trade_word(word)).collect();
            let searched = self.searched();
            let occasion: Vec<&str> = self.festive_note().into_iter().flat_map(phrases::topics).collect();
            phrases::best(ideas, |idea| {
                let fits = |topics: &[&str]| phrases::shared(idea.title, topics);
                // A service at a price draws better than a discount.
                let appeal = (!idea.title.contains('%'), fits(&own) > 0, fits(&searched) > 0, idea.title.contains('@'));
                (self.is_proposed(*idea), fits(self.topics()), fits(&occasion), appeal)
            })
        })
    }

    /// Just over a usual day's sales, so that one order shows what the plan is worth.
    fn group_size(&self) -> Option<f64> {
        let over_a_day = self.daily_sales().map(|sales| ((sales / GROUP).floor() + 1.0) * GROUP);
        (!self.for_customer).then(|| over_a_day.filter(|size| *size <= 5.0 * GROUP).unwrap_or(GROUP))
    }

    /// "Dental" says nothing about a dentist's offer or name.
    pub(super) fn is_trade_word(&self, word: &str) -> bool {
        self.trade().and_then(|trade| trade.get(..4)).is_some_and(|stem| phrases::starts_with(word, stem))
    }

    fn is_proposed(&self, offer: Offer) -> bool {
        self.proposal().is_some_and(|proposal| proposal.offer == offer.title)
    }

    /// A joining offer is not for someone who has joined.
    fn could_take(&self, offer: Offer) -> bool {
        let is_about = |stems: &[&str]| phrases::mentions(offer.title, stems);
        (!is_about(&["first", "new", "intro", "welcome", "joining"]) || self.is_joining())
            && (!is_about(&["trial", "demo"]) || self.visits() == 0.0)
            && (!is_about(&["senior"]) || self.is_senior())
    }

    /// The catalogue marks the offer as a lure for new customers, and this one is not new.
    fn is_for_newcomers(&self, offer: Offer) -> bool {
        let mut catalogue = self.situation.category().get("offer_catalog").items();
        let entry = catalogue.find(|entry| entry.get("title").text() == Some(offer.title));
        entry.is_some_and(|entry| entry.get("audience").text() == Some("new_user")) && !self.is_joining()
    }

    fn visits(&self) -> f64 {
        fields::amount_of(self.situation.customer().get("relationship").get("visits_total")).unwrap_or(0.0)
    }

    fn is_joining(&self) -> bool {
        self.visits() == 0.0 || (self.visits() == 1.0 && self.kind.contains("trial"))
    }

    fn service_offer(&self) -> Option<Offer<'a>> {
        *self.derived.service_offer.get_or_init(|| self.find_service_offer())
    }

    fn find_service_offer(&self) -> Option<Offer<'a>> {
        let service: Vec<&str> = phrases::topics(self.service()?).collect();
        // "Deep Cleaning" is not the price of a "cleaning".
        let covers = |offer: &Offer| {
            let mut parts = offer.name().split(" and ").flat_map(|part| part.split(['+', '&']));
            parts.any(|part| {
                let own = phrases::topics(part).filter(|topic| !self.is_trade_word(topic)).count();
                own > 0 && phrases::shared(part, &service) >= own
            })
        };
        self.live_offers().filter(covers).find(|offer| self.could_take(*offer))
    }

    pub(super) fn live_offer_about(&self, stem: &str) -> Option<Offer<'a>> {
        self.live_offers().find(|offer| phrases::mentions(offer.title, &[stem]))
    }

    fn rival_offer(&self) -> Option<Offer<'a>> {
        let offer = self.rival().any(&["their_offer", "competitor_offer", "offer", "opening_offer"]);
        Offer::new(contexts::Offer(offer)).filter(|_| !self.for_customer)
    }

    /// Only prices for the same thing are compared.
    fn price_gap(&self) -> Option<f64> {
        let (own, rival) = (self.offer()?, self.rival_offer()?);
        let theirs: Vec<&str> = phrases::topics(rival.name()).collect();
        let is_same = !theirs.is_empty() && phrases::shared(own.name(), &theirs) * 2 > theirs.len();
        Some(own.price()? - rival.price()?).filter(|_| is_same)
    }
}
