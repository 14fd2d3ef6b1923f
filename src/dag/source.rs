//! What a DAG remembers of where it came from, and the labels of nodes.

use super::{Dag, NodeId, NodeIndex};
use crate::ir::{Ids, Label, Style};

/// The distance between the addresses of consecutive nodes.
pub(crate) const STRIDE: u64 = 0x20;

/// Twelve digits, like a heap address.
const ADDRESS_BASE: u64 = 0x5000_0000_0000;

/// How many DAGs get a base of their own. More would not fit twelve digits.
const ADDRESS_BASES: u32 = 0x2000;

/// One value beside the graph. It goes by persistent id, so removing a node need not tell it.
#[derive(Clone, Default)]
pub(crate) struct Source {
    /// How the text was printed, if there was one.
    pub(crate) style: Option<Style>,
    pub(super) nodes: Vec<NodeSource>,
    pub(super) spellings: Vec<Spelling>,
    /// Whether labels are addresses. `None` leaves that to the build profile.
    pub(crate) has_addresses: Option<bool>,
    /// The label of the first node that is not in `nodes`.
    pub(super) next_label: u64,
    /// Whether the entry token is one that the text did not have.
    pub(super) lacks_entry: bool,
    pub(super) is_mirror: bool,
    /// Whether the text said which result of the root is meant.
    pub(crate) names_root: bool,
    /// How many more nodes the header counted than the text showed.
    pub(crate) unseen_nodes: i64,
    /// The debug values that follow a verbose dump, a line each.
    pub(crate) debug_values: Box<str>,
}

#[derive(Clone, Copy)]
pub(super) struct NodeSource {
    pub(super) label: u64,
    /// A position in [`Source::spellings`], or past its end.
    pub(super) spelling: u32,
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

    /// The label `steps` nodes after `label`.
    pub(super) fn label_after(&self, label: u64, steps: u64) -> u64 {
        label.wrapping_add(steps * if self.has_addresses == Some(true) { STRIDE } else { 1 })
    }

    #[inline]
    fn label(&self, id: u32) -> u64 {
        match self.nodes.get(id as usize) {
            Some(node) => node.label,
            None => self.label_after(self.next_label, (id as usize - self.nodes.len()) as u64),
        }
    }

    pub(super) fn is_anonymous(&self, id: u32) -> bool {
        self.nodes.get(id as usize).is_some_and(|node| node.is_anonymous)
    }

    #[inline]
    pub(super) fn spelling(&self, id: u32) -> Option<&Spelling> {
        self.spellings.get(self.nodes.get(id as usize)?.spelling as usize)
    }

    /// For a node whose flags are no longer those that were read.
    pub(super) fn forget_flags(&mut self, id: u32) {
        if let Some(node) = self.nodes.get(id as usize)
            && let Some(spelling) = self.spellings.get_mut(node.spelling as usize)
        {
            spelling.flags = Box::default();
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
    /// The node that prints as `label`, with either persistent ids or addresses.
    ///
    /// It takes time in proportion to the DAG. If the text defined a label twice, this is the
    /// later node.
    pub fn find(&self, label: Label) -> Option<NodeId> {
        let found = self.nodes().rfind(|node| match label {
            Label::Number(number) => self.number_of(node.persistent_id) == number,
            Label::Address(address) => self.address_of(node.persistent_id) == address,
        });
        found.map(|node| node.id())
    }

    #[inline]
    pub(crate) fn source(&self) -> Option<&Source> {
        self.source.as_deref()
    }

    /// How the text that the DAG was read from was printed.
    pub(crate) fn style(&self) -> Option<Style> {
        self.source()?.style
    }

    /// Chooses one style of ids for all that this DAG prints: dumps, pictures, diffs, faults and
    /// errors. It outlasts [`clear`](Self::clear).
    ///
    /// Canonical ids change with every rewrite, so they count as persistent ones here.
    pub fn set_ids(&mut self, ids: Ids) {
        self.ids = Some(if ids == Ids::Address { ids } else { Ids::Persistent });
    }

    /// The style that was chosen, or that the DAG was read or mirrored with.
    pub(crate) fn own_ids(&self) -> Option<Ids> {
        let read = self.source().and_then(|source| source.has_addresses);
        self.ids.or(read.map(|addresses| if addresses { Ids::Address } else { Ids::Persistent }))
    }

    /// The style of ids in messages, which does not depend on the build profile.
    pub(crate) fn message_ids(&self) -> Ids {
        self.own_ids().unwrap_or(Ids::Persistent)
    }

    /// Whether this is [someone else's graph](Self::mirror), or was read from a dump of one.
    #[inline]
    pub fn is_mirror(&self) -> bool {
        self.source().is_some_and(|source| source.is_mirror)
    }

    /// The persistent id of a live node or a dangling operand.
    #[inline]
    pub(crate) fn id_of(&self, index: NodeIndex) -> u32 {
        self.arena.id_of(index)
    }

    /// The `N` of `t<N>`, for a persistent id.
    #[inline]
    pub(crate) fn number_of(&self, id: u32) -> u64 {
        match self.source() {
            Some(source) if source.has_addresses == Some(false) => source.label(id),
            _ => id.into(),
        }
    }

    #[inline]
    pub(crate) fn address_of(&self, id: u32) -> u64 {
        match self.source().and_then(|source| Some((source, source.has_addresses?))) {
            Some((source, true)) => source.label(id),
            Some((source, false)) => {
                ADDRESS_BASE.wrapping_add(source.label(id).wrapping_mul(STRIDE))
            }
            // The base differs from one DAG to the next, so that those of one log share no address.
            None => {
                let base = ADDRESS_BASE + (u64::from(self.stamps.of(0) % ADDRESS_BASES) << 32);
                base + u64::from(id) * STRIDE
            }
        }
    }

    /// How messages name a node.
    pub(crate) fn label_of(&self, index: NodeIndex) -> Label {
        self.label_of_id(self.id_of(index))
    }

    pub(super) fn label_of_id(&self, id: u32) -> Label {
        match self.message_ids() {
            Ids::Address => Label::Address(self.address_of(id)),
            _ => Label::Number(self.number_of(id)),
        }
    }

    /// The number in a dump's header.
    pub(crate) fn header_count(&self) -> u64 {
        let unseen = self.source().map_or(0, |source| source.unseen_nodes);
        (self.node_count() as u64).saturating_add_signed(unseen)
    }
}
