//! What follows from a whole log.
//!
//! `history` follows nodes from dump to dump, and `origins` links them where the log does not. `blame`
//! finds the rewrite that changed what a block computes, `explain` reads a failure, and `page` shows it all.

mod blame;
mod explain;
mod history;
mod origins;
mod page;

pub use blame::{Culprit, PhaseCheck};
pub use explain::{Cause, Description, Explainer, Explanation, Finding, FindingKind, FrontEnd};
pub use history::{History, RewriteCycle, Step, StepKind, Trace};
pub use page::{Page, PageFull};

use blame::{NodeValues, WitnessValues};
use history::{Lineage, LoggedIndex, Position, Within};
