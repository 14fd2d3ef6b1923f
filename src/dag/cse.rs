//! Hash-consing: the table that finds a node by its content.

use std::hash::{BuildHasher, Hasher};
use std::hint::select_unpredictable;

use hashbrown::HashMap;

use super::arena::{Arena, Bits, NodeData};
use super::index::{NodeIndex, Output, UseIndex};
use super::{Dag, Node};
use crate::ir::{Opcode, Payload};

/// A node with more operands than this keeps their hash, so that changing one operand of a huge
/// `TokenFactor` stays cheap. Only this many choose its shard.
const FEW_OPERANDS: usize = 16;

/// A shard starts with this many buckets, and is for as many slots as fill three quarters of them.
const SHARD_BUCKETS: usize = 2048;
const SHARD_SPAN: u32 = 1536;
/// The first shard starts with enough for a small block.
const FIRST_BUCKETS: usize = 256;

/// Where a content belongs in the table.
#[derive(Clone, Copy, Default)]
pub(super) struct Key {
    shard: u32,
    hash: u32,
}

/// The head of a list that runs through the nodes, so that a node leaves without being hashed again.
#[derive(Clone, Copy)]
struct Bucket {
    first: NodeIndex,
    /// The [`Key::sign`] of each node that has come since it was last empty. A new content seldom
    /// finds its own there, which spares it a visit to the nodes and a branch that is hard to predict.
    signs: u32,
}

impl Bucket {
    const EMPTY: Self = Self { first: NodeIndex::NONE, signs: 0 };

    /// Returns the node that must follow the new one.
    #[inline]
    fn push(&mut self, key: Key, index: NodeIndex) -> NodeIndex {
        self.signs |= key.sign();
        std::mem::replace(&mut self.first, index)
    }
}

impl Key {
    /// One of 32 bits, by the end of the hash that does not choose the bucket.
    #[inline]
    fn sign(self) -> u32 {
        1 << (self.hash >> (u32::BITS - u32::BITS.ilog2()))
    }
}

#[derive(Clone, Default)]
struct Shard {
    /// Empty, or a power of two.
    buckets: Vec<Bucket>,
    len: usize,
}

impl Shard {
    #[inline]
    fn bucket_of(&self, hash: u32) -> usize {
        hash as usize & self.buckets.len().wrapping_sub(1)
    }
}

/// A node is in the shard of its highest operand. New nodes mostly use new values, so building
/// works on one small table that stays in the cache, however large the DAG.
#[derive(Clone, Default)]
pub(super) struct CseTable {
    shards: Vec<Shard>,
    /// The sum of [`hash_operand`] for nodes with many operands, once it has been worked out.
    operand_sums: HashMap<NodeIndex, u64>,
    /// The entries of nodes that unchecked edits removed without telling the table.
    pub(super) strays: Vec<NodeIndex>,
    /// Reading leaves the table empty. It is filled when the DAG is first changed.
    pub(super) is_postponed: bool,
}

impl CseTable {
    /// Takes time in proportion to `slots`, the number that were in use, and not to what the table
    /// held in some earlier, larger DAG.
    pub(super) fn clear(&mut self, slots: usize) {
        for shard in self.shards.iter_mut().take(slots / SHARD_SPAN as usize + 1) {
            shard.buckets.clear();
            shard.len = 0;
        }
        self.operand_sums = HashMap::new();
        self.strays.clear();
        self.is_postponed = false;
    }

    /// The first node of a bucket, if the key may be in that.
    #[inline]
    fn first(&self, key: Key) -> NodeIndex {
        let shard = self.shards.get(key.shard as usize);
        shard
            .and_then(|it| it.buckets.get(it.bucket_of(key.hash)))
            .filter(|bucket| bucket.signs & key.sign() != 0)
            .map_or(NodeIndex::NONE, |bucket| bucket.first)
    }

    /// Makes `index` the head of its bucket, and returns the node that must follow it.
    #[inline(always)]
    pub(super) fn enter(&mut self, key: Key, index: NodeIndex, arena: &mut Arena) -> NodeIndex {
        if self.shards.get(key.shard as usize).is_none_or(|it| it.len >= it.buckets.len()) {
            self.make_room(key.shard as usize, arena);
        }
        let shard = &mut self.shards[key.shard as usize];
        shard.len += 1;
        let bucket = shard.bucket_of(key.hash);
        shard.buckets[bucket].push(key, index)
    }

    #[cold]
    fn make_room(&mut self, number: usize, arena: &mut Arena) {
        self.shards.resize_with(self.shards.len().max(number + 1), Shard::default);
        let shard = &mut self.shards[number];
        let size = match shard.buckets.len() {
            0 if number == 0 => FIRST_BUCKETS,
            size => (2 * size).max(SHARD_BUCKETS),
        };
        let old_size = shard.buckets.len();
        shard.buckets.resize(size, Bucket::EMPTY);
        // A node moves to its own bucket or to a new one, so none is met twice.
        for bucket in 0..old_size {
            let mut index = std::mem::replace(&mut shard.buckets[bucket], Bucket::EMPTY).first;
            while let Some(node) = arena.get_mut(index) {
                let next = shard.buckets[node.key.hash as usize & (size - 1)].push(node.key, index);
                index = std::mem::replace(&mut node.next_in_bucket, next);
            }
        }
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
        if !self.operand_sums.is_empty()
            && let Some(sum) = self.operand_sums.get_mut(&user)
        {
            let position = at.get() - arena[user].first_operand.get();
            *sum = sum.wrapping_sub(hash_operand(position, old));
            *sum = sum.wrapping_add(hash_operand(position, new));
        }
    }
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

/// What makes two nodes the same: `node`'s opcode and types, the payload and the operands.
pub(super) struct Content<'a, Operands> {
    pub(super) node: &'a NodeData,
    pub(super) payload: Option<&'a Payload>,
    pub(super) operands: Operands,
}

impl<Operands: ExactSizeIterator<Item = Output> + Clone> Content<'_, Operands> {
    /// `slots` is how many the DAG has, and `sum` that of the operands' hashes if it is known.
    #[inline(always)]
    pub(super) fn key(&self, slots: usize, sum: Option<u64>) -> Key {
        let (mut hash, mut highest) = (sum.unwrap_or(0), 0);
        let looked_at = if sum.is_some() { FEW_OPERANDS } else { usize::MAX };
        for (position, operand) in self.operands.clone().take(looked_at).enumerate() {
            if sum.is_none() {
                hash = hash.wrapping_add(hash_operand(position, operand));
            }
            // Null and dangling operands have indices past every slot, and do not count.
            if position < FEW_OPERANDS && operand.0.get() < slots {
                highest = operand.0.0.max(highest);
            }
        }
        if let Some(payload) = self.payload {
            let mut hasher = foldhash::fast::FixedState::with_seed(hash).build_hasher();
            payload.hash_identity(&mut hasher);
            hash = hasher.finish();
        }
        hash ^= u64::from(self.node.types.0) << 32 | u64::from(self.node.opcode.0);
        Key { shard: highest / SHARD_SPAN, hash: scramble(hash) as u32 }
    }

    /// The node in the table that has this content.
    #[inline(always)]
    pub(super) fn find<'d>(&self, dag: &'d Dag, key: Key) -> Option<Node<'d>> {
        let mut node = dag.try_view(dag.cse.first(key))?;
        while node.data.key.hash != key.hash || !self.is_of(node) {
            node = dag.try_view(node.data.next_in_bucket)?;
        }
        Some(node)
    }

    #[inline(always)]
    fn is_of(&self, other: Node<'_>) -> bool {
        (other.data.opcode, other.data.types) == (self.node.opcode, self.node.types)
            && other.edges().len() == self.operands.len()
            && other.edges().iter().zip(self.operands.clone()).all(|(a, b)| a.target() == b)
            && match (self.payload, other.payload()) {
                (Some(ours), Some(theirs)) => ours.same_identity(theirs),
                (ours, theirs) => ours.is_none() && theirs.is_none(),
            }
    }
}

fn content_of(node: Node<'_>) -> Content<'_, impl ExactSizeIterator<Item = Output> + Clone> {
    let operands = node.edges().iter().map(|edge| edge.target());
    Content { node: node.data, payload: node.payload(), operands }
}

impl Dag {
    /// Glue ties a node to one user, and a label marks one place, so neither can be shared.
    #[inline]
    pub(super) fn can_merge(&self, node: &NodeData) -> bool {
        let is_unique = || {
            const UNIQUE: [Opcode; 5] = [
                Opcode::NOT_SHOWN,
                Opcode::ENTRY_TOKEN,
                Opcode::HANDLENODE,
                Opcode::EH_LABEL,
                Opcode::ANNOTATION_LABEL,
            ];
            UNIQUE.iter().any(|opcode| node.is(*opcode))
        };
        !(self.type_lists.has_glue(node.types) || node.has(Bits::DISTINCT) || is_unique())
    }

    /// What the table gives for a node's current content.
    pub(crate) fn look_up(&self, index: NodeIndex) -> Option<NodeIndex> {
        let content = content_of(self.view(index));
        content.find(self, content.key(self.arena.slot_count(), None)).map(|node| node.index)
    }

    /// Whether the table should hold a node.
    pub(crate) fn is_recorded(&self, index: NodeIndex) -> bool {
        self.arena.get(index).is_some_and(|node| node.has(Bits::RECORDED))
    }

    /// What the table holds.
    pub(crate) fn cse_entries(&self) -> impl Iterator<Item = NodeIndex> {
        let shards = self.cse.shards.iter().take(self.arena.slot_count() / SHARD_SPAN as usize + 1);
        let next = |index: &NodeIndex| self.arena.get(*index).map(|node| node.next_in_bucket);
        let lists = shards
            .flat_map(|it| &it.buckets)
            .flat_map(move |it| std::iter::successors(Some(it.first), next));
        lists.filter(|index| *index != NodeIndex::NONE).chain(self.cse.strays.iter().copied())
    }

    /// Enters a node that is not in the table, unless an equal one is there: then returns that one.
    #[inline]
    pub(super) fn record(&mut self, index: NodeIndex) -> Option<NodeIndex> {
        let mut node = self.view(index);
        if !self.can_merge(node.data) || node.data.has(Bits::RECORDED) {
            return None;
        }
        let mut sum = None;
        if node.edges().len() > FEW_OPERANDS {
            sum = Some(self.operand_sum(index));
            node = self.view(index);
        }
        let content = content_of(node);
        let key = content.key(self.arena.slot_count(), sum);
        let twin = content.find(self, key).map(|twin| twin.index);
        drop(content);
        if twin.is_none() {
            let next = self.cse.enter(key, index, &mut self.arena);
            self.arena[index].mark_recorded(key, next);
        }
        twin
    }

    #[cold]
    fn operand_sum(&mut self, index: NodeIndex) -> u64 {
        let edges = self.edges.all[self.arena[index].operand_range()].iter().enumerate();
        let hashes = edges.map(|(position, edge)| hash_operand(position, edge.target()));
        *self.cse.operand_sums.entry(index).or_insert_with(|| hashes.fold(0, u64::wrapping_add))
    }

    /// Takes a node out of the table before its content changes. Returns whether it was in.
    #[inline]
    pub(super) fn unrecord(&mut self, index: NodeIndex) -> bool {
        let node = &mut self.arena[index];
        if !node.has(Bits::RECORDED) {
            return false;
        }
        node.set(Bits::RECORDED, false);
        let (shard, next) = (&mut self.cse.shards[node.key.shard as usize], node.next_in_bucket);
        shard.len -= 1;
        let bucket = shard.bucket_of(node.key.hash);
        let bucket = &mut shard.buckets[bucket];
        let is_alone = (bucket.first == index) & (next == NodeIndex::NONE);
        bucket.signs = select_unpredictable(is_alone, 0, bucket.signs);
        let mut link = &mut bucket.first;
        while *link != index {
            let earlier = *link;
            link = &mut self.arena[earlier].next_in_bucket;
        }
        *link = next;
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ValueType;

    #[test]
    fn wide_nodes_that_differ_in_one_middle_operand_spread_over_the_table() {
        let mut dag = Dag::new();
        let mut operands = [dag.undef(ValueType::I32); 65];
        let node = |number| {
            operands[32] = dag.constant(number, ValueType::I32);
            let node = dag.node(Opcode::BUILD_VECTOR, ValueType::I32.vector(65), operands);
            dag.at(node).data.key.hash
        };
        assert!((0..8000).map(node).collect::<hashbrown::HashSet<_>>().len() > 7990);
    }

    #[test]
    fn a_small_block_after_a_large_one_has_a_small_table_to_clear() {
        let mut dag = Dag::new();
        for size in [80_000, 2] {
            dag.clear();
            (0..size).for_each(|number| _ = dag.constant(number, ValueType::I32));
        }
        let buckets: usize = dag.cse.shards.iter().map(|shard| shard.buckets.len()).sum();
        assert_eq!((buckets, dag.arena.slot_count()), (FIRST_BUCKETS, 3));
    }
}
