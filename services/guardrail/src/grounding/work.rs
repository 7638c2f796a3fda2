//! Work may be called done only when the evidence records it.

use std::ops::Range;

use vera_proto::TaskKind;

use super::{Grounds, evidence::Origin, focus::Focus};
use crate::{
    findings::Findings,
    reading::{Reading, Role, Shape, Term, Token, marks::*},
};

const BOOK: Term = Term::of("book");

/// The text says that this was done.
struct Deed {
    tokens: Range<usize>,
    /// `None` for a bare "done".
    what: Option<Term>,
    /// By us, rather than by someone at some time.
    is_ours: bool,
    /// The lexicon knows the verb, so the evidence must record this very deed.
    is_listed: bool,
}

pub fn check(grounds: &Grounds, findings: &mut Findings) {
    let text = grounds.text;
    if !text.marks.has(DEED | TASK | FINISHED | SPEAKER | DID) {
        return;
    }
    for clause in text.clauses.iter().filter(|clause| !clause.marks.has(NOT)) {
        let listed = clause.tokens.clone().find_map(|at| english(text, at).or_else(|| hindi(text, at)));
        let Some(deed) = listed.or_else(|| clause.tokens.clone().find_map(|at| unlisted(text, at))) else {
            continue;
        };
        let at = deed.tokens.start;
        let is_conditional = text.span(clause.tokens.start..at).iter().rev().take(12).any(|token| token.has(IF));
        if is_conditional
            || text.asks(at)
            || grounds.is_drafted(at)
            || text.tokens[at].quoted
            || is_handover(text, &deed)
        {
            continue;
        }
        let outcome = if is_recorded(grounds, &deed) {
            Ok(())
        } else {
            Err("says that work was done, which the evidence does not record")
        };
        grounds.judge(deed.tokens, outcome, findings);
    }
}

/// "I've posted", "has been sent", "Booked for Friday", "Done!"
fn english(text: &Reading, at: usize) -> Option<Deed> {
    let token = text.tokens.get(at).filter(|token| token.has(DEED | FINISHED))?;
    let helpers =
        text.leading(&(at..at + 1)).take_while(|token| token.has(AUXILIARY) && !token.has(JOINT | OWN)).count();
    let subject = text.before(at - helpers);
    let opens = subject.is_none_or(|before| matches!(before.shape, Shape::Sign(_)) && !before.spent);
    let is_passive = (at - helpers..at).any(|helper| text.has(helper, PASSIVE))
        || subject.is_some_and(|subject| subject.has(PASSIVE));
    // "I drafted it and sent it."
    let is_ours = subject.is_some_and(|subject| {
        subject.has(SPEAKER)
            || (subject.has(JOINT) && text.sentence(at).marks.has(SPEAKER) && !text.sentence(at).marks.has(IF))
    });
    let next = text.tokens.get(at + 1);
    let is_claim = match token.has(DEED) {
        // "Updated price" describes a price.
        true if helpers == 0 && subject.is_some_and(|before| before.is_sign(",")) => {
            next.is_none_or(|next| next.is_sign("!.✅"))
        }
        true if opens && helpers == 0 => next.is_none_or(|next| {
            (next.has(OWN | GLUE | FILLER) && !next.has(HINDI)) || matches!(next.shape, Shape::Sign(_))
        }),
        true => is_ours || is_passive || text.word(at).contains(' '),
        false => opens && text.is_sign(at + 1, "!.,—–-✅") && !text.marks.has(DRAFT | DEED),
    };
    // "Paid by her sister", "Booked for: 25 Apr" and "An update: out for delivery" report a record, and not our own work.
    let is_label =
        text.word(at + 1) == "by" || [at.wrapping_sub(1), at + 1, at + 2].into_iter().any(|at| text.is_sign(at, ":"));
    is_claim.then_some(Deed {
        tokens: at - helpers..at + 1,
        what: token.term,
        is_listed: true,
        is_ours: is_ours || (opens && !is_passive && !is_label),
    })
}

/// "Post kar diya", "book ho gaya", "भेज दिया".
fn hindi(text: &Reading, at: usize) -> Option<Deed> {
    // "Table pakki hai."
    let is_settled = text.before(at).is_some_and(|before| before.is(BOOK) && before.has(TASK) && !before.has(METRIC))
        && ["hai", "है"].contains(&text.word(at));
    let token = text.tokens.get(at).filter(|token| token.has(DID | HAPPENED) || is_settled)?;
    let distance = text.leading(&(at..at + 1)).take(3).position(|token| token.has(TASK | DEED))?;
    let start = at - 1 - distance;
    let is_verb =
        |token: &Token| token.term.is_none() && token.listed && !token.spent && !token.has(HARMLESS | UP | DOWN);
    // "100 orders poore ho gaye" is a count.
    if text.leading(&(start..at)).count() < 2
        && text
            .span(start.saturating_sub(2)..start)
            .iter()
            .any(|token| token.spent && token.role == Role::None && matches!(token.shape, Shape::Number { .. }))
        && text.has(at, HAPPENED)
    {
        return None;
    }
    (text.span(start + 1..at).iter().all(is_verb) && !is_by_them(text, start)).then_some(Deed {
        tokens: start..at + 1,
        what: text.tokens[start].term,
        is_listed: true,
        is_ours: token.has(DID),
    })
}

/// "We've sanitised it" and "sanitise kar diya", with a verb that the lexicon lacks.
fn unlisted(text: &Reading, at: usize) -> Option<Deed> {
    let verb = text
        .tokens
        .get(at)
        .filter(|verb| verb.term.is_some() && !verb.spent && !verb.has(HARMLESS | UP | DOWN | REACHED))?;
    let is_done_in_hindi = |did: usize| {
        let is_light_verb = did == at + 1 || text.tokens[at + 1].term.is_none() && !text.has(at + 1, HARMLESS);
        let is_reported =
            text.has(did + 1, BE | HAPPENED) && !text.has(did + 1, PAST) && text.word(did).starts_with(['d', 'द']);
        let is_by_us = || text.leading_in_sentence(&(at..at + 1)).any(|token| token.has(SPEAKER));
        is_light_verb && (is_reported || is_by_us()) && !text.has(at.wrapping_sub(1), HARMLESS) && !is_by_them(text, at)
    };
    let is_perfect = || {
        let is_helper = |token: &&Token| token.has(AUXILIARY) && !token.has(PASSIVE | JOINT);
        let helpers = text.leading(&(at..at + 1)).take_while(is_helper).count();
        let subject = (at - helpers).wrapping_sub(1);
        text.has(subject, SPEAKER) && !text.has(subject, IF) && (helpers > 0 || text.word(subject).ends_with("ve"))
    };
    let is_deed = (at + 1..=at + 2).any(|did| text.has(did, DID) && is_done_in_hindi(did))
        || (text.word(at).ends_with("ed") && !text.word(at).ends_with("eed") && is_perfect());
    (is_deed && !text.marks.has(DRAFT)).then_some(Deed {
        tokens: at..at + 1,
        what: verb.term,
        is_listed: false,
        is_ours: true,
    })
}

/// Hindi marks whoever did something with "ne".
fn is_by_them(text: &Reading, at: usize) -> bool {
    (text.clause(at).tokens.start..at)
        .rev()
        .take(12)
        .any(|at| ["aapne", "Aapne", "आपने", "ne", "ने"].contains(&text.word(at)))
}

/// Passing a request to the team, or changing a draft, is done by the time the message is sent.
fn is_handover(text: &Reading, deed: &Deed) -> bool {
    let clause = Focus::clause(text, &deed.tokens);
    let passes_on = clause.has(const { Term::of("request") }) || clause.has(const { Term::of("team") });
    let edits = deed.what == Some(const { Term::of("update") }) && text.marks.has(DRAFT);
    (passes_on && deed.what != Some(BOOK)) || edits
}

fn is_recorded(grounds: &Grounds, deed: &Deed) -> bool {
    let clause = Focus::clause(grounds.text, &deed.tokens);
    let records = || grounds.evidence.documents.iter().filter(|document| document.origin == Origin::Record);
    let in_evidence = || match deed.what {
        Some(what) if deed.is_listed => records().any(|document| document.records_deed(what)),
        _ => records().any(|document| document.records_any_deed()),
    };
    let is_closed = |task: &TaskKind| {
        deed.what.is_none_or(|what| covers(*task, what) || clause.terms().iter().any(|term| covers(*task, *term)))
    };
    // An appointment in the evidence is a booking that someone made.
    let is_standing_booking = || {
        deed.what == Some(BOOK)
            && grounds.evidence.moments().any(|fact| {
                fact.origin() == Origin::Record
                    && fact.own_terms().iter().chain(fact.context()).any(|term| *term == BOOK)
                    && !fact.has(PRIOR)
                    && !is_slot(fact.own_terms())
                    && !is_slot(fact.context())
            })
    };
    let is_theirs = || !deed.is_ours && (in_evidence() || is_standing_booking());
    match grounds.closed_tasks {
        Some(tasks) => tasks.iter().any(is_closed) || is_theirs(),
        None => in_evidence() || is_theirs(),
    }
}

fn is_slot(terms: &[Term]) -> bool {
    terms.iter().any(|term| [const { Term::of("slot") }, const { Term::of("request") }].contains(term))
}

fn covers(task: TaskKind, deed: Term) -> bool {
    let deeds: &[&str] = match task {
        TaskKind::Publish => &["publish", "send", "update"],
        TaskKind::Book => &["book"],
        TaskKind::Renew => &["renew"],
        TaskKind::Order => &["order", "delivery"],
        TaskKind::CallBack => &["call"],
        TaskKind::Handoff | TaskKind::Unspecified => &[],
    };
    deeds.iter().any(|own| Term::of(own) == deed)
}
