//! Finding the record that has a question's own words: an offer or a digest item.

use vera_domain::Loose;

use crate::facts::{
    Sheet, Value, fields,
    phrases::{best, mentions, sentences, shared},
};

/// A record, as the line that states it and that line's placeholders.
pub struct Found<'a> {
    pub line: &'static str,
    pub given: Vec<(&'static str, Option<Value<'a>>)>,
    /// How many of their words it has.
    pub score: usize,
}

/// The best match. Of equals, what the conversation is about comes first.
pub fn search<'a>(sheet: &Sheet<'a>, subjects: &[&str]) -> Option<Found<'a>> {
    if subjects.is_empty() {
        return None;
    }
    let mut found: Vec<Found> = Vec::from_iter(digest_item(sheet, sheet.digest_item(), subjects, 1));
    found.extend(sheet.live_offers().map(|offer| titled(sheet, "answer.offer", offer.title, subjects)));
    if !sheet.is_for_customer() {
        let category = sheet.situation.category();
        found.extend(category.get("digest").items().filter_map(|item| digest_item(sheet, item, subjects, 2)));
        let ideas = category.get("offer_catalog").items().filter_map(fields::name_of);
        found.extend(ideas.map(|title| titled(sheet, "answer.idea", title, subjects)));
    }
    best(found.into_iter(), |found| found.score)
}

fn quoted<'a>(sheet: &Sheet, text: Option<&'a str>) -> Option<Value<'a>> {
    sheet.quotable(Value::text(text?.trim_end_matches('.')))
}

fn titled<'a>(sheet: &Sheet, line: &'static str, title: &'a str, subjects: &[&str]) -> Found<'a> {
    // Every offer of a dental clinic may say "dental".
    let trade = sheet.trade().and_then(|trade| trade.get(..4));
    let telling: Vec<&str> = subjects.iter().copied().filter(|word| !mentions(word, trade.as_slice())).collect();
    Found { line, given: vec![("found", quoted(sheet, Some(title)))], score: shared(title, &telling) }
}

fn digest_item<'a>(sheet: &Sheet, item: Loose<'a>, subjects: &[&str], least: usize) -> Option<Found<'a>> {
    let text = |name| item.get(name).text();
    let passages = || text("summary").into_iter().flat_map(sentences).chain(text("title")).chain(text("actionable"));
    let score = subjects.iter().filter(|subject| passages().any(|passage| shared(passage, &[subject]) > 0)).count();
    let passage = best(passages(), |passage| shared(passage, subjects)).filter(|_| score >= least)?;
    let given = vec![
        ("found", quoted(sheet, Some(passage))),
        ("found_source", quoted(sheet, text("source"))),
        ("found_action", quoted(sheet, text("actionable").filter(|action| *action != passage))),
    ];
    Some(Found { line: "answer.digest", given, score })
}
