//! Playbooks: for each family of triggers, the ways to state the event and the angles that may follow.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, HashMap},
};

use serde::Deserialize;
use toml::Spanned;
use vera_proto::Work;
use vera_runtime::files::FileError;

use super::{
    roles::{Reads, Role, Roles},
    templates::Templates,
};
use crate::{
    facts::{Sheet, phrases},
    wording::{Conditions, File, OneOrMore, Pattern, RawVariant, Scope, Variant, Wording},
};

pub struct Playbooks {
    playbooks: Vec<Playbook>,
    /// Indexes into `playbooks`, by the kinds that they name in full.
    named: HashMap<String, Vec<usize>>,
    /// Those that go by a pattern with `*`, the longest pattern first.
    patterns: Vec<(String, usize)>,
    /// In order of name.
    pub(super) angles: Vec<Angle>,
    pub templates: Templates,
}

pub struct Playbook {
    pub version: String,
    kinds: Vec<String>,
    pub reader: Reader,
    when: Conditions,
    /// Why nothing is sent. A playbook has either this or leads.
    pub hold: Option<String>,
    /// Absent if it takes its values from `[fields]` alone.
    pub reads: Option<Reads>,
    /// Orders those that match a kind equally well: holds, then those with conditions, then later files, then as written.
    rank: (bool, bool, usize, usize),
    pub leads: Vec<Lead>,
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reader {
    #[default]
    Owner,
    Customer,
    /// The owner, about a trigger that makes no sense for the customer whom it names.
    OwnerInstead,
}

/// A way to state the event.
pub struct Lead {
    pub text: Variant,
    pub why: String,
    /// Indexes into `Playbooks::angles`, best first.
    pub angles: Vec<usize>,
}

/// Evidence, a recommendation, and the ask that follows from them.
pub struct Angle {
    pub name: String,
    pub text: Variant,
    pub why: String,
    pub ask: String,
    /// What a yes brings. Unspecified in a follow-up, which keeps the earlier proposal.
    pub work: Work,
    /// How the template names that work.
    pub brings: Pattern,
    pub subject: Option<Pattern>,
    /// It suits any event, so it gives way to the next such angle on a merchant's later messages.
    pub takes_turns: bool,
    /// Its note is for the customers concerned, and must not go to all.
    for_some: bool,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RawPlaybook {
    kinds: Spanned<Vec<String>>,
    #[serde(default)]
    reader: Reader,
    #[serde(default)]
    when: String,
    hold: Option<String>,
    reads: Option<Vec<String>>,
    #[serde(default)]
    angles: Vec<String>,
    #[serde(default)]
    lead: Vec<RawLead>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct RawLead {
    #[serde(default)]
    when: String,
    why: String,
    angles: Option<Vec<String>>,
    all: Option<OneOrMore>,
    en: Option<OneOrMore>,
    hinglish: Option<OneOrMore>,
    hi: Option<OneOrMore>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RawAngle {
    #[serde(default)]
    when: String,
    why: String,
    ask: Option<String>,
    work: Option<String>,
    brings: Option<String>,
    subject: Option<String>,
    #[serde(default)]
    takes_turns: bool,
    #[serde(default)]
    for_some: bool,
    all: Option<OneOrMore>,
    en: Option<OneOrMore>,
    hinglish: Option<OneOrMore>,
    hi: Option<OneOrMore>,
}

/// Serde cannot both flatten a struct and refuse unknown keys, so leads and angles repeat a variant's keys.
macro_rules! variant {
    ($raw:expr) => {{
        let (all, en, hinglish, hi) = ($raw.all.clone(), $raw.en.clone(), $raw.hinglish.clone(), $raw.hi.clone());
        RawVariant { when: $raw.when.clone(), all, en, hinglish, hi }
    }};
}

impl Playbooks {
    pub(crate) fn compile(files: &[File], wording: &Wording) -> Result<Self, FileError> {
        let templates = Templates::compile(files, wording)?;
        let angles =
            wording.compile_each(files, "angle", |file| &file.angle, |raw, scope| raw.compile(scope, &templates))?;
        let places: BTreeMap<&str, usize> = angles.keys().enumerate().map(|(place, name)| (*name, place)).collect();
        let roles = wording.compile_each(files, "role", |file| &file.roles, Role::compile)?;
        let playbook = |raw: &RawPlaybook, scope: &Scope| raw.compile(scope, &places, &roles);
        let playbooks = wording.compile_each(files, "playbook", |file| &file.playbook, playbook)?;
        let mut playbooks: Vec<Playbook> = playbooks.into_values().collect();
        playbooks.sort_by_key(|playbook| playbook.rank);
        let (mut named, mut patterns) = (HashMap::<_, Vec<_>>::new(), Vec::new());
        for (place, playbook) in playbooks.iter().enumerate() {
            for kind in &playbook.kinds {
                if kind.contains('*') {
                    patterns.push((kind.clone(), place));
                } else {
                    named.entry(kind.clone()).or_default().push(place);
                }
            }
        }
        patterns.sort_by_key(|(pattern, _)| Reverse(pattern.trim_matches('*').len()));
        let angles = angles.into_iter().map(|(name, angle)| Angle { name: name.into(), ..angle }).collect();
        Ok(Self { playbooks, named, patterns, angles, templates })
    }

    pub fn is_for_some(&self, angle: &str) -> bool {
        self.angles.binary_search_by(|own| own.name.as_str().cmp(angle)).is_ok_and(|place| self.angles[place].for_some)
    }

    /// The playbooks that list this kind, the closest match first.
    pub(super) fn for_kind(&self, kind: &str, for_customer: bool) -> impl Iterator<Item = &Playbook> {
        let by_pattern = self.patterns.iter().filter(|(pattern, _)| matches(pattern, kind)).map(|(_, place)| place);
        let playbooks =
            self.named.get(kind).into_iter().flatten().chain(by_pattern).map(|place| &self.playbooks[*place]);
        playbooks.filter(move |playbook| (playbook.reader != Reader::Owner) == for_customer)
    }
}

impl Playbook {
    /// "refill_not_needed" is no refill. So a hedged kind goes only to a playbook that holds back, keeps to the kind's
    /// own words, lists it whole, or names each hedging word in its conditions.
    pub fn suits(&self, kind: &str, sheet: &Sheet) -> bool {
        self.when.hold(sheet, &[])
            && (self.hold.is_some()
                || self.reads.as_ref().is_some_and(|reads| reads.event)
                || self.kinds.iter().any(|own| own == kind)
                || !sheet.is_hedged_beyond(|word| self.when.name(word)))
    }
}

fn matches(pattern: &str, kind: &str) -> bool {
    let stem = pattern.trim_matches('*');
    match (pattern.starts_with('*'), pattern.ends_with('*')) {
        (true, true) => kind.contains(stem),
        (true, false) => kind.ends_with(stem),
        (false, _) => kind.starts_with(stem),
    }
}

impl RawPlaybook {
    fn compile(&self, scope: &Scope, places: &BTreeMap<&str, usize>, roles: &Roles) -> Result<Playbook, String> {
        if self.hold.is_some() != self.lead.is_empty() {
            return Err("needs either `hold` or at least one lead".into());
        }
        let lead = |raw: &RawLead| {
            let names = raw.angles.as_ref().unwrap_or(&self.angles);
            if names.is_empty() {
                return Err("has a lead with no angles".to_owned());
            }
            let place = |name: &String| places.get(name.as_str()).copied().ok_or(format!("there is no angle `{name}`"));
            let angles = names.iter().map(place).collect::<Result<_, _>>()?;
            Ok(Lead { text: variant!(raw).compile(scope)?, why: raw.why.clone(), angles })
        };
        // "@follow_up" is the composer's own.
        let plain =
            |kind: &String| if kind.starts_with('@') { kind.clone() } else { phrases::in_plain_form(kind, "*") };
        Ok(Playbook {
            version: scope.version(),
            kinds: self.kinds.get_ref().iter().map(plain).collect(),
            reader: self.reader,
            when: Conditions::parse(&self.when, scope)?,
            hold: self.hold.clone(),
            reads: self.reads.as_deref().map(|names| Reads::compile(names, roles)).transpose()?,
            rank: (self.hold.is_none(), self.when.is_empty(), scope.files_after(), self.kinds.span().start),
            leads: self.lead.iter().map(lead).collect::<Result<_, _>>()?,
        })
    }
}

impl RawAngle {
    fn compile(&self, scope: &Scope, templates: &Templates) -> Result<Angle, String> {
        let ask = self.ask.clone().unwrap_or("draft".into());
        if !templates.has_ask(&ask) {
            return Err(format!("no template makes the ask `{ask}`"));
        }
        let work = |name: &String| {
            Work::from_str_name(&format!("WORK_{}", name.to_uppercase())).ok_or(format!("there is no work `{name}`"))
        };
        let usual = format!("{{@work.{}}}", self.work.as_deref().unwrap_or("proposed"));
        let brings = self.brings.as_deref().unwrap_or(if templates.names_work(&ask) { &usual } else { "" });
        Ok(Angle {
            name: String::new(),
            text: variant!(self).compile(scope)?,
            why: self.why.clone(),
            work: self.work.as_ref().map(work).transpose()?.unwrap_or_default(),
            brings: Pattern::parse(brings, scope)?,
            subject: self.subject.as_deref().map(|subject| Pattern::parse(subject, scope)).transpose()?,
            takes_turns: self.takes_turns,
            for_some: self.for_some,
            ask,
        })
    }
}
