//! An offer that has ended, or is only an idea, must not be presented as one that customers can have.

use super::{
    Audience, Grounds, Objection,
    binding::Claim,
    evidence::{ACTIVE, Amount, Fact, Origin, Standing, State},
    focus::Focus,
};
use crate::{
    findings::Findings,
    reading::{Term, Token, Unit, marks::*},
};

/// Checks how the text presents the offer that a price, a discount or a "free" belongs to.
pub fn check_price(claim: &Claim, fact: &Fact<Amount>) -> Result<(), Objection> {
    let (grounds, at) = (claim.grounds, claim.at());
    let (text, standing) = (grounds.text, fact.standing(grounds.evidence.today));
    if standing == Standing::Live || !matches!(claim.figure.unit, Unit::Money | Unit::Percent) {
        return Ok(());
    }
    let (clause, sentence) = (text.clause(at), text.sentence(at));
    let near = || text.leading(&claim.figure.tokens).chain(text.trailing(&claim.figure.tokens));
    let is_running = near().any(|token| {
        (token.is(ACTIVE) || token.is(const { Term::of("stock") })) && token.has(STATE) && !token.has(OPPOSITE)
    }) && !clause.marks.has(NOT | PAST | REVIVE);
    let called_live = is_running && text.asserts(at) && !grounds.is_drafted(at);
    let is_fair = match (standing, grounds.audience) {
        _ if called_live => false,
        (Standing::Ended, Audience::Customer) => {
            clause.marks.has(OPPOSITE | PAST) || is_running != clause.marks.has(NOT)
        }
        (Standing::Ended, _) => owns_that_it_ended(grounds, at),
        (_, Audience::Customer) => false,
        _ if clause.marks.has(IDEA_KEY | NOT) => true,
        _ if is_called_theirs(claim, fact) => false,
        (_, Audience::Owner) => true,
        (_, Audience::Unknown) => {
            text.marks.has(SUGGEST | VOLUNTEER | DRAFT | IDEA_KEY)
                || sentence.marks.has(PEER | NOT)
                || (sentence.question && sentence.marks.has(IF) && sentence.marks.has(OWN))
        }
    };
    match standing {
        _ if is_fair => Ok(()),
        Standing::Ended => Err("belongs to an offer that has ended"),
        _ => Err("belongs to an idea that the merchant does not run"),
    }
}

/// An ended offer that is promoted by its name alone.
pub fn check_titles(grounds: &Grounds, findings: &mut Findings) {
    let text = grounds.text;
    for clause in text.clauses.iter().filter(|clause| clause.marks.has(OFFER_KEY | BUNDLE) && !clause.marks.has(STATE))
    {
        let at = clause.tokens.start;
        let is_priced = || {
            text.figures.iter().any(|figure| {
                matches!(figure.unit, Unit::Money | Unit::Percent)
                    && text.sentence(at).tokens.contains(&figure.tokens.start)
            })
        };
        if is_priced() || owns_that_it_ended(grounds, at) {
            continue;
        }
        let focus = Focus::clause(text, &clause.tokens);
        let named = |offer: &Fact<State>| (focus.among(offer.context()) & focus.specific).count_ones();
        let offers = grounds.evidence.states().filter(|offer| offer.has(OFFER_KEY) && offer.origin() == Origin::Record);
        if let Some((1.., Standing::Ended)) =
            offers.map(|offer| (named(&offer), offer.standing(grounds.evidence.today))).max()
        {
            grounds.judge(clause.tokens.clone(), Err("promotes an offer that has ended"), findings);
        }
    }
}

fn owns_that_it_ended(grounds: &Grounds, at: usize) -> bool {
    let text = grounds.text;
    let says_so = |token: &Token| {
        token.has(OPPOSITE | PAST | PRIOR | REVIVE | NOT)
            || (token.is(const { Term::of("expire") }) && !token.has(BE | RANGE))
    };
    let offers_again = text.marks.has(REVIVE) && text.marks.has(VOLUNTEER | SUGGEST);
    grounds.is_drafted(at) || offers_again || text.span(text.sentence(at).tokens.clone()).iter().take(80).any(says_so)
}

/// "Your Haircut @ ₹149", where only the offer's own words stand between the two.
fn is_called_theirs(claim: &Claim, fact: &Fact<Amount>) -> bool {
    let text = claim.grounds.text;
    let in_title = |token: &&Token| match token.term {
        Some(term) => token.is(ACTIVE) || fact.own_terms().iter().chain(fact.context()).any(|own| own.matches(term)),
        None => token.is_sign("@\"“'‘&+") || token.has(GLUE),
    };
    let is_possessive = |token: &Token| {
        token.has(OWN) && !matches!(text.text.get(token.start..token.end), Some("you" | "You" | "aap" | "Aap" | "आप"))
    };
    text.leading(&claim.figure.tokens).find(|token| !in_title(token)).is_some_and(is_possessive)
        && !claim.grounds.is_drafted(claim.at())
}
