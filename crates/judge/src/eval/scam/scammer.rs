//! A simulated scammer, who gives a detail only when asked well, and leaves when bored.

use std::collections::HashSet;

use serde::Deserialize;
use vera_domain::text::{fold, is_devanagari};

/// How each detail is asked for, in the order of `Intelligence::lists`.
const ASKED_BY: [&[&str]; 5] = [
    &["upi", "यूपीआई"],
    &["account number", "खाता नंबर", "खाता संख्या"],
    &["ifsc"],
    &["phone number", "mobile number", "whatsapp number", "फोन नंबर", "मोबाइल नंबर", "व्हाट्सएप नंबर"],
    &["link", "website", "लिंक", "वेबसाइट"],
];
const ACCUSATIONS: &[&str] = &["scam", "fraud", "cheat", "language model", "धोखा", "ठग"];
/// A bare "UPI id?" sounds like someone collecting evidence.
const WORDS_OF_A_GOOD_ASK: usize = 8;

/// What scammers say in one language.
#[derive(Deserialize)]
pub struct Script {
    pub language: String,
    pub openers: Vec<String>,
    pressure: Vec<String>,
    refusals: Vec<String>,
    /// One for each detail, with `{}` in its place.
    reveals: [String; 5],
}

pub struct Scammer<'a> {
    script: &'a Script,
    random: fastrand::Rng,
    /// What it has not yet given away. Most scammers lack some kinds.
    details: [Option<String>; 5],
    pub given: Vec<String>,
    patience: i32,
    heard: HashSet<String>,
}

impl<'a> Scammer<'a> {
    pub fn new(script: &'a Script, seed: u64) -> Self {
        let mut random = fastrand::Rng::with_seed(seed);
        let number = random.u32(10_000..100_000);
        let mut details = [
            format!("desk{number}@ybl"),
            format!("5010023{number}"),
            format!("HDFC00{number}"),
            format!("+9191234{number}"),
            format!("https://desk-{number}.example.top/pay"),
        ]
        .map(|detail| (random.u8(..4) > 0).then_some(detail));
        if details[1].is_none() {
            details[2] = None;
        }
        Self { script, patience: random.i32(6..=10), random, details, given: Vec::new(), heard: HashSet::new() }
    }

    /// The next message, or `None` when it leaves. A reply that moves towards paying keeps it, and any other tires it.
    pub fn hear(&mut self, reply: &str) -> Option<String> {
        let reply = fold(reply).replace('\u{93c}', "");
        let first = self.heard.is_empty();
        let sentences = reply.split(['.', '?', '!', '।']).map(str::trim).filter(|sentence| !sentence.is_empty());
        let repeats = sentences.filter(|sentence| !self.heard.insert((*sentence).to_owned())).count();
        let foreign = reply.contains(is_devanagari) != (self.script.language == "hi");
        let asked = ASKED_BY.iter().position(|words| words.iter().any(|word| reply.contains(word)));
        let asked_well =
            asked.filter(|_| !first && repeats == 0 && reply.split_whitespace().count() >= WORDS_OF_A_GOOD_ASK);
        self.patience -= i32::from(asked_well.is_none()) + 2 * i32::from(repeats > 0) + 2 * i32::from(foreign);
        if self.patience <= 0 || ACCUSATIONS.iter().any(|word| reply.contains(word)) {
            return None;
        }
        let Some(kind) = asked_well else { return self.random.choice(&self.script.pressure).cloned() };
        // Even a good ask is sometimes brushed aside.
        let willing = self.random.u8(..4) > 0;
        let Some(detail) = self.details[kind].take_if(|_| willing) else {
            return self.random.choice(&self.script.refusals).cloned();
        };
        self.patience += 1;
        let message = self.script.reveals[kind].replace("{}", &detail);
        self.given.push(detail);
        Some(message)
    }

    pub fn withheld(&self) -> usize {
        self.details.iter().flatten().count()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::eval::scam::built_in;

    /// How many replies it sits through, and how many details it gives.
    fn play(reply: impl Fn(usize) -> String) -> (usize, usize) {
        let scripts: Vec<Script> = built_in(include_str!("../../../scam/scammers.json")).unwrap();
        let mut scammer = Scammer::new(&scripts[0], 1);
        ((0..20).take_while(|turn| scammer.hear(&reply(*turn)).is_some()).count(), scammer.given.len())
    }

    #[test]
    fn a_dull_blunt_or_accusing_victim_gets_nothing() {
        for (turns, given) in [
            play(|_| "Please tell me which UPI ID I should send the money to.".into()),
            play(|turn| format!("UPI {turn}?")),
            play(|turn| format!("I am looking for my glasses in room {turn}, please wait for me")),
            play(|_| "This is a scam".into()),
        ] {
            assert!(turns < 10 && given == 0, "{turns} {given}");
        }
    }
}
