//! A conversation as data for a prompt.

use serde_json::{Value, json};
use vera_proto::Case;

use crate::mask;

/// Bounds what one inbound message can add to the cost of a call.
const LINE_CHARS: usize = 1200;

/// The latest lines, ending on the message that is being answered.
pub fn transcript(case: &Case) -> Value {
    let lines = case.thread.iter().flat_map(|thread| &thread.recent).map(|line| (line.from_recipient, &line.text));
    let lines = lines.chain(case.inbound.iter().map(|inbound| (true, &inbound.text)));
    lines.map(|(theirs, text)| transcript_line(theirs, text)).collect()
}

pub fn transcript_line(theirs: bool, text: &str) -> Value {
    // Masked before it is cut, or the first half of a number would get through.
    let text: String = mask::text(text).chars().take(LINE_CHARS).collect();
    json!({if theirs { "they_wrote" } else { "we_wrote" }: text})
}
