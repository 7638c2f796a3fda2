//! What a word can signal. `language/lexicon.txt` gives words their marks, by these names in lower case.

use std::ops::{BitOr, BitOrAssign};

/// A set of marks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Marks(u128);

impl Marks {
    /// Whether any of these marks is in the set.
    pub fn has(self, any: Self) -> bool {
        self.0 & any.0 != 0
    }

    pub fn only(self, kept: Self) -> Self {
        Self(self.0 & kept.0)
    }

    /// 1 for up, -1 for down, and 0 for neither or both.
    pub fn direction(self) -> i8 {
        i8::from(self.has(UP)) - i8::from(self.has(DOWN))
    }
}

impl BitOr for Marks {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitOrAssign for Marks {
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}

macro_rules! marks {
    ($($(#[$doc:meta])* $name:ident),* $(,)?) => {
        #[expect(non_camel_case_types, clippy::upper_case_acronyms, reason = "numbers the constants of the same names")]
        enum Bit { $($name),* }

        $($(#[$doc])* pub const $name: Marks = Marks(1 << Bit::$name as u32);)*

        impl Marks {
            pub fn named(name: &str) -> Option<Self> {
                let all = [$((stringify!($name), $name)),*];
                all.into_iter().find(|(own, _)| own.eq_ignore_ascii_case(name)).map(|(_, mark)| mark)
            }
        }
    };
}

marks! {
    /// Listed only so that it is neither a subject nor a name.
    FILLER,
    /// Hindi in Roman script.
    HINDI,
    /// Plays its role only where its neighbours confirm it: "may", "do", "kal".
    AMBIGUOUS,

    // Around a figure.
    ABOUT, OVER, UNDER, OVER_AFTER, UNDER_AFTER, OUT_OF, AMONG, ORDINAL, PER, FREE,
    /// A unit of time that can also name a period: "week", not "weeks".
    SINGULAR,

    // Around a date.
    DAYPART, OCLOCK, RANGE, EITHER, AGO, AHEAD, EVENT,
    /// May stand between the parts of one date.
    GLUE,

    // Direction and comparison.
    UP, DOWN, THAN, THAN_AFTER, PRIOR, PAST, TOTAL, REACHED,
    /// Before even the "last": "previous".
    EARLIER,
    /// A direction only beside a figure or a comparison: "more", "drop".
    WEAK,
    /// Hints that a figure is a difference.
    GAP,

    // Whose figure, and of what.
    OWN, SPEAKER, PEER, RIVAL,
    /// Other businesses.
    OTHERS, AVERAGE, PEOPLE, METRIC,
    /// A metric that is counted over a period.
    FLOW,

    // In the name of a field.
    MONEY_KEY, SHARE_KEY, CHANGE_KEY, COUNT_KEY, IDEA_KEY, OFFER_KEY, CLOCK_KEY,
    /// May be money or a count.
    OPEN_KEY,

    // States.
    BE, STATE, OPPOSITE, OPINION, REVIVE, AWAITING, BUNDLE,
    /// A state specific enough to be matched without its subject.
    SOLE,

    // Work.
    TASK, DID, HAPPENED, FINISHED, AUXILIARY, PASSIVE,
    /// Work that writing the message itself does: "drafted", "noted".
    HARMLESS, EFFORT, DRAFT,
    /// A task in the past tense.
    DEED,
    /// Something that we write, and so may count as we like.
    WORK,

    // Mood and structure.
    NOT, SUGGEST, REPLY, SAY, WARNING, EMERGENCY, HOW_MUCH, WHEN, ABBREVIATION,
    /// Conditional, future or imperative: not a statement of how things are.
    IF,
    /// We offer to do something.
    VOLUNTEER,
    /// Numbers an item: "step 2".
    LABEL,
    /// Starts a new clause.
    JOINT,

    // Names.
    NAME, TITLE, GREETING, HONORIFIC, BUSINESS, REPORTS, SOURCE_BEFORE, SOURCE_AFTER,
}
