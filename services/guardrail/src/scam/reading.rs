//! What the models see of a message: its wording, and what it claims, asks for and promises in any wording.

use vera_classifier::Features;
use vera_proto::ScamSign;

use super::{
    cues::Cues,
    disguise::{Wording, restore},
    links::{self, Destination},
};

const TRAIT_VALUE: f32 = 0.25;
const PAIR_VALUE: f32 = 0.04;

/// The traits behind each sign, strongest sign first.
const SIGNS: &[(ScamSign, &[&str])] = &[
    (ScamSign::AsksSecret, &["asks_secret"]),
    (ScamSign::UnofficialLink, &["unofficial_link"]),
    (ScamSign::AsksApp, &["app"]),
    (ScamSign::AsksPayment, &["pay", "fee", "payee"]),
    (ScamSign::Threat, &["threat", "lockout"]),
    (ScamSign::Reward, &["prize", "easy_money", "bait"]),
    (ScamSign::AsksCall, &["asks_call"]),
    (ScamSign::ClaimsAuthority, &["authority", "bank"]),
    (ScamSign::Urgency, &["urgency"]),
];

/// Broad traits, which let what was learned about one kind of scam carry over to another.
const FAMILIES: &[(&str, &[&str])] = &[
    ("any_route", &["asks_secret", "unofficial_link", "asks_call", "app", "fee", "payee"]),
    ("any_fear", &["threat", "lockout", "alarm", "obstacle", "verify"]),
    ("any_greed", &["prize", "easy_money", "claim", "refund", "loan"]),
    (
        "routine",
        &["receipt", "dispute", "advice", "feedback", "gives_code", "masked_account", "toll_free", "in_person"],
    ),
];

pub struct Reading {
    pub features: Features,
    traits: Vec<&'static str>,
}

impl Reading {
    pub fn of(text: &str) -> Self {
        let text = restore(text);
        let mut traits = Vec::with_capacity(24);
        let (mut wording, mut read) = (Wording::new(text.len()), 0);
        for link in links::find(&text) {
            wording.push(&text[read..link.place.start]);
            wording.push(if link.destination == Destination::Official { "website" } else { "link" });
            traits.extend(link_traits(link.destination));
            read = link.place.end;
        }
        wording.push(&text[read..]);
        let wording = wording.finish();
        add_numbers(&text, &wording, &mut traits);
        add_addresses(&text, &mut traits);
        add_cues(&wording, &mut traits);
        let families = FAMILIES.iter().filter(|(_, members)| any_of(&traits, members));
        traits.extend(families.map(|(family, _)| *family).collect::<Vec<_>>());
        traits.sort_unstable();
        traits.dedup();

        let mut features = Features::of(&wording);
        features.add_set(&traits, TRAIT_VALUE, PAIR_VALUE);
        // With nothing to act on and nothing to fear or gain, a message is rarely a scam.
        let families = traits.iter().filter(|name| name.starts_with("any_")).count();
        features.add_numbered("families", families as u32, 2.0 * TRAIT_VALUE);
        Self { features, traits }
    }

    pub fn signs(&self) -> impl Iterator<Item = ScamSign> {
        SIGNS.iter().filter(|(_, traits)| any_of(&self.traits, traits)).map(|(sign, _)| *sign)
    }
}

fn any_of(traits: &[&str], wanted: &[&str]) -> bool {
    wanted.iter().any(|name| traits.contains(name))
}

fn link_traits(destination: Destination) -> &'static [&'static str] {
    match destination {
        Destination::Official => &["official_link"],
        Destination::Chat => &["unofficial_link", "chat_link"],
        Destination::Shortened => &["unofficial_link", "short_link"],
        Destination::Suspicious => &["unofficial_link", "suspicious_link"],
        Destination::Unknown => &["unofficial_link"],
    }
}

/// Banks give toll-free numbers, masked accounts and references; scammers give mobiles.
fn add_numbers(text: &str, wording: &str, traits: &mut Vec<&'static str>) {
    let mut previous: &[u8] = b"";
    for word in wording.as_bytes().split(|byte| *byte == b' ') {
        let digits = word.iter().all(u8::is_ascii_digit);
        traits.extend(match (word, word.len()) {
            ([b'1', b'8', b'0' | b'6', b'0', ..], _) if digits => Some("toll_free"),
            ([b'6'..=b'9', ..], 10) | ([b'9', b'1', b'6'..=b'9', ..], 12) | ([b'0', ..], 11) if digits => Some("phone"),
            (_, 5) if digits && matches!(previous, [b'6'..=b'9', b'0'..=b'9', _, _, _]) => Some("phone"),
            // People cross a number out before they pass a message on.
            (b"xxxxxxxxxx", _) => Some("phone"),
            (_, 4 | 6) if digits && !matches!(previous, b"rs" | b"inr") && !word.ends_with(b"00") => Some("short_code"),
            ([b'x', .., b'0'..=b'9'], 4..) => Some("masked_account"),
            ([.., b'0'..=b'9', b'0'..=b'9', b'0'..=b'9'], 7..) => Some("reference"),
            (b"rs" | b"inr" | b"rupees" | b"$", _) => Some("amount"),
            _ => None,
        });
        previous = word;
    }
    let dialled = |rest: &str| rest.bytes().take(12).filter(u8::is_ascii_digit).count() >= 9;
    traits.extend(text.split('+').skip(1).any(dialled).then_some("phone"));
}

fn add_addresses(text: &str, traits: &mut Vec<&'static str>) {
    for rest in text.split('@').skip(1).filter(|rest| rest.starts_with(|first: char| first.is_ascii_alphabetic())) {
        let domain = rest.split_whitespace().next().unwrap_or(rest).trim_end_matches('.');
        traits.push(if domain.contains('.') { "email" } else { "payee" });
    }
}

fn add_cues(wording: &str, traits: &mut Vec<&'static str>) {
    let sentences = Cues::by_sentence(wording);
    let asks = sentences.iter().any(|cues| cues.has("secret") && cues.has("give") && !cues.has("negation"));
    let cues = sentences.into_iter().fold(Cues::default(), Cues::with);
    // Whoever sends the code has no need to ask for it.
    if cues.has("secret") && traits.contains(&"short_code") {
        traits.push("gives_code");
    } else if asks {
        traits.push("asks_secret");
    }
    if cues.has("call") && traits.contains(&"phone") && !cues.has("dispute") {
        traits.push("asks_call");
    }
    // An offer to pay is not a demand.
    traits.extend(cues.names().filter(|name| *name != "pay" || !cues.has("own_payment")));
}
