//! Undoes the ways in which scammers hide words, links and ids from filters.

use std::{borrow::Cow, sync::LazyLock};

use aho_corasick::{AhoCorasick, MatchKind};
use unicode_normalization::char::compose;
use vera_domain::text::{fold, is_devanagari, is_word_part};

/// What each defanged or spelled-out sign stands for.
const SIGNS: &[(&str, &[&str])] = &[
    (".", &["[.]", "(.)", "{.}", "[dot]", "(dot)", "{dot}", " [.] ", " (.) ", " [dot] ", " (dot) ", " dot ", " डॉट "]),
    ("@", &["[at]", "(at)", "{at}", "[@]", "(@)", " [at] ", " (at) ", " @ ", " at the rate ", " at-the-rate "]),
    ("@", &[" एट ", " ऐट ", " एट द रेट ", " at rate "]),
    ("://", &["[://]", "[:]//", " :// ", ":// ", " ://"]),
    ("/", &["[/]", " slash ", " स्लैश "]),
    ("-", &[" hyphen ", " dash "]),
    ("_", &[" underscore "]),
    ("http", &["hxxp", "h**p"]),
];

static DEFANGED: LazyLock<Option<(AhoCorasick, Vec<&str>)>> = LazyLock::new(|| {
    let pairs = SIGNS.iter().flat_map(|(sign, forms)| forms.iter().map(move |form| (*form, *sign)));
    let (forms, signs): (Vec<_>, Vec<_>) = pairs.unzip();
    let finder =
        AhoCorasick::builder().ascii_case_insensitive(true).match_kind(MatchKind::LeftmostLongest).build(forms);
    Some((finder.ok()?, signs))
});

/// The text folded, with "hxxp", "[.]" and the like restored. ASCII keeps its case, which matters in a link's path.
pub fn restore(text: &str) -> String {
    let text = if text.is_ascii() { Cow::Borrowed(text) } else { Cow::Owned(text.chars().fold(String::new(), plain)) };
    match &*DEFANGED {
        Some((finder, signs)) => finder.replace_all(&text, signs),
        None => text.into_owned(),
    }
}

fn plain(mut text: String, letter: char) -> String {
    match letter {
        // Hindi is typed with and without the nukta, and with either nasal mark.
        '\u{93c}' | '\u{20e3}' => {}
        'ँ' => text.push('ं'),
        // A loose accent joins its letter or is dropped, so that it never splits a word.
        '\u{300}'..='\u{36f}' => {
            if let Some(joined) = text.chars().next_back().and_then(|base| compose(base, letter)) {
                text.pop();
                return plain(text, joined);
            }
        }
        _ if letter.is_ascii() || (is_devanagari(letter) && !matches!(letter, '०'..='९' | '\u{958}'..='\u{95f}')) =>
        {
            text.push(letter);
        }
        _ => text.extend(fold(letter.encode_utf8(&mut [0; 4])).chars().filter(|part| *part != '\u{93c}').map(latin)),
    }
    text
}

/// The Latin letter that a Cyrillic or Greek one imitates.
fn latin(letter: char) -> char {
    const TWINS: [&str; 2] = ["аеорсухіѕјктмнвοαρτκνιε–—‑", "aeopcyxisjktmhboaptkvie---"];
    TWINS[0].chars().zip(TWINS[1].chars()).find(|(twin, _)| *twin == letter).map_or(letter, |(_, latin)| latin)
}

/// Ends a sentence in the text that [`Wording`] builds.
pub const STOP: char = '.';

/// Builds lower-case words with one space on each side, mending "bl0cked" and "O T P".
pub struct Wording {
    text: String,
    /// How many one-letter words in a row end the text.
    single_letters: usize,
}

impl Wording {
    pub fn new(bytes: usize) -> Self {
        let mut text = String::with_capacity(bytes + 32);
        text.push(' ');
        Self { text, single_letters: 0 }
    }

    pub fn push(&mut self, restored: &str) {
        let mut rest = restored;
        while let Some(first) = rest.chars().next() {
            let length = rest.find(|letter| !is_word_part(letter) && letter != '\'').unwrap_or(rest.len());
            let (piece, after) = rest.split_at(length.max(first.len_utf8()));
            match first {
                _ if length > 0 => self.push_word(piece),
                '.' if self.single_letters > 0 || after.starts_with(|next: char| next.is_ascii_digit()) => {}
                '.' | '!' | '\n' | '।' => self.text.extend([STOP, ' ']),
                '?' => self.text.extend(['?', ' ', STOP, ' ']),
                '₹' => self.push_word("rs"),
                '$' | '£' | '%' => self.text.extend([first, ' ']),
                _ => {}
            }
            if length == 0 && !matches!(first, ' ' | '.' | '-' | '_' | '*') {
                self.single_letters = 0;
            }
            rest = after;
        }
    }

    fn push_word(&mut self, word: &str) {
        let single = matches!(word.as_bytes(), [letter] if letter.is_ascii_alphabetic());
        self.single_letters = if single { self.single_letters + 1 } else { 0 };
        if self.single_letters >= 3 {
            self.text.pop();
        }
        if self.single_letters == 3 {
            self.text.remove(self.text.len() - 2);
        }
        let leet = is_leet(word.as_bytes());
        let letters = word.chars().filter(|letter| *letter != '\'').map(|letter| match letter {
            '0' if leet => 'o',
            '1' if leet => 'i',
            '3' if leet => 'e',
            '4' if leet => 'a',
            '5' if leet => 's',
            _ => letter.to_ascii_lowercase(),
        });
        self.text.extend(letters.chain([' ']));
    }

    pub fn finish(self) -> String {
        self.text
    }
}

/// Lone digits inside a word, or a leading zero: "w1nner" and "0tp", but not "5pm" or "xx4417".
fn is_leet(word: &[u8]) -> bool {
    let inside = word.windows(3).any(|three| three[1].is_ascii_digit() && three[0].is_ascii_alphabetic());
    (inside || matches!(word, [b'0', _, _, ..])) && !word.windows(2).any(|two| two.iter().all(u8::is_ascii_digit))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn wording(text: &str) -> String {
        let mut wording = Wording::new(0);
        wording.push(&restore(text));
        wording.finish()
    }

    #[test]
    fn disguised_words_read_as_plain_ones() {
        assert_eq!(wording("Acc0unt BL0CKED! Send O T P for K.Y.C"), " account blocked . send otp for kyc ");
        assert_eq!(wording("Ѕеnd ０TP, don’t wait"), " send otp dont wait ");
        assert_eq!(wording("O\u{332}T\u{332}P\u{332} for CAFE\u{301}S"), wording("OTP for cafés"));
    }

    #[test]
    fn ordinary_codes_and_amounts_are_left_alone() {
        assert_eq!(wording("₹5.50 at 5pm, a/c XX4417"), " rs 5 50 at 5pm a c xx4417 ");
    }

    #[test]
    fn defanged_links_keep_their_case() {
        assert_eq!(restore("hxxps://bad[.]example(dot)top/AbC १२"), "https://bad.example.top/AbC 12");
    }
}
