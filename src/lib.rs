#![doc = include_str!("front.md")]
#![cfg_attr(feature = "eval", doc = include_str!("eval/front.md"))]
//!
#![doc = include_str!("../docs/embedding.md")]

// The documentation lists the methods of `Dag` in the order of these modules.
mod dag;
mod mirror;
mod phase_log;
mod print;

mod draw;
mod verify;

mod compare;
mod find;

mod canonical;
mod combine;
#[cfg(feature = "eval")]
mod eval;
mod explain;
mod ir;
mod read;
mod sort;

pub use combine::{
    ByteProviders, ByteSource, CombineError, CombineReport, Combiner, Endian, LoadCombine, Reason,
    Refusal, WideLoad,
};
pub use compare::{Change, Diff, DiffOptions, History, Pair, RewriteCycle, Step, StepKind, Trace};
#[cfg(feature = "eval")]
pub use compare::{Comparison, Culprit, Mismatch, PhaseCheck, Verdict};
pub use dag::{
    Dag, Direction, Edit, HandleError, Node, NodeId, NodeSpec, RewriteError, Update, Use, Value,
    graph,
};
pub use draw::{Drawing, Page, PageFull};
#[cfg(feature = "eval")]
pub use eval::{Datum, Evaluation, Evaluator, Operation, SettingError};
pub use explain::{Cause, Explainer, Explanation, Finding, FindingKind, FrontEnd};
pub use find::{Captures, ParsePatternError, Pattern, UnknownOpcode};
pub use ir::{
    AtomicOrdering, CondCode, Dialect, Extension, Flags, Float, Ids, Indexing, Int, Label, Layout,
    Location, MemOperand, Opcode, ParseLabelError, ParseTypeError, Payload, Phase, Register,
    Symbol, Title, ValueType,
};
pub use mirror::{MirrorError, MirrorNode};
/// The version of petgraph whose traits [`graph::Graph`] implements.
pub use petgraph;
pub use phase_log::PhaseLog;
pub use print::{DumpOnPanic, Printer};
pub use read::{Diagnostic, Dump, DumpKind, Failure, FailureKind, ReadError, Reader};
pub use verify::{Fault, FaultKind, Faults};

/// Compiles and runs the README's code.
#[cfg(all(doctest, feature = "eval"))]
#[doc = include_str!("../README.md")]
struct Readme;
