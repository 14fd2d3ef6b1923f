//! Finding a node by its content: among the users of an operand, or else in a hash table.

use hashbrown::HashTable;

use super::content::{Content, OperandSums, Operands};
use crate::dag::arena::Arena;
use crate::dag::data::{Mark, NodeData};
use crate::dag::edges::EdgePool;
use crate::dag::index::NodeIndex;
use crate::dag::payloads::PayloadPool;
use crate::dag::user_filter::UserFilter;

/// A larger table is not kept when the DAG is cleared, or each small block after it would pay for its
/// size. This is room for about 1,800 nodes, which is cleared faster than it is allocated.
const KEPT_BYTES: usize = 32 << 10;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct CseEntry {
    pub(crate) index: NodeIndex,
    /// The node's persistent id, which tells it from a later node with its index.
    pub(crate) id: u32,
    pub(crate) hash: u32,
}

#[derive(Clone, Default)]
pub(in crate::dag) struct CseTable {
    pub(super) entries: HashTable<CseEntry>,
    pub(in crate::dag) sums: OperandSums,
    /// Reading records nothing. That is done when the DAG is first changed.
    pub(in crate::dag) is_postponed: bool,
}

pub(in crate::dag) enum Outcome {
    /// This node has the content already.
    Equal(NodeIndex),
    /// The node is never shared.
    Exempt,
    Recorded {
        hash: u32,
        in_table: bool,
    },
}

impl Outcome {
    /// Tells the node how it was recorded, or else returns the node that equals it.
    pub(in crate::dag) fn mark(self, node: &mut NodeData) -> Option<NodeIndex> {
        let (hash, in_table) = match self {
            Self::Equal(equal) => return Some(equal),
            Self::Exempt => return None,
            Self::Recorded { hash, in_table } => (hash, in_table),
        };
        node.hash = hash;
        node.set(Mark::Recorded, true);
        node.set(Mark::InTable, in_table);
        None
    }
}

/// hashbrown looks at both ends of a hash.
fn widen(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}

impl CseTable {
    pub(in crate::dag) fn clear(&mut self) {
        if self.entries.allocation_size() > KEPT_BYTES {
            self.entries = HashTable::new();
        }
        self.entries.clear();
        self.sums = OperandSums::default();
        self.is_postponed = false;
    }

    /// Records the node `id`, which is or will be at `index`, unless another has its content.
    #[inline(always)]
    pub(in crate::dag) fn record(
        &mut self,
        arena: &mut Arena,
        edges: &EdgePool,
        payloads: &PayloadPool,
        index: NodeIndex,
        id: u32,
        content: Content<'_, impl Operands>,
    ) -> Outcome {
        let Content { hash, filter, .. } = content;
        let mut in_table = filter.has_many_users();
        if in_table && filter.may_have(hash) {
            for entry in self.entries.iter_hash(widen(hash)) {
                if content.is_of(entry.index, arena, edges, payloads) {
                    return Outcome::Equal(entry.index);
                }
            }
        } else if filter.may_have(hash)
            && let Some((def, uses)) = content.least_used_operand(arena)
        {
            if uses.len > UserFilter::FEW_USES {
                self.take_users(arena, edges, def);
                in_table = true;
            }
            for (_, edge) in edges.walk(uses) {
                if content.is_of(edge.user, arena, edges, payloads) {
                    return Outcome::Equal(edge.user);
                }
            }
        }

        content.add_to_filters(arena);
        if in_table {
            self.insert(CseEntry { index, id, hash });
        }
        Outcome::Recorded { hash, in_table }
    }

    #[inline(always)]
    fn insert(&mut self, entry: CseEntry) {
        self.entries.insert_unique(widen(entry.hash), entry, |entry| widen(entry.hash));
    }

    #[cold]
    fn remove(&mut self, entry: CseEntry) {
        if let Ok(found) = self.entries.find_entry(widen(entry.hash), |other| *other == entry) {
            found.remove();
        }
    }

    /// Hides a node. Returns whether it was recorded.
    pub(in crate::dag) fn forget(
        &mut self,
        index: NodeIndex,
        id: u32,
        node: &mut NodeData,
    ) -> bool {
        if node.has(Mark::InTable) {
            self.remove(CseEntry { index, id, hash: node.hash });
        }
        let was_recorded = node.has(Mark::Recorded);
        node.set(Mark::Recorded, false);
        node.set(Mark::InTable, false);
        was_recorded
    }

    /// Puts a recorded node in the table itself, where it does not depend on any use list.
    pub(in crate::dag) fn give_entry(&mut self, arena: &mut Arena, index: NodeIndex) {
        let (id, node) = arena.id_and_data(index);
        if node.has(Mark::Recorded) && !node.has(Mark::InTable) {
            node.set(Mark::InTable, true);
            self.insert(CseEntry { index, id, hash: node.hash });
        }
    }

    /// For a node whose use list has become too long to search.
    #[cold]
    fn take_users(&mut self, arena: &mut Arena, edges: &EdgePool, def: NodeIndex) {
        let Some(row) = arena.row_mut(def) else { return };
        row.users.set_many_users();
        for (_, edge) in edges.walk(row.uses) {
            self.give_entry(arena, edge.user);
        }
    }
}
