//! What a customer may be told from the trade's material and the merchant's terms.

use vera_domain::{Loose, numbers, text};

use super::{Definition, Value, digest::sentence, fact, fields, phrases};

const BEATS: &str = "category.seasonal_beats";
const SEASONS: &[&str] = &["summer", "monsoon", "winter"];

pub const FACTS: &[Definition] = &[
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
        fields::words(last_praised(s.situation.merchant().get("review_themes"))?.get("theme"))
    }),
    fact("known_for_count", "reviews that praise it in 30 days", "merchant.review_themes", |s| {
        fields::number(last_praised(s.private("review_themes"))?.get("occurrences_30d"))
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
    fact("recall_authority", "who announced that recall", "category.digest", |s| {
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

fn last_praised(reviews: Loose<'_>) -> Option<Loose<'_>> {
    reviews.items().filter(|review| review.get("sentiment").text().is_some_and(|own| own.starts_with("pos"))).last()
}
