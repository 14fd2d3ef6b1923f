//! The graph: nodes, operands, use lists, CSE and rewriting.
//!
//! Inside the crate a node is a [`NodeIndex`]. Handles are checked once, where they enter
//! the public API. No other module sees a field of [`Dag`]: they look through [`Node`], and fill a
//! DAG through [`RawBuilder`].

// The documentation lists the methods of `Dag` in the order of these modules.
mod basics;
mod build;
mod notes;

pub mod graph;
mod labels;
mod order;
mod rewrite;
mod watch;

mod arena;
mod creation;
mod cse;
mod data;
mod edges;
mod edit;
mod handle;
mod index;
mod last_offset;
mod mirrored;
mod names;
mod node;
mod operands;
mod payloads;
mod ranks;
mod raw;
mod slice;
mod source;
mod stamps;
mod type_lists;
mod user_filter;

pub use build::NodeSpec;
pub use edit::Edit;
pub use handle::{HandleError, NodeId, Value};
pub use node::{Node, Use};
pub use rewrite::RewriteError;
pub use slice::Direction;
pub use watch::Update;

pub(crate) use cse::CseEntry;
pub(crate) use edges::Edge;
pub(crate) use index::{NodeIndex, NodeTable, OpcodeIndex, Output, TypesIndex};
pub(crate) use labels::Labels;
pub(crate) use mirrored::{Form, PARAMETER};
pub(crate) use operands::UseListAudit;
pub(crate) use raw::{RawBuilder, RawNode};
pub(crate) use source::{BlockNumbers, Source, Spelling};

use alloc::boxed::Box;
use alloc::vec::Vec;

use crate::ir::{Dialect, Ids};

/// A SelectionDAG: the operations of one basic block, and what each depends on.
///
/// Nodes are hash-consed, so asking twice for the same node gives the same handle. Nothing is
/// folded or type-checked as it is built; [`verify`](Self::verify) checks the result.
///
/// | To | Start with |
/// |---|---|
/// | Make one | [`new`](Self::new), [`mirror`](Self::mirror), or [`str::parse`] |
/// | Build | [`node`](Self::node), [`constant`](Self::constant), [`add`](Self::add), [`set_root`](Self::set_root) |
/// | Print | `{}`, [`display`](Self::display), [`snapshot`](Self::snapshot), [`svg`](Self::svg) |
/// | Look | [`at`](Self::at), [`nodes`](Self::nodes), [`topological_order`](Self::topological_order) |
/// | Rewrite | [`replace_all_uses`](Self::replace_all_uses), [`remove_dead_nodes`](Self::remove_dead_nodes) |
/// | Check | [`verify`](Self::verify), [`diff`](Self::diff) |
///
/// A clone accepts the handles that its original had at the time.
///
/// # Panics
/// Builders, setters and [`at`](Self::at) panic on a handle that is stale or from another DAG,
/// with the message of the [`HandleError`] that [`get`](Self::get) and the rewrites return.
pub struct Dag {
    arena: arena::Arena,
    stamps: stamps::Stamps,
    edges: edges::EdgePool,
    payloads: payloads::PayloadPool,
    names: names::Names,
    type_lists: type_lists::TypeLists,
    notes: notes::NoteTable,
    cse: cse::CseTable,
    ranks: ranks::Ranks,
    root: Output,
    /// The roots before `root`, which only a mirrored graph has.
    earlier_roots: Vec<Output>,
    last_offset: last_offset::LastOffset,
    ids: Option<Ids>,
    dialect: Dialect,
    /// What has happened, while a pass is watched.
    updates: Option<Vec<Update>>,
    /// Spares DAGs without divergence the cost of inheriting it.
    has_divergence: bool,
    /// The nodes that a rewrite has yet to look at. It is empty between rewrites.
    worklist: Vec<NodeIndex>,
    /// What a DAG that was read remembers of its text.
    source: Option<Box<Source>>,
}

impl Clone for Dag {
    fn clone(&self) -> Self {
        Self {
            arena: self.arena.clone(),
            stamps: self.stamps.for_clone(self.arena.next_id()),
            edges: self.edges.clone(),
            payloads: self.payloads.clone(),
            names: self.names.clone(),
            type_lists: self.type_lists.clone(),
            notes: self.notes.clone(),
            cse: self.cse.clone(),
            ranks: self.ranks.clone(),
            earlier_roots: self.earlier_roots.clone(),
            updates: None,
            worklist: Vec::new(),
            source: self.source.clone(),
            ..*self
        }
    }
}

impl Default for Dag {
    fn default() -> Self {
        Self::new()
    }
}
