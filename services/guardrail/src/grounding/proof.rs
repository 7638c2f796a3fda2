//! Social proof, scarcity, studies, credentials and quotations need something behind them.

use vera_domain::text::is_devanagari;

use super::{Grounds, evidence::Origin, focus::Focus};
use crate::{
    findings::Findings,
    reading::{
        Term,
        cues::{Cue, Found},
        marks::*,
    },
};

/// Fewer words in quotation marks are a title or a keyword.
const SHORTEST_QUOTE: usize = 3;

pub fn check(grounds: &Grounds, cues: &[Found], findings: &mut Findings) {
    let text = grounds.text;
    for Found { cue, tokens } in cues {
        let is_wished =
            text.leading(tokens).any(|token| token.has(SUGGEST) || (token.has(IF | VOLUNTEER) && !token.has(SPEAKER)));
        let (what, is_backed) = match cue {
            _ if text.asks(tokens.start) || is_wished => continue,
            Cue::Claim { what, backing } => (*what, backing.iter().any(|term| grounds.evidence.mentions(*term))),
            Cue::Bandwagon if text.clause(tokens.start).marks.has(SUGGEST) => continue,
            Cue::Bandwagon => {
                let others = tokens.clone().find(|at| text.has(*at, PEER)).unwrap_or(tokens.start);
                let terms: Vec<Term> = text.terms(others..text.sentence(tokens.start).tokens.end).collect();
                let is_quoted = grounds.evidence.documents.iter().any(|document| document.remarks(&terms));
                ("what other businesses do", is_quoted || knows_of_others(grounds, &Focus::sentence(text, tokens)))
            }
            _ => continue,
        };
        match is_backed {
            true => findings.supported(),
            false => findings.unsupported(
                text.bytes(tokens.clone()),
                &format!("claims {what}, with nothing in the evidence behind it"),
            ),
        }
    }
    talk_of_others(grounds, cues, findings);
    quotations(grounds, findings);
}

/// Any statement about other businesses, where the evidence has nothing on them.
fn talk_of_others(grounds: &Grounds, cues: &[Found], findings: &mut Findings) {
    let text = grounds.text;
    if !text.marks.has(OTHERS) || grounds.evidence.documents.iter().any(|document| document.speaks_of_others) {
        return;
    }
    for clause in text
        .clauses
        .iter()
        .filter(|clause| clause.marks.has(OTHERS) && !clause.marks.has(WARNING) && text.asserts(clause.tokens.start))
    {
        let is_judged = !text.figures_in(&clause.tokens).is_empty()
            || cues.iter().any(|cue| clause.tokens.contains(&cue.tokens.start));
        let is_common_noun = |at: usize| {
            text.has(at, OTHERS)
                && (at == clause.tokens.start || !text.is_capitalised(at))
                && !text.leading(&(at..at + 1)).take(2).any(|word| word.has(GLUE) || word.has(SPEAKER))
        };
        if !is_judged && clause.tokens.clone().any(is_common_noun) {
            grounds.judge(
                clause.tokens.clone(),
                Err("speaks of other businesses, of whom the evidence says nothing"),
                findings,
            );
        }
    }
}

fn knows_of_others(grounds: &Grounds, sentence: &Focus) -> bool {
    let bears = |own: &[Term], context: &[Term]| {
        sentence.among(own) != 0 || (sentence.among(context) & sentence.specific).count_ones() >= 2
    };
    grounds.evidence.amounts().any(|fact| {
        !fact.what.implied
            && (fact.has(PEER | AVERAGE) || fact.origin() == Origin::Background && !fact.has(OFFER_KEY))
            && bears(fact.own_terms(), fact.context())
    }) || grounds
        .text
        .figures
        .iter()
        .any(|figure| grounds.text.trailing(&figure.tokens).take(3).any(|token| token.has(PEER)))
}

/// Words put in someone's mouth must be in the evidence.
fn quotations(grounds: &Grounds, findings: &mut Findings) {
    let text = grounds.text;
    let mut at = 0;
    while at < text.tokens.len() {
        let length = text.span(at..text.tokens.len()).iter().take_while(|token| token.quoted).count();
        let quote = at..at + length;
        at += length.max(1);
        if length <= SHORTEST_QUOTE || text.draft_start.is_some_and(|start| start < quote.start) {
            continue;
        }
        let around = text
            .span(quote.start.saturating_sub(8)..quote.start)
            .iter()
            .chain(text.span(at..text.tokens.len()).iter().take(4));
        let marks = around.fold(Marks::default(), |marks, token| marks | token.marks);
        let is_review =
            text.terms(quote.start.saturating_sub(8)..quote.start).any(|term| term == const { Term::of("review") });
        let is_attributed = (marks.has(SAY | OPINION) || is_review)
            && !text.leading_in_sentence(&quote).any(|token| token.has(VOLUNTEER | SUGGEST | DRAFT | REPLY));
        let (terms, known) = text
            .terms(quote.clone())
            .fold((0, 0), |(terms, known), term| (terms + 1, known + usize::from(grounds.evidence.mentions(term))));
        // A translation keeps fewer of the words.
        let needed =
            if text.words(quote.clone()).contains(is_devanagari) { terms / 3 } else { (terms * 2_usize).div_ceil(3) };
        if is_attributed && terms > 0 {
            grounds.judge(
                quote,
                if known >= needed { Ok(()) } else { Err("is not a quotation in the evidence") },
                findings,
            );
        }
    }
}
