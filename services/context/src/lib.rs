//! Vera's context service: what is known, and who may be messaged now.
