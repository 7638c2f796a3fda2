//! A small linear text classifier for intents, scams and languages.
