//! What a node says besides its content: flags, divergence, order and location.
//!
//! None of it takes part in CSE, so all of it can be set at any time.

use super::{Bits, Dag, Index, NodeId, pool_index};
use crate::ir::{Flags, Location};

/// A stretch of [`NoteTable`]'s text.
#[derive(Clone, Copy, Default)]
pub(crate) struct Span {
    start: u32,
    end: u32,
}

impl Span {
    #[inline]
    pub(crate) fn is_empty(self) -> bool {
        self.start == self.end
    }
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Notes {
    /// `[ORD=n]`; 0 is unset.
    pub(crate) ir_order: u32,
    /// `[ID=n]`, which LLVM's passes use as scratch space.
    pub(crate) scratch_id: Option<i32>,
    pub(crate) location: Span,
    /// All the flags as they were read, if some are unknown or in another order than ours.
    pub(crate) spelled_flags: Span,
    /// Debug values and whatever else verbose text adds.
    pub(crate) remarks: Span,
}

/// Grows only as far as the last node with a note, so that a DAG without any pays nothing.
#[derive(Clone, Default)]
pub(crate) struct NoteTable {
    by_node: Vec<Notes>,
    text: String,
}

impl NoteTable {
    pub(super) fn clear(&mut self) {
        self.by_node.clear();
        self.text.clear();
    }

    pub(crate) fn reserve(&mut self, nodes: usize, text: usize) {
        self.by_node.reserve(nodes);
        self.text.reserve(text);
    }

    #[inline]
    pub(crate) fn get(&self, index: Index) -> Option<&Notes> {
        self.by_node.get(index as usize)
    }

    #[inline]
    pub(crate) fn get_mut(&mut self, index: Index) -> &mut Notes {
        if self.by_node.len() <= index as usize {
            self.by_node.resize(index as usize + 1, Notes::default());
        }
        &mut self.by_node[index as usize]
    }

    #[inline]
    pub(crate) fn store(&mut self, text: &str) -> Span {
        let start = pool_index(self.text.len());
        self.text.push_str(text);
        Span { start, end: pool_index(self.text.len()) }
    }

    #[inline]
    pub(crate) fn text(&self, span: Span) -> &str {
        &self.text[span.start as usize..span.end as usize]
    }
}

impl Dag {
    /// Replaces a node's flags, for all who share the node. To add a promise that only one request
    /// can make, build the node [`with_flags`](crate::NodeSpec::with_flags) instead.
    #[track_caller]
    pub fn set_flags(&mut self, node: impl Into<NodeId>, flags: Flags) {
        self.store_flags(self.expect(node.into()), flags);
    }

    pub(super) fn store_flags(&mut self, index: Index, flags: Flags) {
        self.arena[index].flags = flags.pack();
        if self.notes.get(index).is_some() {
            self.notes.get_mut(index).spelled_flags = Span::default();
        }
    }

    /// Says whether a node's value can differ between the lanes of a GPU.
    ///
    /// A new node starts out divergent if an operand other than a chain is. Rewrites leave the
    /// mark as it is.
    #[track_caller]
    pub fn set_divergent(&mut self, node: impl Into<NodeId>, divergent: bool) {
        let index = self.expect(node.into());
        self.arena[index].set(Bits::DIVERGENT, divergent);
        self.has_divergence |= divergent;
    }

    /// Sets the position of the IR instruction that a node came from. 0 means unknown.
    #[track_caller]
    pub fn set_ir_order(&mut self, node: impl Into<NodeId>, order: u32) {
        self.notes.get_mut(self.expect(node.into())).ir_order = order;
    }

    /// Sets a node's source location.
    #[track_caller]
    pub fn set_location(&mut self, node: impl Into<NodeId>, location: &Location) {
        let index = self.expect(node.into());
        self.notes.get_mut(index).location = self.notes.store(&location.to_string());
    }

    /// Gives `to` the IR order and location of `from`, as a rewrite should for the nodes it makes.
    #[track_caller]
    pub fn copy_origin(&mut self, from: impl Into<NodeId>, to: impl Into<NodeId>) {
        let (from, to) = (self.expect(from.into()), self.expect(to.into()));
        if let Some(&Notes { ir_order, location, .. }) = self.notes.get(from) {
            let notes = self.notes.get_mut(to);
            (notes.ir_order, notes.location) = (ir_order, location);
        }
    }
}
