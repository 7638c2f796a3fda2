//! Asking a model for a few sentences that go between fixed words.
//!
//! The checks here are about fitting in. Whether the text is true and allowed is the guardrail's question.

use serde::Deserialize;
use serde_json::Value;
use vera_classifier::language;
use vera_domain::text;
use vera_llm::{PHONE_MASK, Prompt, Question, Schema, Session, Tier};
use vera_proto::Language;

use crate::facts::phrases;

const GREETINGS: &[&str] = &["hi", "hello", "hey", "dear", "namaste", "नमस्ते"];
const MARKUP: &[char] = &['{', '[', '<', '*', '`', '#', '_'];

pub struct Slot<'a> {
    /// Words of our own that would fit, by which the model's are measured.
    pub original: &'a str,
    /// In characters.
    pub room: usize,
}

#[derive(Deserialize)]
struct Written {
    text: String,
}

impl Slot<'_> {
    /// Absent when the model fails, changes nothing, or writes something that does not fit. A fault is a metric label.
    pub async fn fill(
        &self,
        session: &Session<'_>,
        prompt: &Prompt,
        brief: &Value,
        own_fault: impl Fn(&str) -> Option<&'static str>,
    ) -> Option<String> {
        let schema = &Schema::object([("text", Schema::Text)]);
        let Written { text } = session.ask(Question { prompt, tier: Tier::Main, data: brief, schema }).await.ok()?;
        // A template's parameter may hold no line break or run of spaces.
        let text = text.split_whitespace().collect::<Vec<_>>().join(" ");
        if text.eq_ignore_ascii_case(self.original) {
            return None;
        }
        let fault = self.fault_in(&text).or_else(|| own_fault(&text));
        fault.inspect(|fault| session.discard(prompt.name, fault)).is_none().then_some(text)
    }

    fn fault_in(&self, text: &str) -> Option<&'static str> {
        let adds = |marks: &[char]| text.matches(marks).count() > self.original.matches(marks).count();
        let greets = |text: &str| text::words(text).next().is_some_and(|word| phrases::is_one_of(word, GREETINGS));
        let language = |text: &str| language::detect(&text::fold(text));
        let faults = [
            ("too_long", text.chars().count() > self.room),
            ("unfinished", !text.trim_end_matches(['"', '”', ')']).ends_with(['.', '!', '?', '।'])),
            ("markup", text.contains(PHONE_MASK) || text.contains(char::is_control) || adds(MARKUP)),
            ("greets_again", greets(text) && !greets(self.original)),
            ("adds_an_ask", adds(&['?'])),
            ("wrong_language", language(text).zip(language(self.original)).is_some_and(|(new, old)| new != old)),
        ];
        faults.into_iter().find(|(_, found)| *found).map(|(fault, _)| fault)
    }
}

pub fn name_of(language: Language) -> &'static str {
    match language {
        Language::Hindi => "Hindi in Devanagari",
        Language::Hinglish => "Hinglish: natural Hindi in Roman script, with trade terms in English",
        Language::English | Language::Unspecified => "English",
    }
}
