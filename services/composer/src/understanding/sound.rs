//! How a word sounds, whatever its script or spelling: "message", "mesej" and "मैसेज" are one.

/// The consonant for each letter from क to ह. Tamil, Telugu and Kannada have theirs at the same places in Unicode.
const INDIC: &[u8; 37] = b"kkggnccggnttddnttddnnpfbbm rrlllvsss ";

/// The first consonants of a folded word, six at most, with a mark for a leading vowel. Each takes five bits.
pub fn of(word: &str, consonants: usize) -> u32 {
    let (mut sound, mut length, mut letters) = (0_u32, 0, word.chars().peekable());
    while let Some(letter) = letters.next().filter(|_| length < consonants) {
        let consonant = match (letter, letters.peek()) {
            ('c', Some('h')) => b'c',
            ('c', Some('e' | 'i' | 'y')) => b's',
            ('p', Some('h')) => b'f',
            ('c' | 'q' | 'x', _) => b'k',
            ('j' | 'z', _) => b'g',
            ('w', _) => b'v',
            ('a' | 'e' | 'i' | 'o' | 'u', _) if length == 0 => b'a',
            ('a' | 'e' | 'i' | 'o' | 'u' | 'h' | 'y', _) => b' ',
            ('a'..='z', _) => letter as u8,
            ('\u{900}'..='\u{d7f}', next) => match letter as usize & 0x7f {
                0x02 if next.is_some() => b'n',
                0x05..=0x14 if length == 0 => b'a',
                place => *INDIC.get(place.wrapping_sub(0x15)).unwrap_or(&b' '),
            },
            _ => b' ',
        };
        let code = u32::from(consonant & 31);
        if code != 0 && code != sound & 31 {
            (sound, length) = (sound << 5 | code, length + 1);
        }
    }
    sound
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_word_sounds_the_same_in_any_script() {
        for [one, other] in [["message", "मैसेज"], ["msg", "ಮೆಸೇಜ್"], ["sensor", "सेंसर"], ["sunscreen", "सनस्क्रीन"]]
        {
            assert_eq!(super::of(one, 6), super::of(other, 6), "{one}");
        }
        assert_ne!(super::of("film", 6), super::of("फीस", 6));
    }
}
