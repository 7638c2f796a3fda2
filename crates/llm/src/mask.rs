//! Keeps phone numbers from leaving. Account and card numbers look alike, and are masked with them.

use serde_json::Value;

/// What a model sees in place of a number. A draft that repeats it cannot be sent.
pub const PHONE_MASK: &str = "[phone]";

/// A number with its area code has this many digits.
const FULL_NUMBER: usize = 10;
/// A landline without its code has this many, and is told from an amount by the words before it.
const LOCAL_NUMBER: usize = 6;
const PHONE_WORDS: &[&str] =
    &["phone", "ph", "tel", "telephone", "mobile", "mob", "landline", "call", "dial", "contact", "फोन", "कॉल"];

/// Masks every string, name and number in `value`.
pub fn json(value: &Value) -> Value {
    within(value, false)
}

pub fn text(text: &str) -> String {
    masked(text, false)
}

fn within(value: &Value, in_phone_field: bool) -> Value {
    match value {
        Value::String(text) => masked(text, in_phone_field).into(),
        Value::Number(number) => {
            let digits = number.as_f64().map_or(0, |number| (number.abs() as u64).to_string().len());
            if is_phone(digits, in_phone_field) { PHONE_MASK.into() } else { value.clone() }
        }
        Value::Array(items) => items.iter().map(|item| within(item, in_phone_field)).collect(),
        Value::Object(fields) => {
            fields.iter().map(|(name, field)| (text(name), within(field, mentions_phone(name, usize::MAX)))).collect()
        }
        Value::Null | Value::Bool(_) => value.clone(),
    }
}

fn masked(text: &str, in_phone_field: bool) -> String {
    let (mut out, mut rest) = (String::with_capacity(text.len()), text);
    while let Some(start) = rest.find(char::is_numeric) {
        let (before, from_digit) = rest.split_at(start);
        out.push_str(before);
        let date = date_length(from_digit);
        let (run, after) = from_digit.split_at(date.unwrap_or_else(|| run_length(from_digit)));
        let digits = run.chars().filter(|letter| letter.is_numeric()).count();
        if date.is_none() && is_phone(digits, in_phone_field || mentions_phone(before, 3)) {
            out.truncate(out.trim_end_matches(['+', '(']).len());
            out.push_str(PHONE_MASK);
        } else {
            out.push_str(run);
        }
        rest = after;
    }
    out + rest
}

fn is_phone(digits: usize, announced: bool) -> bool {
    digits >= if announced { LOCAL_NUMBER } else { FULL_NUMBER }
}

/// Whether one of the last `words` of the text names a phone.
fn mentions_phone(text: &str, words: usize) -> bool {
    let last = vera_domain::text::words(text).collect::<Vec<_>>().into_iter().rev().take(words);
    last.map(str::to_lowercase).any(|word| PHONE_WORDS.contains(&word.as_str()))
}

/// The length of the digits at the start of `text`, with the short gaps that people type between them.
fn run_length(text: &str) -> usize {
    let is_gap = |letter: char| letter.is_whitespace() || "-–—‑./_()\u{200b}\u{200c}\u{200d}\u{2060}".contains(letter);
    let (mut end, mut gap) = (0, 0);
    for (at, letter) in text.char_indices() {
        if letter.is_numeric() && (gap == 0 || date_length(&text[at..]).is_none()) {
            (end, gap) = (at + letter.len_utf8(), 0);
        } else if is_gap(letter) && gap < 3 {
            gap += 1;
        } else {
            break;
        }
    }
    end
}

/// The length of a date at the start of `text`: 2026-04-01 or 01/04/2026.
fn date_length(text: &str) -> Option<usize> {
    let fits = |shape: &&str| {
        let matches = |(want, got): (u8, u8)| match want {
            b'9' => got.is_ascii_digit(),
            b'-' => b"-/.".contains(&got),
            _ => got == want,
        };
        let ends = text.get(shape.len()..).is_some_and(|after| !after.starts_with(char::is_numeric));
        ends && shape.bytes().zip(text.bytes()).all(matches)
    };
    ["2099-99-99", "99-99-2099"].into_iter().find(fits).map(str::len)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_number_is_masked_however_it_is_typed() {
        let numbers = [
            "9876543210",
            "+91 98765 43210",
            "+91-98765-43210",
            "(011) 2345 6789",
            "98765.43210",
            "98765 - 43210",
            "9 8 7 6 5 4 3 2 1 0",
            "९८७६५ ४३२१०",
            "1800 123 4567",
            "9876543210/9123456780",
        ];
        for number in numbers {
            assert_eq!(text(&format!("on {number}, ok")), "on [phone], ok", "{number}");
        }
        assert_eq!(text("pay 9876543210@ybl or call me on 2345 6789"), "pay [phone]@ybl or call me on [phone]");
    }

    #[test]
    fn dates_amounts_and_batches_are_kept() {
        for kept in ["2026-04-01 18:00", "call 01/04/2026 - 05/04/2026", "₹1,50,000", "1500000 views", "AT2024-1102"]
        {
            assert_eq!(text(kept), kept);
        }
        assert_eq!(text("2026-04-01 9876543210 2026-04-02"), "2026-04-01 [phone] 2026-04-02");
    }

    #[test]
    fn numbers_and_names_in_json_are_masked_too() {
        let record = json!({"a": [9876543210_u64, 0.0213333333], "shop_phone": "2345 6789", "9876543210": 2500000});
        assert_eq!(json(&record), json!({"a": ["[phone]", 0.0213333333], "shop_phone": "[phone]", "[phone]": 2500000}));
    }
}
