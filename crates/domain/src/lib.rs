//! Vera's contexts, consent rules, and text, number and date handling. Nothing here does I/O or reads a clock.

pub mod consent;
pub mod contexts;
pub mod dates;
pub mod emergency;
pub mod json;
mod loose;
pub mod numbers;
pub mod opt_out;
pub mod payload;
pub mod phone;
pub mod phrases;
pub mod text;

pub use contexts::{Category, Customer, Merchant, Situation, Trigger};
pub use json::Json;
pub use loose::Loose;
