//! The number at which a merchant or a customer is reached.

use serde_json::Number;

use crate::Loose;

/// The record's `identity.phone` as WhatsApp writes it: digits, with the country code. India's is assumed.
pub fn of(record: Loose) -> Option<String> {
    let phone = record.get("identity").get("phone");
    normalise(
        &phone
            .0
            .as_number()
            .and_then(Number::as_u64)
            .map(|number| number.to_string())
            .or_else(|| Some(phone.text()?.to_owned()))?,
    )
}

/// Whether an address is a phone number, rather than Meta's id for a user.
pub fn is_number(address: &str) -> bool {
    (7..=15).contains(&address.len()) && address.bytes().all(|byte| byte.is_ascii_digit())
}

/// A masked, short or doubled number is refused: a guess would reach a stranger.
fn normalise(written: &str) -> Option<String> {
    let bare = written.replace([' ', '\u{a0}', '-', '.', '(', ')'], "");
    let national = bare.strip_prefix('0').unwrap_or(&bare);
    let full = match bare.strip_prefix('+').or(bare.strip_prefix("00")) {
        Some(international) => international.to_owned(),
        None if national.len() == 10 => format!("91{national}"),
        None if bare.starts_with("91") => bare,
        None => return None,
    };
    let fits_its_country = full.strip_prefix("91").is_none_or(|rest| rest.len() == 10 && !rest.starts_with('0'));
    (is_number(&full) && !full.starts_with('0') && fits_its_country).then_some(full)
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn read(phone: Value) -> Option<String> {
        of(Loose(&json!({"identity": {"phone": phone}}).into()))
    }

    #[test]
    fn the_usual_spellings_are_one_number() {
        for phone in ["+91 91234-56789", "9123456789", "091234 56789", "919123456789", "0091 (91234) 56789"] {
            assert_eq!(read(phone.into()).as_deref(), Some("919123456789"), "{phone}");
        }
        assert_eq!(read(9_123_456_789_u64.into()).as_deref(), Some("919123456789"));
        assert_eq!(read("+65 6123 4567".into()).as_deref(), Some("6561234567"));
    }

    #[test]
    fn a_doubtful_number_is_no_number() {
        for phone in ["91234xxxxx", "<phone>", "912345678", "+91 91234 5678", "9123456789, 9123456780", "16505550100"] {
            assert_eq!(read(phone.into()), None, "{phone}");
        }
    }
}
