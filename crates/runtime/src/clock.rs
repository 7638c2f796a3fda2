//! The machine's clock, for background work and storage stamps. Decisions use the request's clock instead.

use jiff::Timestamp;

#[expect(clippy::disallowed_methods, reason = "the one place that reads the wall clock")]
pub fn now() -> Timestamp {
    Timestamp::now()
}
