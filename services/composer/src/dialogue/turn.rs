//! One turn of a conversation: what is known, the state that it will leave, and the three ways to finish it.

use vera_domain::text;
use vera_proto::{
    Action, Author, Cta, Dialogue, Draft, History, Move, Named, Proposal, Stage, TaskKind, TaskRequest, Work,
};

use crate::{
    Library,
    facts::{Sheet, Value},
    understanding::{Lexicon, Reading},
    wording::Said,
};

/// No line has more wordings that take turns.
const WORDINGS: u32 = 3;
const LINES_REMEMBERED: usize = 16;
const LONGEST_QUOTE: usize = 300;
#[rustfmt::skip]
const DIGRESSIONS: [&str; 8] = [
    "reply.scam", "reply.maybe_scam", "reply.is_this_real", "reply.emergency", "reply.sorry", "reply.call_back",
    "answer.secret", "answer.privacy",
];

pub struct Turn<'a> {
    pub reading: &'a Reading<'a>,
    pub lexicon: &'a Lexicon,
    pub library: &'a Library,
    pub sheet: Sheet<'a>,
    pub history: &'a History,
    /// The guardrail blocked the first try, so nothing that they typed may be repeated, and little else is stated.
    pub plain: bool,
    /// The state of the conversation after this turn.
    pub dialogue: Box<Dialogue>,
    pub given: Vec<(&'static str, Value<'a>)>,
    pub task: Option<TaskRequest>,
}

impl<'a> Turn<'a> {
    pub fn stage(&self) -> Stage {
        self.dialogue.stage()
    }

    pub fn enter(&mut self, stage: Stage) {
        self.dialogue.set_stage(stage);
    }

    pub fn work(&self) -> Work {
        self.dialogue.proposal.as_ref().map_or(Work::Unspecified, Proposal::work)
    }

    pub fn proposal(&mut self) -> &mut Proposal {
        self.dialogue.proposal.get_or_insert_default()
    }

    /// The work is a note for the customers concerned, and must not go to all.
    pub fn is_for_some(&self) -> bool {
        self.dialogue.proposal.as_ref().is_some_and(|proposal| self.library.playbooks.is_for_some(&proposal.angle))
    }

    /// Supplies a placeholder, in place of any earlier value.
    pub fn give(&mut self, name: &'static str, value: impl Into<Option<Value<'a>>>) {
        self.given.retain(|(known, _)| *known != name);
        self.given.extend(value.into().map(|value| (name, value)));
    }

    pub fn request(&mut self, kind: TaskKind, detail: String) -> &mut TaskRequest {
        self.task.insert(TaskRequest { kind: kind.into(), detail, ..TaskRequest::default() })
    }

    /// Opens a task that quotes their message.
    pub fn pass_on(&mut self, kind: TaskKind, what: &str) -> &mut TaskRequest {
        self.request(kind, format!("{what}: \"{}\"", self.their_words()))
    }

    pub fn their_words(&self) -> String {
        self.reading.message.text.trim().chars().take(LONGEST_QUOTE).collect()
    }

    pub fn has_said(&self, line: &str) -> bool {
        self.dialogue.said.contains(&text::fingerprint(line))
    }

    /// The last answer set the topic aside, and asked for nothing.
    pub fn has_just_digressed(&self) -> bool {
        DIGRESSIONS.iter().any(|line| self.dialogue.said.last() == Some(&text::fingerprint(line)))
    }

    /// Fills a line without sending it.
    pub fn fill(&mut self, line: &str, limit: usize) -> Option<Said> {
        self.give("stage", Value::text(self.stage().name()));
        self.give("work", Value::text(self.work().name()));
        self.give("for_some", Value::when(self.is_for_some()));
        let angle = self.dialogue.proposal.as_ref().map(|proposal| proposal.angle.clone());
        self.give("angle", Value::text(angle.unwrap_or_default()));
        self.library.wording.say(line, &self.sheet, &self.given, limit)
    }

    /// Sends a line that is worth saying only once in a conversation.
    pub fn say_once(&mut self, line: &str, why: &str) -> Option<Move> {
        if self.has_said(line) { None } else { self.say(line, why) }
    }

    pub fn say(&mut self, line: &str, why: &str) -> Option<Move> {
        self.say_within(line, why, text::OPENER_LIMIT)
    }

    /// None when the line does not apply, or when they have already had it in every wording.
    pub fn say_within(&mut self, line: &str, why: &str, limit: usize) -> Option<Move> {
        // The ask changes its words every turn, and a line only when it is said again.
        self.sheet.seed = self.dialogue.said.len() as u32;
        self.give("answers_again", Value::when(line.starts_with("answer.") && !self.dialogue.said.is_empty()));
        let ask = if self.has_said("reply.emergency") { None } else { self.fill("reply.ask", limit) };
        self.give("ask", ask.map(|ask| Value::text(ask.text)));
        let first = self.dialogue.said.iter().filter(|said| **said == text::fingerprint(line)).count() as u32;
        for attempt in 0..2 * WORDINGS {
            self.sheet.seed = first + attempt;
            let mut said = self.fill(line, limit)?;
            if let Some(letter) = said.text.get_mut(..1) {
                letter.make_ascii_uppercase();
            }
            if attempt >= WORDINGS {
                self.give("body", Value::text(said.text));
                said.text = self.fill("reply.again", text::REPLY_LIMIT)?.text;
            }
            if !self.history.bodies.contains(&text::fingerprint(&said.text)) {
                return Some(self.send(line, said, why));
            }
        }
        None
    }

    fn send(&mut self, line: &str, said: Said, why: &str) -> Move {
        let remembered = &mut self.dialogue.said;
        remembered.drain(..remembered.len().saturating_sub(LINES_REMEMBERED - 1));
        remembered.push(text::fingerprint(line));
        let draft = Draft {
            cta: self.call_to_action(&said.text).into(),
            body: said.text,
            rationale: why.to_owned(),
            language: self.sheet.language.into(),
            evidence: said.evidence,
            author: Some(Author { llm: false, version: said.version, arm: self.library.arm.clone() }),
            dialogue: Some(self.dialogue.clone()),
            ..Draft::default()
        };
        Move { drafts: vec![draft], ..self.act(Action::Send) }
    }

    /// Read from the body, since the wording decides which ask it ends on.
    fn call_to_action(&self, body: &str) -> Cta {
        let ask = body.rsplit("\n\n").next().unwrap_or(body);
        let slots = self.dialogue.proposal.iter().flat_map(|proposal| &proposal.slots);
        if slots.filter(|slot| ask.contains(&slot.label)).count() > 1 {
            Cta::MultiChoiceSlot
        } else if ask.contains("CONFIRM") {
            Cta::BinaryConfirmCancel
        } else if ask.contains("YES") || ask.contains("हाँ लिख") {
            Cta::BinaryYesNo
        } else if ask.ends_with('?') {
            Cta::OpenEnded
        } else {
            Cta::None
        }
    }

    pub fn wait(&mut self, seconds: i64, why: &str) -> Move {
        let wait_seconds = u32::try_from(seconds).unwrap_or_default();
        Move { wait_seconds, rationale: why.to_owned(), ..self.act(Action::Wait) }
    }

    pub fn end(&mut self, why: &str) -> Move {
        Move { rationale: why.to_owned(), dialogue: Some(self.dialogue.clone()), ..self.act(Action::End) }
    }

    fn act(&mut self, action: Action) -> Move {
        Move {
            intent: self.reading.intent.into(),
            language: self.reading.language.into(),
            action: action.into(),
            task: self.task.take(),
            ..Move::default()
        }
    }
}
