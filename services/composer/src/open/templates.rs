//! WhatsApp templates: the fixed greeting and ask around every opener.

use serde::Deserialize;
use serde_json::{Value, json};
use vera_domain::text;
use vera_proto::{Cta, Language, Template};
use vera_runtime::files::FileError;

use crate::wording::{Conditions, File, Part, Pattern, Scope, Wording, column};

const LANGUAGES: [Language; 3] = [Language::English, Language::Hinglish, Language::Hindi];

pub struct Templates(Vec<(String, Frame)>);

pub struct Frame {
    ask: String,
    pub when: Conditions,
    pub cta: Cta,
    category: Category,
    patterns: [Pattern; 3],
    /// For each language, a sample of each variable, which Meta's reviewers read.
    samples: [Vec<String>; 3],
}

#[derive(Clone, Copy, Deserialize, serde::Serialize)]
#[serde(rename_all(deserialize = "lowercase", serialize = "UPPERCASE"))]
enum Category {
    Marketing,
    Utility,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RawTemplate {
    ask: String,
    #[serde(default)]
    when: String,
    cta: String,
    category: Category,
    en: String,
    hinglish: String,
    hi: String,
    /// A sample `{message}` in each language.
    sample: [String; 3],
}

impl Templates {
    pub(super) fn compile(files: &[File], wording: &Wording) -> Result<Self, FileError> {
        let frames = wording.compile_each(files, "template", |file| &file.template, RawTemplate::compile)?;
        let is_allowed = |byte: u8| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'_');
        for file in files {
            if let Some(name) = file.template.keys().find(|name| !name.bytes().all(is_allowed)) {
                return Err(file.error(format!("template `{name}`: a name may hold only a-z, 0-9 and _")));
            }
        }
        Ok(Self(frames.into_iter().map(|(name, frame)| (name.to_owned(), frame)).collect()))
    }

    pub(super) fn for_ask(&self, ask: &str) -> impl Iterator<Item = &(String, Frame)> + Clone {
        self.0.iter().filter(move |(_, frame)| frame.ask == ask)
    }

    pub(super) fn has_ask(&self, ask: &str) -> bool {
        self.for_ask(ask).next().is_some()
    }

    pub(super) fn names_work(&self, ask: &str) -> bool {
        let mut parts = self.for_ask(ask).flat_map(|(_, frame)| &frame.patterns).flat_map(|pattern| &pattern.0);
        parts.any(|part| part.is_named("work"))
    }

    /// Which of a filled template's parameters is the message, as against the greeting and the ask.
    pub fn message_index(&self, template: &Template) -> Option<usize> {
        let (_, _, pattern) =
            self.each().find(|(own, ..)| own.name == template.name && own.language == template.language)?;
        pattern.0.iter().filter(|part| !matches!(part, Part::Text(_))).position(|part| part.is_named("message"))
    }

    /// Each template as the body of a request to Meta's `message_templates` endpoint.
    pub(crate) fn submissions(&self) -> impl Iterator<Item = Value> {
        self.each().zip(LANGUAGES.into_iter().cycle()).map(|((template, frame, pattern), language)| {
            let mut variables = 1..;
            let numbered = pattern.0.iter().map(|part| match part {
                Part::Text(text) => text.clone(),
                _ => format!("{{{{{}}}}}", variables.next().unwrap_or_default()),
            });
            let example = json!({ "body_text": [frame.samples[column(language)]] });
            json!({
                "name": template.name,
                "language": template.language,
                "category": frame.category,
                "components": [{ "type": "BODY", "text": numbered.collect::<String>(), "example": example }],
            })
        })
    }

    fn each(&self) -> impl Iterator<Item = (Template, &Frame, &Pattern)> {
        self.0.iter().flat_map(|(name, frame)| {
            LANGUAGES.map(|language| (unfilled(name, language), frame, frame.pattern(language)))
        })
    }
}

impl Frame {
    pub fn pattern(&self, language: Language) -> &Pattern {
        &self.patterns[column(language)]
    }
}

/// Meta has no code for Hinglish, so it is filed under English with a name of its own.
pub fn unfilled(name: &str, language: Language) -> Template {
    let (suffix, code) = [("", "en"), ("_hinglish", "en"), ("", "hi")][column(language)];
    Template { name: ["vera_", name, suffix].concat(), params: Vec::new(), language: code.into() }
}

impl RawTemplate {
    fn compile(&self, scope: &Scope) -> Result<Frame, String> {
        let parse = |text: &str| {
            let pattern = Pattern::parse(text, scope)?;
            check(&pattern).map(|()| pattern).map_err(|rule| format!("\"{text}\" {rule}"))
        };
        let patterns = [parse(&self.en)?, parse(&self.hinglish)?, parse(&self.hi)?];
        let cta = Cta::from_str_name(&format!("CTA_{}", self.cta.to_uppercase()));
        Ok(Frame {
            ask: self.ask.clone(),
            when: Conditions::parse(&self.when, scope)?,
            cta: cta.ok_or(format!("there is no cta `{}`", self.cta))?,
            category: self.category,
            samples: [0, 1, 2].map(|column| samples(&patterns[column], &self.sample[column], column)),
            patterns,
        })
    }
}

fn samples(pattern: &Pattern, message: &str, column: usize) -> Vec<String> {
    let variables = pattern.0.iter().filter(|part| !matches!(part, Part::Text(_))).enumerate();
    let sample = |(index, part): (usize, &Part)| match part {
        _ if part.is_named("message") => message,
        _ if part.is_named("work") => ["the Google post", "Google post", "Google पोस्ट"][column],
        _ if index == 0 => ["Asha", "Asha ji", "आशा जी"][column],
        Part::Line(_) if index == 1 => ["this is Lotus Clinic", "Lotus Clinic se", "Lotus Clinic से"][column],
        Part::Line(_) => ["Tuesday evening", "Tuesday evening", "मंगलवार शाम"][column],
        _ => "Sat 2 May, 10am",
    };
    variables.map(sample).map(str::to_owned).collect()
}

/// Meta's rules for a body.
fn check(pattern: &Pattern) -> Result<(), &'static str> {
    let fixed = |part: &Part| if let Part::Text(text) = part { Some(text::words(text).count()) } else { None };
    let is_gap = |part: &Part| matches!(part, Part::Text(text) if !text.trim().is_empty());
    let parts = &pattern.0;
    let variables = parts.iter().filter(|part| fixed(part).is_none()).count();
    let meaningful: Vec<&Part> = parts.iter().filter(|part| fixed(part).is_none() || is_gap(part)).collect();
    if parts.iter().filter(|part| part.is_named("message")).count() != 1 {
        Err("must hold {message} once")
    } else if parts.iter().any(|part| matches!(part, Part::Clause { .. })) {
        Err("may not hold an optional clause")
    } else if [parts.first(), parts.last()].into_iter().any(|end| end.and_then(fixed).unwrap_or(0) == 0) {
        Err("must begin and end with fixed words")
    } else if meaningful.windows(2).any(|pair| !pair.iter().any(|part| is_gap(part))) {
        Err("has two variables side by side")
    } else if parts.iter().filter_map(fixed).sum::<usize>() <= 2 * variables {
        Err("needs more than two fixed words for each variable")
    } else {
        Ok(())
    }
}
