//! UPI ids, told apart from e-mail addresses and social handles.

use vera_domain::text::words;
use vera_proto::IdentifierKind::UpiId;

use super::{CERTAIN, Found, GUESSED, LIKELY, blank};

/// Handles that are no ordinary word or brand, so that "name at ybl" is an id too.
#[rustfmt::skip]
const HANDLES: &[&str] = &[
    "ybl", "ibl", "axl", "apl", "yapl", "rapl", "upi", "okaxis", "oksbi", "okicici", "okhdfcbank", "okhdfc",
    "okbizaxis", "ptyes", "ptsbi", "pthdfc", "ptaxis", "ptys", "pty", "waaxis", "wasbi", "waicici", "wahdfcbank",
    "axisb", "ikwik", "abfspay", "fbl", "cnrb", "barodampay", "uboi", "kmbl", "yesg", "naviaxis", "superyes",
    "jupiteraxis", "sliceaxis", "axisbank", "hdfcbank", "yesbank", "idfcbank", "idfcfirst", "unionbank", "indianbank",
    "aubank", "mahb", "yespay",
];
#[rustfmt::skip]
const BRAND_HANDLES: &[&str] = &[
    "paytm", "phonepe", "gpay", "sbi", "icici", "hdfc", "axis", "kotak", "pnb", "boi", "bob", "iob", "uco", "idbi",
    "rbl", "indus", "federal", "airtel", "jio", "freecharge", "mobikwik", "amazonpay", "postbank", "dbs", "hsbc",
    "citi", "slice",
];
const MAIL_HOSTS: &[&str] = &["gmail", "yahoo", "hotmail", "outlook", "rediffmail", "icloud", "protonmail", "mail"];
#[rustfmt::skip]
const PAYMENT_WORDS: &[&str] = &[
    "upi", "vpa", "pay", "payment", "gpay", "phonepe", "paytm", "bhim", "send", "transfer", "bhejo", "bhej", "bhejiye",
    "यूपीआई", "भेजें", "भेजो", "भुगतान",
];

/// Reads the payee of each `upi://pay?pa=...`.
pub fn take_payment_links(text: &mut String, found: &mut Found) {
    let lower = text.to_ascii_lowercase();
    for ((start, scheme), rest) in lower.match_indices("upi://").zip(lower.split("upi://").skip(1)) {
        let link = rest.split(char::is_whitespace).next().unwrap_or_default();
        if let Some(payee) = link.split(['?', '&']).find_map(|part| part.strip_prefix("pa=")) {
            let payee = payee.replace("%40", "@");
            let payee = payee.split(|letter| !is_name_part(letter) && letter != '@').next().unwrap_or_default();
            let payee = payee.trim_end_matches(['.', '@']);
            if payee.split_once('@').is_some_and(|(name, handle)| !name.is_empty() && !handle.contains('@')) {
                found.add(UpiId, payee.to_owned(), CERTAIN);
            }
        }
        blank(text, start..start + scheme.len() + link.len());
    }
}

/// Reads the ids of a lower-case text, and blanks out e-mail addresses as well.
pub fn take_ids(text: &mut String, found: &mut Found) {
    let whole = text.clone();
    let about_payment = words(&whole).any(|word| PAYMENT_WORDS.contains(&word));
    for (at, sign) in whole.match_indices('@').chain(whole.match_indices(" at ")) {
        let (before, after) = (whole[..at].trim_end_matches(' '), whole[at + sign.len()..].trim_start_matches(' '));
        let name = &before[before.trim_end_matches(is_name_part).len()..];
        let name = name.rsplit("..").next().unwrap_or(name).trim_matches(['.', '-']);
        let name = ["upi-", "id-", "vpa-"].iter().fold(name, |name, label| name.trim_start_matches(label));
        let domain = after[..after.len() - after.trim_start_matches(is_name_part).len()].trim_end_matches(['.', '-']);
        let handle = domain.split(['.', '-']).next().unwrap_or(domain);
        if name.len() < 2 || handle.len() < 2 || !handle.starts_with(|first: char| first.is_ascii_alphabetic()) {
            continue;
        }
        let tight = sign == "@" && before.len() == at && after.len() == whole.len() - at - 1;
        let coined = name.contains(|letter: char| !letter.is_ascii_alphabetic());
        let start = name.as_ptr().addr() - whole.as_ptr().addr();
        let end = whole.len() - after.len();
        let confidence = if is_mail(domain) && (domain.contains(".co") || !HANDLES.contains(&handle)) {
            None
        } else if HANDLES.contains(&handle) {
            Some(if tight { CERTAIN } else { LIKELY })
        } else if BRAND_HANDLES.contains(&handle) && tight {
            Some(CERTAIN)
        } else if BRAND_HANDLES.contains(&handle) {
            let names_a_place =
                after[handle.len()..].starts_with(" bank") || after[handle.len()..].starts_with(" branch");
            (about_payment && (coined || sign == "@" || before.contains("upi")) && !names_a_place).then_some(LIKELY)
        } else {
            (tight && (about_payment || handle.contains("bank")) && !MAIL_HOSTS.contains(&handle)).then_some(GUESSED)
        };
        if let Some(confidence) = confidence {
            found.add(UpiId, format!("{name}@{handle}"), confidence);
        }
        if confidence.is_some() || tight {
            blank(text, start..end + handle.len());
        }
    }
}

fn is_mail(domain: &str) -> bool {
    domain.contains('.') && psl::suffix(domain.as_bytes()).is_some_and(|suffix| suffix.is_known())
}

fn is_name_part(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || matches!(letter, '.' | '-' | '_')
}
