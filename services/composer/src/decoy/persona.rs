//! The characters that answer scammers, each read from a file in `decoys/`.

use std::collections::HashMap;

use serde::Deserialize;
use vera_proto::{IdentifierKind, Language};

/// What a message is about. Of several, the one that is listed first gets the reaction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Topic {
    Instruction,
    Bot,
    /// They have just given a way to pay or reach them.
    Details,
    Secret,
    Personal,
    App,
    Threat,
    Link,
    Reward,
    Payment,
    Hurry,
    Other,
}

/// What a decoy asks for, most useful first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Detail {
    Upi,
    Account,
    Ifsc,
    Phone,
    Link,
}

impl Detail {
    pub const ALL: [Self; 5] = [Self::Upi, Self::Account, Self::Ifsc, Self::Phone, Self::Link];

    pub fn kind(self) -> IdentifierKind {
        match self {
            Self::Upi => IdentifierKind::UpiId,
            Self::Account => IdentifierKind::BankAccount,
            Self::Ifsc => IdentifierKind::IfscCode,
            Self::Phone => IdentifierKind::PhoneNumber,
            Self::Link => IdentifierKind::PhishingLink,
        }
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Persona {
    pub name: String,
    /// For a model that plays it.
    pub character: String,
    /// The types of scam that this character would fall for.
    pub answers: Vec<String>,
    en: Lines,
    hinglish: Lines,
    hi: Lines,
}

/// A reply is a reaction, then one line of any other sort.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Lines {
    pub react: HashMap<Topic, Vec<String>>,
    pub trust: Vec<String>,
    pub stall: Vec<String>,
    pub ask: HashMap<Detail, Vec<String>>,
    /// Says that what they gave did not work, to draw out a second one.
    pub another: HashMap<Detail, String>,
}

impl Persona {
    pub fn lines(&self, language: Language) -> &Lines {
        match language {
            Language::Hindi => &self.hi,
            Language::Hinglish => &self.hinglish,
            Language::English | Language::Unspecified => &self.en,
        }
    }
}
