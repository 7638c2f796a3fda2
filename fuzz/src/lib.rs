//! Fuzz targets. Each takes any text, and panics if a parser does or if what it read breaks a rule.
#![expect(clippy::unwrap_used, reason = "a panic is how a target reports a fault")]

mod conversation;
mod parsers;
mod seeds;

use std::{env, fs, path::PathBuf};

struct Target {
    name: &'static str,
    run: fn(&str),
    seeds: fn() -> Vec<String>,
}

const TARGETS: [Target; 6] = [
    Target { name: "claims", run: parsers::claims, seeds: seeds::claims },
    Target { name: "values", run: parsers::values, seeds: seeds::values },
    Target { name: "identifiers", run: parsers::identifiers, seeds: seeds::scams },
    Target { name: "webhooks", run: parsers::webhooks, seeds: seeds::webhooks },
    Target { name: "openers", run: conversation::openers, seeds: seeds::triggers },
    Target { name: "replies", run: conversation::replies, seeds: seeds::replies },
];

/// Gives the target named in `FUZZ_TARGET`, having written its seeds to the folder `FUZZ_CORPUS`.
pub fn prepare() -> fn(&str) {
    let (name, corpus) = (env::var("FUZZ_TARGET").unwrap(), PathBuf::from(env::var_os("FUZZ_CORPUS").unwrap()));
    let target = TARGETS.iter().find(|target| target.name == name).ok_or("no such target").unwrap();
    let seeds = (target.seeds)();
    for (index, seed) in seeds.iter().enumerate() {
        fs::write(corpus.join(format!("seed-{index}")), seed).unwrap();
    }
    // Loads the models, which would otherwise count against the first input's time.
    (target.run)(&seeds[0]);
    target.run
}

#[test]
fn every_target_holds_on_its_seeds() {
    for target in TARGETS {
        let seeds = (target.seeds)();
        assert!(!seeds.is_empty(), "{} has no seeds", target.name);
        seeds.iter().take(50).for_each(|seed| (target.run)(seed));
    }
}
