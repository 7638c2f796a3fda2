#![no_main]

use std::sync::LazyLock;

static TARGET: LazyLock<fn(&str)> = LazyLock::new(vera_fuzz::prepare);

libfuzzer_sys::fuzz_target!(init: { LazyLock::force(&TARGET); }, |bytes: &[u8]| {
    TARGET(&String::from_utf8_lossy(bytes));
});
