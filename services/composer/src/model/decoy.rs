//! A model writes a decoy's reaction. The scripted line after it stays, since the script knows its place by it.

use serde_json::json;
use vera_llm::{Session, transcript_line};
use vera_proto::HoneypotSession;

use super::writing::{self, Slot};
use crate::Composer;

const LONGEST_REACTION: usize = 200;
const TURNS_SHOWN: usize = 4;

impl Composer {
    pub(crate) async fn write_decoy(&self, session: &Session<'_>, honeypot: &HoneypotSession) -> Option<String> {
        let plan = self.decoys.plan(honeypot);
        let line = plan.line?;
        let turns = honeypot.turns.iter().rev().take(TURNS_SHOWN).rev();
        let lines = turns.flat_map(|turn| [(true, &turn.message), (false, &turn.reply)]);
        let lines = lines.filter(|(_, text)| !text.is_empty()).map(|(theirs, text)| transcript_line(theirs, text));
        let brief = json!({
            "character": plan.persona.character,
            "language": writing::name_of(plan.language),
            "conversation": lines.collect::<Vec<_>>(),
            "after": line,
            "max_characters": LONGEST_REACTION,
        });
        // A scammer belongs to no experiment's arm.
        let prompt = &self.libraries.control.prompts.decoy;
        let slot = Slot { original: line, room: LONGEST_REACTION };
        let own_fault = |text: &str| text.contains(line).then_some("repeats");
        Some(format!("{} {line}", slot.fill(session, prompt, &brief, own_fault).await?))
    }
}
