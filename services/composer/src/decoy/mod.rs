//! Keeps a scammer talking: react to what they said, then stall, or ask for a detail that is still missing.

mod persona;

use std::path::Path;

use vera_domain::{
    phrases::{self, Phrasebook},
    text::fingerprint,
};
use vera_proto::{DecoyResponse, HoneypotSession, Language, Strategy};
use vera_runtime::files::FileError;

use self::persona::{Detail, Lines, Persona, Topic};

/// Every so many replies one stalls, since a victim who only asks for details looks like a trap.
const STALL_EVERY: usize = 3;

pub struct Decoys {
    /// The first answers any type of scam that no other names.
    personas: [Persona; 3],
    topics: Phrasebook<Topic>,
}

/// The parts of the next answer.
pub struct Plan<'a> {
    pub persona: &'a Persona,
    pub language: Language,
    strategy: Strategy,
    reaction: Option<&'a str>,
    /// What the strategy says next.
    pub line: Option<&'a str>,
}

impl Decoys {
    pub fn built_in() -> Result<Self, FileError> {
        let failed = |cause: String| FileError::new(Path::new("decoys"), None, cause);
        let read = |file| toml::from_str(file).map_err(|error| failed(error.to_string()));
        Ok(Self {
            personas: [
                read(include_str!("../../decoys/confused.toml"))?,
                read(include_str!("../../decoys/eager.toml"))?,
                read(include_str!("../../decoys/elderly.toml"))?,
            ],
            topics: Phrasebook::parse(&[include_str!("../../decoys/topics.txt")])
                .map_err(|error| failed(error.to_string()))?,
        })
    }

    /// Answers the session's last message.
    pub fn answer(&self, session: &HoneypotSession) -> DecoyResponse {
        let Plan { persona, strategy, reaction, line, .. } = self.plan(session);
        let reply = [reaction, line].into_iter().flatten().collect::<Vec<_>>().join(" ");
        DecoyResponse { persona: persona.name.clone(), strategy: strategy.into(), drafts: vec![reply], llm: None }
    }

    pub fn plan<'a>(&'a self, session: &'a HoneypotSession) -> Plan<'a> {
        let persona = self.persona(session);
        let language = session.finding.as_ref().map_or(Language::English, |finding| finding.language());
        let script = Script { lines: persona.lines(language), session };
        let topics = self.topics_of(session);
        let reaction = topics.iter().find_map(|topic| script.unsaid(script.lines.react.get(topic)?));
        let (strategy, line) = script.next_move(&topics);
        Plan { persona, language, strategy, reaction, line }
    }

    fn persona(&self, session: &HoneypotSession) -> &Persona {
        let suits = |persona: &&Persona| session.finding.iter().any(|found| persona.answers.contains(&found.scam_type));
        let playing = self.personas.iter().find(|persona| persona.name == session.persona);
        playing.or_else(|| self.personas.iter().find(suits)).unwrap_or(&self.personas[0])
    }

    /// The most pressing first.
    fn topics_of(&self, session: &HoneypotSession) -> Vec<Topic> {
        let mut topics = vec![Topic::Other];
        if let Some(turn) = session.turns.last() {
            topics.extend(self.topics.find(&phrases::split(&turn.message)).iter().map(|hit| hit.cue));
            topics.extend((!turn.gave.is_empty() && session.turns.len() > 1).then_some(Topic::Details));
        }
        topics.sort();
        topics
    }
}

/// One character's lines, and which of them this session has used up.
struct Script<'a> {
    lines: &'a Lines,
    session: &'a HoneypotSession,
}

impl<'a> Script<'a> {
    fn next_move(&self, topics: &[Topic]) -> (Strategy, Option<&'a str>) {
        let replies = self.session.turns.iter().filter(|turn| !turn.reply.is_empty()).count();
        let trust = (Strategy::BuildTrust, self.unsaid(&self.lines.trust));
        let stall = (Strategy::ExpressConfusion, self.unsaid(&self.lines.stall));
        let probe = (Strategy::ProbeDetails, self.ask_for_missing(topics).or_else(|| self.ask_for_another(replies)));
        let suspicious = topics.iter().any(|topic| matches!(topic, Topic::Bot | Topic::Instruction));
        let order = match replies {
            _ if replies == 0 || suspicious => [trust, stall, probe],
            _ if replies % STALL_EVERY == 0 => [stall, probe, trust],
            _ => [probe, stall, trust],
        };
        order.into_iter().find(|(_, line)| line.is_some()).unwrap_or(stall)
    }

    fn has(&self, detail: Detail) -> bool {
        self.session.identifiers().iter().any(|identifier| identifier.kind() == detail.kind())
    }

    /// Takes the details in turn, starting with one that follows from what was just said.
    fn ask_for_missing(&self, topics: &[Topic]) -> Option<&'a str> {
        let asks = |detail| self.lines.ask.get(&detail).map_or(&[][..], Vec::as_slice);
        let times_asked = |detail| asks(detail).iter().filter(|line| self.was_said(line)).count();
        let follows = |detail| match detail {
            Detail::Ifsc => self.has(Detail::Account),
            Detail::Link => topics.contains(&Topic::Link) || topics.contains(&Topic::App),
            Detail::Upi | Detail::Account => topics.contains(&Topic::Payment),
            Detail::Phone => !topics.contains(&Topic::Payment),
        };
        let mut missing: Vec<_> = Detail::ALL.into_iter().filter(|detail| !self.has(*detail)).collect();
        // An IFSC is no use, and an odd thing to ask for, without an account.
        missing.retain(|detail| *detail != Detail::Ifsc || self.has(Detail::Account));
        missing.sort_by_key(|detail| (times_asked(*detail), *detail != Detail::Ifsc, !follows(*detail)));
        missing.into_iter().find_map(|detail| self.unsaid(asks(detail)))
    }

    /// Only on every other reply, and never about what has only just been given: there was no time to try it.
    fn ask_for_another(&self, replies: usize) -> Option<&'a str> {
        let fresh = |detail: Detail| {
            self.session.turns.last().is_some_and(|turn| turn.gave().any(|kind| kind == detail.kind()))
        };
        let tried =
            Detail::ALL.into_iter().filter(|detail| replies.is_multiple_of(2) && self.has(*detail) && !fresh(*detail));
        tried.filter_map(|detail| self.lines.another.get(&detail)).map(String::as_str).find(|line| !self.was_said(line))
    }

    /// Sessions start at different lines, so that one gang does not see the same script twice.
    fn unsaid(&self, lines: &'a [String]) -> Option<&'a str> {
        let start = (fingerprint(&self.session.id) as usize).checked_rem(lines.len())?;
        lines[start..].iter().chain(&lines[..start]).map(String::as_str).find(|line| !self.was_said(line))
    }

    fn was_said(&self, line: &str) -> bool {
        self.session.turns.iter().any(|turn| turn.reply.contains(line))
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use vera_domain::text::is_devanagari;
    use vera_proto::{HoneypotTurn, Identifier, Screening};

    use super::*;

    fn session(scam_type: &str, language: Language, given: &[Detail]) -> HoneypotSession {
        let identifiers = given.iter().map(|detail| Identifier { kind: detail.kind().into(), ..Identifier::default() });
        let finding = Screening {
            scam_type: scam_type.into(),
            language: language.into(),
            identifiers: identifiers.collect(),
            ..Screening::default()
        };
        HoneypotSession { finding: Some(finding), ..HoneypotSession::default() }
    }

    fn say(decoys: &Decoys, session: &mut HoneypotSession, message: &str) -> String {
        session.turns.push(HoneypotTurn { message: message.into(), ..HoneypotTurn::default() });
        let DecoyResponse { persona, mut drafts, .. } = decoys.answer(session);
        session.persona = persona;
        session.turns.last_mut().unwrap().reply = drafts[0].clone();
        drafts.remove(0)
    }

    #[test]
    fn no_persona_runs_dry_repeats_or_changes_script_whatever_is_given() {
        let decoys = Decoys::built_in().unwrap();
        for (scam_type, persona) in [("prize", "eager"), ("digital_arrest", "elderly"), ("unheard_of", "confused")] {
            for language in [Language::English, Language::Hinglish, Language::Hindi] {
                for given in 0..=Detail::ALL.len() {
                    let mut session = session(scam_type, language, &Detail::ALL[..given]);
                    let turns = 0..HoneypotSession::MAX_TURNS;
                    let replies: HashSet<_> = turns.map(|_| say(&decoys, &mut session, "well?")).collect();
                    assert_eq!((replies.len(), &*session.persona), (HoneypotSession::MAX_TURNS, persona));
                    assert!(!replies.contains(""), "{persona} {language:?} {given}");
                    assert!(replies.iter().all(|reply| reply.contains(is_devanagari) == (language == Language::Hindi)));
                }
            }
        }
    }

    #[test]
    fn it_reacts_to_the_message_and_asks_for_what_is_missing() {
        let decoys = Decoys::built_in().unwrap();
        let mut session = session("kyc", Language::English, &[Detail::Upi, Detail::Account]);
        say(&decoys, &mut session, "Your KYC has expired");
        let reply = say(&decoys, &mut session, "Tell me the OTP fast");
        assert!(reply.contains("OTP") && reply.contains("IFSC"), "{reply}");
    }
}
