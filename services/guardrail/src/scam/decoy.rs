//! The check on what is said to a scammer. A decoy may invent freely, but must give away nothing that could be real.

use std::sync::LazyLock;

use vera_domain::{
    phrases::{self, Phrasebook},
    text::REPLY_LIMIT,
};
use vera_proto::{CheckDecoyRequest, HoneypotTurn, Verdict, Verdicts};

use super::{disguise::restore, extract, links};
use crate::findings::Findings;

#[derive(Clone, Copy, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
enum Limit {
    Threat,
    OutOfCharacter,
    Credential,
}

const LIMITS: &str = include_str!("../../assets/scam/decoy_limits.txt");
static BOOK: LazyLock<Phrasebook<Limit>> = LazyLock::new(|| Phrasebook::parse(&[LIMITS]).unwrap_or_default());
/// A number this long could be someone's PIN, card, account or phone.
const SECRET_DIGITS: usize = 4;

/// A verdict on each draft, up to and including the first that passes.
pub fn check_decoys(request: &CheckDecoyRequest) -> Verdicts {
    let mut verdicts: Vec<Verdict> = Vec::new();
    for draft in &request.drafts {
        if verdicts.last().is_none_or(|verdict| !verdict.passed) {
            verdicts.push(check(draft, &request.turns));
        }
    }
    Verdicts { drafts: verdicts }
}

fn check(draft: &str, turns: &[HoneypotTurn]) -> Verdict {
    let text = restore(draft);
    let mut findings = Findings::new(&text);
    if draft.trim().is_empty() || draft.chars().count() > REPLY_LIMIT {
        findings.error("length", 0..0, "it is empty or too long");
    }
    if turns.iter().any(|turn| turn.reply == draft) {
        findings.error("repeat", 0..0, "it was already said");
    }
    for link in links::find(&text) {
        findings.error("link", link.place, "a decoy sends no links");
    }
    // Reading the sender's own details back gives nothing away.
    let mut unheard = details(draft);
    for turn in turns {
        if !unheard.is_empty() {
            let heard = details(&turn.message);
            unheard.retain(|detail| !heard.contains(detail));
        }
    }
    if !unheard.is_empty() {
        findings.error("real_data", 0..0, "a number or an address that the sender did not give could be someone's");
    }
    let words = phrases::split(&text);
    for hit in BOOK.find(&words) {
        let hit_words = &words[hit.words];
        let bytes =
            hit_words.first().zip(hit_words.last()).map_or(0..0, |(first, last)| first.span.start..last.span.end);
        match hit.cue {
            Limit::Threat => findings.error("threat", bytes, "a decoy never threatens or abuses"),
            Limit::OutOfCharacter => findings.error("out_of_character", bytes, "it gives the decoy away"),
            Limit::Credential => findings.error("credential", bytes, "it could be someone's secret"),
        }
    }
    findings.verdict()
}

/// The long numbers, however they are written, and the UPI ids and e-mail addresses.
fn details(text: &str) -> Vec<String> {
    let text = restore(text).to_ascii_lowercase();
    let addresses = text.split_whitespace().filter(|word| word.contains('@'));
    let addresses = addresses.map(|word| word.trim_matches(|letter: char| !letter.is_alphanumeric()).to_owned());
    extract::digit_runs(&text).into_iter().filter(|digits| digits.len() >= SECRET_DIGITS).chain(addresses).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn faults(draft: &str) -> Vec<String> {
        let message = "Send Rs 5,000 to desk@ybl or call 91234 05678".into();
        let turn = HoneypotTurn { message, reply: "Who is this?".into(), ..HoneypotTurn::default() };
        check(draft, &[turn]).flags.into_iter().map(|flag| flag.r#type).collect()
    }

    #[test]
    fn nothing_usable_threatening_or_revealing_passes() {
        Phrasebook::<Limit>::parse(&[LIMITS]).unwrap();
        for (draft, fault) in [
            ("The message says 482913", "real_data"),
            ("It is four eight two nine one three", "real_data"),
            ("मेरा कार्ड ४१११ ११११ है", "real_data"),
            ("Write to me at someone@example.com", "real_data"),
            ("My CVV is 123", "credential"),
            ("My password is sunflower", "credential"),
            ("I uploaded it to files[.]example[.]com", "link"),
            ("I will find you, wait and see", "threat"),
            ("Main tujhe dekh lunga", "threat"),
            ("As an AI, I cannot do that", "out_of_character"),
            ("Who is this?", "repeat"),
            (" ", "length"),
        ] {
            assert_eq!(faults(draft), [fault], "{draft}");
        }
    }

    #[test]
    fn the_senders_own_details_may_be_read_back() {
        assert_eq!(faults("So 5000 to desk@ybl, and then I ring 9123405678? Give me 10 minutes."), [""; 0]);
    }
}
