//! Tests of the library, through its public API. They pass in the debug and the release profile.
#![allow(clippy::unwrap_used, clippy::missing_assert_message)]

#[macro_use]
#[path = "../support/mod.rs"]
mod support;

#[cfg(feature = "eval")]
mod backend;
mod bad_input;
#[cfg(feature = "eval")]
mod behavior;
mod build;
mod canonical;
mod combine;
#[cfg(feature = "eval")]
mod combine_model;
mod cse;
mod damage;
mod diff;
mod draw;
mod driver;
mod embedding;
#[cfg(feature = "eval")]
mod eval;
mod explain;
mod llvm_rules;
mod mirror;
mod mirrored_ir;
mod mutation;
mod names;
mod payloads;
mod print;
mod random;
mod read;
mod rewrite;
mod stored;
mod trace;
mod trace_rules;
mod verify;
mod versions;

use selection_dag::{Dag, Dialect, Dump, Ids, Label, Printer, Reader, Value};

fn parse(text: &str) -> Dag {
    text.parse().unwrap_or_else(|error| panic!("{error} in:\n{text}"))
}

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
