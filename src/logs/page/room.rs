//! How much a page can hold.

use std::fmt;

use crate::read::Dump;

/// A picture of this many nodes takes up to 10 s and 1 GB to lay out, and seconds to open.
const MAX_DAG_NODES: usize = 100_000;
/// Counted with the lines of rewrites. The page is then up to 200 MB.
const MAX_NODES: usize = 10_000_000;

/// A [`Page`](crate::Page) has no room for a block: it draws at most 100,000 nodes in a DAG, and
/// 10,000,000 in all.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct PageFull;

impl fmt::Display for PageFull {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "too large for one page, which draws at most {MAX_DAG_NODES} nodes in a DAG and {MAX_NODES} in all"
        )
    }
}

impl std::error::Error for PageFull {}

/// What a page has used of its room.
#[derive(Clone, Default)]
pub(super) struct Room {
    nodes: usize,
}

impl Room {
    /// Takes the room for a block, or none.
    pub(super) fn take(&mut self, dumps: &[Dump]) -> Result<(), PageFull> {
        let mut nodes = self.nodes;
        for (at, dump) in dumps.iter().enumerate() {
            let drawn = if at > 0 && dump.is_unchanged() { 0 } else { node_count(dump) };
            nodes += drawn + dump.events.len();
            if drawn > MAX_DAG_NODES || nodes > MAX_NODES {
                return Err(PageFull);
            }
        }
        self.nodes = nodes;
        Ok(())
    }
}

/// A dump is parsed only if it may be too large, since each node takes some of its text. An excerpt
/// can have the header of a larger dump.
fn node_count(dump: &Dump) -> usize {
    match dump.byte_count() {
        bytes @ ..=MAX_DAG_NODES => dump.node_count().min(bytes as u64) as usize,
        _ if dump.line_numbers().nth(MAX_DAG_NODES).is_some() => MAX_DAG_NODES + 1,
        _ => dump.dag().node_count(),
    }
}
