//! "Is live", "is verified", "in stock" and "customers praise" must not contradict the evidence.

use super::{
    Audience, Grounds,
    evidence::{ACTIVE, Fact, Origin, Standing, State},
    focus::Focus,
};
use crate::{
    findings::Findings,
    reading::{Term, marks::*},
};

const VERIFIED: Term = Term::of("verify");
/// Closer than any number of shared words.
const FLAGGED: u32 = u32::BITS + 1;

pub fn check(grounds: &Grounds, findings: &mut Findings) {
    let text = grounds.text;
    if !text.marks.has(STATE) {
        return;
    }
    for (at, token) in text.tokens.iter().enumerate().filter(|(_, token)| token.has(STATE) && !token.spent) {
        let clause = text.clause(at);
        let is_statement = token.has(OPINION | OPPOSITE) || clause.marks.has(BE | AUXILIARY | HAPPENED);
        let Some(quality) = token.term.filter(|_| {
            is_statement && text.asserts(at) && !clause.marks.has(PAST | REVIVE) && !grounds.is_drafted(at)
        }) else {
            continue;
        };
        let tokens = at..at + 1;
        // In "tracking not updated ki shikayat", the "not" belongs to what is complained of.
        let is_of_something = ["ki", "की"].contains(&text.word(at.wrapping_sub(1))) && token.has(OPINION);
        let before = text.leading(&tokens).take(if is_of_something { 0 } else { usize::MAX });
        let denied = before.chain(text.trailing(&tokens).take(2)).any(|token| token.has(NOT));
        let holds = token.has(OPPOSITE) == denied;
        let focus = Focus::clause(text, &tokens).with_days(text, &tokens);
        let itself = focus.among(&[quality]);
        let closeness = |state: &Fact<State>| {
            // A listing's own flag outranks words about it, such as the name of an alert.
            if quality == VERIFIED && state.origin() == Origin::Record && !state.in_prose() {
                return Some(FLAGGED + (focus.shared(state) & !itself).count_ones());
            }
            let shared = focus.shared(state) & !itself & if token.has(OPINION) { focus.specific } else { u32::MAX };
            // One word in common with a catalogue idea does not make a season that "is running" an offer.
            let needed = if state.origin() == Origin::Background && !clause.marks.has(OFFER_KEY) { 2 } else { 1 };
            (shared.count_ones() >= needed || (token.has(SOLE) && state.origin() == Origin::Record))
                .then(|| shared.count_ones())
        };
        let actual = |state: &Fact<State>| {
            state.what.holds
                && (quality != ACTIVE
                    || (state.standing(grounds.evidence.today) == Standing::Live
                        && !state.is_over(grounds.evidence.today)))
        };
        // A customer's subscription is not the merchant's plan.
        let is_theirs = |state: &Fact<State>| grounds.audience != Audience::Customer || !state.is_private();
        let known = grounds.evidence.states().filter(|state| state.what.quality == quality && is_theirs(state));
        // A record that says it in so many words, as "subscription_paused" does, needs no weighing.
        let says_so = |state: Fact<State>| {
            state.origin() == Origin::Record
                && state.in_prose()
                && (holds, state.what.holds) == (false, false)
                && focus.among(state.own_terms()) & !itself != 0
        };
        if quality == ACTIVE && known.clone().any(says_so) {
            findings.supported();
            continue;
        }
        // The closest states decide, and one that agrees wins a tie unless the claim is about them all.
        let is_of_all = (clause.tokens.start..at).rev().take(8).any(|at| {
            ["both", "all", "dono", "sabhi", "saare", "दोनों", "सभी"]
                .iter()
                .any(|word| text.word(at).eq_ignore_ascii_case(word))
        });
        let closest =
            known.filter_map(|state| Some((closeness(&state)?, (actual(&state) == holds) != is_of_all))).max();
        if let Some(agrees) = closest.map(|(_, agrees)| agrees != is_of_all) {
            grounds.judge(
                clause.tokens.clone(),
                if agrees { Ok(()) } else { Err("is the opposite of what the evidence says") },
                findings,
            );
        }
    }
}
