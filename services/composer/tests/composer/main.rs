//! The composer, driven through its service.
#![expect(clippy::unwrap_used, clippy::expect_used, clippy::panic, reason = "a test's helpers fail the test")]

mod everyday_events;
mod openers;
mod properties;
mod replies;
mod scene;
mod unknown_kinds;
mod wording_files;
