//! The wording engine: named lines in three languages, filled from the fact sheet. `docs/playbooks.md` has the format.

mod condition;
mod files;
mod glossary;
mod pattern;
mod phrasebook;
mod render;

use std::{borrow::Cow, collections::BTreeMap};

use foldhash::HashMap;
use serde::Deserialize;
use vera_proto::{Fact, Language};
use vera_runtime::files::FileError;

use self::glossary::Glossary;
use self::phrasebook::Phrasebook;
pub(crate) use self::{
    condition::Conditions,
    files::{File, read},
    pattern::{Part, Pattern, Scope},
    render::{Writer, capitalise_after},
};
use crate::facts::{Sheet, Style, Value};

/// Values that the caller supplies beside the sheet's. A file names the ones that it uses under `given`.
pub type Given<'a> = &'a [(&'a str, Value<'a>)];

/// Every line of one library, compiled.
pub struct Wording {
    index: HashMap<String, usize>,
    lines: Vec<Line>,
    /// The Hinglish and Hindi for an English term.
    glossary: Glossary,
    phrasebook: Phrasebook,
}

/// A filled line.
#[derive(Clone, Debug)]
pub struct Said {
    pub text: String,
    /// The facts that the text states, in order.
    pub evidence: Vec<Fact>,
    /// The line's file and that file's version: "performance@3".
    pub version: String,
}

struct Line {
    version: String,
    variants: Vec<Variant>,
}

/// One way to say a line. It applies when its conditions hold and its placeholders have values.
pub(crate) struct Variant {
    pub when: Conditions,
    /// For each language, wordings that take turns.
    pub wordings: [Vec<Pattern>; 3],
}

#[derive(Clone, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct RawVariant {
    #[serde(default)]
    pub when: String,
    pub all: Option<OneOrMore>,
    pub en: Option<OneOrMore>,
    pub hinglish: Option<OneOrMore>,
    pub hi: Option<OneOrMore>,
}

#[derive(Clone, Deserialize)]
#[serde(untagged, expecting = "a text, or a list of texts")]
pub(crate) enum OneOrMore {
    One(String),
    More(Vec<String>),
}

impl Wording {
    pub(crate) fn compile(files: &[File]) -> Result<Self, FileError> {
        let owners: BTreeMap<_, _> =
            files.iter().flat_map(|file| file.line.keys().map(move |name| (name, file))).collect();
        let index = owners.keys().enumerate().map(|(index, name)| (name.to_string(), index)).collect();
        let glossary = Glossary::compile(files);
        let mut wording = Self { index, lines: Vec::new(), glossary, phrasebook: Phrasebook::compile(files)? };
        let line = |raw: &Vec<RawVariant>, scope: &Scope| {
            let variants = raw.iter().map(|raw| raw.compile(scope)).collect::<Result<_, _>>()?;
            Ok(Line { version: scope.version(), variants })
        };
        wording.lines = wording.compile_each(files, "line", |file| &file.line, line)?.into_values().collect();
        match owners.iter().enumerate().find(|(index, _)| wording.is_circular(*index, &mut Vec::new())) {
            Some((_, (name, file))) => Err(file.error(format!("line `{name}` leads to a line that uses itself"))),
            None => Ok(wording),
        }
    }

    /// Compiles one section of every file. A later file's entry replaces an earlier one of the same name.
    pub(crate) fn compile_each<'f, Raw: 'f, Compiled>(
        &self,
        files: &'f [File],
        what: &str,
        section: impl Fn(&'f File) -> &'f BTreeMap<String, Raw>,
        compile: impl Fn(&Raw, &Scope) -> Result<Compiled, String>,
    ) -> Result<BTreeMap<&'f str, Compiled>, FileError> {
        let mut compiled = BTreeMap::new();
        for file in files {
            for (name, raw) in section(file) {
                let entry = compile(raw, &Scope { lines: &self.index, file, files });
                compiled.insert(name.as_str(), entry.map_err(|cause| file.error(format!("{what} `{name}`: {cause}")))?);
            }
        }
        Ok(compiled)
    }

    /// The first variant of the line that applies and can be fitted into `limit` characters.
    pub fn say(&self, line: &str, sheet: &Sheet, given: Given, limit: usize) -> Option<Said> {
        let line = &self.lines[*self.index.get(line)?];
        line.variants.iter().find_map(|variant| {
            let mut writer = Writer::new(self, sheet, given);
            (writer.variant(variant) && writer.fit(limit)).then(|| Said {
                text: writer.text(),
                evidence: writer.evidence(),
                version: line.version.clone(),
            })
        })
    }

    /// Whether the glossary lists this very term.
    pub fn knows(&self, term: &str) -> bool {
        self.glossary.has(term)
    }

    /// One value as the sheet's reader would see it.
    pub fn render(&self, value: Value, sheet: &Sheet) -> String {
        value.render(Style { language: sheet.language, today: sheet.today(), wording: Some(self) }).into_owned()
    }

    /// A term in the reader's language. One that the glossary lacks stays in English.
    pub(crate) fn translate(&self, term: &str, language: Language) -> Option<Cow<'_, str>> {
        self.glossary.translate(term, column(language).checked_sub(1)?)
    }

    /// An English sentence in the reader's language. One that the phrasebook lacks is put in quotation marks.
    pub(crate) fn retell(&self, sentence: &str, language: Language) -> Option<String> {
        let column = column(language).checked_sub(1)?;
        Some(self.phrasebook.retell(sentence, column).unwrap_or_else(|| format!("\"{sentence}\"")))
    }

    fn is_circular(&self, line: usize, path: &mut Vec<usize>) -> bool {
        if path.contains(&line) {
            return true;
        }
        path.push(line);
        let patterns = self.lines[line].variants.iter().flat_map(|variant| variant.wordings.iter().flatten());
        let mut used: Vec<usize> = patterns.flat_map(Pattern::lines).collect();
        used.sort_unstable();
        used.dedup();
        let circular = used.into_iter().any(|used| self.is_circular(used, path));
        path.pop();
        circular
    }
}

impl RawVariant {
    pub fn compile(&self, scope: &Scope) -> Result<Variant, String> {
        let compile = |name: &str, own: &Option<OneOrMore>| match own.as_ref().or(self.all.as_ref()) {
            Some(texts) if !texts.as_slice().is_empty() => {
                texts.as_slice().iter().map(|text| Pattern::parse(text, scope)).collect()
            }
            _ => Err(format!("has no `{name}` wording")),
        };
        Ok(Variant {
            when: Conditions::parse(&self.when, scope)?,
            wordings: [compile("en", &self.en)?, compile("hinglish", &self.hinglish)?, compile("hi", &self.hi)?],
        })
    }
}

impl OneOrMore {
    pub fn as_slice(&self) -> &[String] {
        match self {
            Self::One(text) => std::slice::from_ref(text),
            Self::More(texts) => texts,
        }
    }
}

/// The place of a language in everything that comes in threes.
pub(crate) fn column(language: Language) -> usize {
    match language {
        Language::Unspecified | Language::English => 0,
        Language::Hinglish => 1,
        Language::Hindi => 2,
    }
}
