//! What a node says besides its content: flags, divergence, order and location.
//!
//! None of it takes part in CSE, so all of it can be set at any time.

use alloc::string::{String, ToString};

use hashbrown::HashMap;

use super::data::Mark;
use super::index::narrow;
use super::{Dag, NodeId, NodeIndex, NodeTable};
use crate::ir::{Flags, Location};

/// A stretch of [`NoteTable`]'s text.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(super) struct Span {
    start: u32,
    end: u32,
}

impl Span {
    pub(super) fn is_empty(self) -> bool {
        self.start == self.end
    }
}

#[derive(Clone, Copy, Default)]
pub(super) struct Notes {
    /// `[ORD=n]`; 0 is unset.
    pub(super) ir_order: u32,
    pub(super) location: Span,
}

/// Grows only as far as the last node with a note, so that a DAG without any pays nothing.
#[derive(Clone, Default)]
pub(super) struct NoteTable {
    by_node: NodeTable<Notes>,
    text: String,
    /// How much of the text was in use when the rest was last dropped.
    text_in_use: usize,
    /// The location of new nodes.
    current: Span,
}

impl NoteTable {
    pub(super) fn clear(&mut self) {
        self.by_node.0.clear();
        self.text.clear();
        (self.text_in_use, self.current) = (0, Span::default());
    }

    #[cfg(test)]
    pub(super) fn text_bytes(&self) -> usize {
        self.text.len()
    }

    pub(super) fn reserve(&mut self, nodes: usize, text: usize) {
        self.by_node.0.reserve(nodes);
        self.text.reserve(text);
        self.text_in_use += text;
    }

    pub(super) fn get(&self, index: NodeIndex) -> Option<&Notes> {
        self.by_node.get(index)
    }

    pub(super) fn get_mut(&mut self, index: NodeIndex) -> &mut Notes {
        self.by_node.entry(index)
    }

    pub(super) fn take_current_location(&mut self, index: NodeIndex) {
        if !self.current.is_empty() {
            self.by_node.entry(index).location = self.current;
        }
    }

    /// As in LLVM, a node that stands for two comes as early as the earlier one did.
    pub(super) fn merge(&mut self, survivor: NodeIndex, other: NodeIndex) {
        if let Some(&Notes { ir_order: earlier @ 1.., .. }) = self.by_node.get(other) {
            let order = &mut self.by_node.entry(survivor).ir_order;
            *order = if *order == 0 { earlier } else { earlier.min(*order) };
        }
    }

    pub(super) fn remove(&mut self, index: NodeIndex) {
        if let Some(notes) = self.by_node.get_mut(index) {
            *notes = Notes::default();
        }
    }

    pub(super) fn store(&mut self, text: &str) -> Span {
        /// Less garbage than this is not worth a pass.
        const SLACK: usize = 64 << 10;
        if self.text.len() > 2 * self.text_in_use + size_of_val(&self.by_node.0[..]) + SLACK {
            self.drop_unused_text();
        }
        append(&mut self.text, text)
    }

    #[cold]
    fn drop_unused_text(&mut self) {
        let (old, mut moved) = (core::mem::take(&mut self.text), HashMap::new());
        for span in
            self.by_node.0.iter_mut().map(|notes| &mut notes.location).chain([&mut self.current])
        {
            let text = &old[span.start as usize..span.end as usize];
            *span = *moved.entry(*span).or_insert_with(|| append(&mut self.text, text));
        }
        self.text_in_use = self.text.len();
    }

    pub(super) fn text(&self, span: Span) -> &str {
        &self.text[span.start as usize..span.end as usize]
    }
}

fn append(all: &mut String, text: &str) -> Span {
    let start = narrow(all.len());
    all.push_str(text);
    Span { start, end: narrow(all.len()) }
}

impl Dag {
    /// Replaces a node's flags, for all who share the node. To add a promise that only one request
    /// can make, build the node [`with_flags`](crate::NodeSpec::with_flags) instead.
    #[track_caller]
    pub fn set_flags(&mut self, node: impl Into<NodeId>, flags: Flags) {
        self.store_flags(self.expect(node.into()), flags);
    }

    pub(super) fn store_flags(&mut self, index: NodeIndex, flags: Flags) {
        self.arena[index].flags = flags;
        let id = self.id_of(index);
        if let Some(source) = &mut self.source {
            source.forget_flags(id);
        }
    }

    /// Says whether a node's value can differ between the lanes of a GPU.
    ///
    /// A new node starts out divergent if an operand is, unless that is a chain, or the glue of a
    /// copy to or from a register. Rewrites leave the mark as it is.
    #[track_caller]
    pub fn set_divergent(&mut self, node: impl Into<NodeId>, divergent: bool) {
        let index = self.expect(node.into());
        self.arena[index].set(Mark::Divergent, divergent);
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
        let location = self.notes.store(&location.to_string());
        self.notes.get_mut(index).location = location;
    }

    /// Sets the source location that new nodes take from now on, or with `None` stops that. Leaves
    /// are shared by the whole block, and so take none.
    pub fn set_current_location(&mut self, location: Option<&Location>) {
        self.notes.current =
            location.map_or_else(Span::default, |location| self.notes.store(&location.to_string()));
    }

    /// Gives `to` the IR order and location of `from`, as a rewrite should for the nodes it makes.
    #[track_caller]
    pub fn copy_origin(&mut self, from: impl Into<NodeId>, to: impl Into<NodeId>) {
        let (from, to) = (self.expect(from.into()), self.expect(to.into()));
        if let Some(&notes) = self.notes.get(from) {
            *self.notes.get_mut(to) = notes;
        }
    }
}
