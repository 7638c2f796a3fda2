//! Text handling that every part shares.

use unicode_normalization::UnicodeNormalization;
use xxhash_rust::xxh3::xxh3_64;

/// The longest opener, in characters.
pub const OPENER_LIMIT: usize = 320;
/// The longest reply, in characters: WhatsApp's limit for a body with buttons.
pub const REPLY_LIMIT: usize = 1024;

/// No scam that is worth a warning has fewer words.
pub const SHORTEST_SCAM: usize = 6;

/// A stable hash by which a repeated message is recognised. Stored, so it must never change.
pub fn fingerprint(text: &str) -> u32 {
    xxh3_64(text.trim().as_bytes()) as u32
}

pub fn is_devanagari(letter: char) -> bool {
    ('\u{900}'..='\u{97f}').contains(&letter)
}

/// Text for matching: lower case, compatibility forms unified, Devanagari digits as ASCII, straight apostrophes,
/// and no invisible characters.
pub fn fold(text: &str) -> String {
    if text.is_ascii() {
        return text.to_ascii_lowercase();
    }
    let plain = |letter| match letter {
        '०'..='९' => char::from_digit(letter as u32 - '०' as u32, 10),
        '’' | '‘' => Some('\''),
        '\u{200b}'..='\u{200f}' | '\u{2060}' | '\u{feff}' | '\u{ad}' | '\u{fe0f}' => None,
        _ => Some(letter),
    };
    text.nfkc().flat_map(char::to_lowercase).filter_map(plain).collect()
}

/// Whether a character belongs to a word. Indian scripts join letters with marks that are not alphabetic.
#[inline]
pub fn is_word_part(letter: char) -> bool {
    match letter {
        ..='\u{7f}' => letter.is_ascii_alphanumeric(),
        '।' | '॥' | '₹' => false,
        '\u{900}'..='\u{dff}' => true,
        _ => letter.is_alphanumeric(),
    }
}

/// Runs of letters and digits. An underscore separates, so this also splits a key such as "delivery_late".
pub fn words(text: &str) -> impl Iterator<Item = &str> + Clone {
    text.split(|letter| !is_word_part(letter)).filter(|word| !word.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn folding_undoes_the_ways_one_text_can_be_typed() {
        assert_eq!(fold("Don’t ＳＴ\u{200b}OP २०"), "don't stop 20");
    }

    #[test]
    fn conjuncts_stay_inside_their_word() {
        assert_eq!(words("क्या नहीं। late_delivery").collect::<Vec<_>>(), ["क्या", "नहीं", "late", "delivery"]);
    }
}
