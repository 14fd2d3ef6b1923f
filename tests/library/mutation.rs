//! A quick, seeded stand-in for the fuzzer.

use proptest::prelude::*;
use proptest::sample::Index;

use crate::seeded;
use crate::support::samples;

#[path = "../../fuzz/src/exercise.rs"]
mod exercise;

const TOKENS: [&str; 16] = [
    "\n",
    " ",
    ", ",
    ":",
    "t1",
    "t2",
    "0x",
    "<",
    ">",
    "'",
    "\"",
    "=",
    "\\n",
    "\u{e9}",
    "\x1b[",
    "99999999999",
];

#[test]
fn mutated_input_never_panics() {
    let seeds: Vec<_> = [samples("pasted"), samples("logs")].concat();
    let edits = prop::collection::vec((any::<Index>(), 0..20_usize, any::<Index>()), 1..8);
    let dags = std::cell::Cell::new(0);
    proptest!(ProptestConfig { cases: 2000, ..seeded() }, |(seed in any::<Index>(), edits in edits)| {
        let mut input: Vec<u8> = seed.get(&seeds).1.bytes().take(3000).collect();
        for (place, len, token) in edits {
            let start = place.index(input.len());
            input.splice(start..input.len().min(start + len / 2 * (len % 2)), token.get(&TOKENS).bytes());
        }
        dags.set(dags.get() + exercise::exercise(&input));
    });
    assert!(dags.get() > 1000, "most mutants should still hold a DAG");
}
