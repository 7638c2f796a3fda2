//! The time to read one reply.

use divan::Bencher;
use vera_classifier::corpus;
use vera_composer::understanding::{MODEL, Reader, Setting};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const REPLIES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/held_out");

fn main() {
    divan::main();
}

/// The mean over the held-out replies, in every language.
#[divan::bench(sample_size = 1000)]
fn reply(bencher: Bencher) {
    let (Ok(lines), Ok(reader)) = (corpus::read(REPLIES.as_ref()), Reader::new(MODEL)) else { return };
    let mut lines = lines.iter().cycle();
    bencher.bench_local(|| lines.next().map(|line| reader.read(&line.text, Setting::default()).intent));
}

#[divan::bench(sample_count = 10)]
fn start() -> bool {
    Reader::new(MODEL).is_ok()
}
