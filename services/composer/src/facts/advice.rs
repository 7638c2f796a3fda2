//! What the trade's own material advises for this business, now.

use vera_domain::{Loose, contexts, numbers, text};

use super::{Definition, Form, Offer, Sheet, Value, digest::sentence, fact, fields, phrases};

const DIGEST: &str = "category.digest";
const CATALOGUE: &str = "category.offer_catalog";

pub const FACTS: &[Definition] = &[
    fact("tip", "a finding that bears on this business", DIGEST, |s| sentence(s.tip()?.get("title").text()?)),
    fact("tip_action", "what that finding advises", DIGEST, |s| action(s.tip()?)),
    fact("tip_source", "source of that finding", DIGEST, |s| source(s.tip()?)),
    fact("tip_month", "month of that finding", DIGEST, |s| month(s.tip()?)),
    fact("tip_finding", "that finding in full", DIGEST, |s| finding(s.tip()?).map(Value::text)),
    fact("tip_phrase", "the words that the finding is about", DIGEST, |s| {
        let (phrase, _) = s.tip()?.get("title").text()?.strip_prefix('\'')?.split_once("' ")?;
        Some(Value::text(phrase))
    }),
    fact("tip_gain", "the finding's share or gain", DIGEST, |s| {
        let finding = finding(s.tip()?)?;
        percent_in(finding.split(" vs ").next()?)
    }),
    fact("tip_against", "the share that the finding compares it with", DIGEST, |s| {
        percent_in(finding(s.tip()?)?.split_once(" vs ")?.1)
    }),
    fact("tip_cohort", "how many customers that finding concerns", "merchant.customer_aggregate", |s| {
        fields::number(s.cohort_of(s.tip()?)?.1)
    }),
    fact("season_action", "what the digest advises for this season", DIGEST, |s| action(s.seasonal_item()?)),
    fact("season_source", "source of that advice", DIGEST, |s| source(s.seasonal_item()?)),
    fact("season_share", "the share of the year's trade that it brings", DIGEST, |s| {
        let (share, _) = finding(s.seasonal_item()?)?.split_once('(')?.1.split_once(')')?;
        share.contains("% of ").then(|| Value::text(share.replace('~', "about ")))
    }),
    fact("season_gain", "the gain that the digest found this season", DIGEST, |s| {
        let mut findings = phrases::sentences(s.seasonal_item()?.get("summary").text()?);
        let gain = sentence(findings.find(|finding| finding.contains(" +") && finding.contains('%'))?)?;
        Form::Lower.apply(gain, s)
    }),
    fact("season_idea", "offer idea that the digest names for this season, not live", CATALOGUE, |s| {
        let advice = s.seasonal_item()?.get("actionable").text()?;
        s.ideas().find(|(idea, _)| advice.contains(idea.title)).map(|(idea, _)| Value::text(idea.title))
    }),
    fact("loyalty_idea", "offer idea for present customers, not live", CATALOGUE, |s| {
        let ideas = s.ideas().filter(|(_, entry)| entry.get("audience").text() == Some("repeat_user"));
        phrases::best(ideas, |(idea, _)| idea.price().is_none()).map(|(idea, _)| Value::text(idea.title))
    }),
];

/// Its first step only.
fn action(item: Loose<'_>) -> Option<Value<'_>> {
    sentence(item.get("actionable").text()?.split(';').next()?.split(" — ").next()?)
}

fn finding(item: Loose<'_>) -> Option<&str> {
    phrases::sentences(item.get("summary").text()?).next()
}

/// The first percentage.
fn percent_in(text: &str) -> Option<Value<'static>> {
    let digits = text.split_once('%')?.0.rsplit([' ', '+', '~', '(']).next()?;
    numbers::parse(digits).filter(|percent| *percent > 0.0).map(|percent| Value::Percent(percent / 100.0))
}

fn month(item: Loose<'_>) -> Option<Value<'_>> {
    let mut words = text::words(item.get("source").text()?);
    words.find(|word| word.len() == 3 && fields::month_of(word).is_some()).map(Value::text)
}

/// Without its date.
fn source(item: Loose<'_>) -> Option<Value<'_>> {
    let source = fields::name_of(item.get("source"))?.split(',').next()?;
    let is_date = |word: &str| phrases::has_digit(word) || (word.len() == 3 && fields::month_of(word).is_some());
    let name: Vec<&str> = source.split(' ').take_while(|word| !is_date(word)).collect();
    // To an outsider, a company's own figures are its data.
    let spoken =
        name.iter().map(|word| if phrases::is_one_of(word, &["internal", "in-house"]) { "data" } else { word });
    Some(Value::text(spoken.collect::<Vec<_>>().join(" ")))
}

impl<'a> Sheet<'a> {
    /// The catalogue's offers that the merchant does not run, each with its entry.
    pub(super) fn ideas(&self) -> impl Iterator<Item = (Offer<'a>, Loose<'a>)> {
        let ideas =
            self.trade_notes("offer_catalog").filter_map(|entry| Some((Offer::new(contexts::Offer(entry))?, entry)));
        ideas.filter(|(idea, _)| !self.live_offers().any(|live| live.name() == idea.name()))
    }

    /// An item about a group on this merchant's books, or else about the figure in which they trail their peers.
    fn tip(&self) -> Option<Loose<'a>> {
        *self.derived.tip.get_or_init(|| {
            let is_advice =
                |item: &Loose| item.get("kind").text().is_some_and(|kind| ["tech", "trend"].contains(&kind));
            let mut items = self.trade_notes("digest").filter(is_advice);
            items.clone().find(|item| self.cohort_of(*item).is_some()).or_else(|| {
                let metric = self.gap_metric()?;
                items.find(|item| item.get("title").text().is_some_and(|title| phrases::holds_phrase(title, metric)))
            })
        })
    }

    /// The digest's seasonal item, if it is about the season that is on.
    fn seasonal_item(&self) -> Option<Loose<'a>> {
        *self.derived.seasonal_item.get_or_init(|| self.find_seasonal_item())
    }

    fn find_seasonal_item(&self) -> Option<Loose<'a>> {
        let season: Vec<&str> = phrases::topics(self.season_note()?).collect();
        let mut items = self.trade_notes("digest").filter(|item| item.get("kind").text() == Some("seasonal"));
        items.find(|item| item.get("title").text().is_some_and(|title| phrases::shared(title, &season) > 0))
    }
}
