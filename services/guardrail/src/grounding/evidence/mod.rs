//! Any JSON, as the figures, dates, trends, states and words that it vouches for.

mod build;
mod field;
mod leaves;

use std::{
    ops::{Deref, Range},
    sync::Arc,
};

use jiff::civil::Date;
use vera_domain::Json;

pub use self::field::ACTIVE;
use crate::reading::{
    Moment, Term, Unit,
    marks::{EARLIER, Marks, OFFER_KEY, PEER, PRIOR},
};

/// How closely a piece of evidence bears on the recipient.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Origin {
    #[default]
    Record,
    /// About the whole trade. It holds so many figures that one counts only when the text is about the same thing.
    Background,
    /// Said in a conversation, by either side. It may be repeated, but nothing is worked out from it.
    Said,
}

/// Whether customers can have an offer, from worst to best.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Standing {
    Ended,
    Idea,
    #[default]
    Live,
}

#[derive(Clone, Copy, Debug)]
pub struct Amount {
    /// In base units, and never negative.
    pub value: f64,
    pub unit: Unit,
    /// Which way it points, when it is a change.
    pub direction: i8,
    /// The days that it was counted over, or is charged for.
    pub period: Option<f64>,
    /// A count, sum or mean of a list, or a second reading of a value.
    pub implied: bool,
}

/// Something went up (1) or down (-1).
#[derive(Clone, Copy, Debug)]
pub struct Trend(pub i8);

/// Whether something is live, verified, paid and so on.
#[derive(Clone, Copy, Debug)]
pub struct State {
    pub quality: Term,
    pub holds: bool,
}

/// Scanning this many terms a few times is cheaper than sorting them.
const SHORT_VOCABULARY: usize = 256;

type Span = Range<usize>;

/// One JSON object.
#[derive(Clone, Debug, Default)]
struct Record {
    /// The terms of its path and its short strings.
    context: Span,
    /// The terms of its `source` field.
    source: Span,
    marks: Marks,
    metrics: u32,
    period: Option<f64>,
    standing: Standing,
    ends: Option<Date>,
    origin: Origin,
    private: bool,
    /// It is an item of a list.
    listed: bool,
}

/// Where a value was found.
#[derive(Clone, Debug, Default)]
struct Place {
    record: usize,
    /// The terms of its field's name and, in a string, of its clause.
    own: Span,
    field: u64,
    marks: Marks,
    metrics: u32,
    standing: Option<Standing>,
    in_prose: bool,
    month: Option<i8>,
}

type Found<T> = Vec<(T, Place)>;

/// Everything that one JSON document vouches for.
#[derive(Debug, Default)]
pub struct Index {
    terms: Vec<Term>,
    records: Vec<Record>,
    amounts: Found<Amount>,
    /// The value of each amount. Every figure is looked for among them all, which is quicker in a list of their own.
    sizes: Vec<f64>,
    moments: Found<Moment>,
    trends: Found<Trend>,
    states: Found<State>,
    /// Sorted, unless it is short.
    vocabulary: Vec<Term>,
    /// The work that it records as done.
    deeds: Vec<Term>,
    /// Each mention of other businesses, with the terms that follow it.
    remarks: Vec<Vec<Term>>,
    pub today: Option<Date>,
    pub origin: Origin,
    /// The names of its people, pets and businesses.
    pub names: Vec<Term>,
    pub speaks_of_others: bool,
    pub values: usize,
}

impl Index {
    pub fn of(evidence: &Json) -> Self {
        build::Builder::new(Origin::Record).document(evidence)
    }

    pub fn of_context(context: &Json, origin: Origin) -> Self {
        let mut builder = build::Builder::new(origin);
        builder.is_context = true;
        builder.document(context)
    }

    pub fn of_conversation<'a>(lines: impl Iterator<Item = &'a str>) -> Self {
        build::Builder::new(Origin::Said).lines(lines)
    }

    pub fn mentions(&self, term: Term) -> bool {
        match self.vocabulary.len() {
            ..=SHORT_VOCABULARY => self.vocabulary.iter().any(|word| word.matches(term)),
            _ => term.is_in(&self.vocabulary),
        }
    }

    /// Whether these terms repeat what the document says of other businesses.
    pub fn remarks(&self, terms: &[Term]) -> bool {
        self.remarks.iter().any(|remark| terms.starts_with(remark))
    }

    pub fn records_deed(&self, deed: Term) -> bool {
        self.deeds.contains(&deed)
    }

    pub fn records_any_deed(&self) -> bool {
        !self.deeds.is_empty()
    }

    fn facts<'a, T: Copy>(&'a self, found: &'a Found<T>) -> impl Iterator<Item = Fact<'a, T>> + Clone {
        found.iter().map(move |(what, place)| Fact { what, place, index: self })
    }
}

/// A value of the evidence, with what it is about.
#[derive(Clone, Copy)]
pub struct Fact<'a, T> {
    pub what: &'a T,
    place: &'a Place,
    index: &'a Index,
}

impl<'a, T> Fact<'a, T> {
    fn record(&self) -> &'a Record {
        &self.index.records[self.place.record]
    }

    fn span(&self, span: &Span) -> &'a [Term] {
        self.index.terms.get(span.clone()).unwrap_or_default()
    }

    pub fn own_terms(&self) -> &'a [Term] {
        self.span(&self.place.own)
    }

    pub fn context(&self) -> &'a [Term] {
        self.span(&self.record().context)
    }

    pub fn source(&self) -> &'a [Term] {
        self.span(&self.record().source)
    }

    /// Whether its field, its clause or its path has one of these marks.
    pub fn has(&self, any: Marks) -> bool {
        self.place.marks.has(any) || self.record().marks.has(any)
    }

    pub fn is_about_others(&self) -> bool {
        self.has(PEER)
    }

    pub fn metrics(&self) -> u32 {
        if self.place.metrics == 0 { self.record().metrics } else { self.place.metrics }
    }

    pub fn origin(&self) -> Origin {
        self.record().origin
    }

    pub fn is_private(&self) -> bool {
        self.record().private
    }

    pub fn is_listed(&self) -> bool {
        self.record().listed
    }

    pub fn in_prose(&self) -> bool {
        self.place.in_prose
    }

    pub fn is_over(&self, today: Option<Date>) -> bool {
        self.record().ends.zip(today).is_some_and(|(ends, today)| ends < today)
    }

    pub fn standing(&self, today: Option<Date>) -> Standing {
        let record = self.record();

        match self.place.standing {
            _ if !self.has(OFFER_KEY) => Standing::Live,
            Some(standing) => standing,
            None if self.is_over(today) => Standing::Ended,
            None => record.standing,
        }
    }

    /// `None` unless the names of the two fields tell which came first.
    pub fn is_later_than(&self, other: &Self) -> Option<bool> {
        let age = |fact: &Self| u8::from(fact.has(PRIOR)) + u8::from(fact.has(EARLIER));
        match self.place.month.zip(other.place.month) {
            Some((own, others)) if own != others => Some((own - others).rem_euclid(12) < 6),
            _ => (age(self) != age(other)).then(|| age(self) < age(other)),
        }
    }

    pub fn is<U>(&self, other: &Fact<U>) -> bool {
        std::ptr::eq(self.place, other.place)
    }

    pub fn shares_document<U>(&self, other: &Fact<U>) -> bool {
        std::ptr::eq(self.index, other.index)
    }

    pub fn shares_record<U>(&self, other: &Fact<U>) -> bool {
        self.shares_document(other) && self.place.record == other.place.record
    }

    pub fn shares_field<U>(&self, other: &Fact<U>) -> bool {
        self.place.field == other.place.field
    }
}

impl<'a> Fact<'a, Amount> {
    /// Every amount of its document.
    pub fn neighbours(&self) -> impl Iterator<Item = Self> + use<'a> {
        self.index.facts(&self.index.amounts)
    }
}

/// All the documents that one text is checked against.
pub struct Evidence<'a> {
    /// Built only when a claim needs them, since many replies make none.
    pub documents: &'a dyn Deref<Target = Vec<Arc<Index>>>,
    pub today: Option<Date>,
}

impl<'a> Evidence<'a> {
    pub fn amounts(&self) -> impl Iterator<Item = Fact<'a, Amount>> + Clone + use<'a> {
        self.documents.iter().flat_map(|index| index.facts(&index.amounts))
    }

    pub fn amounts_within(&self, reach: f64, size: f64) -> impl Iterator<Item = Fact<'a, Amount>> + use<'a> {
        self.documents.iter().flat_map(move |index| {
            let sized = index.sizes.iter().zip(index.facts(&index.amounts));
            sized.filter(move |(own, _)| (**own - size).abs() <= reach).map(|(_, fact)| fact)
        })
    }

    pub fn moments(&self) -> impl Iterator<Item = Fact<'a, Moment>> + Clone + use<'a> {
        self.documents.iter().flat_map(|index| index.facts(&index.moments))
    }

    pub fn trends(&self) -> impl Iterator<Item = Fact<'a, Trend>> + Clone + use<'a> {
        self.documents.iter().flat_map(|index| index.facts(&index.trends))
    }

    pub fn states(&self) -> impl Iterator<Item = Fact<'a, State>> + Clone + use<'a> {
        self.documents.iter().flat_map(|index| index.facts(&index.states))
    }

    pub fn mentions(&self, term: Term) -> bool {
        self.documents.iter().any(|index| index.mentions(term))
    }

    /// Few enough values that any two of them may be related.
    pub fn is_small(&self) -> bool {
        self.documents.iter().map(|index| index.values).sum::<usize>() <= 24
    }
}
