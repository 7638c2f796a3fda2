//! The names of kinds and fields, in snake case and whole words.

use crate::text;

#[rustfmt::skip]
const SHORT_FORMS: &[(&str, &str)] = &[
    ("acct", "account"), ("amt", "amount"), ("bal", "balance"), ("biz", "business"), ("ccy", "currency"),
    ("chg", "charge"), ("chq", "cheque"), ("cnt", "count"), ("curr", "current"), ("dept", "department"),
    ("desc", "description"), ("diff", "difference"), ("docs", "documents"),
    ("doj", "journey_date"), ("dt", "date"), ("edd", "expected_date"), ("est", "estimated"), ("frm", "from"),
    ("gms", "grams"), ("incl", "including"), ("inst", "instalment"), ("msg", "message"), ("mtr", "metres"),
    ("odo", "odometer"), ("param", "parameter"), ("prem", "premium"), ("prev", "previous"), ("pts", "points"),
    ("qtl", "quintal"), ("rsn", "reason"), ("src", "source"), ("tat", "turnaround"), ("thru", "through"),
    ("txn", "transaction"), ("typ", "type"), ("uniq", "unique"), ("uom", "unit"), ("upto", "until"), ("val", "value"),
    ("veh", "vehicle"), ("ver", "version"), ("wef", "effective"),
    // Hindi.
    ("antim", "last"), ("baaki", "outstanding"), ("bakaya", "outstanding"), ("baki", "outstanding"),
    ("grahak", "customer"), ("kul", "total"), ("rashi", "amount"), ("sankhya", "count"), ("taiyar", "ready"),
    ("tarikh", "date"), ("tithi", "date"),
];
/// Short only as a whole name: "exp_arrival" is no expiry.
#[rustfmt::skip]
const SHORT_NAMES: &[(&str, &str)] = &[
    ("w_e_f_", "effective"), ("exp", "expiry"), ("exp_dt", "expiry_date"), ("exp_date", "expiry_date"),
    ("currency_code", "currency"),
];
/// Words that go on into their digits.
const NUMBERED: [&str; 3] = ["last", "gstr", "_b"];

/// "dueDt", "DUE-DATE" and "due.date" are all "due_date".
pub fn spelt_out(name: &str) -> String {
    let key = snake_case(name);
    if let Some((_, whole)) = SHORT_NAMES.iter().find(|(short, _)| *short == key) {
        return (*whole).to_owned();
    }
    let long = |word| SHORT_FORMS.iter().find(|(short, _)| *short == word).map(|(_, long)| *long);
    if key.split('_').any(|word| long(word).is_some()) {
        return key.split('_').map(|word| long(word).unwrap_or(word)).collect::<Vec<_>>().join("_");
    }
    key
}

fn snake_case(name: &str) -> String {
    let mut key = String::with_capacity(name.len());
    let (mut before, mut is_camel) = (' ', false);
    for letter in name.chars() {
        let is_hump =
            letter.is_ascii_uppercase() && (before.is_ascii_lowercase() || (is_camel && before.is_ascii_digit()));
        let is_figure = is_camel && letter.is_ascii_digit() && before.is_ascii_lowercase();
        if is_hump || (is_figure && !NUMBERED.iter().any(|word| key.ends_with(word))) {
            key.push('_');
        }
        (before, is_camel) = (letter, is_camel || is_hump);
        key.push(if text::is_word_part(letter) { letter.to_ascii_lowercase() } else { '_' });
    }
    key
}

pub fn has(name: &str, words: &[&str]) -> bool {
    name.split('_').any(|word| words.contains(&word))
}
