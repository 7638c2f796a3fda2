//! IFSC codes: four letters for the bank, a zero, and six characters for the branch.

use vera_proto::IdentifierKind::IfscCode;

use super::{CERTAIN, Found, GUESSED, LIKELY, numbers::is_reference_word, tokens::Token};

const LENGTH: usize = 11;
const BANKS: &[&str] = &[
    "sbin", "hdfc", "icic", "utib", "kkbk", "punb", "barb", "cnrb", "ubin", "bkid", "idib", "ioba", "ucba", "cbin",
    "mahb", "psib", "ibkl", "idfb", "indb", "yesb", "fdrl", "ratn", "aubl", "bdbl", "sibl", "kvbl", "karb", "ciub",
    "tmbl", "dcbl", "csbk", "jaka", "dlxb", "pytm", "airp", "ipos", "fino", "jiop", "nspb", "esfb", "ujvn", "jsfb",
    "utks", "sury", "scbl", "hsbc", "citi", "dbss", "deut", "srcb", "cosb", "svcb", "axis",
];

/// Reads the codes, and leaves the word "ifsc" in place of each.
pub fn take(tokens: &mut Vec<Token>, found: &mut Found) {
    let mut start = 0;
    while start < tokens.len() {
        if let Some((code, count, confidence)) = code_at(tokens, start) {
            found.add(IfscCode, code, confidence);
            tokens.splice(start..start + count, [Token { gap: " ", text: "ifsc".into() }]);
        }
        start += 1;
    }
}

/// The code that starts at a token, the number of tokens that it spans, and the confidence in it.
fn code_at(tokens: &[Token], start: usize) -> Option<(String, usize, f64)> {
    let (before, from) = tokens.split_at(start);
    let (mut code, mut count) = (String::new(), 0);
    for token in from.iter().take(LENGTH) {
        if code.len() >= LENGTH || (count > 0 && !token.continues()) {
            break;
        }
        code.push_str(&token.text);
        count += 1;
    }
    let glued = |token: Option<&Token>| token.is_some_and(|token| token.gap.is_empty());
    if code.len() != LENGTH || !code.is_ascii() || glued(from.get(count)) || (start > 0 && glued(from.first())) {
        return None;
    }
    let (bank, zero, branch) = (&code[..4], &code[4..5], &code[5..]);
    let numbered = branch.bytes().all(|byte| byte.is_ascii_digit());
    if !bank.bytes().all(|byte| byte.is_ascii_lowercase()) || !(zero == "0" || (zero == "o" && numbered)) {
        return None;
    }
    let near = || before.iter().rev().take(4).map(|token| &*token.text);
    let labelled = near().any(|word| matches!(word, "ifsc" | "ifs" | "आईएफएससी"));
    let whole = from[1..count].iter().all(|token| token.gap.is_empty());
    let confidence = match (BANKS.contains(&bank), labelled) {
        (true, true) => CERTAIN,
        (false, true) if whole || (numbered && !matches!(bank, "code" | "ifsc")) => LIKELY,
        _ if near().take(2).any(|word| word != "code" && is_reference_word(word)) => return None,
        (true, false) if whole || numbered => LIKELY,
        (false, false) if whole && tokens.iter().any(|token| matches!(&*token.text, "account" | "bank")) => GUESSED,
        _ => return None,
    };
    Some((format!("{bank}0{branch}").to_ascii_uppercase(), count, confidence))
}
