//! Telling whose a handle is. A slot map resolves another map's key without complaint.

use alloc::vec::Vec;
use core::sync::atomic::{AtomicU32, Ordering};

/// The number that a DAG stamps on the handles of its nodes.
pub(super) struct Stamps {
    own: u32,
    /// The first id that was created under `own`. Earlier ones came with a clone.
    own_from: u32,
    /// The DAGs that this one descends from, the first one first.
    ancestors: Vec<Ancestor>,
    before_clear: Option<u32>,
}

#[derive(Clone)]
struct Ancestor {
    stamp: u32,
    /// One more than the last id that it created.
    end: u32,
}

/// The crate's only shared state. No output but the base of printed addresses depends on it.
fn new_stamp() -> u32 {
    static NEXT: AtomicU32 = AtomicU32::new(0);
    NEXT.fetch_add(1, Ordering::Relaxed)
}

impl Stamps {
    pub(super) fn new() -> Self {
        Self { own: new_stamp(), own_from: 0, ancestors: Vec::new(), before_clear: None }
    }

    pub(super) fn clear(&mut self) {
        *self = Self { before_clear: Some(self.own), ..Self::new() };
    }

    /// A clone takes a new stamp, so that the nodes each side creates later are not confused.
    pub(super) fn for_clone(&self, next_id: u32) -> Self {
        let mut ancestors = self.ancestors.clone();
        if next_id > self.own_from {
            ancestors.push(Ancestor { stamp: self.own, end: next_id });
        }
        Self { own: new_stamp(), own_from: next_id, ancestors, ..*self }
    }

    /// The stamp of the node with this persistent id.
    pub(super) fn of(&self, id: u32) -> u32 {
        if id >= self.own_from { self.own } else { self.of_ancestor(id) }
    }

    /// Whether the node with this persistent id has this stamp.
    pub(super) fn gave(&self, stamp: u32, id: u32) -> bool {
        // No handle has the DAG's own stamp on an id that came with a clone.
        stamp == self.own || id < self.own_from && stamp == self.of_ancestor(id)
    }

    #[cold]
    fn of_ancestor(&self, id: u32) -> u32 {
        self.ancestors[self.ancestors.partition_point(|ancestor| ancestor.end <= id)].stamp
    }

    pub(super) fn is_from_before_clear(&self, stamp: u32) -> bool {
        self.before_clear == Some(stamp)
    }
}
