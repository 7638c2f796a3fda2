//! A message must be in a language that its reader uses.

use vera_domain::{Situation, text::is_devanagari};
use vera_proto::{Case, Language};

use crate::{
    findings::Findings,
    reading::{Reading, Shape, marks::HINDI},
};

/// A model's draft in the wrong language is blocked, since the playbook's comes next. A playbook's is only noted.
pub fn check_language(
    text: &Reading,
    situation: &Situation,
    case: &Case,
    to_customer: bool,
    by_model: bool,
    findings: &mut Findings,
) {
    let written = language_of(text);
    let fits = match &case.inbound {
        Some(inbound) => answers(&inbound.text, written, case),
        None => {
            opens(situation, to_customer, written)
                || case.history.as_ref().is_some_and(|history| history.language() == written)
        }
    };
    let detail = "not the language that the recipient uses";
    match (fits, by_model) {
        (true, _) => {}
        (false, true) => findings.error("language", 0..0, detail),
        (false, false) => findings.warning("language", 0..0, detail),
    }
}

fn language_of(text: &Reading) -> Language {
    // Names and quoted English are in either script, but the small words tell.
    let (mut words, mut devanagari, mut grammar, mut roman_hindi) = (0, 0, 0, 0);
    for token in text.tokens.iter().filter(|token| token.shape == Shape::Word && !token.quoted) {
        words += 1;
        let in_devanagari = text.text.get(token.start..).is_some_and(|word| word.starts_with(is_devanagari));
        devanagari += usize::from(in_devanagari);
        grammar += usize::from(in_devanagari && token.listed);
        roman_hindi += usize::from(token.has(HINDI));
    }
    match (devanagari * 4 > words || grammar >= 2, roman_hindi >= 2 || roman_hindi * 6 > words) {
        (true, _) => Language::Hindi,
        (_, true) => Language::Hinglish,
        _ => Language::English,
    }
}

/// A reply mirrors their message. A word or two, or a message that names a language, settles nothing.
fn answers(inbound: &str, written: Language, case: &Case) -> bool {
    let start = inbound.get(..inbound.floor_char_boundary(400)).unwrap_or_default();
    let mut theirs = Reading::default();
    theirs.read_words(start);
    let names_language = (0..theirs.tokens.len())
        .any(|at| ["hindi", "english", "हिंदी"].iter().any(|name| theirs.word(at).eq_ignore_ascii_case(name)));
    let earlier = case.history.as_ref().map(|history| history.language());
    match language_of(&theirs) {
        _ if names_language => true,
        Language::Hindi => written == Language::Hindi,
        _ if theirs.tokens.len() < 5 => true,
        Language::Hinglish => written == Language::Hinglish,
        _ => written == Language::English || Some(written) == earlier,
    }
}

fn opens(situation: &Situation, to_customer: bool, written: Language) -> bool {
    let listed = match to_customer {
        true => situation.customer().get("identity").any(&["language_pref", "language", "languages"]),
        false => situation.merchant().get("identity").any(&["languages", "language"]),
    };
    let (mut hindi, mut english, mut other) = (false, false, false);
    for name in listed.texts().flat_map(|listed| listed.split([' ', '-', '_', ',', '/'])) {
        let is = |names: &[&str]| names.iter().any(|own| name.eq_ignore_ascii_case(own));
        hindi |= is(&["hi", "hindi", "hinglish"]);
        english |= is(&["en", "english", "hinglish"]);
        other |= !is(&["hi", "hindi", "hinglish", "en", "english", "mix", "in", ""]);
    }
    match written {
        _ if !(hindi || english || other) => true,
        Language::Hindi => hindi && !english,
        Language::Hinglish => hindi && (english || other),
        _ => !hindi || other,
    }
}
