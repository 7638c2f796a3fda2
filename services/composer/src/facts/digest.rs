//! The item of the trade's digest that a message rests on, and whom it concerns.

use jiff::civil::Date;
use vera_domain::{Loose, text};

use super::{Definition, Sheet, Value, fact, fields, phrases};

const ITEM: &str = "category.digest, or the item in trigger.payload";
const LONGEST_SENTENCE: usize = 170;

/// A stem of a trigger's kind, and the kinds of item that suit it, best first.
const SUITABLE: &[(&str, &[&str])] = &[
    ("regulat", &["compliance", "regulation"]),
    ("compliance", &["compliance", "regulation"]),
    ("cde", &["cde", "event", "training"]),
    ("supply", &["alert", "supply"]),
    ("season", &["seasonal"]),
    ("trend", &["trend"]),
    ("research", &["research", "trend", "tech", "supply", "seasonal", "compete", "compliance"]),
    ("digest", &["research", "trend", "tech", "supply", "seasonal", "compete", "compliance"]),
];

pub const FACTS: &[Definition] = &[
    fact("digest_title", "digest item", ITEM, |s| sentence(s.digest_item().any(&["title", "headline"]).text()?)),
    fact("digest_name", "digest item, without its subtitle", ITEM, |s| {
        sentence(s.digest_item().any(&["title", "headline"]).text()?.split(" — ").next()?)
    }),
    fact("digest_named", "the trigger names the digest item", "trigger.payload", |s| {
        let id = s.digest_item().get("id").text()?;
        Value::when(s.payload().fields().any(|(_, value)| value.text() == Some(id)))
    }),
    fact("digest_kind", "kind of digest item", ITEM, |s| fields::words(s.digest_item().get("kind"))),
    fact("digest_source", "source", ITEM, |s| s.digest_source().map(Value::text)),
    fact("digest_issuer", "source, by the authority's short name", ITEM, |s| {
        let source = s.digest_source()?;
        let shortened = s.trade_notes("regulatory_authorities").find_map(|authority| {
            let (name, short) = authority.text()?.strip_suffix(')')?.split_once(" (")?;
            source
                .strip_prefix(name)
                .filter(|_| !short.contains(char::is_lowercase))
                .map(|rest| format!("{short}{rest}"))
        });
        Some(shortened.map_or_else(|| Value::text(source), Value::text))
    }),
    fact("digest_summary", "summary", ITEM, |s| s.digest_item().get("summary").text().map(Value::text)),
    fact("digest_finding", "main finding", ITEM, |s| sentence(s.summary().next()?)),
    fact("digest_detail", "further detail", ITEM, |s| sentence(s.summary().nth(1)?)),
    fact("digest_aside", "a last detail", ITEM, |s| sentence(s.summary().nth(2)?)),
    fact("digest_speaker", "speaker", ITEM, |s| sentence(s.summary().find_map(|line| line.strip_prefix("Speaker: "))?)),
    fact("digest_topics", "what it covers", ITEM, |s| {
        sentence(s.summary().find_map(|line| line.strip_prefix("Covers "))?)
    }),
    fact("digest_topic", "the last thing that it covers", ITEM, |s| Some(Value::text(s.topic_and_audience()?.0))),
    fact("digest_audience", "whom that is for", ITEM, |s| Some(Value::text(s.topic_and_audience()?.1))),
    fact("digest_effect", "size of the effect", ITEM, |s| s.effect()),
    fact("digest_action", "what the item advises", ITEM, |s| {
        sentence(s.digest_item().any(&["actionable", "action"]).text()?)
    }),
    fact("digest_sample", "people studied", ITEM, |s| fields::number(s.digest_item().any(&["trial_n", "sample_size"]))),
    fact("digest_date", "date of the event", ITEM, |s| fields::date(s.digest_item().get("date"))),
    fact("digest_time", "time of the event", ITEM, |s| fields::time_of(s.digest_item().get("date")).map(Value::Time)),
    fact("digest_credits", "credits", ITEM, |s| {
        fields::number(s.payload().get("credits").or(s.digest_item().get("credits")))
    }),
    fact("deadline", "deadline", "trigger.payload or the digest item", |s| {
        let names = ["deadline_iso", "deadline", "effective_date", "effective_from", "compliance_deadline", "due_date"];
        fields::date(s.payload().any(&names).or(s.digest_item().any(&names)))
    }),
    fact("cohort", "the customers whom the item concerns", "merchant.customer_aggregate", |s| {
        Some(Value::Text(phrases::humanise(s.cohort_of(s.digest_item())?.0.trim_end_matches("_count"))))
    }),
    fact("cohort_is_people", "that name is a plural noun already", "merchant.customer_aggregate", |s| {
        Value::when(phrases::is_plural(s.cohort_of(s.digest_item())?.0.trim_end_matches("_count")))
    }),
    fact("cohort_count", "how many customers the item concerns", "merchant.customer_aggregate", |s| {
        fields::number(s.cohort_of(s.digest_item())?.1).filter(|count| count.size() > Some(0.0))
    }),
];

pub(super) fn sentence(text: &str) -> Option<Value<'_>> {
    (text.chars().count() <= LONGEST_SENTENCE).then(|| Value::text(text.trim_end_matches(['.', '।'])))
}

impl<'a> Sheet<'a> {
    /// The item already proposed, or the one that the trigger names or carries. A trigger that names none gets the
    /// item that best suits its kind and this merchant. Absent for a customer.
    pub fn digest_item(&self) -> Loose<'a> {
        *self
            .derived
            .digest
            .get_or_init(|| self.find_digest_item().filter(|_| !self.for_customer).unwrap_or(Loose::ABSENT))
    }

    fn find_digest_item(&self) -> Option<Loose<'a>> {
        let (category, payload) = (self.situation.category(), self.payload());
        if let Some(item) = self.proposal().and_then(|proposal| category.digest_item(&proposal.digest_item_id)) {
            return Some(item);
        }
        let mut names_an_item = false;
        for (name, value) in payload.fields().filter(|(name, _)| phrases::mentions(name, &["item", "digest", "alert"]))
        {
            let id = value.get("id").or(value).text();
            let carried = Some(value).filter(|item| item.any(&["title", "headline"]).is_present());
            if let Some(item) = carried.or_else(|| category.digest_item(id?)) {
                return Some(item);
            }
            names_an_item |= name.ends_with("_id") && id.is_some();
        }
        if payload.any(&["title", "headline"]).is_present() {
            return Some(payload);
        }
        // Another item must not pass for one that is named but missing, except in a round-up, where any will do.
        self.suitable_item().filter(|_| !names_an_item || self.kind.contains("digest"))
    }

    fn suitable_item(&self) -> Option<Loose<'a>> {
        let kind = self.kind;
        let suitable = SUITABLE.iter().find(|(stem, _)| kind.contains(stem)).map(|(_, kinds)| *kinds);
        let items = self.situation.category().get("digest").items();
        let title = |item: &Loose<'a>| item.get("title").text().unwrap_or_default();
        let Some(kinds) = suitable else {
            // The payload's words alone would take any news of a van for news of its insurance.
            let event: Vec<&str> = phrases::topics(kind).collect();
            let about = [&event[..], self.topics()].concat();
            let is_about_it = |title| phrases::shared(title, &event) > 0 && phrases::shared(title, &about) >= 2;
            return items.into_iter().find(|item| is_about_it(title(item)));
        };
        let rank = |item: &Loose| kinds.iter().position(|kind| item.get("kind").text() == Some(kind));
        let is_round_up = kind.contains("digest");
        let is_bare = self.topics().is_empty() && !self.has_figures();
        let is_on_topic = |item: &Loose<'a>| is_bare || phrases::shared(title(item), self.topics()) > 0;
        let mut items: Vec<_> =
            items.filter(|item| is_round_up || (rank(item).is_some() && is_on_topic(item))).collect();
        items.sort_by_key(|item| rank(item).unwrap_or(kinds.len()));
        // Successive round-ups take the items in turn.
        let turn = if is_round_up { self.case.history.as_ref().map_or(0, |history| history.openers) } else { 0 };
        items.get(turn as usize % items.len().max(1)).copied()
    }

    /// A date at its end is left off if that day has not come.
    fn digest_source(&self) -> Option<&'a str> {
        let source = fields::name_of(self.digest_item().get("source"))?;
        let is_ahead = |day: &str| day.parse::<Date>().is_ok_and(|day| self.today.is_some_and(|today| day > today));
        Some(source.rsplit_once(' ').filter(|(_, last)| is_ahead(last)).map_or(source, |(name, _)| name))
    }

    fn summary(&self) -> impl Iterator<Item = &'a str> {
        phrases::sentences(self.digest_item().get("summary").text().unwrap_or_default())
    }

    /// From "Covers a, b, and pricing for small clinics".
    fn topic_and_audience(&self) -> Option<(&'a str, &'a str)> {
        let topics = self.summary().find_map(|line| line.strip_prefix("Covers "))?;
        topics.rsplit(", ").next()?.trim_start_matches("and ").split_once(" for ")
    }

    /// "38% lower recurrence", from a summary whose title gives no percentage.
    fn effect(&self) -> Option<Value<'a>> {
        let finding =
            self.summary().next().filter(|_| !self.digest_item().get("title").text().unwrap_or("%").contains('%'))?;
        let (head, tail) = finding.split_once("% ")?;
        let start = head.rfind(' ').map_or(0, |space| space + 1);
        let ends = [" with ", " in ", " than ", " vs ", " for ", " when ", " among ", ",", ";"];
        let length = ends.into_iter().filter_map(|end| tail.find(end)).min().unwrap_or(tail.len());
        let compares = text::words(tail)
            .next()
            .is_some_and(|word| phrases::is_one_of(word, &["lower", "higher", "fewer", "more", "less"]));
        compares.then(|| Value::text(&finding[start..head.len() + 2 + length]))
    }

    /// The count in the merchant's customer base whose name the item's segment or title shares.
    pub(super) fn cohort_of(&self, item: Loose) -> Option<(&'a str, Loose<'a>)> {
        let about = item.any(&["patient_segment", "segment", "title"]).text()?;
        let about: Vec<&str> = phrases::topics(about).collect();
        let mut counts = self.private("customer_aggregate").fields().filter(|(name, _)| name.ends_with("_count"));
        counts.find(|(name, _)| phrases::shared(name, &about) >= phrases::topics(name).count().max(1))
    }
}
