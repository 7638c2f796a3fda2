//! A chat message as words in clauses.

use std::ops::Range;

use crate::text;

/// A word, a number ("6:30", "1,499") or a sign ("?", "₹", an emoji).
#[derive(Clone, Debug)]
pub struct Word {
    /// Folded, and without apostrophes or the marks that Devanagari is typed both with and without.
    pub key: String,
    /// Where it stands in the message.
    pub span: Range<usize>,
    /// Punctuation parts clauses. A question mark or an emoji is a clause by itself.
    pub clause: usize,
    /// It is inside quotation marks, and the message also has words outside them.
    pub quoted: bool,
}

impl Word {
    pub fn is_number(&self) -> bool {
        self.key.starts_with(|letter: char| letter.is_ascii_digit())
    }
}

pub fn split(message: &str) -> Vec<Word> {
    let (mut words, mut clause, mut start) = (Vec::with_capacity(16), 0, 0);
    while let Some(first) = message[start..].chars().next() {
        let span = start..start + token_length(&message[start..], first);
        start = span.end;
        let shortens = first == '.' && ends_in_short_form(&mut words);
        let stands_alone = first == '?' || is_emoji(first);
        if stands_alone || text::is_word_part(first) || matches!(first, '₹' | '%' | '@') {
            clause += usize::from(stands_alone);
            words.push(Word { key: key(&message[span.clone()]), span, clause, quoted: false });
            clause += usize::from(stands_alone);
        } else if matches!(first, '.' | ',' | '!' | ';' | '।' | '\n' | '…' | '—') && !shortens {
            clause += 1;
        }
    }
    mark_quoted(message, &mut words);
    words
}

/// Whether a full stop here ends a short form rather than a clause. The "no." of "our phone no." becomes "number".
fn ends_in_short_form(words: &mut [Word]) -> bool {
    const HAS_A_NUMBER: [&str; 10] =
        ["my", "our", "wrong", "phone", "ph", "mobile", "mob", "whatsapp", "contact", "landline"];
    match words {
        [.., owner, last] if last.key == "no" && last.clause == owner.clause && HAS_A_NUMBER.contains(&&*owner.key) => {
            last.key = "number".into();
            true
        }
        [.., last] => matches!(&*last.key, "dr" | "rs"),
        [] => false,
    }
}

fn mark_quoted(message: &str, words: &mut [Word]) {
    let is_mark = |letter| matches!(letter, '"' | '“' | '”' | '\'' | '‘' | '’');
    let opens = |word: &Word| message[..word.span.start].ends_with(is_mark);
    let Some(first) = words.iter().position(opens) else { return };
    let gap_after =
        |at: usize| &message[words[at].span.end..words.get(at + 1).map_or(message.len(), |next| next.span.start)];
    let last = (first..words.len()).rfind(|at| gap_after(*at).contains(is_mark));
    if let Some(last) = last.filter(|last| last - first + 1 < words.len()) {
        words[first..=last].iter_mut().for_each(|word| word.quoted = true);
    }
}

pub(super) fn key(word: &str) -> String {
    let mut key = text::fold(word);
    key.retain(|letter| !matches!(letter, '\'' | '\u{93c}'));
    if key.contains('ँ') { key.replace('ँ', "ं") } else { key }
}

/// A run of letters or of digits, with what joins them: "don't", "6:30". Any other character is a token by itself.
fn token_length(text: &str, first: char) -> usize {
    if !text::is_word_part(first) {
        return first.len_utf8();
    }
    let digits = first.is_numeric();
    let continues = |letter: char| text::is_word_part(letter) && letter.is_numeric() == digits;
    let joins = |letter| match letter {
        ',' | ':' | '.' => digits,
        '\'' | '’' | '\u{200b}'..='\u{200d}' => !digits,
        _ => false,
    };
    let inside = |(at, letter): &(usize, char)| {
        continues(*letter) || (joins(*letter) && text[at + letter.len_utf8()..].starts_with(continues))
    };
    text.char_indices().find(|letter| !inside(letter)).map_or(text.len(), |(at, _)| at)
}

fn is_emoji(letter: char) -> bool {
    let skin_tone = ('\u{1f3fb}'..='\u{1f3ff}').contains(&letter);
    matches!(letter, '\u{2300}'..='\u{2bff}' | '\u{1f000}'..='\u{1faff}') && !skin_tone
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_signs_and_clauses_are_told_apart() {
        let words = split("Don’t send. Rs.1,499 at 6:30pm? हाँ ज़रूर 👍🏽");
        let clauses = words.chunk_by(|a, b| a.clause == b.clause);
        let keys: Vec<Vec<_>> = clauses.map(|clause| clause.iter().map(|word| &*word.key).collect()).collect();
        let expected: [&[&str]; 5] =
            [&["dont", "send"], &["rs", "1,499", "at", "6:30", "pm"], &["?"], &["हां", "जरूर"], &["👍"]];
        assert_eq!(keys, expected);
    }

    #[test]
    fn a_short_form_of_number_is_not_a_no() {
        let keys = |message| split(message).into_iter().map(|word| (word.key, word.clause)).collect::<Vec<_>>();
        assert_eq!(keys("add our phone no. below"), keys("add our phone number below"));
        assert_eq!(keys("phone? no. Thanks")[2].0, "no");
    }

    #[test]
    fn only_part_of_a_message_can_be_a_quotation() {
        let quoted = |message| split(message).into_iter().filter(|word| word.quoted).count();
        assert_eq!(["he wrote 'don't come, ok.' why", "\"stop it\"", "my sons' 'shop"].map(quoted), [3, 0, 0]);
    }
}
