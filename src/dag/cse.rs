//! Hash-consing: finding a node by its content.
//!
//! An equal node would use the same operands, and most nodes have an operand with few users. So
//! that use list is searched, and only the nodes without such an operand need a hash table: leaves,
//! wide nodes, and those whose operands all have many users.

use std::hash::{BuildHasher, Hasher};

use hashbrown::{HashMap, HashTable};

use super::arena::{Arena, Bits, NodeData};
use super::index::{NodeIndex, Output, UseIndex};
use super::{Dag, Edge, Node};
use crate::ir::{GENERIC_NAMES, Opcode, Payload};

/// A node with more operands than this keeps their hash and goes in the table, so that changing one
/// operand of a huge `TokenFactor` stays cheap.
const FEW_OPERANDS: usize = 16;

/// A use list that has been this long is not searched: over half of its filter is set by then.
pub(super) const MANY_USES: u32 = 24;

/// One bit, chosen by its hash, for each user that a node has had. A new content seldom finds its own
/// bit in all its operands, and then needs no search at all.
#[derive(Clone, Copy)]
pub(super) struct UserFilter(u32);

impl UserFilter {
    pub(super) const EMPTY: Self = Self(0);
    /// The top bit says that the node has had [`MANY_USES`].
    const HAS_MANY: u32 = 1 << 31;

    /// One of the other 31 bits.
    #[inline]
    fn bit(hash: u32) -> u32 {
        1 << ((u64::from(hash) * 31) >> u32::BITS)
    }
}

/// A content's hash, and what the filters of its operands have in common.
#[derive(Clone, Copy)]
pub(super) struct Key {
    hash: u32,
    filter: u32,
}

impl Key {
    #[inline]
    fn needs_table(self) -> bool {
        self.filter & UserFilter::HAS_MANY != 0
    }
}

/// What CSE has for a content.
#[derive(Clone, Copy)]
pub(super) enum Found {
    /// Such nodes are never shared.
    Exempt,
    Twin(NodeIndex),
    /// No node has it yet.
    Nothing(Key),
}

impl Found {
    #[inline]
    pub(super) fn twin(self) -> Option<NodeIndex> {
        match self {
            Self::Twin(index) => Some(index),
            Self::Exempt | Self::Nothing(_) => None,
        }
    }
}

/// hashbrown looks at both ends of a hash.
#[inline]
fn widen(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}

#[derive(Clone, Default)]
pub(super) struct CseTable {
    /// The nodes that are marked [`Bits::IN_TABLE`], with their hashes.
    nodes: HashTable<(NodeIndex, u32)>,
    /// The sum of [`hash_operand`] for nodes with many operands, once it has been worked out.
    operand_sums: HashMap<NodeIndex, u64>,
    /// The entries of nodes that unchecked edits removed without telling the table.
    pub(super) strays: Vec<NodeIndex>,
    /// Reading records nothing. That is done when the DAG is first changed.
    pub(super) is_postponed: bool,
}

impl CseTable {
    /// A large table is not kept, or each small block after it would pay for its size.
    pub(super) fn clear(&mut self) {
        /// Room for about 1,800 nodes, which is cleared faster than it is allocated.
        const KEPT_BYTES: usize = 32 << 10;
        if self.nodes.allocation_size() > KEPT_BYTES {
            self.nodes = HashTable::new();
        }
        self.nodes.clear();
        self.operand_sums = HashMap::new();
        self.strays.clear();
        self.is_postponed = false;
    }

    /// Records a node, if nothing was found for its content. The caller then stores it at `index`.
    #[inline(always)]
    pub(super) fn enter(
        &mut self,
        arena: &mut Arena,
        (index, node): (NodeIndex, &mut NodeData),
        found: Found,
        operands: impl ExactSizeIterator<Item = Output>,
    ) {
        let Found::Nothing(key) = found else { return };
        node.hash = key.hash;
        node.set(Bits::RECORDED, true);
        if key.needs_table() {
            self.insert(index, node);
        }
        if operands.len() <= FEW_OPERANDS {
            for (def, _) in operands {
                if let Some(links) = arena.links_mut(def) {
                    links.users.0 |= UserFilter::bit(key.hash);
                }
            }
        }
    }

    pub(super) fn reserve(&mut self, nodes: usize) {
        self.nodes.reserve(nodes, |it| widen(it.1));
    }

    #[inline(always)]
    fn insert(&mut self, index: NodeIndex, node: &mut NodeData) {
        node.set(Bits::IN_TABLE, true);
        self.nodes.insert_unique(widen(node.hash), (index, node.hash), |it| widen(it.1));
    }

    /// Returns whether the node was recorded.
    #[inline(always)]
    pub(super) fn forget(&mut self, index: NodeIndex, node: &mut NodeData) -> bool {
        if node.has(Bits::IN_TABLE) {
            self.remove(index, node.hash);
        }
        let was_recorded = node.has(Bits::RECORDED);
        node.set(Bits::RECORDED | Bits::IN_TABLE, false);
        was_recorded
    }

    #[inline(never)]
    fn remove(&mut self, index: NodeIndex, hash: u32) {
        if let Ok(entry) = self.nodes.find_entry(widen(hash), |it| it.0 == index) {
            entry.remove();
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

/// What makes two nodes the same.
struct Content<'a, Operands> {
    /// [`NodeData::kind`].
    kind: u64,
    payload: Option<&'a Payload>,
    operands: Operands,
}

impl<Operands: ExactSizeIterator<Item = Output> + Clone> Content<'_, Operands> {
    /// `sum` is that of the operands' hashes, if it is known.
    #[inline(always)]
    fn key(&self, arena: &Arena, sum: Option<u64>) -> Key {
        let (mut hash, mut filter) = (sum.unwrap_or(0), u32::MAX);
        if sum.is_none() {
            for (position, operand) in self.operands.clone().enumerate() {
                hash = hash.wrapping_add(hash_operand(position, operand));
                filter &= arena.links(operand.0).map_or(u32::MAX, |links| links.users.0);
            }
        }
        if let Some(payload) = self.payload {
            let mut hasher = foldhash::fast::FixedState::with_seed(hash).build_hasher();
            payload.hash_identity(&mut hasher);
            hash = hasher.finish();
        }
        let filter = if self.operands.len() > FEW_OPERANDS { u32::MAX } else { filter };
        Key { hash: scramble(hash ^ self.kind) as u32, filter }
    }

    /// The recorded node that has this content.
    #[inline(always)]
    fn find(&self, dag: &Dag, key: Key) -> Option<NodeIndex> {
        if key.filter & UserFilter::bit(key.hash) == 0 {
            None
        } else if key.needs_table() {
            let mut entries = dag.cse.nodes.iter_hash(widen(key.hash));
            loop {
                let (index, _) = *entries.next()?;
                if self.is_of(dag.view(index), key.hash) {
                    return Some(index);
                }
            }
        } else {
            let operands = self.operands.clone().filter_map(|(def, _)| dag.arena.links(def));
            let mut position = operands.min_by_key(|links| links.use_count)?.first_use;
            loop {
                let edge = dag.edges.get(position)?;
                if self.is_of(dag.view(edge.user), key.hash) {
                    return Some(edge.user);
                }
                position = edge.next;
            }
        }
    }

    #[inline(always)]
    fn is_of(&self, other: Node<'_>, hash: u32) -> bool {
        (other.data.hash, other.kind()) == (hash, self.kind)
            && other.data.has(Bits::RECORDED)
            && other.edges().len() == self.operands.len()
            && other.edges().iter().zip(self.operands.clone()).all(|(a, b)| a.target() == b)
            && match (self.payload, other.payload()) {
                (Some(ours), Some(theirs)) => ours.same_identity(theirs),
                (ours, theirs) => ours.is_none() && theirs.is_none(),
            }
    }
}

impl Dag {
    /// Glue ties a node to one user, and a label marks one place, so neither can be shared.
    #[inline]
    fn can_merge(&self, node: &NodeData) -> bool {
        static IS_UNIQUE: [bool; GENERIC_NAMES.len()] = {
            let mut table = [false; GENERIC_NAMES.len()];
            table[Opcode::NOT_SHOWN.0 as usize] = true;
            table[Opcode::ENTRY_TOKEN.0 as usize] = true;
            table[Opcode::HANDLENODE.0 as usize] = true;
            table[Opcode::EH_LABEL.0 as usize] = true;
            table[Opcode::ANNOTATION_LABEL.0 as usize] = true;
            table
        };
        !(self.type_lists.has_glue(node.types)
            || node.has(Bits::DISTINCT)
            || IS_UNIQUE.get(node.opcode.get()) == Some(&true))
    }

    /// Looks for a node with `node`'s opcode and types, and with this payload and these operands.
    /// `sum` is that of the operands' hashes, if it is known.
    #[inline(always)]
    pub(super) fn seek(
        &self,
        node: &NodeData,
        payload: Option<&Payload>,
        operands: impl ExactSizeIterator<Item = Output> + Clone,
        sum: Option<u64>,
    ) -> Found {
        if !self.can_merge(node) {
            return Found::Exempt;
        }
        let content = Content { kind: node.kind(), payload, operands };
        let key = content.key(&self.arena, sum);
        content.find(self, key).map_or(Found::Nothing(key), Found::Twin)
    }

    /// What CSE finds for a node's current content.
    pub(crate) fn look_up(&self, index: NodeIndex) -> Option<NodeIndex> {
        let node = self.view(index);
        let operands = node.edges().iter().map(Edge::target);
        let content = Content { kind: node.kind(), payload: node.payload(), operands };
        content.find(self, content.key(&self.arena, None))
    }

    /// Whether CSE should find a node.
    pub(crate) fn is_recorded(&self, index: NodeIndex) -> bool {
        self.arena.get(index).is_some_and(|node| node.has(Bits::RECORDED))
    }

    /// What the table holds.
    pub(crate) fn cse_entries(&self) -> impl Iterator<Item = NodeIndex> {
        self.cse.nodes.iter().map(|entry| entry.0).chain(self.cse.strays.iter().copied())
    }

    /// For a node that has come to have [`MANY_USES`].
    #[cold]
    pub(super) fn move_users_to_table(&mut self, def: NodeIndex) {
        let Some(links) = self.arena.links_mut(def) else { return };
        if links.users.0 & UserFilter::HAS_MANY != 0 {
            return;
        }
        links.users.0 |= UserFilter::HAS_MANY;
        let mut position = links.first_use;
        while let Some(edge) = self.edges.get(position) {
            let user = &mut self.arena[edge.user];
            if user.has(Bits::RECORDED) && !user.has(Bits::IN_TABLE) {
                self.cse.insert(edge.user, user);
            }
            position = edge.next;
        }
    }

    /// Records a live node that is not recorded, unless an equal one is: then returns that one.
    pub(super) fn record(&mut self, index: NodeIndex) -> Option<NodeIndex> {
        let mut node = *self.arena.get(index).filter(|node| !node.has(Bits::RECORDED))?;
        let sum = (node.operand_count as usize > FEW_OPERANDS).then(|| self.operand_sum(index));
        let operands = self.edges.all[node.operand_range()].iter().map(Edge::target);
        let found = self.seek(&node, self.payloads.get(node.payload), operands.clone(), sum);
        self.cse.enter(&mut self.arena, (index, &mut node), found, operands);
        self.arena[index] = node;
        found.twin()
    }

    #[cold]
    fn operand_sum(&mut self, index: NodeIndex) -> u64 {
        let edges = self.edges.all[self.arena[index].operand_range()].iter().enumerate();
        let hashes = edges.map(|(position, edge)| hash_operand(position, edge.target()));
        *self.cse.operand_sums.entry(index).or_insert_with(|| hashes.fold(0, u64::wrapping_add))
    }

    /// Hides a node from CSE before its content changes. Returns whether it was recorded.
    #[inline(always)]
    pub(super) fn unrecord(&mut self, index: NodeIndex) -> bool {
        self.cse.forget(index, &mut self.arena[index])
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

    /// Hides every node from CSE.
    pub(super) fn unrecord_all(&mut self) {
        self.cse.clear();
        for index in self.arena.indices().collect::<Vec<_>>() {
            self.arena[index].set(Bits::RECORDED | Bits::IN_TABLE, false);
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
            dag.at(node).data.hash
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
        assert!(dag.cse.nodes.capacity() < 100);
        assert_eq!(dag.arena.slot_count(), 3);
    }
}
