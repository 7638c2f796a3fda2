//! The judge harness and offline evaluation. Both reach a bot over HTTP only.

pub mod bot;
pub mod world;
