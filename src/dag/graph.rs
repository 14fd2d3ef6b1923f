//! A view of a [`Dag`] for [`petgraph`]'s algorithms, without a copy.
//!
//! Edges run from a node to its operands, as in LLVM, so a search from the root finds the live
//! nodes. Wrap the view in [`Reversed`](petgraph::visit::Reversed) to have operands first. Such an
//! order does not keep glued nodes together: see [`Node::glued_operand`](crate::Node::glued_operand).
//!
//! ```
//! use selection_dag::petgraph::{algo::toposort, visit::Reversed};
//! use selection_dag::{Dag, Opcode, ValueType};
//!
//! let mut dag = Dag::new();
//! let x = dag.constant(7, ValueType::I32);
//! let square = dag.node(Opcode::MUL, ValueType::I32, [x, x]);
//!
//! let schedule = toposort(Reversed(dag.graph()), None).unwrap();
//! let position = |value| schedule.iter().position(|node| *node == value);
//! assert!(position(x.node()) < position(square.node()));
//! ```
//!
//! The traits are those of petgraph 0.8. Its `tarjan_scc`, `is_cyclic_directed` and
//! `depth_first_search` recurse, and can overflow the stack on a long chain; `toposort`, `Dfs`,
//! `DfsPostOrder`, `kosaraju_scc` and `dominators` do not.

use std::ops::Range;

use petgraph::visit::{
    GraphBase, GraphProp, GraphRef, IntoNeighbors, IntoNeighborsDirected, IntoNodeIdentifiers,
    NodeCount, NodeIndexable, VisitMap, Visitable,
};
use petgraph::{Directed, Direction};

use super::index::UseIndex;
use super::{Dag, NodeId, NodeIndex, NodeTable};

/// The view that [`Dag::graph`] returns.
#[derive(Clone, Copy, Debug)]
pub struct Graph<'a>(&'a Dag);

impl Dag {
    /// A view for petgraph's algorithms: see [`graph`](crate::graph).
    pub fn graph(&self) -> Graph<'_> {
        Graph(self)
    }
}

/// Some of the nodes of a [`Graph`]: all of them, or one node's operands or users.
#[derive(Clone, Debug)]
pub struct Nodes<'a> {
    dag: &'a Dag,
    cursor: Cursor,
}

#[derive(Clone, Debug)]
enum Cursor {
    All(std::vec::IntoIter<NodeIndex>),
    Operands(Range<usize>),
    Users(UseIndex),
}

impl Iterator for Nodes<'_> {
    type Item = NodeId;

    fn next(&mut self) -> Option<NodeId> {
        loop {
            let index = match &mut self.cursor {
                Cursor::All(indices) => indices.next()?,
                Cursor::Operands(positions) => self.dag.edges.all[positions.next()?].def,
                Cursor::Users(position) => {
                    let edge = self.dag.edges.all.get(position.get())?;
                    *position = edge.next;
                    edge.user
                }
            };
            if self.dag.is_live(index) {
                return Some(self.dag.handle(index));
            }
        }
    }
}

/// The nodes that a search of a [`Graph`] has seen.
#[derive(Clone, Debug, Default)]
pub struct Visited(NodeTable<bool>);

impl VisitMap<NodeId> for Visited {
    fn visit(&mut self, node: NodeId) -> bool {
        // A search may outlive the creation of nodes.
        !std::mem::replace(self.0.entry(node.index), true)
    }

    fn is_visited(&self, node: &NodeId) -> bool {
        self.0.get(node.index) == Some(&true)
    }

    fn unvisit(&mut self, node: NodeId) -> bool {
        self.0.get_mut(node.index).is_some_and(std::mem::take)
    }
}

impl GraphBase for Graph<'_> {
    type NodeId = NodeId;
    /// A user, and the position of its operand.
    type EdgeId = (NodeId, usize);
}

impl GraphRef for Graph<'_> {}

impl GraphProp for Graph<'_> {
    type EdgeType = Directed;
}

impl<'a> IntoNeighbors for Graph<'a> {
    type Neighbors = Nodes<'a>;

    fn neighbors(self, node: NodeId) -> Nodes<'a> {
        self.neighbors_directed(node, Direction::Outgoing)
    }
}

impl<'a> IntoNeighborsDirected for Graph<'a> {
    type NeighborsDirected = Nodes<'a>;

    fn neighbors_directed(self, node: NodeId, direction: Direction) -> Nodes<'a> {
        let node = self.0.at(node);
        let cursor = match direction {
            Direction::Outgoing => Cursor::Operands(node.data.operand_range()),
            Direction::Incoming => Cursor::Users(node.data.first_use),
        };
        Nodes { dag: self.0, cursor }
    }
}

impl<'a> IntoNodeIdentifiers for Graph<'a> {
    type NodeIdentifiers = Nodes<'a>;

    fn node_identifiers(self) -> Nodes<'a> {
        let indices: Vec<_> = self.0.indices().collect();
        Nodes { dag: self.0, cursor: Cursor::All(indices.into_iter()) }
    }
}

impl NodeCount for Graph<'_> {
    fn node_count(&self) -> usize {
        self.0.node_count()
    }
}

impl NodeIndexable for Graph<'_> {
    fn node_bound(&self) -> usize {
        self.0.arena.slot_count()
    }

    fn to_index(&self, node: NodeId) -> usize {
        node.index.get()
    }

    fn from_index(&self, index: usize) -> NodeId {
        self.0.handle(NodeIndex::new(index))
    }
}

impl Visitable for Graph<'_> {
    type Map = Visited;

    fn visit_map(&self) -> Visited {
        Visited(self.0.table(false))
    }

    fn reset_map(&self, map: &mut Visited) {
        *map = Visited::default();
    }
}
