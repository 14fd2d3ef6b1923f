//! Tracing many nodes of one block.

use super::tracer::Tracer;
use super::{History, LoggedIndex, Trace};

impl History {
    /// Gives what [`trace`](Self::trace) does, without going through the whole block for each node.
    pub(crate) fn tracer(&self) -> impl FnMut(LoggedIndex) -> Option<Trace> {
        let mut tracer = Tracer::new(self.whole_dumps(), self.lineage());
        move |node| tracer.trace(node)
    }
}
