//! How much a page can hold.

use std::fmt;

use crate::read::Dump;

/// A picture of this many nodes takes up to 10 s and 1 GB to lay out, and seconds to open.
const MAX_DAG_NODES: usize = 100_000;
/// Lines of dumps and of rewrites. The page is then up to 300 MB, which a browser still opens.
const MAX_LINES: usize = 10_000_000;

/// A [`Page`](crate::Page) has no room for a block: it draws at most 100,000 nodes in a DAG, and
/// 10,000,000 in all.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct PageFull;

impl fmt::Display for PageFull {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "too large for one page, which draws at most {MAX_DAG_NODES} nodes in a DAG and {MAX_LINES} in all"
        )
    }
}

impl std::error::Error for PageFull {}

/// What a page has used of its room.
#[derive(Clone, Default)]
pub(super) struct Room {
    lines: usize,
}

impl Room {
    /// Takes the room for a block, or none. It parses only dumps that may be too large.
    pub(super) fn take(&mut self, dumps: &[Dump]) -> Result<(), PageFull> {
        let mut lines = self.lines;
        for (at, dump) in dumps.iter().enumerate() {
            let drawn = if at > 0 && dump.is_unchanged() { 0 } else { dump.line_numbers().count() };
            lines += drawn + dump.events.len();
            // A line can name any number of nodes, but each takes some of its text.
            let is_too_large = drawn > MAX_DAG_NODES
                || dump.byte_count() > MAX_DAG_NODES && dump.dag().node_count() > MAX_DAG_NODES;
            if is_too_large || lines > MAX_LINES {
                return Err(PageFull);
            }
        }
        self.lines = lines;
        Ok(())
    }
}
