//! Turning keys and pasted text into words that can be sent.

use std::borrow::Cow;

use jiff::civil::Date;
use vera_domain::{payload, text};

use super::value::{MONTHS, WEEKDAYS};

/// Words that say nothing about a topic.
#[rustfmt::skip]
const COMMON: &[&str] = &[
    "and", "the", "for", "with", "free", "off", "flat", "near", "per", "new", "get", "buy", "your", "you", "month",
    "first", "offer", "price", "cost", "combo", "plan", "all", "day", "week", "from", "are", "not", "year", "annual",
    "service", "visit", "care", "count", "total",
];
/// Keys put these last ("delivery_late"); people put them first.
const ADJECTIVES: &[&str] =
    &["late", "slow", "busy", "cold", "high", "long", "rude", "poor", "dirty", "wrong", "missing", "delayed", "stale"];
const ACRONYMS: &[&str] = &[
    "pt", "ac", "gst", "otc", "ors", "rct", "ipl", "upi", "emi", "puc", "amc", "ro", "bp", "kyc", "fssai", "hiit",
    "eta", "ifsc", "cod", "noc", "cctv", "ota", "rfq", "rto", "hsn", "tds", "awb", "utr", "sms", "lpg", "aqi", "pos",
    "qr", "neft", "id", "ngo", "tv", "pg", "pnr", "qc", "ptm", "ncb", "mrp", "po", "sku", "adr", "itc", "nps", "sla",
    "ondc", "csat", "emd", "gstr", "gstin", "rsvp", "ctr", "rma",
];
/// What programs write for "no value".
const BLANKS: &[&str] = &["None", "null", "NaN", "N/A", "n/a", "undefined", "placeholder", "payload"];
const LINK_ENDINGS: &[&str] = &["com", "in", "org", "net", "co", "io", "ly", "me", "app", "gl", "info", "xyz", "link"];

pub fn starts_with(word: &str, stem: &str) -> bool {
    word.as_bytes().get(..stem.len()).is_some_and(|head| head.eq_ignore_ascii_case(stem.as_bytes()))
}

/// Whether some word of the text starts with one of the stems.
pub fn mentions(text: &str, stems: &[impl AsRef<str>]) -> bool {
    text::words(text).any(|word| stems.iter().any(|stem| starts_with(word, stem.as_ref())))
}

pub fn is_one_of(word: &str, words: &[&str]) -> bool {
    words.iter().any(|known| word.eq_ignore_ascii_case(known))
}

pub fn has_digit(text: &str) -> bool {
    text.bytes().any(|byte| byte.is_ascii_digit())
}

pub fn is_plural(noun: &str) -> bool {
    let ends_with = |endings: &[&str]| endings.iter().any(|ending| noun.ends_with(ending));
    (noun.len() > 3 && noun.ends_with('s') && !ends_with(&["ss", "us", "is", "news", "applies", "ends"]))
        || ends_with(&["children", "people"])
}

/// The words of a text that name its topic.
pub fn topics(text: &str) -> impl Iterator<Item = &str> + Clone {
    text::words(text).filter(|word| is_topic(word))
}

fn is_topic(word: &str) -> bool {
    word.len() > 2 && !has_digit(word) && !is_one_of(word, COMMON)
}

/// How many of the text's topics are among these. "aligner" and "aligners" are one topic.
pub fn shared(text: &str, others: &[&str]) -> usize {
    if others.is_empty() {
        return 0;
    }
    let alike = |one: &str, other: &str| {
        let same = one.bytes().zip(other.bytes()).take_while(|(a, b)| a.eq_ignore_ascii_case(b)).count();
        same >= 6 || (same == one.len().min(other.len()) && one.len().abs_diff(other.len()) <= 1)
    };
    text::words(text).filter(|word| others.iter().any(|other| alike(word, other)) && is_topic(word)).count()
}

/// The first of the items with the highest score.
pub fn best<T, S: PartialOrd>(items: impl Iterator<Item = T>, score: impl Fn(&T) -> S) -> Option<T> {
    let scored = items.map(|item| (score(&item), item));
    scored.reduce(|best, next| if next.0 > best.0 { next } else { best }).map(|(_, item)| item)
}

/// A key as words: "6_month_cleaning" is "6-month cleaning". Text that is no key is left alone.
pub fn humanise(key: &str) -> Cow<'_, str> {
    if !key.contains('_') {
        return key.into();
    }
    // A constant such as "DOOR_LOCKED" is not shouted.
    if key.contains(char::is_uppercase) && key.bytes().all(|byte| byte.is_ascii_uppercase() || byte == b'_') {
        return humanise(&key.to_ascii_lowercase()).into_owned().into();
    }
    let mut words: Vec<Cow<str>> = key.split(['_', ' ']).filter(|word| !word.is_empty()).map(spell).collect();
    let is_span = |word: &str| word.starts_with(|first: char| first.is_ascii_digit()) && word.contains('-');
    let leads = |last: &str| is_span(last) || (words.len() == 2 && is_one_of(last, ADJECTIVES));
    if words.last().is_some_and(|last| leads(last)) {
        words.rotate_right(1);
    }
    let (length, mut phrase) = (words.len(), String::with_capacity(key.len() + 2));
    for word in words {
        let counts = phrase.ends_with(|last: char| last.is_ascii_digit()) && is_period(&word);
        let grades = ["high", "low"].contains(&&*phrase) && length > 2;
        if !phrase.is_empty() {
            phrase.push(if counts || grades || word == "up" { '-' } else { ' ' });
        }
        phrase.push_str(&word);
    }
    phrase.into()
}

/// A name from a wording file as a trigger would have it, with its separators kept.
pub fn in_plain_form(name: &str, separator: &str) -> String {
    name.split(separator).map(payload::spelt_out).collect::<Vec<_>>().join(separator)
}

fn is_period(word: &str) -> bool {
    is_one_of(word, &["day", "week", "month", "year"])
}

pub fn spell(word: &str) -> Cow<'_, str> {
    let (count, unit) = word.split_at(word.find(|letter: char| !letter.is_ascii_digit()).unwrap_or(0));
    match word {
        "gbp" => "Google listing".into(),
        "perf" => "performance".into(),
        "cde" => "training".into(),
        "rx" => "Rx".into(),
        "google" => "Google".into(),
        "whatsapp" => "WhatsApp".into(),
        "followup" => "follow-up".into(),
        "checkin" => "check-in".into(),
        "topup" => "top-up".into(),
        "wa" => "WhatsApp".into(),
        "instagram" => "Instagram".into(),
        "ewaybill" => "e-way bill".into(),
        "rekyc" => "fresh KYC".into(),
        _ if let Some(form) = word.strip_prefix("gstr").filter(|form| has_digit(form)) => {
            format!("GSTR-{}", form.to_ascii_uppercase()).into()
        }
        _ if let Some(day) = WEEKDAYS.iter().find(|day| day.eq_ignore_ascii_case(word)) => (*day).into(),
        _ if is_one_of(word, ACRONYMS) => word.to_ascii_uppercase().into(),
        _ if !count.is_empty() && is_period(unit) => format!("{count}-{unit}").into(),
        _ => word.into(),
    }
}

/// For a sentence that is to go on from other words. A name such as "ORS" or "WhatsApp" keeps its capitals.
pub fn lower_first(text: Cow<'_, str>) -> Cow<'_, str> {
    let word = text.split(' ').next().unwrap_or_default();
    if word.bytes().skip(1).any(|byte| byte.is_ascii_uppercase()) {
        return text;
    }
    let mut text = text.into_owned();
    if let Some(first) = text.get_mut(..1) {
        first.make_ascii_lowercase();
    }
    text.into()
}

/// The sentences of a text, without their full stops.
pub fn sentences(text: &str) -> impl Iterator<Item = &str> {
    let mut rest = text.trim();
    std::iter::from_fn(move || {
        let is_end = |(at, mark): &(usize, &str)| {
            let word = rest[..*at].rsplit(' ').next().unwrap_or_default();
            let is_initial = word.len() == 1 && !has_digit(word);
            let is_short_form = is_initial || is_one_of(word, &["dr", "mr", "mrs", "ms", "rs", "no", "vs", "prof"]);
            rest[at + mark.len()..].starts_with(' ') && !(*mark == "." && is_short_form)
        };
        let end = rest.match_indices(['.', '?', '!', '।']).find(is_end);
        let (sentence, tail) = end.map_or((rest, ""), |(at, mark)| (&rest[..at], &rest[at + mark.len()..]));
        let was_empty = rest.is_empty();
        rest = tail.trim_start();
        (!was_empty).then(|| sentence.trim_end_matches(['.', '?', '!', '।']))
    })
}

/// Text from a context, fit to send: one line, with no link, key, markup or ISO date. Absent if nothing is left.
pub fn tidy(text: Cow<'_, str>) -> Option<Cow<'_, str>> {
    let is_plain = |word: &[u8]| {
        let is_markup = |byte: &u8| *byte < b' ' || matches!(byte, b'_' | b'{' | b'}' | b'>' | b'\x7f');
        let may_be_more = |word: &str| is_link(word) || is_blank(word) || spoken_date(word).is_some();
        match word.iter().all(u8::is_ascii_alphanumeric) {
            true => !matches!(word, b"" | b"GBP" | b"YoY") && !BLANKS.iter().any(|blank| blank.as_bytes() == word),
            false => !word.iter().any(is_markup) && !str::from_utf8(word).is_ok_and(may_be_more),
        }
    };
    if text.as_bytes().split(|byte| *byte == b' ').all(is_plain) {
        return Some(text);
    }
    if text.contains(['{', '}']) {
        return None;
    }
    let mut words: Vec<Cow<str>> = Vec::new();
    for word in text.split(|letter: char| letter.is_whitespace() || letter.is_control()) {
        if is_link(word) {
            // "Details at <link>" must not end on "at".
            words.pop_if(|last| is_one_of(last.trim_end_matches(':'), &["at", "on", "via", "see", "visit", "-", ""]));
            words.pop_if(|last| is_one_of(last.trim_end_matches(':'), &["details", "more", "link"]));
        } else if !word.is_empty() && !is_blank(word) {
            words.push(match word {
                ">" => "above".into(),
                "GBP" => "Google listing".into(),
                "YoY" => "in a year".into(),
                _ => spoken_date(word).map_or_else(|| humanise(word), Cow::from),
            });
        }
    }
    let tidied = words.join(" ");
    let tidied = tidied.trim_matches([' ', ':', ',', '-']);
    tidied.chars().any(char::is_alphanumeric).then(|| tidied.to_owned().into())
}

fn is_blank(word: &str) -> bool {
    BLANKS.contains(&word.trim_matches(|letter: char| letter.is_ascii_punctuation()))
}

pub fn is_link(word: &str) -> bool {
    if !word.bytes().any(|byte| matches!(byte, b'.' | b'/')) {
        return false;
    }
    let word = word.trim_matches(|letter: char| letter.is_ascii_punctuation());
    let host = word.split(['/', '?']).next().unwrap_or_default();
    let has_ending = host.rsplit_once('.').is_some_and(|(name, end)| name.len() > 1 && is_one_of(end, LINK_ENDINGS));
    has_ending || word.contains("://") || word.to_ascii_lowercase().contains("www.")
}

/// "2026-12-15," is "15 Dec 2026,".
fn spoken_date(word: &str) -> Option<String> {
    let (head, rest) = word.split_at(word.bytes().position(|byte| byte.is_ascii_digit())?);
    let (day, tail) = rest.split_at_checked(10).filter(|(day, _)| day.as_bytes()[4] == b'-')?;
    let day: Date = day.parse().ok()?;
    let tail = if tail.starts_with('T') { "" } else { tail };
    Some(format!("{head}{} {} {}{tail}", day.day(), MONTHS[day.month() as usize - 1], day.year()))
}

/// Whether the text holds the phrase as whole words, in any case.
pub fn holds_phrase(text: &str, phrase: &str) -> bool {
    let Some(first) = phrase.bytes().next().filter(|_| phrase.len() <= text.len()) else { return false };
    let is_edge = |byte: Option<&u8>| !byte.is_some_and(u8::is_ascii_alphanumeric);
    let bytes = text.as_bytes();
    bytes.windows(phrase.len()).enumerate().any(|(at, window)| {
        window[0].eq_ignore_ascii_case(&first)
            && window.eq_ignore_ascii_case(phrase.as_bytes())
            && is_edge(bytes[..at].last())
            && is_edge(bytes.get(at + phrase.len()))
    })
}
