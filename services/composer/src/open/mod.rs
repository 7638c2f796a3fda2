//! Openers: choosing a playbook, a lead and an angle for a case.

mod draft;
mod payload;
mod playbooks;
mod reading;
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
    templates::RawTemplate,
};
use crate::{Library, facts::Sheet};

/// How many turns of wording are tried on one plan before the next plan, when the body would be a repeat.
const REWORDINGS: u32 = 3;
/// How many general angles share a merchant's successive messages.
const TURNS: usize = 3;

pub fn open(library: &Library, situation: &Situation, case: &Case, plain: bool) -> Opening {
    let kind = match (&case.thread, case.withheld()) {
        (Some(_), _) => "@follow_up".into(),
        (None, Withheld::Unspecified) => situation.trigger().kind().to_ascii_lowercase().replace([' ', '-', '.'], "_"),
        (None, _) => "@withheld".into(),
    };
    for playbook in library.playbooks.for_kind(&kind, case.is_for_customer()) {
        let to_owner = playbook.reader == Reader::OwnerInstead;
        let mut sheet = if to_owner { Sheet::for_owner(situation, case) } else { Sheet::new(situation, case) };
        if !playbook.when.hold(&sheet, &[]) {
            continue;
        }
        if let Some(reason) = &playbook.hold {
            return Opening { held_back: reason.clone(), ..Opening::default() };
        }
        // So that neighbours who compare phones do not find the same sentences.
        sheet.seed = sheet.seed.wrapping_add(text::fingerprint(situation.merchant().name().unwrap_or_default()) >> 8);
        match write(library, playbook, &mut sheet, plain) {
            Written::Drafts(drafts) => return Opening { drafts, to_owner, held_back: String::new() },
            Written::OnlyRepeats => return hold("everything true that there is to say on this has been sent already"),
            Written::Nothing => {}
        }
    }
    hold("the contexts give nothing true and useful to say")
}

fn hold(reason: &str) -> Opening {
    Opening { held_back: reason.into(), ..Opening::default() }
}

enum Written {
    Drafts(Vec<Draft>),
    OnlyRepeats,
    Nothing,
}

/// The best draft that has not been sent before. A plain try gives the barest draft for each lead instead, since it
/// cannot know which words the guardrail objected to.
fn write(library: &Library, playbook: &Playbook, sheet: &mut Sheet, plain: bool) -> Written {
    let sent = sheet.case.history.as_ref().map_or(&[][..], |history| &history.bodies);
    let reading = if playbook.reads_payload { Reading::of(&library.wording, sheet) } else { Reading::default() };
    let given = reading.given();
    let (seed, mut drafts, mut repeated) = (sheet.seed, Vec::new(), false);
    for lead in &playbook.leads {
        if !lead.text.when.hold(sheet, &given) {
            continue;
        }
        'angles: for angle in ranked(library, lead, sheet, &reading, plain) {
            for turn in 0..REWORDINGS {
                sheet.seed = seed.wrapping_add(turn);
                let brief = Brief { library, playbook, lead, angle, reading: &reading, plain };
                let Some(draft) = brief.write(sheet, &given) else { continue 'angles };
                if sent.contains(&text::fingerprint(&draft.body)) {
                    repeated = true;
                } else {
                    drafts.push(draft);
                    break 'angles;
                }
            }
        }
        // A later lead knows less about the event, so it is no way round a repeat.
        if !plain && (repeated || !drafts.is_empty()) {
            break;
        }
    }
    match (drafts.is_empty(), repeated) {
        (false, _) => Written::Drafts(drafts),
        (true, true) => Written::OnlyRepeats,
        (true, false) => Written::Nothing,
    }
}

/// The lead's angles in the order to try them.
fn ranked<'a>(library: &'a Library, lead: &Lead, sheet: &Sheet, reading: &Reading, plain: bool) -> Vec<&'a Angle> {
    let mut angles: Vec<&Angle> = lead.angles.iter().map(|place| &library.playbooks.angles[*place]).collect();
    let turn = sheet.case.history.as_ref().map_or(0, |history| history.openers as usize) % TURNS;
    if plain {
        angles.reverse();
    } else if turn > 0 {
        let given = reading.given();
        angles.retain(|angle| angle.text.when.hold(sheet, &given));
        let general = angles.iter().take(TURNS).take_while(|angle| angle.takes_turns).count();
        angles[..general].rotate_left(turn % general.max(1));
    }
    angles
}
