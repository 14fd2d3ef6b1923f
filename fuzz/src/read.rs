//! `cargo +nightly fuzz run read fuzz/corpus tests/fixtures/pasted tests/fixtures/logs`
#![no_main]

mod exercise;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    exercise::exercise(input);
});
