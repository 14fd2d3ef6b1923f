//! Matching and rewriting: patterns, templates, the driver that runs rules, and the load combine.

mod build;
mod combiner;
mod load_combine;
pub(crate) mod pattern;
mod pipeline;
mod select;
pub(crate) mod step;
pub(crate) mod template;

pub use combiner::{CombineError, Combiner};
pub use load_combine::{
    ByteProviders, ByteSource, CombineReport, LoadCombine, Reason, Refusal, WideLoad,
};
pub use pattern::{Captures, ParsePatternError, Pattern, UnknownOpcode};
pub use pipeline::Pipeline;
