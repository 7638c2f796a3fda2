//! Checks what a text claims against its evidence, without a model.
//!
//! Each module takes one kind of claim. A claim is supported, unsupported, or no claim at all, as a proposal is.

mod binding;
mod dates;
mod derived;
mod evidence;
mod exempt;
mod figures;
mod focus;
mod names;
mod offers;
mod parties;
mod proof;
mod spans;
mod states;
mod trends;
mod work;

use std::ops::Range;

pub use evidence::{Evidence, Index, Origin};
pub use names::warm_up;
use vera_proto::TaskKind;

use crate::{
    findings::Findings,
    reading::{
        Reading,
        cues::Found,
        marks::{DRAFT, SUGGEST, VOLUNTEER},
    },
};

/// Who will read the text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Audience {
    Owner,
    Customer,
    Unknown,
}

/// One text, and all that it may rest on.
pub struct Grounds<'a> {
    pub text: &'a Reading<'a>,
    pub evidence: Evidence<'a>,
    pub audience: Audience,
    /// In a conversation of ours, the only work that we may say we did.
    pub closed_tasks: Option<&'a [TaskKind]>,
    /// The date is withheld, so a claim that needs it is unsupported rather than beyond checking.
    pub replay: bool,
}

/// Why a claim is unsupported, as words that follow it.
type Objection = &'static str;

impl Grounds<'_> {
    pub fn check(&self, cues: &[Found], findings: &mut Findings) {
        figures::check(self, findings);
        offers::check_titles(self, findings);
        dates::check(self, findings);
        trends::check(self, findings);
        states::check(self, findings);
        names::check(self, findings);
        work::check(self, findings);
        proof::check(self, cues, findings);
    }

    fn judge(&self, tokens: Range<usize>, outcome: Result<(), Objection>, findings: &mut Findings) {
        match outcome {
            Ok(()) => findings.supported(),
            Err(why) => findings.unsupported(self.text.bytes(tokens), why),
        }
    }

    /// Whether the sentence at this token puts something forward, rather than reporting it.
    fn proposes(&self, at: usize) -> bool {
        let sentence = self.text.sentence(at);
        sentence.question || sentence.marks.has(SUGGEST | VOLUNTEER)
    }

    /// Whether this token is inside wording that is shown for approval, which speaks as if it had been approved.
    fn is_drafted(&self, at: usize) -> bool {
        let text = self.text;
        if self.audience == Audience::Customer {
            return false;
        }
        let introduced = text.draft_start.is_some_and(|start| start < at);
        introduced || (text.tokens[at].quoted && text.marks.has(DRAFT | SUGGEST | VOLUNTEER))
    }
}
