//! What a DAG remembers of where it came from.

use alloc::boxed::Box;
use alloc::sync::Arc;
use alloc::vec::Vec;
use core::panic::RefUnwindSafe;

use super::Dag;
use super::mirrored::Mirrored;
use crate::ir::{Conventions, Ids, Style};

/// The distance between the addresses of consecutive nodes.
pub(super) const STRIDE: u64 = 0x20;

/// Gives the number of the block at an address, once the log has been read to the end of the function.
pub(crate) type BlockNumbers = Arc<dyn Fn(u64) -> Option<u32> + Send + Sync + RefUnwindSafe>;

/// One value beside the graph. It goes by persistent id, so removing a node need not tell it.
#[derive(Clone, Default)]
pub(crate) struct Source {
    /// How the text was printed, if there was one.
    pub(crate) style: Option<Style>,
    pub(super) nodes: Vec<NodeSource>,
    pub(super) spellings: Vec<Spelling>,
    /// The style of the labels. `None` leaves that to the build profile.
    pub(crate) ids: Option<Ids>,
    /// The label of the first node that is not in `nodes`.
    pub(super) next_label: u64,
    /// Whether the entry token is one that the text did not have.
    pub(super) lacks_entry: bool,
    pub(super) conventions: Conventions,
    pub(super) mirrored: Option<Box<Mirrored>>,
    /// Whether the text said which result of the root is meant.
    pub(crate) names_root: bool,
    /// How many more nodes the header counted than the text showed.
    pub(crate) unseen_nodes: i64,
    /// The debug values that follow a verbose dump, a line each.
    pub(crate) debug_values: Box<str>,
    pub(super) block_numbers: Option<BlockNumbers>,
}

#[derive(Clone, Copy)]
pub(super) struct NodeSource {
    pub(super) label: u64,
    /// A position in [`Source::spellings`].
    pub(super) spelling: Option<u32>,
    /// The text only showed the node inline, so that its label is made up.
    pub(super) is_anonymous: bool,
}

/// What a node's text had besides its content.
#[derive(Clone, Default)]
pub(crate) struct Spelling {
    /// All the flags as they were read, if some are unknown or in another order than ours.
    pub(crate) flags: Box<str>,
    /// `[ID=n]`, which LLVM's passes use as scratch space.
    pub(crate) scratch_id: Option<i32>,
    /// Verbose text gave the node no `# D:n`, as before LLVM 7.
    pub(crate) lacks_divergence_mark: bool,
    /// Debug values and whatever else verbose text adds.
    pub(crate) remarks: Box<str>,
    /// The end of the line under `-print-sdnode-addrs`: ` ; 0x…`.
    pub(crate) address: Box<str>,
    /// The line was cut short, so the node may have had more operands.
    pub(crate) is_cut: bool,
    /// The node headed a group of the dump, whatever number of uses were linked to it.
    pub(crate) heads_group: bool,
}

impl Source {
    pub(crate) fn has_spellings(&self) -> bool {
        !self.spellings.is_empty()
    }

    pub(crate) fn has_forced_heads(&self) -> bool {
        self.spellings.iter().any(|spelling| spelling.heads_group)
    }

    /// The distance between the labels that are made up for consecutive nodes.
    pub(super) fn label_step(&self) -> u64 {
        if self.ids == Some(Ids::Address) { STRIDE } else { 1 }
    }

    pub(super) fn is_anonymous(&self, id: u32) -> bool {
        self.nodes.get(id as usize).is_some_and(|node| node.is_anonymous)
    }

    pub(super) fn spelling(&self, id: u32) -> Option<&Spelling> {
        self.spellings.get(self.nodes.get(id as usize)?.spelling? as usize)
    }

    /// For a node whose flags are no longer those that were read.
    pub(super) fn forget_flags(&mut self, id: u32) {
        if let Some(position) = self.nodes.get(id as usize).and_then(|node| node.spelling) {
            self.spellings[position as usize].flags = Box::default();
        }
    }

    /// For a node that has become another.
    pub(super) fn forget_content(&mut self, id: u32) {
        self.forget_flags(id);
        if let Some(node) = self.nodes.get_mut(id as usize) {
            node.is_anonymous = false;
        }
    }
}

impl Dag {
    pub(crate) fn source(&self) -> Option<&Source> {
        self.source.as_deref()
    }

    /// How the text that the DAG was read from was printed.
    pub(crate) fn style(&self) -> Option<Style> {
        self.source()?.style
    }

    /// Whether this is [someone else's graph](Self::mirror), or was read from a dump of one.
    pub fn is_mirror(&self) -> bool {
        !self.conventions().has_llvm_names
    }

    pub(crate) fn conventions(&self) -> Conventions {
        self.source().map_or(Conventions::LLVM, |source| source.conventions)
    }

    pub(crate) fn block_number(&self, address: u64) -> Option<u32> {
        self.source()?.block_numbers.as_ref()?(address)
    }

    /// The number in a dump's header.
    pub(crate) fn header_count(&self) -> u64 {
        let unseen = self.source().map_or(0, |source| source.unseen_nodes);
        (self.node_count() as u64).saturating_add_signed(unseen)
    }
}
