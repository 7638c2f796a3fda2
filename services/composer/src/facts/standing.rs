//! The merchant's standing: plan, listing, reviews and customer base.

use vera_domain::{Loose, text};

use super::{Definition, Sheet, Value, fact, fields, phrases};

const PLAN: &str = "trigger.payload or merchant.subscription";
const REVIEWS: &str = "merchant.review_themes";
const BASE: &str = "merchant.customer_aggregate";
const PEERS: &str = "category.peer_stats";
const KIND_WORDS: &[&str] = &["great", "good", "best", "excellent", "friendly", "helpful", "tasty", "polite", "love"];
const MEMBERS: &[&str] = &["member", "subscriber", "student", "customer", "client", "patient"];
pub(super) const LONGEST_QUOTE: usize = 70;

pub const FACTS: &[Definition] = &[
    fact("plan", "plan", PLAN, |s| fields::words(s.plan(&["plan", "plan_name"]))),
    fact("plan_status", "status of the plan", "merchant.subscription.status", |s| {
        fields::words(s.private("subscription").get("status"))
    }),
    fact("plan_days", "days left on the plan", PLAN, |s| {
        let names = ["days_remaining", "days_left"];
        let given = fields::amount_of(s.plan(&names)).filter(|_| !s.has_lapsed())?;
        // Months more on record mean that the plan was renewed after the trigger was raised.
        let recorded = fields::amount_of(s.private("subscription").any(&names)).filter(|days| *days > given + 60.0);
        Some(Value::Number(recorded.unwrap_or(given)))
    }),
    fact("plan_lapsed_days", "days since the plan ended", PLAN, |s| {
        fields::number(s.plan(&["days_since_expiry"])).filter(|days| days.size() > Some(0.0))
    }),
    fact("renewal_price", "price of renewing", PLAN, |s| {
        fields::money(s.plan(&["renewal_amount", "renewal_price", "renewal_amount_inr"]))
    }),
    fact("unverified", "the Google listing is unverified", "merchant.identity.verified", |s| {
        Value::when(!s.private("identity").get("verified").flag()?)
    }),
    fact("verified", "the Google listing is verified", "merchant.identity.verified", |s| {
        Value::when(s.private("identity").get("verified").flag()?)
    }),
    fact("no_delivery", "delivery is not set up", "merchant.signals", |s| {
        let is_lack =
            |signal: &str| signal.contains("delivery") && (signal.contains("not_") || signal.starts_with("no_"));
        Value::when(s.private("signals").texts().any(is_lack))
    }),
    fact("post_age", "days since the last post", "merchant.signals", |s| s.signalled_days("stale_post")),
    fact("quiet_days", "days since the owner last wrote", "trigger.payload or merchant.signals", |s| {
        let names = ["days_since_last_merchant_message", "days_since_last_message", "days_dormant", "days_inactive"];
        fields::number(s.payload().any(&names)).or_else(|| s.signalled_days("dormant"))
    }),
    fact("praise", "what reviews praise", REVIEWS, |s| theme(s.praise()?)),
    fact("praised_thing", "the thing whose quality reviews praise", REVIEWS, |s| {
        let theme = theme(s.praise()?)?;
        let thing = [" quality", " skill"].into_iter().find_map(|ending| theme.as_text()?.strip_suffix(ending))?;
        Some(Value::term(thing.to_owned()))
    }),
    fact("praise_count", "reviews with that praise in 30 days", REVIEWS, |s| mentions(s.praise()?)),
    fact("praise_quote", "a review's praise", REVIEWS, |s| quote(s.praise()?)),
    fact("complaint", "what reviews complain of", REVIEWS, |s| theme(s.complaint()?)),
    fact("complaint_count", "reviews with that complaint in 30 days", REVIEWS, |s| mentions(s.complaint()?)),
    fact("complaint_quote", "a review's complaint", REVIEWS, |s| quote(s.complaint()?)),
    fact("theme", "the reviews' theme", "trigger.payload", |s| theme(s.reported_review()?)),
    fact("theme_count", "reviews on that theme", "trigger.payload or merchant.review_themes", |s| {
        mentions(s.reported_review()?).or_else(|| mentions(s.recorded_review()?))
    }),
    fact("theme_quote", "a review on that theme", "trigger.payload or merchant.review_themes", |s| {
        quote(s.reported_review()?).or_else(|| quote(s.recorded_review()?))
    }),
    fact("theme_sentiment", "whether that theme is pos or neg", "trigger.payload or merchant.review_themes", |s| {
        let stated = s.payload().get("sentiment").text().or_else(|| s.recorded_review()?.get("sentiment").text());
        stated.or_else(|| theme(s.reported_review()?)?.mentions(KIND_WORDS).then_some("pos")).map(Value::text)
    }),
    fact("customers_ytd", "customers this year", BASE, |s| s.base("total_unique_ytd").map(Value::Number)),
    fact("members", "active members", BASE, |s| {
        let mut names = s.private("customer_aggregate").fields().map(|(name, _)| name);
        s.base(names.find(|name| text::words(name).any(|word| word == "active") && phrases::mentions(name, MEMBERS))?)
            .map(Value::Number)
    }),
    fact("regular_patients", "customers on regular medicines", BASE, |s| s.base("chronic_rx_count").map(Value::Number)),
    fact("lapsed", "customers who have not been back", BASE, |s| s.base(s.lapsed_field()?).map(Value::Number)),
    fact("lapsed_days", "days that they have been away, at least", BASE, |s| days_in(s.lapsed_field()?)),
    fact("repeat_share", "share of customers who return", BASE, |s| {
        fields::percent(s.private("customer_aggregate").get("repeat_customer_pct"))
    }),
    fact("delivery_orders", "delivery orders in 30 days", BASE, |s| s.base("delivery_orders_30d").map(Value::Number)),
    fact("dine_in_orders", "dine-in orders in 30 days", BASE, |s| s.base("dine_in_orders_30d").map(Value::Number)),
    fact(
        "delivery_share",
        "delivery's share of orders",
        "merchant.customer_aggregate, or delivery over all orders",
        |s| {
            fields::percent(s.private("customer_aggregate").get("delivery_share_pct")).or_else(|| {
                let delivered = s.base("delivery_orders_30d")?;
                Some(Value::Percent(delivered / (delivered + s.base("dine_in_orders_30d")?)))
            })
        },
    ),
    fact("churn", "members lost each month", BASE, |s| {
        fields::percent(s.private("customer_aggregate").get("monthly_churn_pct"))
    }),
    fact("peer_churn", "members that peers lose each month", PEERS, |s| {
        fields::percent(s.peers().get("monthly_churn_pct"))
    }),
    fact("trial_conversion", "share of trials that join", BASE, |s| {
        fields::percent(s.private("customer_aggregate").get("trial_to_paid_pct"))
    }),
    fact("trials_beaten", "peers' share of trials that join, which the business beats", PEERS, |s| {
        s.peers_share("trial_to_paid_pct", |own, peer| own > peer)
    }),
    fact("retention", "share of customers kept", BASE, |s| {
        fields::percent(s.private("customer_aggregate").get(s.retention_field()?))
    }),
    fact("retention_months", "months that they are kept for", BASE, |s| {
        text::words(s.retention_field()?).find_map(|word| word.strip_suffix("mo")?.parse().ok()).map(Value::Number)
    }),
    fact("retention_missed", "peers' share of customers kept, which the business trails", PEERS, |s| {
        s.peers_share(s.retention_field()?, |own, peer| own < peer)
    }),
];

pub(super) fn short(text: &str) -> Option<Value<'_>> {
    (text.chars().count() <= LONGEST_QUOTE).then(|| Value::text(text.trim_end_matches(['.', '।'])))
}

fn theme(review: Loose<'_>) -> Option<Value<'_>> {
    let theme =
        review.any(&["theme", "topic", "review_theme", "themes"]).texts().next().filter(|theme| theme.len() < 60)?;
    let theme = phrases::humanise(theme);
    let manner = theme.strip_suffix(" manner").filter(|whose| whose.ends_with("or") || whose.ends_with("ist"));
    Some(manner.map(|whose| Value::term(format!("{whose}'s manner"))).unwrap_or(Value::Term(theme)))
}

fn mentions(review: Loose<'_>) -> Option<Value<'_>> {
    fields::number(review.any(&["occurrences_30d", "occurrences", "count", "mentions", "review_count"]))
}

fn quote(review: Loose<'_>) -> Option<Value<'_>> {
    short(review.any(&["common_quote", "quote", "sample_quote"]).text()?)
}

/// The 22 of "stale_posts:22d".
fn days_in(key: &str) -> Option<Value<'static>> {
    text::words(key).find_map(|word| word.strip_suffix('d')?.parse::<u16>().ok()).map(|days| Value::Number(days.into()))
}

impl<'a> Sheet<'a> {
    fn plan(&self, names: &[&str]) -> Loose<'a> {
        // Another kind's "days_remaining" is about something else.
        let is_about_plan = phrases::mentions(self.kind, &["renewal", "winback", "subscription"]);
        let reported = if is_about_plan && !self.for_customer { self.payload().any(names) } else { Loose::ABSENT };
        reported.or(self.private("subscription").any(names))
    }

    fn has_lapsed(&self) -> bool {
        self.private("subscription")
            .get("status")
            .text()
            .is_some_and(|status| phrases::mentions(status, &["expired", "cancel"]))
    }

    fn signalled_days(&self, stem: &str) -> Option<Value<'a>> {
        self.private("signals").texts().filter(|signal| signal.starts_with(stem)).find_map(days_in)
    }

    fn praise(&self) -> Option<Loose<'a>> {
        *self.derived.praise.get_or_init(|| self.review("pos"))
    }

    fn complaint(&self) -> Option<Loose<'a>> {
        *self.derived.complaint.get_or_init(|| self.review("neg"))
    }

    /// The most mentioned theme of one sentiment.
    fn review(&self, sentiment: &str) -> Option<Loose<'a>> {
        let is_meant =
            |review: &Loose| review.get("sentiment").text().is_some_and(|own| phrases::starts_with(own, sentiment));
        let reviews = self.private("review_themes").items().filter(is_meant);
        phrases::best(reviews, |review| mentions(*review).and_then(|count| count.size()))
    }

    fn reported_review(&self) -> Option<Loose<'a>> {
        Some(self.payload()).filter(|_| !self.for_customer && self.kind.contains("review"))
    }

    fn recorded_review(&self) -> Option<Loose<'a>> {
        let reported = theme(self.reported_review()?);
        self.private("review_themes").items().find(|review| theme(*review) == reported)
    }

    /// A count of none is not worth stating.
    fn base(&self, field: &str) -> Option<f64> {
        fields::amount_of(self.private("customer_aggregate").get(field)).filter(|count| *count > 0.0)
    }

    fn lapsed_field(&self) -> Option<&'a str> {
        self.private("customer_aggregate").fields().map(|(name, _)| name).find(|name| name.starts_with("lapsed"))
    }

    fn retention_field(&self) -> Option<&'a str> {
        self.private("customer_aggregate").fields().map(|(name, _)| name).find(|name| name.starts_with("retention"))
    }

    /// The peers' share under the same name as the merchant's, if the two compare in this way.
    fn peers_share(&self, field: &str, compares: fn(f64, f64) -> bool) -> Option<Value<'a>> {
        let own = fields::ratio_of(self.private("customer_aggregate").get(field))?;
        fields::ratio_of(self.peers().get(field)).filter(|peer| compares(own, *peer)).map(Value::Percent)
    }
}
