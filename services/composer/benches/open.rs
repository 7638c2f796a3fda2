//! The time to write one opener, with the contexts already parsed.

use divan::Bencher;
use std::sync::Arc;

use serde_json::Value;
use vera_composer::{Composer, Settings, open};
use vera_domain::{Situation, dates};
use vera_proto::{Case, Recipient};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const WORLD: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../cli/demo/world.json");

fn main() {
    divan::main();
}

fn scenes() -> Option<Vec<(Situation, Case)>> {
    let world: Value = serde_json::from_str(&std::fs::read_to_string(WORLD).ok()?).ok()?;
    let find = |list: &str, field: &str, id: &Value| {
        world[list].as_array().into_iter().flatten().find(|item| item[field] == *id).cloned().unwrap_or_default()
    };
    let scene = |trigger: &Value| {
        let merchant = find("merchants", "merchant_id", &trigger["merchant_id"]);
        let situation = Situation {
            now: dates::parse_instant("2026-04-26T10:30:00Z")?,
            replay: false,
            category: Arc::new(find("categories", "slug", &merchant["category_slug"]).into()),
            customer: Arc::new(find("customers", "customer_id", &trigger["customer_id"]).into()),
            merchant: Arc::new(merchant.into()),
            trigger: Arc::new(trigger.clone().into()),
        };
        let customer_id = trigger["customer_id"].as_str().unwrap_or_default().into();
        Some((
            situation,
            Case { recipient: Some(Recipient { customer_id, ..Recipient::default() }), ..Case::default() },
        ))
    };
    world["triggers"].as_array()?.iter().map(scene).collect()
}

/// The mean over the demo world's triggers.
#[divan::bench(sample_size = 1400)]
fn opener(bencher: Bencher) {
    let (Some(scenes), Ok(composer)) = (scenes(), Composer::new(&Settings::default())) else { return };
    let mut scenes = scenes.iter().cycle();
    bencher.bench_local(|| {
        scenes.next().map(|(situation, case)| open::open(composer.library(case), situation, case, false))
    });
}

#[divan::bench(sample_count = 10)]
fn start() -> bool {
    Composer::new(&Settings::default()).is_ok()
}
