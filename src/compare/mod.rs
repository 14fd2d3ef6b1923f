//! Comparing DAGs: `diff` pairs nodes and logs, and `history` follows nodes through a log.

mod diff;
mod history;

pub use diff::{Change, Diff, DiffOptions, Pair};
pub use history::{History, RewriteCycle, Step, StepKind, Trace};

pub(crate) use history::{End, LifeIndex, Lineage, Link, LinkKind, Moment, Part, Sighting};
