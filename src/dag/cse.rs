//! Hash-consing: the table that finds a node by its content.

use std::hash::{BuildHasher, Hasher};

use hashbrown::HashTable;

use super::{Bits, Dag, Index, NodeData};
use crate::ir::{Flags, Opcode, Payload};

/// A node with many operands is hashed by this many at each end, so that changing one operand of
/// a huge `TokenFactor` stays cheap.
const HASHED_OPERANDS: usize = 16;

#[derive(Clone, Default)]
pub(crate) struct CseTable {
    /// The hash is cached, so that growing the table never loads a node.
    entries: HashTable<(u32, Index)>,
    /// Reading leaves the table empty. It is filled when the DAG is first changed.
    pub(crate) postponed: bool,
}

impl CseTable {
    pub(super) fn clear(&mut self) {
        self.entries.clear();
        self.postponed = false;
    }

    #[inline(always)]
    pub(super) fn insert(&mut self, hash: u32, index: Index) {
        self.entries.insert_unique(widen(hash), (hash, index), |(hash, _)| widen(*hash));
    }

    pub(crate) fn indices(&self) -> impl Iterator<Item = Index> {
        self.entries.iter().map(|(_, index)| *index)
    }
}

/// `hashbrown` takes the bucket from the low bits, and a tag from the high ones.
#[inline]
fn widen(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}

/// What makes two nodes the same. `operand` gives the node and result at a position.
pub(super) struct Content<'a, F> {
    pub(super) opcode: Index,
    pub(super) types: Index,
    pub(super) payload: Option<&'a Payload>,
    pub(super) operand_count: usize,
    pub(super) operand: F,
}

impl<F: Fn(usize) -> (Index, u32)> Content<'_, F> {
    #[inline(always)]
    pub(super) fn hash(&self) -> u32 {
        let mut hasher = foldhash::fast::FixedState::default().build_hasher();
        let pair = |(low, high): (u32, u32)| u64::from(high) << 32 | u64::from(low);
        hasher.write_u64(pair((self.opcode, self.types)));
        let head = self.operand_count.min(HASHED_OPERANDS);
        for position in 0..head {
            hasher.write_u64(pair((self.operand)(position)));
        }
        for position in head.max(self.operand_count.saturating_sub(head))..self.operand_count {
            hasher.write_u64(pair((self.operand)(position)));
        }
        if let Some(payload) = self.payload {
            payload.hash_identity(&mut hasher);
        }
        hasher.finish() as u32
    }

    #[inline(always)]
    pub(super) fn find(&self, dag: &Dag, hash: u32) -> Option<Index> {
        let found = dag.cse.entries.find(widen(hash), |(cached, index)| {
            *cached == hash && dag.arena.get(*index).is_some_and(|node| self.matches(dag, node))
        });
        found.map(|(_, index)| *index)
    }

    #[inline]
    fn matches(&self, dag: &Dag, node: &NodeData) -> bool {
        let edges = dag.edges_of(node);
        (node.opcode, node.types, edges.len()) == (self.opcode, self.types, self.operand_count)
            && edges.iter().enumerate().all(|(at, edge)| edge.target() == (self.operand)(at))
            && match (self.payload, dag.payload_of(node)) {
                (Some(ours), Some(theirs)) => ours.same_identity(theirs),
                (ours, theirs) => ours.is_none() && theirs.is_none(),
            }
    }
}

impl Dag {
    /// Glue ties a node to one user, and a label marks one place, so neither can be shared.
    #[inline(always)]
    pub(super) fn can_merge(&self, node: &NodeData) -> bool {
        !(self.type_lists.has_glue(node.types)
            || node.has(Bits::DISTINCT)
            || node.is(Opcode::NOT_SHOWN)
            || node.is(Opcode::ENTRY_TOKEN)
            || node.is(Opcode::HANDLENODE)
            || node.is(Opcode::EH_LABEL)
            || node.is(Opcode::ANNOTATION_LABEL))
    }

    fn content(&self, index: Index) -> Content<'_, impl Fn(usize) -> (Index, u32)> {
        let node = &self.arena[index];
        let edges = self.edges_of(node);
        Content {
            opcode: node.opcode,
            types: node.types,
            payload: self.payload_of(node),
            operand_count: edges.len(),
            operand: |position: usize| edges[position].target(),
        }
    }

    /// What the table gives for a node's current content.
    pub(crate) fn look_up(&self, index: Index) -> Option<Index> {
        let content = self.content(index);
        content.find(self, content.hash())
    }

    /// Enters a node in the table, unless an equal one is there: then returns that one.
    pub(super) fn record(&mut self, index: Index) -> Option<Index> {
        if !self.can_merge(&self.arena[index]) {
            return None;
        }
        let (hash, twin) = {
            let content = self.content(index);
            let hash = content.hash();
            (hash, content.find(self, hash))
        };
        if twin.is_none() {
            self.cse.insert(hash, index);
        }
        let twin = twin.filter(|twin| *twin != index);
        self.arena[index].set(Bits::RECORDED, twin.is_none());
        twin
    }

    /// Takes a node out of the table before its content changes. Returns whether it was in.
    pub(super) fn unrecord(&mut self, index: Index) -> bool {
        if !self.arena[index].has(Bits::RECORDED) {
            return false;
        }
        self.arena[index].set(Bits::RECORDED, false);
        let hash = self.content(index).hash();
        if let Ok(entry) = self.cse.entries.find_entry(widen(hash), |entry| entry.1 == index) {
            entry.remove();
        }
        true
    }

    /// A node that stands for two keeps only the promises that both made.
    #[inline]
    pub(super) fn absorb(&mut self, survivor: Index, flags: Flags, payload: Option<&Payload>) {
        let node = self.arena[survivor];
        let common = Flags::unpack(node.flags) & flags;
        if common.pack() != node.flags {
            self.store_flags(survivor, common);
        }
        if let Some(Payload::Memory(theirs)) = payload
            && let Some(Payload::Memory(ours)) = self.payloads.get_mut(node.payload as usize)
        {
            ours.refine(theirs);
        }
    }

    #[inline(always)]
    pub(super) fn prepare_cse(&mut self) {
        if self.cse.postponed {
            self.record_read_nodes();
        }
    }

    /// Real dumps hold distinct nodes that print alike, so none of those that were read is merged.
    #[cold]
    fn record_read_nodes(&mut self) {
        self.cse.postponed = false;
        for index in 0..self.arena.next_index() {
            if self.arena.is_live(index) && self.record(index).is_some() {
                self.arena[index].set(Bits::DISTINCT, true);
            }
        }
    }
}
