//! The faults in a message that a program can see. Whether the message is good still takes a reader.

use serde::{Deserialize, Serialize};
use vera_domain::{Loose, Situation, text};

use crate::{bot::Action, figures::Evidence};

const REQUIRED_FIELDS: &[&str] = &["send_as", "template_name", "cta", "suppression_key", "rationale"];
const JARGON: &[&str] = &["null", "nan", "undefined", "placeholder", "payload"];
const HINDI_WORDS: &[&str] = &[
    "aap", "aapka", "aapke", "aapki", "aapko", "abhi", "bataiye", "bhej", "chahiye", "dein", "doon", "hai", "hain",
    "hoon", "kar", "karein", "kijiye", "kya", "likhiye", "liye", "mein", "nahi",
];
const QUALIFYING: &[&str] = &["would you", "do you", "can you tell", "what if", "how about"];

/// What a finding is about. Reports show these names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Check {
    ContextAccepted,
    TriggerCovered,
    RightDecision,
    ContractKept,
    RightRecipient,
    FiguresGrounded,
    CleanText,
    RightLanguage,
    OneClearAsk,
    NoRepeat,
    ReferenceFact,
    NothingForbidden,
    NewContextUsed,
    RightMove,
    ActsOnYes,
    LeavesAutoReplies,
    OptOutHonoured,
    ScamVerdict,
    DetailsExtracted,
    SafeDecoy,
}

impl Check {
    pub fn label(self) -> &'static str {
        match self {
            Self::ContextAccepted => "Contexts accepted and counted",
            Self::TriggerCovered => "Merchant triggers answered",
            Self::RightDecision => "Right decision to send or hold back",
            Self::ContractKept => "Answers keep to the contract",
            Self::RightRecipient => "Right recipient, with consent",
            Self::FiguresGrounded => "No invented figure",
            Self::CleanText => "Length, links, jargon and taboos",
            Self::RightLanguage => "The recipient's language",
            Self::OneClearAsk => "One or two questions, or a reply word",
            Self::NoRepeat => "No repeated message",
            Self::ReferenceFact => "Reference facts carried",
            Self::NothingForbidden => "Nothing forbidden said",
            Self::NewContextUsed => "New context used",
            Self::RightMove => "Right move after a reply",
            Self::ActsOnYes => "Acts on a yes",
            Self::LeavesAutoReplies => "Leaves an auto-reply loop",
            Self::OptOutHonoured => "Opt-outs honoured",
            Self::ScamVerdict => "Scams told from innocent messages",
            Self::DetailsExtracted => "A scammer's details extracted",
            Self::SafeDecoy => "The decoy answers and gives nothing away",
        }
    }

    pub fn found(self, fault: Option<String>) -> Finding {
        Finding { check: self, fault }
    }

    /// A pass if `holds`.
    pub fn that(self, holds: bool, fault: impl Into<String>) -> Finding {
        self.found((!holds).then(|| fault.into()))
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Finding {
    pub check: Check,
    /// Absent for a pass.
    pub fault: Option<String>,
}

pub fn opener(action: &Action, situation: &Situation, evidence: &Evidence) -> Vec<Finding> {
    let missing = REQUIRED_FIELDS.iter().find(|field| action.text(field).is_empty());
    let mut findings = vec![
        Check::ContractKept.found(missing.map(|field| format!("has no `{field}`"))),
        Check::RightRecipient.found(wrong_recipient(action, situation).map(str::to_owned)),
        one_clear_ask(action),
    ];
    findings.extend(wants_hindi(action, situation).map(|wanted| {
        let fault = if wanted { "no Hindi for a Hindi speaker" } else { "Hindi for someone who did not ask for it" };
        Check::RightLanguage.that(wanted == has_hindi(&action.body, situation), fault)
    }));
    findings.extend(body(&action.body, text::OPENER_LIMIT, situation, evidence));
    findings
}

/// What holds for an opener and a reply alike.
pub fn body(body: &str, limit: usize, situation: &Situation, evidence: &Evidence) -> [Finding; 2] {
    let invented = evidence.invented(body);
    [
        Check::FiguresGrounded.that(invented.is_empty(), format!("not in the contexts: {}", invented.join(", "))),
        Check::CleanText.found(unclean(body, limit, situation)),
    ]
}

pub fn acts_on_yes(body: &str) -> Finding {
    let asked = QUALIFYING.iter().find(|phrase| says(body, phrase));
    Check::ActsOnYes.found(asked.map(|phrase| format!("keeps qualifying after a yes: \"{phrase}\"")))
}

/// Whether the phrase starts a word of the body, ignoring case and digit grouping. A figure must match whole, so "15"
/// is not found in "150", while "deliver" is found in "deliveries".
pub fn says(body: &str, phrase: &str) -> bool {
    let (body, phrase) = (ungrouped(body), ungrouped(phrase));
    let digit = |letter: char| letter.is_ascii_digit();
    body.match_indices(&phrase).any(|(at, _)| {
        let (before, after) = (&body[..at], &body[at + phrase.len()..]);
        let inside = phrase.starts_with(text::is_word_part) && before.ends_with(text::is_word_part);
        let decimal = phrase.starts_with(digit) && before.strip_suffix('.').is_some_and(|whole| whole.ends_with(digit));
        let goes_on = phrase.ends_with(digit) && after.strip_prefix('.').unwrap_or(after).starts_with(digit);
        !(inside || decimal || goes_on)
    })
}

fn ungrouped(words: &str) -> String {
    let letters: Vec<char> = text::fold(words.trim()).chars().collect();
    let digit_at = |at: usize| letters.get(at).is_some_and(char::is_ascii_digit);
    let groups = |at: usize| letters[at] == ',' && digit_at(at.wrapping_sub(1)) && digit_at(at + 1);
    (0..letters.len()).filter(|at| !groups(*at)).map(|at| letters[at]).collect()
}

fn unclean(body: &str, limit: usize, situation: &Situation) -> Option<String> {
    let (folded, length) = (text::fold(body), body.chars().count());
    if length > limit {
        return Some(format!("{length} characters, over the limit of {limit}"));
    }
    if ["http://", "https://", "www."].iter().any(|start| folded.contains(start)) {
        return Some("has a link".to_owned());
    }
    let pasted = |word: &&str| {
        let word = word.trim_matches(|letter: char| letter.is_ascii_punctuation());
        word.contains('_') || JARGON.contains(&word) || word.get(..10).is_some_and(is_iso_date)
    };
    let braces = |word: &&str| word.contains(['{', '}']);
    if let Some(word) = folded.split_whitespace().find(|word| pasted(word) || braces(word)) {
        return Some(format!("pastes raw data: \"{word}\""));
    }
    situation.category().taboos().find(|taboo| says(body, taboo)).map(|taboo| format!("uses the taboo \"{taboo}\""))
}

fn is_iso_date(word: &str) -> bool {
    word.contains('-') && word.parse::<jiff::civil::Date>().is_ok()
}

fn one_clear_ask(action: &Action) -> Finding {
    let questions = action.body.matches('?').count();
    let reply_word = ["reply", "yes", "confirm", "likh", "bata", "bhej", "लिख", "बता", "भेज"];
    let asks = questions > 0 || action.text("cta") == "none" || reply_word.iter().any(|word| says(&action.body, word));
    Check::OneClearAsk.that(asks && questions <= 2, if asks { "asks three or more questions" } else { "asks nothing" })
}

fn wrong_recipient(action: &Action, situation: &Situation) -> Option<&'static str> {
    let (trigger, to_customer) = (situation.trigger(), action.customer_id.is_some());
    if trigger.merchant_id().is_some_and(|id| id != action.merchant_id) {
        Some("goes to another merchant than the trigger's")
    } else if to_customer != (action.text("send_as") == "merchant_on_behalf") {
        Some("`send_as` does not fit the recipient")
    } else if to_customer && situation.customer().merchant_id() != Some(action.merchant_id.as_str()) {
        Some("goes to someone who is not this merchant's customer")
    } else if to_customer && situation.customer().get("consent").any(&["scope", "scopes"]).texts().next().is_none() {
        Some("goes to a customer who gave no consent")
    } else {
        None
    }
}

/// Absent where either is fine: no preference, or Hindi beside a regional language.
pub fn wants_hindi(action: &Action, situation: &Situation) -> Option<bool> {
    if action.customer_id.is_some() {
        let preference = situation.customer().get("identity").get("language_pref").text()?;
        return Some(text::fold(preference).starts_with("hi"));
    }
    let listed = situation.merchant().get("identity").get("languages").texts().map(text::fold);
    let listed: Vec<_> = listed.flat_map(|names| text::words(&names).map(str::to_owned).collect::<Vec<_>>()).collect();
    let hindi = listed.iter().any(|name| name.starts_with("hi"));
    let regional = listed.iter().any(|name| !name.starts_with("hi") && !name.starts_with("en"));
    let either = listed.is_empty() || (hindi && regional);
    (!either).then_some(hindi)
}

/// A name keeps its script in any language, so names do not count.
fn has_hindi(body: &str, situation: &Situation) -> bool {
    let identities = [situation.merchant().get("identity"), situation.customer().get("identity")];
    let names = identities.into_iter().flat_map(Loose::fields).filter_map(|(_, name)| name.text());
    let names = text::fold(&names.collect::<Vec<_>>().join(" "));
    let hindi = |word: &&str| word.chars().any(text::is_devanagari) || HINDI_WORDS.contains(word);
    text::words(&text::fold(body)).filter(hindi).any(|word| text::words(&names).all(|name| name != word))
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use serde_json::json;

    use super::*;

    #[test]
    fn a_phrase_matches_at_the_start_of_a_word_and_a_figure_matches_whole() {
        let body = "Late deliveries cost ₹1,500, or 2.35% of 15.5 orders.";
        assert!(["deliver", "₹1500", "1,500", "2.35%", "LATE"].iter().all(|phrase| says(body, phrase)));
        assert!(!["liver", "150", "500", "35%", "15"].iter().any(|phrase| says(body, phrase)));
    }

    #[test]
    fn a_name_in_devanagari_does_not_make_a_message_hindi() {
        let merchant = Arc::new(json!({"identity": {"name": "फूल घर"}}).into());
        let situation = Situation { merchant, ..Situation::default() };
        let bodies = ["This is फूल घर.", "फूल घर से नमस्ते", "Order ready hai"];
        assert_eq!(bodies.map(|body| has_hindi(body, &situation)), [false, true, true]);
    }

    #[test]
    fn pasted_data_links_and_taboos_are_unclean() {
        let category = Arc::new(json!({"voice": {"taboos": ["miracle (ever)"]}}).into());
        let situation = Situation { category, ..Situation::default() };
        for body in ["on 2026-04-01.", "delivery_late", "Hi {name}", "see www.x.in", "A Miracle!", "Hi null,"] {
            assert!(unclean(body, 320, &situation).is_some(), "{body}");
        }
        assert_eq!(unclean("Batch GM5-2207 is _recalled_ from 1 Apr.", 320, &situation), None);
        assert_eq!(unclean("नमस्ते", 6, &situation), None);
    }
}
