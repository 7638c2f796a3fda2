//! The shipped binary, used as its callers use it. One module for each behaviour.
#![expect(clippy::unwrap_used, clippy::panic, reason = "a test's helpers fail the test")]

mod access;
mod commands;
mod console;
mod contexts;
mod conversations;
mod durability;
mod evaluation;
mod experiments;
mod harness;
mod honeypot;
mod model;
mod parts;
mod redis;
mod replies;
mod start;
mod stores;
mod telemetry;
mod ticks;
mod train;
mod webdriver;
mod whatsapp;
mod worlds;
