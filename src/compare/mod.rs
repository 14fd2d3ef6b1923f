//! Comparing DAGs: `diff` pairs nodes and logs, `history` follows nodes through a log, `owners` links
//! them where the log does not, `behavior` compares what two DAGs compute, and `blame` finds the
//! rewrite that changed that.

#[cfg(feature = "eval")]
mod behavior;
#[cfg(feature = "eval")]
mod blame;
mod diff;
mod history;
mod owners;

#[cfg(feature = "eval")]
pub use behavior::{Comparison, Mismatch, Verdict};
#[cfg(feature = "eval")]
pub use blame::{Culprit, PhaseCheck};
pub use diff::{Change, Diff, DiffOptions, Pair};
pub use history::{History, RewriteCycle, Step, StepKind, Trace};

#[cfg(feature = "eval")]
pub(crate) use blame::{NodeValues, WitnessValues};
pub(crate) use history::{Lineage, LoggedIndex, Position, Within};
