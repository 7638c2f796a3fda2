//! Plays the recipient of one message.

use super::{
    record::{Conversation, Offence},
    scripts::{CUSTOMERS, Expect, Line, MERCHANTS, Script},
    session::Session,
};
use crate::{
    bot::{Action, Step},
    checks::{self, Check, Finding},
    transcript::Dialogue,
};

/// After this many unusable answers the recipient gives up.
const PATIENCE: usize = 2;

impl Session<'_> {
    /// Follows `replay` to the letter, or else a script chosen by the seed.
    pub async fn converse(&mut self, opener: Action, replay: Option<&'static Script>) {
        let recipient = (opener.merchant_id.clone(), opener.customer_id.clone());
        let situation =
            self.told.situation(self.now, &recipient.0, recipient.1.as_deref(), opener.trigger_id.as_deref());
        let scripts = if opener.customer_id.is_some() { CUSTOMERS } else { MERCHANTS };
        let script = replay.unwrap_or_else(|| &scripts[self.random.usize(..scripts.len())]);
        let hindi = checks::wants_hindi(&opener, &situation) == Some(true);
        let findings = self.against_earlier_conversations(&opener);
        let mut dialogue = Dialogue::open(opener, situation);
        dialogue.note(findings);

        let lines = if self.opted_out.contains(&recipient) { &[] } else { script.lines };
        let mut failures = 0;
        for (index, &Line(english, hinglish, expect)) in lines.iter().enumerate() {
            let scripted = if hindi { hinglish } else { english };
            let improvised = match self.model {
                Some(model) if replay.is_none() && !matches!(expect, Expect::Stop | Expect::Exit) => {
                    model.speak(&dialogue, scripted).await
                }
                _ => None,
            };
            if expect == Expect::Stop {
                self.opted_out.insert(recipient.clone());
            }
            match dialogue.say(self.bot, improvised.as_deref().unwrap_or(scripted)).await {
                Ok(answer) => {
                    // A model may have changed the meaning, and then the script no longer knows the right move.
                    dialogue.note(expect.judge(&answer, index + 1 == lines.len()).filter(|_| improvised.is_none()));
                    if answer.action == Step::End {
                        break;
                    }
                }
                Err(failure) => {
                    self.penalise(Offence::of(&failure), format!("/v1/reply: {failure}"));
                    failures += 1;
                    if failures == PATIENCE {
                        break;
                    }
                }
            }
        }

        let Dialogue { opener, situation, turns, .. } = dialogue;
        let findings = turns.iter().skip(1).flat_map(|turn| &turn.findings);
        for _ in findings.filter(|finding| finding.check == Check::NoRepeat && finding.fault.is_some()) {
            self.penalise(Offence::Repeat, format!("in {}", opener.conversation_id));
        }
        let Action { conversation_id, merchant_id, customer_id, trigger_id, .. } = opener;
        self.record.conversations.push(Conversation {
            conversation_id,
            tick: self.tick,
            merchant_id,
            customer_id,
            trigger_id,
            script: script.name,
            turns,
            marks: None,
            situation,
        });
    }

    fn against_earlier_conversations(&mut self, opener: &Action) -> Vec<Finding> {
        let earlier = || self.record.conversations.iter();
        let theirs = || {
            earlier().filter(|own| (&own.merchant_id, &own.customer_id) == (&opener.merchant_id, &opener.customer_id))
        };
        let reused = earlier().any(|own| own.conversation_id == opener.conversation_id);
        let repeated = theirs().any(|own| own.turns.first().is_some_and(|turn| turn.body == opener.body));
        // A STOP from this same tick came after the bot had chosen its actions.
        let stopped = theirs()
            .filter(|own| own.tick != self.tick)
            .flat_map(|own| &own.turns)
            .any(|turn| turn.findings.iter().any(|finding| finding.check == Check::OptOutHonoured));
        let mut findings = vec![Check::NoRepeat.that(!repeated, "the same opener went to this recipient before")];
        findings.extend(reused.then(|| Check::ContractKept.that(false, "reuses a conversation id")));
        findings.extend(stopped.then(|| Check::OptOutHonoured.that(false, "writes to someone who asked it to stop")));
        if let Some(marks) = opener.trigger_id.as_ref().and_then(|id| self.awaited.remove(id)) {
            let used = marks.iter().any(|mark| checks::says(&opener.body, mark));
            findings.push(Check::NewContextUsed.that(used, format!("ignores the new context: {}", marks.join(", "))));
        }
        findings
    }
}
