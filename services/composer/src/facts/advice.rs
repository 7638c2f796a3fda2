//! What the trade's own material advises for this business or this customer, now.

use vera_domain::{Loose, contexts, numbers, text};

use super::{Definition, Form, Offer, Sheet, Value, digest::sentence, fact, fields, phrases};

const DIGEST: &str = "category.digest";
const CATALOGUE: &str = "category.offer_catalog";
const BEATS: &str = "category.seasonal_beats";
const SEASONS: &[&str] = &["summer", "monsoon", "winter"];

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
    fact("season_finding", "what the digest found this season", DIGEST, |s| {
        finding(s.seasonal_item()?).map(Value::text)
    }),
    fact("season_drop", "the fall that it found", DIGEST, |s| {
        percent_in(finding(s.seasonal_item()?)?.split_once(" down ")?.1)
    }),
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
    fact("season_word", "the season", "trigger.payload or category.seasonal_beats", |s| {
        let named = s.payload.get("season").text().or_else(|| s.season_note())?;
        text::words(named)
            .find_map(|word| SEASONS.iter().find(|season| word.eq_ignore_ascii_case(season)))
            .map(|season| Value::term(*season))
    }),
    fact("season_goods", "what people buy this season", BEATS, |s| {
        let goods = s.season_note()?.split_once(" — ")?.1;
        let is_list = goods.matches(", ").count() >= 2 && !phrases::has_digit(goods);
        Value::list(goods.split(", ").take(2).filter(|_| is_list).map(Value::text))
    }),
    fact("care_tip", "a tip for customers", "category.patient_content_library", |s| {
        let notes = s.situation.category().get("patient_content_library").items();
        let mut sentences = notes.filter_map(|note| note.get("body").text()).flat_map(phrases::sentences);
        sentences.find_map(|tip| {
            ["action: ", "Tip: ", "tip: "].into_iter().find_map(|label| sentence(tip.split_once(label)?.1))
        })
    }),
    fact("care_months", "months between visits, in that tip", "category.patient_content_library", |s| {
        numbers::parse(s.verbatim("care_tip")?.split_once("every ")?.1.split_once(" months")?.0).map(Value::Number)
    }),
    fact("known_for", "what reviews praise, without counts", "merchant.review_themes", |s| {
        let reviews = s.situation.merchant().get("review_themes").items();
        let praised = reviews.filter(|review| review.get("sentiment").text().is_some_and(|own| own.starts_with("pos")));
        praised.last().and_then(|review| fields::words(review.get("theme")))
    }),
    fact(
        "recalled_medicine",
        "a medicine of theirs with a batch under recall",
        "trigger.payload and category.digest",
        |s| {
            let items = s.situation.category().get("digest").items().filter_map(|item| item.get("title").text());
            let recalls: Vec<&str> = items.filter(|title| phrases::mentions(title, &["recall"])).collect();
            let is_recalled = |name: &str| recalls.iter().any(|title| phrases::holds_phrase(title, name));
            fields::names(s.medicines()).find(|medicine| medicine.as_text().is_some_and(is_recalled))
        },
    ),
    fact("recall_authority", "who announced that recall", DIGEST, |s| {
        let medicine = s.verbatim("recalled_medicine")?;
        let names_it = |title: &str| phrases::mentions(title, &["recall"]) && phrases::holds_phrase(title, &medicine);
        let mut items = s.situation.category().get("digest").items();
        let source = items.find(|item| item.get("title").text().is_some_and(names_it))?.get("source").text()?;
        source.split(' ').next().filter(|name| name.bytes().all(|byte| byte.is_ascii_uppercase())).map(Value::text)
    }),
    fact("senior_discount", "discount for a senior citizen", "merchant.offers", |s| {
        let title = s.live_offer_about("senior").filter(|_| s.is_senior())?.title;
        Some(Value::Percent(numbers::parse(title.split(' ').find(|word| word.ends_with('%'))?)? / 100.0))
    }),
    fact("free_delivery_above", "order value above which delivery is free", "merchant.offers", |s| {
        let title = s.live_offer_about("deliver").filter(|offer| phrases::mentions(offer.title, &["free"]))?.title;
        numbers::parse(title.split_once(" > ")?.1).map(Value::Money)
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
    Some(Value::text(name.join(" ").replace(" internal", " data")))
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
        let season: Vec<&str> = phrases::topics(self.season_note()?).collect();
        let mut items = self.trade_notes("digest").filter(|item| item.get("kind").text() == Some("seasonal"));
        items.find(|item| item.get("title").text().is_some_and(|title| phrases::shared(title, &season) > 0))
    }
}
