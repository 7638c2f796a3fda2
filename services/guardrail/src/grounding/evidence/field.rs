//! What the name of a field says about its value.

use std::cell::RefCell;

use vera_domain::Json;
use xxhash_rust::xxh3::xxh3_64;

use super::{Span, Standing};
use crate::reading::{ByHash, Reading, Role, Shape, Term, Token, Unit, marks::*};

pub const ACTIVE: Term = Term::of("active");
const NAMED: [&str; 6] = ["owner", "customer", "patient", "member", "pet", "student"];
const MOST_NAMES: usize = 2048;
/// In terms.
const LONGEST_NAME: usize = 16;

thread_local! {
    /// Documents differ, but their fields' names recur.
    static NAMES: RefCell<ByHash<(Field, Vec<Term>, bool)>> = RefCell::default();
}

#[derive(Clone, Debug, Default)]
pub struct Field {
    pub hash: u64,
    pub terms: Span,
    pub marks: Marks,
    pub metrics: u32,
    /// With its size in base units.
    pub unit: Option<(Unit, f64)>,
    /// 100,000 for "revenue_lakh".
    pub scale: Option<f64>,
    pub period: Option<f64>,
    /// The state or the deed that it names, and whether it names its opposite: "unverified".
    pub quality: Option<(Term, bool)>,
    pub standing: Option<Standing>,
    /// It holds the date of writing.
    pub is_clock: bool,
    /// It holds the name of a person, a pet or a business.
    pub is_name: bool,
    /// The month that it is named after.
    pub month: Option<i8>,
}

impl Field {
    /// Adds the name's terms to `terms`. Also tells whether the name holds a figure or a date, as "lapsed_180d" does.
    pub fn named(name: &str, terms: &mut Vec<Term>) -> (Self, bool) {
        NAMES.with_borrow_mut(|names| {
            if names.len() >= MOST_NAMES {
                names.clear();
            }
            let (field, own, holds_values) = names.entry(xxh3_64(name.as_bytes())).or_insert_with(|| {
                let (split, mut reading, mut own) = (split_camel_case(name), Reading::default(), Vec::new());
                reading.read_words(split.as_deref().unwrap_or(name));
                let is_value = |token: &Token| {
                    token.shape != Shape::Word || matches!(token.role, Role::Month(_) | Role::Weekday(_))
                };
                let is_name = name.contains("name") || NAMED.contains(&name);
                (Self { is_name, ..Self::read(&reading, &mut own) }, own, reading.tokens.iter().any(is_value))
            });
            let start = terms.len();
            terms.extend_from_slice(own);
            (Self { terms: start..terms.len(), ..field.clone() }, *holds_values)
        })
    }

    fn read(reading: &Reading, terms: &mut Vec<Term>) -> Self {
        let mut field = Self { hash: xxh3_64(reading.text.as_bytes()), marks: reading.marks, ..Self::default() };
        for (at, token) in reading.tokens.iter().enumerate() {
            terms.extend(token.term);
            field.metrics |= token.metrics;
            let count = match reading.before(at).map(|before| before.shape) {
                Some(Shape::Number { value, .. }) => Some(value),
                _ => None,
            };
            match token.role {
                Role::Unit(Unit::Time, size) if count.is_some() || token.has(SINGULAR) => {
                    field.period = Some(size * count.unwrap_or(1.0));
                }
                // "min_order" is a minimum.
                Role::Unit(Unit::Time, _) if at == 0 && reading.word(0) == "min" => {}
                // "price_per_kg" is no weight.
                Role::Unit(Unit::Mass | Unit::Volume | Unit::Length, _)
                    if reading.word(at.wrapping_sub(1)) == "per" => {}
                Role::Unit(unit, size) if count.is_none() && !token.has(AMBIGUOUS) => field.unit = Some((unit, size)),
                Role::Period(days) => field.period = Some(days),
                Role::Month(month) => field.month = Some(month),
                Role::Scale(scale) => field.scale = Some(scale),
                _ => {}
            }
            if let Some(term) = token.term.filter(|_| token.has(STATE | DEED)) {
                field.quality = Some((term, token.has(OPPOSITE) != reading.marks.has(NOT)));
            }
        }
        if ["from", "was"].contains(&reading.word(0)) {
            field.marks |= PRIOR;
        }
        terms.truncate(LONGEST_NAME);
        field.is_clock = reading.tokens.len() == 1 && field.marks.has(CLOCK_KEY);
        let is_over = field.quality == Some((ACTIVE, true)) || field.marks.has(PRIOR) || reading.word(0) == "past";
        field.standing = match field.marks.has(OFFER_KEY) {
            _ if field.marks.has(IDEA_KEY) => Some(Standing::Idea),
            true if is_over => Some(Standing::Ended),
            _ => None,
        };
        field
    }
}

/// "dueDate" as "due_Date", or `None` when the name is not in camel case.
fn split_camel_case(name: &str) -> Option<String> {
    let hump = |pair: &[u8]| matches!(pair, [b'a'..=b'z', b'A'..=b'Z' | b'0'..=b'9']);
    name.as_bytes().windows(2).any(hump).then(|| {
        let mut split = String::new();
        for letter in name.chars() {
            if split.ends_with(|last: char| last.is_ascii_lowercase())
                && (letter.is_ascii_uppercase() || letter.is_ascii_digit())
            {
                split.push('_');
            }
            split.push(letter);
        }
        split
    })
}

/// Fields that the machinery adds, which say nothing to a reader. A context's history is read with the conversation.
pub fn is_bookkeeping(name: &str, value: &Json, is_envelope: bool, is_context: bool) -> bool {
    let internal_id = (name == "id" || name.ends_with("_id")) && value.as_str().is_some_and(|id| id.contains('_'));
    internal_id
        || (is_envelope && name == "expires_at")
        || (is_context && name == "conversation_history")
        || ["suppression_key", "urgency", "vocab_taboo", "taboos", "tone_examples", "salutation_examples"]
            .contains(&name)
}

/// The parts of a merchant's or a category's record that are not for customers.
pub fn is_private(name: &str) -> bool {
    ["performance", "customer_aggregate", "subscription", "signals", "peer_stats", "conversation_history"]
        .contains(&name)
}
