//! Walks a JSON document once, giving each object a record of what it is about.

use vera_domain::{Json, json::Member, numbers};

use super::{
    Amount, Index, Origin, Place, Record, SHORT_VOCABULARY, Standing, State,
    field::{self, ACTIVE, Field},
};
use crate::reading::{Reading, Role, Term, Unit, marks::*};

/// Bounds the terms that describe one record, and so the cost of comparing it with a claim.
const LONGEST_CONTEXT: usize = 28;
/// A longer string is prose rather than a label of its record.
const LONGEST_LABEL: usize = 140;
/// How many distinct fields of a list's items are totalled.
const COLUMNS: usize = 8;

pub struct Builder<'a> {
    pub index: Index,
    /// The document is a pushed context, rather than evidence that came with a text.
    pub is_context: bool,
    pub reading: Reading<'a>,
    /// The terms of the record whose strings are being read.
    labels: Vec<Term>,
    /// What that record's `unit` field says.
    pub unit: Option<(Unit, f64)>,
}

impl<'a> Builder<'a> {
    pub fn new(origin: Origin) -> Self {
        let index = Index { origin, records: vec![Record { origin, ..Record::default() }], ..Index::default() };
        Self { index, is_context: false, reading: Reading::default(), labels: Vec::new(), unit: None }
    }

    pub fn document(mut self, document: &'a Json) -> Index {
        self.index.terms.reserve(512);
        self.index.vocabulary.reserve(SHORT_VOCABULARY);
        self.index.records.reserve(16);
        self.index.amounts.reserve(48);
        self.labels.reserve(64);
        self.value(document, "", &Field::default(), 0);
        self.finish()
    }

    pub fn lines(mut self, lines: impl Iterator<Item = &'a str>) -> Index {
        lines.for_each(|line| self.string(line, &Field::default(), 0));
        self.finish()
    }

    fn finish(mut self) -> Index {
        if self.index.vocabulary.len() > SHORT_VOCABULARY {
            self.index.vocabulary.sort_unstable();
        }
        self.index.sizes = self.index.amounts.iter().map(|(amount, _)| amount.value).collect();
        self.index.deeds.sort_unstable();
        self.index.deeds.dedup();
        self.index
    }

    fn value(&mut self, value: &'a Json, name: &str, field: &Field, record: usize) {
        match value {
            Json::Null => {}
            Json::Bool(flag) => self.flag(*flag, field, record),
            Json::Number(number) => self.number(number.as_f64().unwrap_or_default(), field, record),
            Json::String(text) => match bare_number(text) {
                Some(number) => self.number(number, field, record),
                None => self.string(text, field, record),
            },
            Json::Array(items) => self.list(items, name, field, record),
            Json::Object(fields) => self.object(fields, name, field, record),
        }
    }

    fn field(&mut self, name: &'a str, record: usize) -> Field {
        let (field, holds_values) = Field::named(name, &mut self.index.terms);
        if holds_values {
            self.reading.read(name);
            self.figures_and_dates(&Field::default(), record);
        }
        self.index.speaks_of_others |= field.marks.has(PEER | IDEA_KEY) || name == "source";
        if let Some(value) = field.period.filter(|_| self.index.origin == Origin::Record) {
            let period = Amount { value, unit: Unit::Time, direction: 0, period: None, implied: true };
            self.index.amounts.push((period, Place { in_prose: true, ..self.place(&field, record) }));
        }
        self.index.vocabulary.extend_from_slice(&self.index.terms[field.terms.clone()]);
        field
    }

    /// Strings come first, since they say what the numbers beside them are about.
    fn object(&mut self, fields: &'a [Member], name: &str, field: &Field, parent: usize) {
        let record = self.open_record(name, field, parent);
        let (is_envelope, is_context) =
            (parent == 0 && fields.iter().any(|(name, _)| name == "payload"), self.is_context);
        let is_told = |name: &str, value: &Json| !field::is_bookkeeping(name, value, is_envelope, is_context);
        let text_of = |value: &'a Json| value.as_str().filter(|text| bare_number(text).is_none());
        let mut unit = field.unit;
        for (name, value) in fields {
            let Some(text) = text_of(value).filter(|_| is_told(name, value)) else { continue };
            let field = self.field(name, record);
            self.string(text, &field, record);
            unit = self.label(name, text, &field, record).or(unit);
        }
        self.close_record(fields, record);
        self.free(field, record);
        for (name, value) in fields.iter().filter(|(name, value)| text_of(value).is_none() && is_told(name, value)) {
            let field = self.field(name, record);
            self.unit = unit;
            self.value(value, name, &field, record);
        }
    }

    fn open_record(&mut self, name: &str, field: &Field, parent: usize) -> usize {
        let mut record = self.index.records[parent].clone();
        self.labels.clear();
        self.labels.extend_from_slice(&self.index.terms[field.terms.clone()]);
        self.labels.extend(self.index.terms[record.context.clone()].iter().take(LONGEST_CONTEXT / 3));
        record.marks |= field.marks.only(
            PEER | RIVAL
                | PRIOR
                | EARLIER
                | PEOPLE
                | MONEY_KEY
                | OPEN_KEY
                | SHARE_KEY
                | CHANGE_KEY
                | OFFER_KEY
                | AVERAGE,
        );
        if field.marks.has(FLOW) {
            record.metrics = field.metrics;
        }
        record.period = field.period.or(record.period);
        record.standing = field.standing.unwrap_or(record.standing);
        record.private |= field::is_private(name);
        if name == "conversation_history" {
            record.origin = Origin::Said;
        }
        self.index.records.push(record);
        self.index.records.len() - 1
    }

    /// Learns about a record from the string that was just read. Returns the unit that it gives its neighbours.
    fn label(&mut self, name: &str, text: &str, field: &Field, at: usize) -> Option<(Unit, f64)> {
        let (reading, record) = (&self.reading, &mut self.index.records[at]);
        let terms = || reading.tokens.iter().filter_map(|token| token.term);
        if text.len() <= LONGEST_LABEL {
            self.labels.extend(terms());
        }
        if field.is_name && self.index.names.len() < LONGEST_CONTEXT {
            self.index.names.extend(terms().take(3));
        }
        if ["source", "journal", "publication"].contains(&name) && !["internal", "external"].contains(&text) {
            let start = self.index.terms.len();
            self.index.terms.extend(terms().take(LONGEST_CONTEXT));
            record.source = start..self.index.terms.len();
        }
        let [first, ..] = reading.tokens.as_slice() else { return None };
        match name {
            "metric" | "kpi" | "measure" => {
                record.metrics = reading.tokens.iter().fold(0, |all, token| all | token.metrics)
            }
            "kind" | "type" | "direction" | "trend" => record.marks |= reading.marks.only(UP | DOWN | OFFER_KEY),
            "window" | "period" => {
                record.period = reading.figures.first().map(|figure| figure.value()).or(record.period)
            }
            _ if name.ends_with("status") || name == "state" => {
                let is_over = first.is(ACTIVE) && first.has(OPPOSITE);
                let standing =
                    if is_over { Some(Standing::Ended) } else { reading.marks.has(IDEA_KEY).then_some(Standing::Idea) };
                record.standing = standing.unwrap_or(record.standing);
                record.marks |= reading.marks.only(AWAITING);
            }
            _ if is_end_date(field, &self.index.terms) => {
                record.ends = reading.mentions.first().and_then(|end| end.moment.date(None))
            }
            _ => {}
        }
        match first.role {
            Role::Unit(unit, size) if name == "unit" => Some((unit, size)),
            _ => None,
        }
    }

    fn close_record(&mut self, fields: &[Member], at: usize) {
        let (record, start) = (&mut self.index.records[at], self.index.terms.len());
        self.index.terms.extend(self.labels.iter().take(LONGEST_CONTEXT));
        record.context = start..self.index.terms.len();
        for (name, value) in fields {
            match (name.as_str(), value) {
                ("window_days" | "period_days", Json::Number(days)) => record.period = days.as_f64(),
                ("active" | "is_active" | "live" | "is_live", Json::Bool(false)) | ("expired", Json::Bool(true)) => {
                    record.standing = record.standing.min(Standing::Ended);
                }
                _ => {}
            }
        }
        let is_finished = |value: &Json| ["done", "completed", "success"].contains(&value.as_str().unwrap_or_default());
        if fields.iter().any(|(_, value)| is_finished(value)) {
            self.index.deeds.extend(&self.labels);
        }
        // A verification or a payment that is pending has not happened.
        if record.marks.has(AWAITING) {
            let qualities = [const { Term::of("verify") }, const { Term::of("pay") }]
                .into_iter()
                .filter(|quality| self.labels.contains(quality));
            self.index.states.extend(
                qualities.map(|quality| (State { quality, holds: false }, Place { record: at, ..Place::default() })),
            );
        }
        // Every offer has a state, so that calling an idea live is a contradiction even without its price.
        if (record.marks.has(OFFER_KEY) && record.standing != Standing::Live) || record.ends.is_some() {
            let place = Place { record: at, ..Place::default() };
            self.index.states.push((State { quality: ACTIVE, holds: record.standing == Standing::Live }, place));
        }
    }

    fn list(&mut self, items: &'a [Json], name: &str, field: &Field, record: usize) {
        let (first_amount, first_record) = (self.index.amounts.len(), self.index.records.len());
        items.iter().for_each(|item| self.value(item, name, field, record));
        self.index.records[first_record..].iter_mut().for_each(|item| item.listed = true);
        let place = self.place(field, record);
        if items.is_empty() && field.marks.has(OFFER_KEY) && field.standing.is_none() {
            self.index.states.push((State { quality: ACTIVE, holds: false }, place.clone()));
        }
        if self.index.origin != Origin::Record || name == "conversation_history" {
            return;
        }
        if items.len() >= 2 {
            self.totals(first_amount);
        }
        let ended = self.index.records[first_record..].iter().filter(|item| item.standing != Standing::Live).count();
        let live = (ended > 0).then(|| items.len().saturating_sub(ended));
        for count in [Some(items.len()), live].into_iter().flatten() {
            let amount = Amount { value: count as f64, unit: Unit::Plain, direction: 0, period: None, implied: true };
            self.index.amounts.push((amount, place.clone()));
        }
    }

    /// The sum and the mean of each field that the items of a list share.
    fn totals(&mut self, first: usize) {
        let mut columns: Vec<(Amount, Place, f64)> = Vec::new();
        for (amount, place) in
            self.index.amounts[first..].iter().filter(|(amount, _)| !amount.implied && amount.unit != Unit::Percent)
        {
            let full = columns.len() == COLUMNS;
            match columns.iter_mut().find(|(sum, column, _)| column.field == place.field && sum.unit == amount.unit) {
                Some((sum, _, count)) => (sum.value, *count) = (sum.value + amount.value, *count + 1.0),
                None if full => {}
                None => columns.push((Amount { implied: true, period: None, ..*amount }, place.clone(), 1.0)),
            }
        }
        for (sum, place, count) in columns.into_iter().filter(|(.., count)| *count >= 2.0) {
            let total = Place { marks: place.marks | TOTAL, ..place.clone() };
            let mean = Place { marks: place.marks | AVERAGE, ..place };
            self.index.amounts.extend([(sum, total), (Amount { value: sum.value / count, ..sum }, mean)]);
        }
    }

    pub fn place(&self, field: &Field, record: usize) -> Place {
        let Field { terms, hash, marks, metrics, standing, month, .. } = field.clone();
        Place { record, own: terms, field: hash, marks, metrics, standing, in_prose: false, month }
    }
}

/// A number that was sent as a string, with no unit of its own.
fn bare_number(text: &str) -> Option<f64> {
    let is_bare = text.strip_prefix('-').unwrap_or(text).bytes().all(|byte| matches!(byte, b'0'..=b'9' | b',' | b'.'));
    is_bare.then(|| numbers::parse(text)).flatten()
}

fn is_end_date(field: &Field, terms: &[Term]) -> bool {
    terms[field.terms.clone()].contains(&const { Term::of("expire") }) || field.quality == Some((ACTIVE, true))
}
