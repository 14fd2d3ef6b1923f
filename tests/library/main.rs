//! Tests of the library, through its public API. They pass in the debug and the release profile.
#![allow(clippy::unwrap_used, clippy::missing_assert_message)]
// Some helpers serve only the tests of a feature.
#![cfg_attr(not(feature = "logs"), allow(dead_code, unused_imports, unused_macros))]

#[macro_use]
#[path = "../support/mod.rs"]
mod support;

mod build;
mod cse;
mod payloads;
mod print;

#[cfg(feature = "read")]
mod bad_input;
#[cfg(feature = "read")]
mod canonical;
#[cfg(feature = "read")]
mod damage;
#[cfg(feature = "read")]
mod diff;
#[cfg(feature = "logs")]
mod mutation;
#[cfg(feature = "read")]
mod names;
#[cfg(feature = "read")]
mod random;
#[cfg(feature = "read")]
mod read;
#[cfg(feature = "read")]
mod rewrite;
#[cfg(feature = "read")]
mod stored;
#[cfg(feature = "read")]
mod verify;
#[cfg(feature = "read")]
mod versions;

#[cfg(all(feature = "read", feature = "rules"))]
mod combine;
#[cfg(all(feature = "read", feature = "rules"))]
mod llvm_rules;

#[cfg(feature = "logs")]
mod backend;
#[cfg(feature = "logs")]
mod behavior;
#[cfg(feature = "logs")]
mod combine_model;
#[cfg(feature = "logs")]
mod control_flow;
#[cfg(feature = "read")]
mod debugging;
#[cfg(feature = "logs")]
mod draw;
#[cfg(feature = "logs")]
mod driver;
#[cfg(feature = "logs")]
mod embedding;
#[cfg(feature = "logs")]
mod eval;
#[cfg(feature = "logs")]
mod explain;
#[cfg(feature = "logs")]
mod memory;
#[cfg(feature = "logs")]
mod mirror;
#[cfg(feature = "logs")]
mod mirrored_ir;
#[cfg(feature = "logs")]
mod model;
#[cfg(feature = "logs")]
mod proofs;
#[cfg(feature = "logs")]
mod rule_proofs;
#[cfg(feature = "logs")]
mod templates;
#[cfg(feature = "logs")]
mod trace;
#[cfg(feature = "logs")]
mod trace_rules;

use proptest::test_runner::{Config, RngSeed};
use selection_dag::{Dag, Dialect, Ids, Label, Printer, Value};
#[cfg(feature = "read")]
use selection_dag::{Dump, Reader};

#[cfg(feature = "read")]
fn parse(text: &str) -> Dag {
    text.parse().unwrap_or_else(|error| panic!("{error} in:\n{text}"))
}

#[cfg(feature = "read")]
fn read(text: impl AsRef<[u8]>) -> Vec<Dump> {
    Reader::new(text.as_ref()).with_events().map(Result::unwrap).collect()
}

/// The first result of `t<number>`.
fn t(dag: &Dag, number: u64) -> Value {
    dag.find(Label::Number(number)).unwrap().value(0)
}

fn modern(printer: Printer<'_>) -> Printer<'_> {
    printer.dialect(Dialect::Llvm22).ids(Ids::Persistent)
}

fn seeded() -> Config {
    Config {
        rng_seed: RngSeed::Fixed(0x5da6),
        failure_persistence: None,
        ..Config::with_cases(400)
    }
}
