//! Hash-consing: the table that finds a node by its content.

use std::hash::{BuildHasher, Hasher};

use hashbrown::{HashMap, HashTable};

use super::Dag;
use super::arena::{Arena, Bits, NodeData};
use super::index::{NodeIndex, Output, UseIndex};
use crate::ir::{Opcode, Payload};

/// A node with more operands than this keeps their hash, so that changing one operand of a huge
/// `TokenFactor` stays cheap. Only this many choose its shard.
const FEW_OPERANDS: usize = 16;

/// How many consecutive slots share a shard: as many as 2,048 buckets hold, with an eighth to spare.
const SHARD_SPAN: u32 = 1568;

/// Where a content belongs in the table.
#[derive(Clone, Copy)]
pub(super) struct Key {
    shard: usize,
    hash: u32,
}

/// A node is in the shard of its highest operand. New nodes mostly use new values, so building
/// works on one small table that stays in the cache, however large the DAG.
#[derive(Clone, Default)]
pub(super) struct CseTable {
    /// The hash is kept, so that growing a shard never loads a node.
    shards: Vec<HashTable<(u32, NodeIndex)>>,
    /// The sum of [`hash_operand`] for nodes with many operands, once it has been worked out.
    operand_sums: HashMap<NodeIndex, u64>,
    /// Reading leaves the table empty. It is filled when the DAG is first changed.
    pub(super) is_postponed: bool,
}

impl CseTable {
    /// Takes time in proportion to `slots`, the number that were in use, and not to what the table
    /// held in some earlier, larger DAG.
    pub(super) fn clear(&mut self, slots: usize) {
        for shard in self.shards.iter_mut().take(slots / SHARD_SPAN as usize + 1) {
            if shard.capacity() > 4 * slots.max(SHARD_SPAN as usize) {
                *shard = HashTable::new();
            }
            shard.clear();
        }
        self.operand_sums = HashMap::new();
        self.is_postponed = false;
    }

    #[inline]
    pub(super) fn insert(&mut self, Key { shard, hash }: Key, index: NodeIndex) {
        if self.shards.get(shard).is_none_or(|table| table.len() == table.capacity()) {
            self.make_room(shard);
        }
        self.shards[shard].insert_unique(widen(hash), (hash, index), |(hash, _)| widen(*hash));
    }

    /// A shard will hold about one node for each of its slots, so it gets there in few steps. The
    /// first starts with room for a small block.
    #[cold]
    fn make_room(&mut self, shard: usize) {
        const SMALL_BLOCK: usize = 100;
        self.shards.resize_with(self.shards.len().max(shard + 1), HashTable::new);
        let more = match self.shards[shard].len() {
            0 if shard == 0 => SMALL_BLOCK,
            len if shard == 0 && len < 2 * SMALL_BLOCK => 1,
            len => (SHARD_SPAN as usize).saturating_sub(len).max(1),
        };
        self.shards[shard].reserve(more, |(hash, _)| widen(*hash));
    }

    #[inline]
    pub(super) fn forget_operands(&mut self, node: NodeIndex, count: usize) {
        if count > FEW_OPERANDS {
            self.operand_sums.remove(&node);
        }
    }

    #[inline]
    pub(super) fn change_operand(
        &mut self,
        user: NodeIndex,
        arena: &Arena,
        at: UseIndex,
        old: Output,
        new: Output,
    ) {
        if let Some(sum) = self.operand_sums.get_mut(&user) {
            let position = at.get() - arena[user].first_operand.get();
            *sum = sum.wrapping_sub(hash_operand(position, old));
            *sum = sum.wrapping_add(hash_operand(position, new));
        }
    }
}

/// `hashbrown` takes the bucket from the low bits, and a tag from the high ones.
#[inline]
fn widen(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}

/// Both halves of a product with the golden ratio, which spread every bit of `word`.
#[inline]
fn scramble(word: u64) -> u64 {
    let product = u128::from(word) * 0x9e37_79b9_7f4a_7c15;
    product as u64 ^ (product >> 64) as u64
}

#[inline]
fn hash_operand(position: usize, (def, result): Output) -> u64 {
    // The fraction of pi, for a salt that differs in all its bits from one position to the next.
    let salt = (position as u64 + 1).wrapping_mul(0x243f_6a88_85a3_08d3);
    scramble((u64::from(result) << 32 | u64::from(def.0)) ^ salt)
}

#[inline]
fn sum_operands(operands: impl Iterator<Item = Output>) -> u64 {
    operands.enumerate().map(|(at, operand)| hash_operand(at, operand)).fold(0, u64::wrapping_add)
}

/// What makes two nodes the same: `node`'s opcode and types, the payload and the operands.
pub(super) struct Content<'a, Operands> {
    pub(super) node: &'a NodeData,
    pub(super) payload: Option<&'a Payload>,
    pub(super) operands: Operands,
}

impl<Operands: ExactSizeIterator<Item = Output> + Clone> Content<'_, Operands> {
    /// `slots` is how many the DAG has, and `sum` that of the operands' hashes if it is known.
    #[inline]
    pub(super) fn key(&self, slots: usize, sum: Option<u64>) -> Key {
        let mut hash = sum.unwrap_or_else(|| sum_operands(self.operands.clone()));
        if let Some(payload) = self.payload {
            let mut hasher = foldhash::fast::FixedState::with_seed(hash).build_hasher();
            payload.hash_identity(&mut hasher);
            hash = hasher.finish();
        }
        hash ^= u64::from(self.node.types.0) << 32 | u64::from(self.node.opcode.0);
        // Null and dangling operands have indices past every slot, and do not count.
        let defs = self.operands.clone().take(FEW_OPERANDS).map(|(def, _)| def.0);
        let highest =
            defs.map(|def| if (def as usize) < slots { def } else { 0 }).fold(0, u32::max);
        Key { shard: (highest / SHARD_SPAN) as usize, hash: scramble(hash) as u32 }
    }

    /// The node in the table that has this content.
    #[inline]
    pub(super) fn find(&self, dag: &Dag, Key { shard, hash }: Key) -> Option<NodeIndex> {
        let is_equal = |entry: &(u32, NodeIndex)| entry.0 == hash && self.is_of(dag, entry.1);
        dag.cse.shards.get(shard)?.find(widen(hash), is_equal).map(|(_, found)| *found)
    }

    #[inline]
    fn is_of(&self, dag: &Dag, index: NodeIndex) -> bool {
        let Some(other) = dag.try_view(index) else { return false };
        (other.data.opcode, other.data.types) == (self.node.opcode, self.node.types)
            && other.edges().len() == self.operands.len()
            && other.edges().iter().zip(self.operands.clone()).all(|(a, b)| a.target() == b)
            && match (self.payload, other.payload()) {
                (Some(ours), Some(theirs)) => ours.same_identity(theirs),
                (ours, theirs) => ours.is_none() && theirs.is_none(),
            }
    }
}

impl Dag {
    #[inline]
    fn content_of(
        &self,
        index: NodeIndex,
    ) -> Content<'_, impl ExactSizeIterator<Item = Output> + Clone> {
        let node = self.view(index);
        let operands = node.edges().iter().map(|edge| edge.target());
        Content { node: node.data, payload: node.payload(), operands }
    }

    #[inline]
    fn key_of(&mut self, index: NodeIndex) -> Key {
        let node = &self.arena[index];
        let sum = (node.operand_count as usize > FEW_OPERANDS).then(|| {
            let operands = self.edges.all[node.operand_range()].iter().map(|edge| edge.target());
            *self.cse.operand_sums.entry(index).or_insert_with(|| sum_operands(operands))
        });
        self.content_of(index).key(self.arena.slot_count(), sum)
    }

    /// Glue ties a node to one user, and a label marks one place, so neither can be shared.
    #[inline]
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
    pub(crate) fn look_up(&self, index: NodeIndex) -> Option<NodeIndex> {
        let content = self.content_of(index);
        content.find(self, content.key(self.arena.slot_count(), None))
    }

    /// Whether the table should hold a node.
    pub(crate) fn is_recorded(&self, index: NodeIndex) -> bool {
        self.arena.get(index).is_some_and(|node| node.has(Bits::RECORDED))
    }

    /// What the table holds.
    pub(crate) fn cse_entries(&self) -> impl Iterator<Item = NodeIndex> {
        let shards = self.cse.shards.iter().take(self.arena.slot_count() / SHARD_SPAN as usize + 1);
        shards.flatten().map(|(_, index)| *index)
    }

    /// Enters a node in the table, unless an equal one is there: then returns that one.
    pub(super) fn record(&mut self, index: NodeIndex) -> Option<NodeIndex> {
        if !self.can_merge(&self.arena[index]) {
            return None;
        }
        let key = self.key_of(index);
        let found = self.content_of(index).find(self, key);
        if found.is_none() {
            self.cse.insert(key, index);
        }
        let twin = found.filter(|twin| *twin != index);
        self.arena[index].set(Bits::RECORDED, twin.is_none());
        twin
    }

    /// Takes a node out of the table before its content changes. Returns whether it was in.
    pub(super) fn unrecord(&mut self, index: NodeIndex) -> bool {
        self.swap_entry(index, None)
    }

    /// Takes a node out of the table, and leaves `successor` in its entry if there is one.
    #[inline]
    pub(super) fn swap_entry(&mut self, index: NodeIndex, successor: Option<NodeIndex>) -> bool {
        let node = &mut self.arena[index];
        if !node.has(Bits::RECORDED) {
            return false;
        }
        node.set(Bits::RECORDED, false);
        let Key { shard, hash } = self.key_of(index);
        if let Some(table) = self.cse.shards.get_mut(shard)
            && let Ok(mut entry) = table.find_entry(widen(hash), |entry| entry.1 == index)
        {
            match successor {
                Some(successor) => entry.get_mut().1 = successor,
                None => drop(entry.remove()),
            }
        }
        true
    }

    #[inline]
    pub(super) fn prepare_cse(&mut self) {
        if self.cse.is_postponed {
            self.record_read_nodes();
        }
    }

    /// Real dumps hold distinct nodes that print alike, so none of those that were read is merged.
    #[cold]
    fn record_read_nodes(&mut self) {
        self.cse.is_postponed = false;
        for index in self.arena.indices().collect::<Vec<_>>() {
            if self.record(index).is_some() {
                self.arena[index].set(Bits::DISTINCT, true);
            }
        }
    }

    /// Empties the table.
    pub(super) fn unrecord_all(&mut self) {
        self.cse.clear(self.arena.slot_count());
        for index in self.arena.indices().collect::<Vec<_>>() {
            self.arena[index].set(Bits::RECORDED, false);
        }
    }
}
