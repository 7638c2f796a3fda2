//! The exact rules for leaving and rejoining. They need no model, so they hold while every other part is down.

use crate::text;

/// Whether the message plainly asks for no more messages.
pub fn is_opt_out(message: &str) -> bool {
    is_only(message, &["stop", "unsubscribe"])
}

/// Whether the message is the keyword that undoes an opt-out.
pub fn is_opt_in(message: &str) -> bool {
    is_only(message, &["start", "unstop"])
}

fn is_only(message: &str, keywords: &[&str]) -> bool {
    let folded = text::fold(message);
    let mut words = text::words(&folded).peekable();
    words.peek().is_some() && words.all(|word| keywords.contains(&word))
}
