//! Splits a text into words, numbers and signs, in one pass and without copying.

use vera_domain::text::is_word_part;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Shape {
    Word,
    /// Letters with digits: "B12", "DK-3182".
    Code,
    Number {
        value: f64,
        decimals: u8,
        /// From a plus or minus before it.
        sign: i8,
    },
    /// "18:30", in minutes from midnight.
    Clock(i16),
    /// "2026-05-12" or "12/05/2026".
    Date {
        year: i16,
        month: i8,
        day: i8,
    },
    Sign(char),
}

#[derive(Clone, Copy, Debug)]
pub struct Lexeme {
    pub start: usize,
    pub end: usize,
    pub shape: Shape,
    /// Equal for all spellings that differ only in case or in optional Devanagari marks.
    pub hash: u64,
    /// Joined to the one before by a hyphen.
    pub hyphened: bool,
}

const SEED: u64 = 0xcbf2_9ce4_8422_2325;

/// The hash of a sequence that goes on with `next`.
pub fn chain(hash: u64, next: u64) -> u64 {
    (hash.rotate_left(5) ^ next).wrapping_mul(0x517c_c1b7_2722_0a95)
}

pub struct Lexemes<'a> {
    text: &'a str,
    at: usize,
}

impl<'a> Lexemes<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, at: 0 }
    }

    fn ahead(&self) -> std::str::Chars<'a> {
        self.text.get(self.at..).unwrap_or_default().chars()
    }

    fn peek(&self) -> Option<char> {
        match self.text.as_bytes().get(self.at) {
            Some(byte) if byte.is_ascii() => Some(char::from(*byte)),
            _ => self.ahead().next(),
        }
    }

    fn second(&self) -> Option<char> {
        self.ahead().nth(1)
    }

    fn before(&self) -> Option<char> {
        self.text.get(..self.at)?.chars().next_back()
    }

    fn word(&mut self) -> (Shape, u64) {
        let (start, mut hash, mut shape) = (self.at, SEED, Shape::Word);
        loop {
            let mut at = self.at;
            while let Some(byte @ b'a'..=b'z') = self.text.as_bytes().get(at).map(|byte| byte | 0x20) {
                (hash, at) = (chain(hash, byte.into()), at + 1);
            }
            self.at = at;
            let Some(letter) = self.peek().filter(|letter| !matches!(letter, ' ' | '_' | ',' | '.')) else { break };
            let so_far = self.text.get(start..self.at).unwrap_or_default();
            // A possessive is the same word.
            let mut after = self.ahead().skip(1);
            if matches!(letter, '\'' | '’')
                && after.next() == Some('s')
                && !after.next().is_some_and(is_letter)
                && !["it", "let", "that"].iter().any(|word| so_far.eq_ignore_ascii_case(word))
            {
                self.at += letter.len_utf8() + 1;
                break;
            }
            let belongs = match letter {
                '0'..='9' => so_far.is_ascii() && !["rs", "inr"].iter().any(|sign| so_far.eq_ignore_ascii_case(sign)),
                '-' => {
                    self.second().is_some_and(|next| next.is_ascii_digit())
                        && so_far.bytes().all(|byte| byte.is_ascii_uppercase() || byte.is_ascii_digit() || byte == b'-')
                }
                '\'' | '’' => self.second().is_some_and(|next| next.is_ascii_alphabetic()),
                _ => is_letter(letter),
            };
            if !belongs {
                break;
            }
            if letter.is_ascii_digit() {
                shape = Shape::Code;
            }
            hash = plain(letter).map_or(hash, |letter| chain(hash, u64::from(letter)));
            self.at += letter.len_utf8();
        }
        (shape, hash)
    }

    /// A run of digits, and how many there were.
    fn digits(&mut self) -> (f64, u8) {
        let (mut value, mut count) = (0.0, 0_u8);
        while let Some((letter, digit)) = self.peek().and_then(|letter| Some((letter, digit(letter)?))) {
            value = value * 10.0 + f64::from(digit);
            count = count.saturating_add(1);
            self.at += letter.len_utf8();
        }
        (value, count)
    }

    /// Takes the separator and the digits after it, if there are as many as wanted.
    fn group(&mut self, separator: char, wanted: impl Fn(u8) -> bool) -> Option<(f64, u8)> {
        let start = self.at;
        if self.peek() == Some(separator) {
            self.at += 1;
            let (value, count) = self.digits();
            if wanted(count) {
                return Some((value, count));
            }
        }
        self.at = start;
        None
    }

    fn date(&mut self, first: f64, first_digits: u8) -> Option<Shape> {
        let separator = self.peek().filter(|separator| matches!(separator, '-' | '/' | '.'))?;
        let (month, _) = self.group(separator, |count| matches!(count, 1 | 2))?;
        let (last, last_digits) = self.group(separator, |count| matches!(count, 1 | 2 | 4))?;
        let (year, day) = match (first_digits, last_digits) {
            (4, 1 | 2) => (first, last),
            (1 | 2, 4) => (last, first),
            (1 | 2, 2) if separator == '/' => (2000.0 + last, first),
            _ => return None,
        };
        (month <= 12.0 && day <= 31.0).then_some(Shape::Date { year: year as i16, month: month as i8, day: day as i8 })
    }

    fn number(&mut self, sign: i8) -> Shape {
        let (mut value, count) = self.digits();
        let after_digits = self.at;
        if let Some(date) = self.date(value, count) {
            return date;
        }
        self.at = after_digits;
        if value <= 24.0
            && let Some((minutes, _)) = self.group(':', |count| count == 2)
        {
            self.group(':', |count| count == 2);
            return Shape::Clock((value * 60.0 + minutes) as i16);
        }
        // A mobile number is often written in two halves.
        if count == 5
            && let Some((half, _)) = self.group(' ', |count| count == 5).or_else(|| self.group('-', |count| count == 5))
        {
            value = value * 1e5 + half;
        }
        // Pairs of digits are grouping only when three digits follow: "1,50,000", but not "10,20".
        let (mut grouped, mut end) = (value, self.at);
        while let Some((group, count)) = self.group(',', |count| matches!(count, 2 | 3)) {
            grouped = grouped * 10_f64.powi(count.into()) + group;
            if count == 3 {
                (value, end) = (grouped, self.at);
            }
        }
        self.at = end;
        let (fraction, decimals) = self.group('.', |count| count > 0).unwrap_or_default();
        Shape::Number { value: value + fraction / 10_f64.powi(decimals.into()), decimals, sign }
    }
}

impl Iterator for Lexemes<'_> {
    type Item = Lexeme;

    fn next(&mut self) -> Option<Lexeme> {
        let mut hyphened = false;
        loop {
            let (start, first) = (self.at, self.peek()?);
            let (shape, hash) = match first {
                ' ' | '_' | '*' | '\t' | '\r' | '\u{a0}' | '\u{fe0f}' => {
                    self.at += first.len_utf8();
                    continue;
                }
                _ if is_letter(first) => self.word(),
                _ if digit(first).is_some() => (self.number(0), 0),
                '-' if self.before().is_some_and(is_word_part) && self.second().is_some_and(is_word_part) => {
                    self.at += 1;
                    hyphened = true;
                    continue;
                }
                '-' | '−' | '+'
                    if self.second().and_then(digit).is_some() && !self.before().is_some_and(ends_figure) =>
                {
                    self.at += first.len_utf8();
                    (self.number(if first == '+' { 1 } else { -1 }), 0)
                }
                _ => {
                    self.at += first.len_utf8();
                    (Shape::Sign(first), chain(SEED, u64::from(first)))
                }
            };
            let hash = if let Shape::Number { value, .. } = shape {
                chain(SEED, value.to_bits().reverse_bits() ^ 0x11_0000)
            } else {
                hash
            };
            return Some(Lexeme { start, end: self.at, shape, hash, hyphened });
        }
    }
}

fn ends_figure(letter: char) -> bool {
    letter == '%' || letter.is_alphanumeric()
}

fn is_letter(letter: char) -> bool {
    match letter {
        '\0'..='\u{7f}' => letter.is_ascii_alphabetic(),
        '\u{900}'..='\u{963}' => true,
        _ => is_word_part(letter) && digit(letter).is_none(),
    }
}

/// The digits of every Indian script sit at the same place in their block.
fn digit(letter: char) -> Option<u32> {
    match letter {
        '\u{900}'..='\u{d7f}' => (u32::from(letter) & 0x7f).checked_sub(0x66).filter(|digit| *digit < 10),
        _ => letter.to_digit(10),
    }
}

/// Writers of Hindi use or drop the nukta, and swap the two nasal marks, freely.
fn plain(letter: char) -> Option<char> {
    match letter {
        '़' => None,
        'ँ' => Some('ं'),
        '’' => Some('\''),
        '\u{958}'..='\u{95f}' => "कखगजडढफय".chars().nth(letter as usize - 0x958),
        _ => Some(letter),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shapes(text: &str) -> Vec<Shape> {
        Lexemes::new(text).map(|lexeme| lexeme.shape).collect()
    }

    fn number(value: f64, decimals: u8, sign: i8) -> Shape {
        Shape::Number { value, decimals, sign }
    }

    #[test]
    fn numbers_are_read_as_people_write_them() {
        assert_eq!(shapes("1,50,000 २.५ -35"), [number(150_000.0, 0, 0), number(2.5, 1, 0), number(35.0, 0, -1)]);
        assert_eq!(shapes("10,20"), [number(10.0, 0, 0), Shape::Sign(','), number(20.0, 0, 0)]);
        assert_eq!(shapes("28-45"), [number(28.0, 0, 0), number(45.0, 0, 0)]);
        assert_eq!(shapes("Rs299 DK-3182"), [Shape::Word, number(299.0, 0, 0), Shape::Code]);
    }

    #[test]
    fn dates_and_times_are_single_lexemes() {
        let date = Shape::Date { year: 2026, month: 4, day: 19 };
        assert_eq!(shapes("2026-04-19 19/04/2026 18:30"), [date, date, Shape::Clock(1110)]);
    }
}
