#![doc = include_str!("front.md")]
//!
#![cfg_attr(all(feature = "rules", feature = "read"), doc = include_str!("../docs/embedding.md"))]
#![cfg_attr(not(any(feature = "std", test)), no_std)]
#![cfg_attr(docsrs, feature(doc_cfg))]
// A layer has helpers for the layers above it, and its documentation links to those.
#![cfg_attr(
    not(feature = "logs"),
    allow(dead_code, unused_imports, rustdoc::broken_intra_doc_links)
)]

extern crate alloc;

// The documentation lists the methods of `Dag` in the order of these modules.
mod dag;
mod ir;
mod mirror;
mod print;
mod verify;

#[cfg(feature = "rules")]
mod rules;

#[cfg(feature = "read")]
mod diff;
#[cfg(feature = "read")]
mod read;

#[cfg(feature = "draw")]
mod draw;

#[cfg(feature = "eval")]
mod eval;

#[cfg(feature = "logs")]
mod logs;

pub use dag::{
    Dag, Direction, Edit, HandleError, Node, NodeId, NodeSpec, RewriteError, Update, Use, Value,
    graph,
};
pub use ir::{
    AtomicOrdering, CondCode, Dialect, Endian, Extension, Flags, Float, Ids, Indexing, Int, Label,
    Layout, Location, MemOperand, Opcode, ParseLabelError, ParseTypeError, Payload, Phase,
    Register, Symbol, Title, ValueType,
};
pub use mirror::{MirrorError, MirrorNode};
/// The version of petgraph whose traits [`graph::Graph`] implements.
pub use petgraph;
pub use print::Printer;
pub use verify::{Fault, FaultKind, Faults};

#[cfg(feature = "std")]
pub use print::{DumpOnPanic, PhaseLog};

#[cfg(feature = "rules")]
pub use rules::{
    ByteProviders, ByteSource, Captures, CombineError, CombineReport, Combiner, LoadCombine,
    ParsePatternError, Pattern, Pipeline, Reason, Refusal, UnknownOpcode, WideLoad,
};

#[cfg(feature = "read")]
pub use {
    diff::{Change, Diff, DiffOptions, ExpectedDag, Pair},
    read::{Diagnostic, Dump, DumpKind, FailureKind, Omission, OmissionKind, ReadError, Reader},
};

#[cfg(feature = "draw")]
pub use draw::Drawing;

#[cfg(feature = "eval")]
pub use eval::{
    Comparison, Coverage, Datum, Evaluation, Evaluator, Harm, KnownBits, Mismatch, Obstacle,
    Operation, ProofReport, SettingError, Verdict,
};

#[cfg(feature = "logs")]
pub use logs::{
    Cause, Culprit, Description, Explainer, Explanation, Finding, FindingKind, FrontEnd, History,
    Page, PageFull, PhaseCheck, RewriteCycle, Step, StepKind, Trace,
};

/// Compiles and runs the README's code.
#[cfg(all(doctest, feature = "logs"))]
#[doc = include_str!("../README.md")]
struct Readme;
