//! Each figure must be in the evidence, or follow from it, and be said of the right thing.

use super::{
    Audience, Grounds, Objection,
    binding::Claim,
    derived,
    evidence::{Amount, Fact, Origin},
    exempt, offers,
};
use crate::{
    findings::Findings,
    reading::{Term, marks::*},
};

const UNFOUND: Objection = "is not in the evidence and does not follow from it";

pub fn check(grounds: &Grounds, findings: &mut Findings) {
    let mut cited = false;
    for figure in grounds.text.figures.iter().filter(|figure| !exempt::is_no_claim(grounds, figure)) {
        let claim = Claim::new(grounds, figure);
        let outcome = match stated(&claim) {
            Ok(fact) => {
                let bytes = grounds.text.bytes(figure.tokens.clone());
                if is_leak(grounds, &fact) && derived::follows(&claim).is_err() {
                    findings.error("private_data", bytes, "a customer must not be told the merchant's own figures");
                } else if !cited && lacks_citation(grounds, &fact) {
                    findings.warning("missing_citation", bytes, "this figure has a source that the text does not name");
                    cited = true;
                }
                offers::check_price(&claim, &fact)
            }
            Err(objection) => derived::follows(&claim).map_err(|closer| closer.or(objection).unwrap_or(UNFOUND)),
        };

        if outcome.is_ok() || !exempt::is_proposal(grounds, figure) {
            grounds.judge(figure.tokens.clone(), outcome, findings);
        }
    }
}

/// The fact that the figure best states; or what is wrong with one that has its value, if any has.
fn stated<'a>(claim: &Claim<'a>) -> Result<Fact<'a, Amount>, Option<Objection>> {
    let grounds = claim.grounds;
    let (mut best, mut objection) = (None, None);
    for fact in claim.facts_with_its_value().take(MOST_CANDIDATES) {
        if let Err(why) = claim.fits(&fact) {
            objection = objection.or(why);
            continue;
        }
        // A record outranks what was said about it, so that repeating an ended offer does not revive it.
        let is_own_metric =
            fact.origin() == Origin::Record && fact.metrics() & grounds.text.clause(claim.at()).metrics != 0;
        let named = (claim.clause.shared(&fact) & claim.clause.specific).count_ones() + u32::from(is_own_metric);
        let rank = (
            !is_leak(grounds, &fact),
            fact.origin() != Origin::Said && named > 0,
            named,
            fact.standing(grounds.evidence.today),
        );
        if best.is_none_or(|(_, best)| rank > best) {
            best = Some((fact, rank));
        }
    }
    best.map(|(fact, _)| fact).ok_or(objection)
}

/// Keeps the cost linear when the evidence repeats one value many times.
const MOST_CANDIDATES: usize = 64;

fn is_leak(grounds: &Grounds, fact: &Fact<Amount>) -> bool {
    let is_on_listing = |term: &Term| [const { Term::of("rating") }, const { Term::of("review") }].contains(term);
    grounds.audience == Audience::Customer
        && fact.is_private()
        && (fact.has(PEER) || !fact.own_terms().iter().any(is_on_listing))
}

fn lacks_citation(grounds: &Grounds, fact: &Fact<Amount>) -> bool {
    let is_named = |term: Term| fact.source().iter().any(|own| own.matches(term));
    !fact.source().is_empty() && !grounds.text.terms(0..grounds.text.tokens.len()).any(is_named)
}
