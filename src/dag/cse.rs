//! Hash-consing: the table that finds a node by its content.

use std::hash::{BuildHasher, Hasher};

use hashbrown::hash_table::{Entry, HashTable};

use super::arena::Arena;
use super::{Bits, Dag, Edge, Index, NodeData};
use crate::ir::{Flags, Opcode, Payload};

/// A node with many operands is hashed by this many at each end, so that changing one operand of
/// a huge `TokenFactor` stays cheap.
const HASHED_OPERANDS: usize = 16;

/// How many consecutive ids share a shard.
const SHARD_SPAN: u32 = 2048;

/// Where a content belongs in the table.
#[derive(Clone, Copy)]
struct Key {
    shard: usize,
    hash: u32,
}

/// A node is in the shard of its newest operand. New nodes mostly use new values, so building
/// works on one small table that stays in the cache, however large the DAG.
#[derive(Clone, Default)]
pub(crate) struct CseTable {
    /// The hash is cached, so that growing a shard never loads a node.
    shards: Vec<HashTable<(u32, Index)>>,
    /// Reading leaves the table empty. It is filled when the DAG is first changed.
    pub(crate) postponed: bool,
}

impl CseTable {
    pub(super) fn clear(&mut self) {
        self.shards.iter_mut().for_each(HashTable::clear);
        self.postponed = false;
    }

    #[inline(always)]
    fn shard(&mut self, shard: usize) -> &mut HashTable<(u32, Index)> {
        if self.shards.get(shard).is_none_or(|table| table.len() == table.capacity()) {
            self.make_room(shard);
        }
        &mut self.shards[shard]
    }

    /// A shard will hold about one node for each of its ids, so it gets there in few steps.
    #[cold]
    fn make_room(&mut self, shard: usize) {
        self.shards.resize_with(self.shards.len().max(shard + 1), HashTable::new);
        let more = match self.shards[shard].len() {
            0 if shard == 0 => 48,
            len if shard == 0 && len < 256 => 4 * len,
            len => (SHARD_SPAN as usize).saturating_sub(len).max(1),
        };
        self.shards[shard].reserve(more, |(hash, _)| widen(*hash));
    }

    pub(crate) fn indices(&self) -> impl Iterator<Item = Index> {
        self.shards.iter().flatten().map(|(_, index)| *index)
    }
}

/// `hashbrown` takes the bucket from the low bits, and a tag from the high ones.
#[inline]
fn widen(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}

/// The parts of a DAG that a look-up reads, apart from the table that it changes.
pub(super) type Nodes<'a> = (&'a Arena, &'a [Edge], &'a [Payload]);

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
    fn key(&self) -> Key {
        let mut hasher = foldhash::fast::FixedState::default().build_hasher();
        let pair = |(low, high): (u32, u32)| u64::from(high) << 32 | u64::from(low);
        hasher.write_u64(pair((self.opcode, self.types)));
        let mut newest = 0;
        let mut add = |position: usize| {
            let operand = (self.operand)(position);
            hasher.write_u64(pair(operand));
            // A null operand wraps round to 0.
            newest = operand.0.wrapping_add(1).max(newest);
        };
        let head = self.operand_count.min(HASHED_OPERANDS);
        (0..head).for_each(&mut add);
        (head.max(self.operand_count.saturating_sub(head))..self.operand_count).for_each(add);
        if let Some(payload) = self.payload {
            payload.hash_identity(&mut hasher);
        }
        Key { shard: (newest / SHARD_SPAN) as usize, hash: hasher.finish() as u32 }
    }

    /// The equal node in the table. If there is none, `index` is entered.
    #[inline(always)]
    pub(super) fn find_or_enter(
        &self,
        cse: &mut CseTable,
        nodes: Nodes<'_>,
        index: Index,
    ) -> Option<Index> {
        let Key { shard, hash } = self.key();
        let is_equal = |entry: &(u32, Index)| entry.0 == hash && self.matches(nodes, entry.1);
        match cse.shard(shard).entry(widen(hash), is_equal, |(hash, _)| widen(*hash)) {
            Entry::Occupied(found) => Some(found.get().1),
            Entry::Vacant(place) => {
                place.insert((hash, index));
                None
            }
        }
    }

    #[inline(always)]
    fn matches(&self, (arena, edges, payloads): Nodes<'_>, index: Index) -> bool {
        let Some(node) = arena.get(index) else { return false };
        let edges = &edges[node.edge_range()];
        (node.opcode, node.types, edges.len()) == (self.opcode, self.types, self.operand_count)
            && edges.iter().enumerate().all(|(at, edge)| edge.target() == (self.operand)(at))
            && match (self.payload, payloads.get(node.payload as usize)) {
                (Some(ours), Some(theirs)) => ours.same_identity(theirs),
                (ours, theirs) => ours.is_none() && theirs.is_none(),
            }
    }
}

fn content_of(
    (arena, edges, payloads): Nodes<'_>,
    index: Index,
) -> Content<'_, impl Fn(usize) -> (Index, u32)> {
    let node = &arena[index];
    let edges = &edges[node.edge_range()];
    Content {
        opcode: node.opcode,
        types: node.types,
        payload: payloads.get(node.payload as usize),
        operand_count: edges.len(),
        operand: |position: usize| edges[position].target(),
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

    /// What the table gives for a node's current content.
    pub(crate) fn look_up(&self, index: Index) -> Option<Index> {
        let nodes = (&self.arena, &self.edges[..], &self.payloads[..]);
        let content = content_of(nodes, index);
        let Key { shard, hash } = content.key();
        let is_equal = |entry: &(u32, Index)| entry.0 == hash && content.matches(nodes, entry.1);
        self.cse.shards.get(shard)?.find(widen(hash), is_equal).map(|(_, found)| *found)
    }

    /// Enters a node in the table, unless an equal one is there: then returns that one.
    pub(super) fn record(&mut self, index: Index) -> Option<Index> {
        if !self.can_merge(&self.arena[index]) {
            return None;
        }
        let nodes = (&self.arena, &self.edges[..], &self.payloads[..]);
        let twin = content_of(nodes, index).find_or_enter(&mut self.cse, nodes, index);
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
        let Key { shard, hash } =
            content_of((&self.arena, &self.edges, &self.payloads), index).key();
        if let Some(table) = self.cse.shards.get_mut(shard)
            && let Ok(entry) = table.find_entry(widen(hash), |entry| entry.1 == index)
        {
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
