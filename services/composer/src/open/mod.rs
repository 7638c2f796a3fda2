//! Openers: choosing a playbook, a lead and an angle for a case.

pub(crate) mod details;
mod draft;
mod event;
pub(crate) mod payload;
mod playbooks;
mod reading;
mod roles;
mod templates;

use vera_domain::{Situation, text};
use vera_proto::{Case, Draft, Opening, Withheld};

use self::{
    draft::Brief,
    playbooks::{Angle, Lead, Playbook, Reader},
    reading::Reading,
};
pub use self::{playbooks::Playbooks, templates::Templates};
pub(crate) use self::{
    playbooks::{RawAngle, RawPlaybook},
    roles::NOUN,
    templates::RawTemplate,
};
use crate::{Library, facts::Sheet, wording::Given};

/// How many turns of wording are tried on one plan before the next plan, when the body would be a repeat.
const REWORDINGS: u32 = 3;
/// A plain try cannot know which words the guardrail objected to, so it offers several angles.
const PLAIN_DRAFTS: usize = 3;
/// How many general angles share a merchant's successive messages.
const TURNS: usize = 3;

pub fn open(library: &Library, situation: &Situation, case: &Case, plain: bool) -> Opening {
    let kind = match (&case.thread, case.withheld()) {
        (Some(_), _) => "@follow_up",
        (None, Withheld::Unspecified) => situation.trigger().kind(),
        (None, _) => "@withheld",
    };
    let mut drafts = Vec::new();
    let (mut own, mut owners) = (Sheet::new(situation, case), None);
    if let Some(field) = own.voiding_field() {
        return hold(&format!("the payload's `{field}` says that this message should not go"));
    }
    for playbook in library.playbooks.for_kind(kind, case.is_for_customer()) {
        let to_owner = playbook.reader == Reader::OwnerInstead;
        let sheet = if to_owner { owners.get_or_insert_with(|| Sheet::for_owner(situation, case)) } else { &mut own };
        if !playbook.suits(kind, sheet) {
            continue;
        }
        if let Some(reason) = &playbook.hold {
            return hold(reason);
        }
        let reading = playbook.reads.as_ref().map(|reads| Reading::of(reads, &library.wording, sheet));
        let Some(reading) = reading.unwrap_or_else(|| Some(Reading::default())) else { continue };
        // Each keeps its weak clauses, so that a doubted detail costs no other.
        for thinner in if plain { reading.thinned() } else { Vec::new() } {
            if let Written::Drafts(written) = write(library, playbook, sheet, &thinner, false) {
                drafts.extend(written);
            }
        }
        match write(library, playbook, sheet, &reading, plain) {
            Written::Drafts(written) => drafts.extend(written),
            Written::OnlyRepeats => return hold("everything true that there is to say on this has been sent already"),
            Written::Nothing => continue,
        }
        // The guardrail may have doubted a field in its role, which only the general reading can leave out.
        if !(plain && playbook.reads.as_ref().is_some_and(|reads| !reads.event)) {
            return Opening { drafts, to_owner, held_back: String::new() };
        }
    }
    if drafts.is_empty() {
        return hold("the contexts give nothing true and useful to say");
    }
    Opening { drafts, ..Opening::default() }
}

/// It differs by merchant, so that neighbours who compare phones do not find the same sentences.
fn seed(sheet: &Sheet) -> u32 {
    let openers = sheet.case.history.as_ref().map_or(0, |history| history.openers);
    openers.wrapping_add(text::fingerprint(sheet.situation.merchant().name().unwrap_or_default()) >> 8)
}

fn hold(reason: &str) -> Opening {
    Opening { held_back: reason.into(), ..Opening::default() }
}

enum Written {
    Drafts(Vec<Draft>),
    OnlyRepeats,
    Nothing,
}

/// Writes from the first lead that can be written. A later one knows less about the event, so it is no way round a
/// repeat.
fn write(library: &Library, playbook: &Playbook, sheet: &mut Sheet, reading: &Reading, plain: bool) -> Written {
    let sent = sheet.case.history.as_ref().map_or(&[][..], |history| &history.bodies);
    let given = reading.given();
    let (seed, wanted) = (seed(sheet), if plain { PLAIN_DRAFTS } else { 1 });
    for lead in &playbook.leads {
        if !lead.text.when.hold(sheet, &given) {
            continue;
        }
        let (mut drafts, mut repeated) = (Vec::new(), false);
        for angle in ranked(library, lead, sheet, &given) {
            let brief = Brief { library, playbook, lead, angle, reading, plain };
            for turn in 0..REWORDINGS {
                sheet.seed = seed.wrapping_add(turn);
                let Some(draft) = brief.write(sheet, &given) else { break };
                if !sent.contains(&text::fingerprint(&draft.body)) {
                    drafts.push(draft);
                    break;
                }
                repeated = true;
            }
            if drafts.len() == wanted {
                break;
            }
        }
        if !drafts.is_empty() {
            return Written::Drafts(drafts);
        }
        if repeated {
            return Written::OnlyRepeats;
        }
    }
    Written::Nothing
}

/// The lead's angles in the order to try them.
fn ranked<'a>(library: &'a Library, lead: &Lead, sheet: &Sheet, given: Given) -> Vec<&'a Angle> {
    let mut angles: Vec<&Angle> = lead.angles.iter().map(|place| &library.playbooks.angles[*place]).collect();
    let turn = sheet.case.history.as_ref().map_or(0, |history| history.openers as usize) % TURNS;
    if turn > 0 {
        angles.retain(|angle| angle.text.when.hold(sheet, given));
        let general = angles.iter().take(TURNS).take_while(|angle| angle.takes_turns).count();
        angles[..general].rotate_left(turn % general.max(1));
    }
    angles
}
