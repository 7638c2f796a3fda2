//! A small linear text classifier, shared by intents, scams and languages.
//!
//! [`Features`] hashes a text, [`train`] fits a calibrated model to labelled features, and [`Model`] reads the
//! resulting file in place, so a model from `include_bytes!` costs nothing at start.

pub mod corpus;
mod features;
pub mod language;
mod model;
mod training;

pub use features::Features;
pub use model::{Model, Prediction};
pub use training::{Example, Options, Trained, train};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("the model file is damaged or of another format; rebuild it with `vera train`")]
    BadModel,
    #[error("training needs between 2 and {most} labels, and the examples have {0}", most = model::MAX_LABELS)]
    Labels(usize),
    #[error("{}: {cause}", path.display())]
    Corpus { path: std::path::PathBuf, cause: std::io::Error },
}
