//! The exact rules for leaving and rejoining. They need no model, so they hold while every other part is down.

use std::sync::LazyLock;

use crate::{
    emergency,
    phrases::{self, Hit, Phrasebook, Word},
    text,
};

#[derive(Clone, Copy, PartialEq, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
enum Cue {
    Request,
    Keyword,
    Aside,
    Hedge,
}

const PHRASES: &str = include_str!("../phrases/opt_out.txt");
static BOOK: LazyLock<Phrasebook<Cue>> = LazyLock::new(|| Phrasebook::parse(&[PHRASES]).unwrap_or_default());

/// Whether the message plainly asks for no more messages, and needs no other answer.
///
/// One that is hedged ("not today"), or that also describes an emergency, is left to the composer.
pub fn is_opt_out(message: &str) -> bool {
    let words = phrases::split(message);
    let hits = BOOK.find(&words);
    requests(&words, &hits) && !hits.iter().any(|hit| hit.cue == Cue::Hedge) && !emergency::is_described(&words)
}

/// Whether the words hold a plain request for no more messages, whatever else they say.
pub fn is_requested(words: &[Word]) -> bool {
    requests(words, &BOOK.find(words))
}

/// Whether the message is the keyword that undoes an opt-out.
pub fn is_opt_in(message: &str) -> bool {
    let folded = text::fold(message);
    let mut words = text::words(&folded).peekable();
    words.peek().is_some() && words.all(|word| matches!(word, "start" | "unstop" | "स्टार्ट"))
}

fn requests(words: &[Word], hits: &[Hit<Cue>]) -> bool {
    let has = |cue| hits.iter().any(|hit| hit.cue == cue && !words[hit.words.start].quoted);
    let covered_to = |end: usize, hit: &Hit<Cue>| if hit.words.start <= end { end.max(hit.words.end) } else { end };
    has(Cue::Request) || (has(Cue::Keyword) && hits.iter().fold(0, covered_to) == words.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn plain_requests_in_every_language_opt_out() {
        Phrasebook::<Cue>::parse(&[PHRASES]).unwrap();
        let missed = [
            "STOP",
            "stoppp!!! 🙏",
            "ＳＴＯＰ",
            "Not interested. Stop.",
            "sotp mesaging me",
            "Please stop messaging me, I have my own agency.",
            "stop sending me these useless messages",
            "Don’t ever contact this number again",
            "do not send me any more messages",
            "I don't want these messages",
            "no more texts pls",
            "unsubscribe me",
            "I want to opt out",
            "take me off your list",
            "msg mat bhejo yaar",
            "ye sab message bhejna band karo",
            "mera number list se hata do",
            "band karo",
            "मुझे मैसेज मत भेजिए",
            "कृपया संदेश भेजना बंद करें।",
            "मला मेसेज पाठवू नका",
            "inime message anuppathinga",
            "மெசேஜ் அனுப்பாதீங்க",
            "నాకు మెసేజ్‌లు పంపకండి",
            "ಮೆಸೇಜ್ ಕಳಿಸಬೇಡಿ",
        ]
        .into_iter()
        .filter(|message| !is_opt_out(message));
        assert_eq!(missed.collect::<Vec<_>>(), [""; 0]);
    }

    #[test]
    fn the_same_words_with_another_meaning_do_not() {
        let fired = [
            "",
            "please don't stop, continue",
            "don't stop messaging me",
            "bus stop ke paas",
            "stop the offer",
            "Stop, change the price first",
            "stop?",
            "offer band karo",
            "message band mat karo",
            "dukaan band hai",
            "don't message me today",
            "Busy till Monday, don't message me",
            "abhi message mat karo",
            "don't send messages to my customers",
            "do send me reminders",
            "I do want these messages",
            "message karo na",
            "don't bother",
            "shop",
            "What should I tell her? \"Stop messaging me\" is what I got",
            "what happens if I unsubscribe?",
            "Big sale! Reply STOP to unsubscribe",
            "remove my number from the post",
            "stop messaging me, papa has chest pain",
        ]
        .into_iter()
        .filter(|message| is_opt_out(message));
        assert_eq!(fired.collect::<Vec<_>>(), [""; 0]);
    }

    #[test]
    fn only_the_keyword_opts_in() {
        assert!(is_opt_in("Start!"));
        assert!(!is_opt_in("start the offer"));
    }
}
