//! One wording, parsed: text, `{placeholders}`, `{@lines}` and `[optional clauses]`.

use foldhash::HashMap;

use super::{File, Given};
use crate::{
    facts::{self, Definition, Field, Form, Sheet, Value},
    open::NOUN,
};

pub struct Pattern(pub Vec<Part>);

pub enum Part {
    Text(String),
    Value(Placeholder),
    /// `{count|review|reviews}`: the first word for one, the second for any other number.
    Plural(Placeholder, [String; 2]),
    Line(usize),
    /// Left out when a value is missing or the message is too long. The higher the weakness, the sooner it goes.
    Clause {
        weakness: usize,
        pattern: Pattern,
    },
}

pub struct Placeholder {
    pub name: String,
    origin: Origin,
    pub form: Option<Form>,
}

enum Origin {
    Sheet(&'static Definition),
    Payload(Field),
    Given,
}

/// The names that a file's wordings may use.
pub struct Scope<'a> {
    pub(super) lines: &'a HashMap<String, usize>,
    pub(super) file: &'a File,
    pub(super) files: &'a [File],
}

impl Scope<'_> {
    pub fn files_after(&self) -> usize {
        self.files.iter().rev().take_while(|file| !std::ptr::eq(*file, self.file)).count()
    }

    /// The file's, then each of the operator's other files', since any of them may have replaced a part.
    pub fn version(&self) -> String {
        let others = self.files.iter().filter(|file| !file.is_built_in && !std::ptr::eq(*file, self.file));
        std::iter::once(self.file).chain(others).map(File::versioned_name).collect::<Vec<_>>().join("+")
    }
}

impl Pattern {
    pub fn parse(text: &str, scope: &Scope) -> Result<Self, String> {
        let mut rest = text;
        let pattern = Self::parse_until_bracket(&mut rest, scope)?;
        if rest.is_empty() { Ok(pattern) } else { Err(format!("a bracket is never opened in \"{text}\"")) }
    }

    fn parse_until_bracket(rest: &mut &str, scope: &Scope) -> Result<Self, String> {
        let mut parts = Vec::new();
        loop {
            let (text, tail) = rest.split_at(rest.find(['{', '}', '[', ']']).unwrap_or(rest.len()));
            if !text.is_empty() {
                parts.push(Part::Text(text.to_owned()));
            }
            *rest = tail;
            if let Some(open) = tail.strip_prefix('{') {
                let (inside, after) = open.split_once('}').ok_or(format!("`{{` is never closed in \"{tail}\""))?;
                parts.push(Part::parse(inside, scope)?);
                *rest = after;
            } else if let Some(open) = tail.strip_prefix('[') {
                *rest = open.trim_start_matches('~');
                let weakness = open.len() - rest.len();
                parts.push(Part::Clause { weakness, pattern: Self::parse_until_bracket(rest, scope)? });
                *rest = rest.strip_prefix(']').ok_or(format!("`[` is never closed in \"{tail}\""))?;
            } else {
                return Ok(Self(parts));
            }
        }
    }

    /// The lines that it uses.
    pub fn lines(&self) -> Vec<usize> {
        let of = |part: &Part| match part {
            Part::Line(line) => vec![*line],
            Part::Clause { pattern, .. } => pattern.lines(),
            _ => Vec::new(),
        };
        self.0.iter().flat_map(of).collect()
    }
}

impl Part {
    pub fn is_named(&self, name: &str) -> bool {
        matches!(self, Self::Value(placeholder) if placeholder.name == name)
    }

    fn parse(inside: &str, scope: &Scope) -> Result<Self, String> {
        if let Some(name) = inside.strip_prefix('@') {
            return scope.lines.get(name).map(|line| Self::Line(*line)).ok_or(format!("there is no line `{name}`"));
        }
        match inside.split('|').collect::<Vec<_>>()[..] {
            [name] => Placeholder::parse(name, scope).map(Self::Value),
            [name, one, many] => Ok(Self::Plural(Placeholder::parse(name, scope)?, [one.into(), many.into()])),
            _ => Err(format!("write `{{{inside}}}` as {{count|singular|plural}}")),
        }
    }
}

impl Placeholder {
    pub fn parse(text: &str, scope: &Scope) -> Result<Self, String> {
        let (name, form) = match text.split_once(':') {
            Some((name, form)) => (name, Some(Form::named(form).ok_or(format!("there is no form `:{form}`"))?)),
            None => (text, None),
        };
        let origin = if scope.file.given.iter().any(|given| given == name) {
            Origin::Given
        } else if let Some(field) = scope.file.fields.get(name) {
            Origin::Payload(field.clone())
        } else if let Some(definition) = facts::definition(name) {
            Origin::Sheet(definition)
        } else if scope.files.iter().any(|file| file.roles.contains_key(name.trim_end_matches(NOUN))) {
            Origin::Given
        } else {
            return Err(format!("there is no fact `{name}`"));
        };
        Ok(Self { name: name.to_owned(), origin, form })
    }

    pub fn read<'a>(&self, sheet: &'a Sheet, given: Given<'a>) -> Option<Value<'a>> {
        let value = match &self.origin {
            Origin::Sheet(definition) => (definition.read)(sheet)?,
            Origin::Payload(field) => field.read(sheet.payload())?,
            Origin::Given => given.iter().find(|(name, _)| *name == self.name)?.1.borrowed(),
        };
        match self.form {
            Some(form) => form.apply(value, sheet),
            None => Some(value),
        }
    }

    pub fn is_given(&self) -> bool {
        matches!(self.origin, Origin::Given)
    }

    /// What the value is about and where it came from. A given value is no evidence.
    pub fn provenance(&self, sheet: &Sheet) -> Option<(String, String)> {
        let (subject, source) = match &self.origin {
            Origin::Sheet(definition) => (definition.subject.to_owned(), definition.source.to_owned()),
            Origin::Payload(field) => (self.name.replace('_', " "), field.source(sheet.payload())),
            Origin::Given => return None,
        };
        Some(match self.form.and_then(Form::derivation) {
            Some(derivation) => (format!("{derivation} {subject}"), format!("{source}, and the request's clock")),
            None => (subject, source),
        })
    }
}
